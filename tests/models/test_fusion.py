"""Several inputs, of which a subject may lack some."""

import numpy as np
import pytest
from scipy.optimize import lsq_linear
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from eigenbrain import (
    Cohort,
    InputError,
    RegionalRegressor,
    StackedClassifier,
    StackedRegressor,
    evaluate,
    load_model,
    make_model,
    predict,
    save_model,
    train,
)
from eigenbrain.models.fusion import fit_stack
from eigenbrain.models.outcomes import Continuous
from eigenbrain.simulate import simulate_connectomes


def two_views(n_subjects, seed, lacking=0.0, n_useless=0):
    """Two inputs that each show half of a number, any useless ones, and that number."""
    generator = np.random.default_rng(seed)
    halves = generator.normal(size=(2, n_subjects))
    names = ["first", "second", *(f"noise{n}" for n in range(n_useless))]
    inputs = {name: 10 + generator.normal(size=(n_subjects, 12)) for name in names}
    chance = generator.random(n_subjects)
    for name, half, lacks in zip(names, halves, (chance < lacking, chance > 1 - lacking)):
        inputs[name][:, :4] += half[:, None]
        inputs[name][lacks] = np.nan
    return inputs, halves.sum(0)


def regressor(inputs):
    return StackedRegressor({name: RegionalRegressor() for name in inputs})


def classifier(inputs):
    return StackedClassifier({name: make_model("auto", "regional") for name in inputs})


def test_weights_are_non_negative_least_squares_on_those_who_have_the_inputs():
    generator = np.random.default_rng(0)
    held_out = generator.normal(size=(60, 3, 1))
    y = held_out[..., 0] @ [1, 0.5, -1] + generator.normal(size=60)
    held_out[:10, 1] = np.nan
    head = fit_stack(held_out, (0, 1, 2), Continuous(), Continuous().targets(y, np.arange(60)), "training")
    design = np.column_stack([held_out[10:, :, 0], np.ones(50)])
    expected = lsq_linear(design, y[10:], bounds=([0, 0, 0, -np.inf], np.inf), tol=1e-12).x
    assert np.allclose(head.weights, expected[:3], atol=1e-5)
    assert head.weights[2] == 0


def test_two_inputs_beat_either_and_useless_ones_cost_little():
    inputs, y = two_views(150, seed=0, n_useless=3)
    new, truth = two_views(1000, seed=1, n_useless=3)

    def figures(names):
        own, later = ({name: each[name] for name in names} for each in (inputs, new))
        r2 = r2_score(truth, regressor(own).fit(own, y).predict(later))
        return np.array(
            [r2, roc_auc_score(truth > 0, classifier(own).fit(own, y > 0).decision_function(later))]
        )

    both = figures(["first", "second"])
    assert (both > figures(["first"]) + 0.08).all()
    assert (figures(inputs) > both - 0.02).all()


def test_each_set_of_inputs_gets_its_own_range():
    inputs, y = two_views(400, seed=0, lacking=0.3)
    new, truth = two_views(3000, seed=1, lacking=0.3)
    lower, upper = regressor(inputs).fit(inputs, y).predict_interval(new).T
    has_both = ~np.isnan(new["first"][:, 0] + new["second"][:, 0])
    assert (upper - lower)[has_both].max() < 0.8 * (upper - lower)[~has_both].min()
    for rows in (has_both, ~has_both):
        assert 0.92 <= ((lower <= truth) & (truth <= upper))[rows].mean() <= 0.98


@pytest.mark.parametrize("outcome", [{"target": "y"}, {"label": "high", "positive": True}], ids=str)
def test_evaluation_equals_fitting_the_stack_fold_by_fold(outcome):
    inputs, y = two_views(90, seed=0, lacking=0.2)
    folds = np.arange(90) % 3
    cohort = Cohort.from_arrays(inputs, {"y": y, "high": y > 0, "fold": folds})
    table = evaluate(cohort, models="auto", cv="column:fold", **outcome).predictions
    subjects = [{name: each[row] for name, each in inputs.items()} for row in range(90)]
    if "target" in outcome:
        expected = cross_val_predict(regressor(inputs), subjects, y, cv=PredefinedSplit(folds))
        assert np.allclose(table.predicted, expected)
    else:
        expected = cross_val_predict(
            classifier(inputs), subjects, y > 0, cv=PredefinedSplit(folds), method="predict_proba"
        )
        assert np.allclose(table.probability_True, expected[:, 1])


