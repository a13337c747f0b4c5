"""Numbers and ordered classes, through the heads that all models share."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge as PlainRidge
from sklearn.metrics import cohen_kappa_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from eigenbrain import Cohort, InputError, RegionalRegressor, evaluate, make_model, predict, train
from eigenbrain.models.bases import vector_basis
from eigenbrain.models.ridge import PENALTIES, Ridge
from eigenbrain.models.targets import ContinuousTargets

STAGES = ["normal", "early", "late", "dementia"]


def ageing(n_subjects, seed, effect=1.0, n_regions=20):
    """Regional values of which a quarter fall with age, and the ages."""
    generator = np.random.default_rng(seed)
    decline = generator.normal(size=n_subjects)
    values = 10 + generator.normal(size=(n_subjects, n_regions))
    values[:, : n_regions // 4] -= effect * decline[:, None]
    return values, 60 + 10 * decline


def staged(n_subjects, seed, effect=0.6):
    values, ages = ageing(n_subjects, seed, effect)
    return values, np.take(STAGES, np.searchsorted([53, 60, 67], ages))


@pytest.mark.parametrize("persons", [np.arange(24), np.arange(24) ** 2 // 40], ids=["single", "repeated"])
def test_ridge_on_a_number_matches_refitting_without_each_person(persons):
    X, y = ageing(24, seed=0)
    targets = ContinuousTargets(y, persons)
    scaled = X / np.sqrt(X.var(0).sum())

    def refitted(penalty):
        predictions = np.empty(24)
        means = np.empty(24)
        for out in (persons == person for person in set(persons)):
            predictions[out] = PlainRidge(penalty).fit(scaled[~out], y[~out]).predict(scaled[out])
            means[out] = y[~out].mean()
        return targets.weights @ (predictions - y) ** 2, predictions - means

    _, expected = min(map(refitted, PENALTIES), key=lambda pair: pair[0])
    assert np.allclose(
        Ridge(vector_basis(X.copy(), X[:2], None), persons)(targets).held_out()[:, 0], expected
    )


@pytest.mark.parametrize("n_subjects", [15, 40, 200])
@pytest.mark.parametrize("effect", [0, 1])
def test_ranges_hold_95_in_100_new_subjects(n_subjects, effect):
    new, truth = ageing(500, seed=999, effect=effect)
    covered = []
    for seed in range(30):
        lower, upper = RegionalRegressor().fit(*ageing(n_subjects, seed, effect)).predict_interval(new).T
        covered.append(np.mean((lower <= truth) & (truth <= upper)))
    assert 0.92 <= np.mean(covered) <= 0.98


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_unit_of_the_outcome_changes_nothing(unit):
    X, y = ageing(40, seed=0)
    plain, scaled = (RegionalRegressor().fit(X, each).predict_interval(X) for each in (y, unit * y))
    assert np.allclose(scaled / unit, plain)


def test_evaluating_a_number_equals_fitting_fold_by_fold():
    X, y = ageing(45, seed=0)
    folds = np.arange(45) % 3
    cohort = Cohort.from_arrays(X, {"age": y, "fold": folds})
    table = evaluate(cohort, target="age", models="auto", cv="column:fold").predictions
    assert list(table) == [
        "participant_id",
        "model",
        "repeat",
        "fold",
        "observed",
        "predicted",
        "lower",
        "upper",
    ]
    assert np.allclose(
        table.predicted, cross_val_predict(RegionalRegressor(), X, y, cv=PredefinedSplit(folds))
    )


def test_two_scans_of_a_person_do_not_predict_a_random_number():
    def r(seed):
        X, y = ageing(40, seed, effect=0)
        persons = np.repeat(np.arange(40), 2)
        scans = X[persons] + np.random.default_rng(seed).normal(0, 0.2, (80, 20))
        cohort = Cohort.from_arrays(scans, {"age": y[persons], "who": persons})
        return evaluate(cohort, target="age", person="who", models="auto", cv="1x5", jobs=1).headline_metrics[
            "r"
        ]

    assert np.mean([r(seed) for seed in range(10)]) < 0.1


def test_subjects_without_the_number_are_left_out_and_listed():
    X, y = ageing(30, seed=0)
    y[:2] = np.nan
    result = evaluate(Cohort.from_arrays(X, {"age": y}), target="age", models="auto", cv="1x3")
    assert [each["reason"] for each in result.metrics["exclusions"]] == ["no value of age"] * 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": "age"}, 'target="age"'),
        ({"target": "stage"}, 'label="stage"'),
        ({"target": "age", "label": "stage"}, "one or the other"),
        ({"target": "age", "models": "glrt"}, "does not predict a number"),
        ({"target": "age", "with_": "age"}, "another role"),
        ({"label": "stage", "order": "normal,early,late"}, "each class once"),
        ({"label": "stage", "order": "normal,early,late,dementia,late"}, "each class once"),
    ],
)
def test_a_wrong_kind_of_outcome_points_to_the_right_option(options, message):
    X, ages = ageing(60, seed=0)
    with pytest.raises(InputError, match=message):
        evaluate(Cohort.from_arrays(X, {"age": ages, "stage": staged(60, seed=0)[1]}), **options)


def test_stages_keep_their_order_everywhere(tmp_path):
    X, y = staged(80, seed=0, effect=2)
    cohort = Cohort.from_arrays(X, {"stage": y})
    result = evaluate(cohort, "stage", order=STAGES, models="auto", cv="1x3")
    train(cohort, "stage", order=STAGES, out=tmp_path / "model")
    assert result.metrics["classes"] == list(result.headline_metrics["confusion"]) == STAGES
    for table in (result.predictions, predict(tmp_path / "model", cohort).predictions):
        assert list(table.filter(like="probability")) == [f"probability_{stage}" for stage in STAGES]
        assert table.groupby(y).score.mean()[STAGES].is_monotonic_increasing


def test_an_ordered_categorical_gives_an_estimator_its_order():
    X, y = staged(60, seed=0)
    stated = make_model("auto", "regional").fit(X, y, order=STAGES)
    carried = make_model("auto", "regional").fit(X, pd.Series(pd.Categorical(y, STAGES, ordered=True)))
    assert carried.classes_.tolist() == STAGES
    assert np.array_equal(stated.predict_proba(X), carried.predict_proba(X))


def kappas(make):
    """The mean weighted kappa on new subjects, with the order and without it."""
    new, truth = make(600, 999)
    figures = []
    for seed in range(12):
        models = [
            make_model("auto", "regional").fit(*make(60, seed), order=order) for order in (STAGES, None)
        ]
        figures.append(
            [cohen_kappa_score(truth, m.predict(new), labels=STAGES, weights="quadratic") for m in models]
        )
    return np.mean(figures, axis=0)


def test_the_order_helps_stages_that_lie_on_a_line():
    ordered, unordered = kappas(staged)
    assert ordered > unordered


def test_the_order_costs_little_where_each_stage_has_its_own_pattern():
    def scattered(n_subjects, seed):
        stages = np.arange(n_subjects) % 4
        values = 10 + np.random.default_rng(seed).normal(size=(n_subjects, 20))
        return values + 1.2 * (np.arange(20) // 5 == stages[:, None]), np.take(STAGES, stages)

    ordered, unordered = kappas(scattered)
    assert ordered > unordered - 0.03