def test_the_result_says_what_each_input_gives_alone_and_adds():
    inputs, y = two_views(200, seed=0, lacking=0.15, n_useless=1)
    figures = evaluate(Cohort.from_arrays(inputs, {"y": y}), target="y", models="auto").headline_metrics[
        "inputs"
    ]
    assert figures["first"]["alone"] == pytest.approx(0.4, abs=0.15)
    assert figures["first"]["intervals"]["added"][0] > 0.1
    assert figures["noise0"]["alone"] < 0.03
    assert figures["noise0"]["intervals"]["added"][0] <= 0


def test_lacking_an_input_does_not_pose_as_a_diagnosis():
    def auc(seed):
        inputs, _ = two_views(100, seed)
        ill = np.arange(100) % 2 == 1
        inputs["second"][np.flatnonzero(ill)[:35]] = np.nan
        cohort = Cohort.from_arrays(inputs, {"ill": ill})
        return evaluate(cohort, "ill", positive=True, models="auto", cv="1x5", jobs=1).headline_metrics["auc"]

    assert np.mean([auc(seed) for seed in range(10)]) == pytest.approx(0.5, abs=0.07)


def test_lacking_an_input_does_not_pose_as_an_age():
    def r(seed):
        inputs, _ = two_views(100, seed)
        age = np.random.default_rng(seed + 99).normal(size=100)
        inputs["second"][age > 0] = np.nan
        cohort = Cohort.from_arrays(inputs, {"age": age})
        return evaluate(cohort, target="age", models="auto", cv="1x5", jobs=1).headline_metrics["r"]

    assert np.mean([r(seed) for seed in range(10)]) < 0.1


def test_inputs_that_no_subject_has_together_still_serve():
    inputs, y = two_views(120, seed=0, lacking=0.5)
    new, truth = two_views(500, seed=1)
    assert r2_score(truth, regressor(inputs).fit(inputs, y).predict(new)) > 0.55


def test_a_saved_stack_scores_subjects_who_lack_an_input(tmp_path):
    inputs, y = two_views(60, seed=0, lacking=0.1)
    trained = train(Cohort.from_arrays(inputs, {"y": y}), target="y", out=tmp_path / "model")
    new, _ = two_views(5, seed=1)
    blank = np.full((5, 12), np.nan)
    expected = trained.predict(Cohort.from_arrays(new | {"first": blank}))
    model = load_model(tmp_path / "model")
    assert np.allclose(model.predict(Cohort.from_arrays({"second": new["second"]})), expected)
    assert np.allclose(model.predict({"second": new["second"]}), expected)
    assert not np.allclose(model.predict(new), expected)
    with pytest.raises(InputError, match="name that it had in training"):
        model.predict(Cohort.from_arrays({"third": new["second"]}))


def test_a_stack_fitted_on_arrays_survives_its_file(tmp_path):
    inputs, y = two_views(40, seed=0, lacking=0.1)
    fitted = classifier(inputs).fit(inputs, y > 0)
    save_model(fitted, tmp_path / "model")
    assert np.allclose(load_model(tmp_path / "model").predict_proba(inputs), fitted.predict_proba(inputs))


def test_with_columns_enter_the_model_and_covariates_do_not():
    inputs, y = two_views(120, seed=0)
    cohort = Cohort.from_arrays(
        inputs["first"], {"y": y, "test": y + np.random.default_rng(0).normal(0, 0.1, 120)}
    )
    plain, beside, joined = (
        evaluate(cohort, target="y", models="auto", cv="2x5", **options).headline_metrics
        for options in ({}, {"covariates": "test"}, {"with_": "test"})
    )
    assert beside["r"] == plain["r"] < 0.8
    assert joined["r"] > 0.98
    assert not joined["imaging_adds"]


def test_a_model_with_columns_scores_a_sheet_without_them():
    inputs, y = two_views(60, seed=0)
    model = train(Cohort.from_arrays(inputs["first"], {"y": y, "test": y + 0.1}), target="y", with_="test")
    table = predict(model, Cohort.from_arrays(inputs["first"])).predictions
    assert 0.4 < np.corrcoef(table.predicted, y)[0, 1] < 0.9


def test_a_named_model_runs_on_the_inputs_that_it_takes():
    simulated = simulate_connectomes(40, 12, effect=3)
    inputs = {"fmri": simulated.data, "mri": two_views(40, seed=0)[0]["first"]}
    options = {"positive": "patient", "models": "tangent", "cv": "1x3"}
    both = evaluate(Cohort.from_arrays(inputs, {"group": simulated.labels}), "group", **options)
    alone = evaluate(Cohort.from_arrays(simulated.data, {"group": simulated.labels}), "group", **options)
    assert both.predictions.equals(alone.predictions)
    assert "The model tangent does not take the input mri, and ran without it." in both.metrics["notes"]
