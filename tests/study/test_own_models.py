"""A user's own pipeline as a model of a study."""

import numpy as np
import pytest
from pyriemann.tangentspace import TangentSpace
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from eigenbrain import Cohort, ComBat, GLRTClassifier, InputError, evaluate, train
from eigenbrain.simulate import simulate_connectomes, simulate_regional


def logistic():
    return make_pipeline(StandardScaler(), LogisticRegression())


def cohort_of(data, labels, **columns):
    return Cohort.from_arrays(data, {"group": labels, "fold": np.arange(len(labels)) // 2 % 4, **columns})


@pytest.fixture(scope="module")
def regional():
    simulated = simulate_regional(subjects=48, effect=0.6)
    return cohort_of(simulated.data, simulated.labels, age=simulated.data[:, :3, 0].sum(1))


def study(cohort, models, **options):
    return evaluate(cohort, "group", positive="patient", models=models, **{"cv": "column:fold"} | options)


def sklearn_auc(pipeline, X, cohort):
    folds = PredefinedSplit(np.asarray(cohort.column("fold"), dtype=int))
    return cross_val_score(pipeline, X, cohort.column("group"), cv=folds, scoring="roc_auc").mean()


@pytest.mark.parametrize(
    "pipeline",
    [logistic(), RandomForestClassifier(10, bootstrap=False, max_features=None, max_depth=1, random_state=0)],
)
def test_its_auc_is_scikit_learns_on_the_same_folds(regional, pipeline):
    result = study(regional, {"mine": pipeline, "auto": "auto"})
    expected = sklearn_auc(pipeline, regional.data.reshape(len(regional), -1), regional)
    assert result.metrics["models"]["mine"]["auc"] == pytest.approx(expected)
    assert result.metrics["comparisons"][0]["second"] == "auto"
    assert not hasattr(pipeline, "classes_")


def test_a_regressors_predictions_are_its_own(regional):
    result = evaluate(regional, target="age", models={"mine": Ridge()}, cv="column:fold")
    folds = PredefinedSplit(np.asarray(regional.column("fold"), dtype=int))
    ages = np.asarray(regional.column("age"), dtype=float)
    expected = cross_val_predict(Ridge(), regional.data.reshape(len(regional), -1), ages, cv=folds)
    predicted = result.predictions.set_index("participant_id")["predicted"][regional.ids]
    assert np.allclose(predicted, expected)


def test_a_pipeline_of_matrices_is_given_matrices():
    simulated = simulate_connectomes(subjects=32)
    cohort = cohort_of(simulated.data, simulated.labels)
    pipeline = make_pipeline(TangentSpace(metric="logeuclid"), LogisticRegression())
    result = study(cohort, {"mine": pipeline})
    assert result.metrics["models"]["mine"]["auc"] == pytest.approx(
        sklearn_auc(pipeline, cohort.data, cohort)
    )


@pytest.mark.parametrize(("steps", "form"), [([], "filled"), ([SimpleImputer(strategy="median")], "vectors")])
def test_gaps_are_filled_only_for_a_pipeline_that_cannot_take_them(regional, steps, form):
    data = regional.data.copy()
    data[0, 0] = np.nan
    result = study(cohort_of(data, regional.column("group")), {"mine": make_pipeline(*steps, logistic())})
    assert result.metrics["settings"]["parameters"]["mine"]["form"] == form


def test_our_estimators_run_as_they_do_by_name(regional):
    result = study(regional, {"mine": GLRTClassifier(), "glrt": "glrt"})
    assert result.metrics["comparisons"][0]["auc"]["difference"] == 0


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_an_intercept_does_not_reveal_the_subject_who_was_left_out(class_weight):
    data = np.random.default_rng(0).normal(size=(40, 20))
    cohort = cohort_of(data, ["patient", "control"] * 20)
    result = study(cohort, {"mine": LogisticRegression(C=1e-4, class_weight=class_weight)}, cv="loo")
    assert 0.2 < result.metrics["models"]["mine"]["auc"] < 0.8


def test_a_constant_prediction_has_no_correlation_when_pooled(regional):
    result = evaluate(regional, target="age", models={"mine": DummyRegressor(strategy="median")}, cv="loo")
    assert not result.beats_chance


def test_the_report_says_what_was_run(regional, tmp_path):
    study(regional, {"mine": logistic()}, covariates="age", regress=True, permutations=5, out=tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "LogisticRegression" in page
    assert "eigenbrain.evaluate(cohort" in page


@pytest.mark.parametrize(
    ("models", "message"),
    [
        (logistic(), "has no name"),
        (["auto", logistic()], "has no name"),
        ({"auto": logistic()}, "another name"),
        ({"mine": Ridge()}, "not a classifier"),
        ({"mine": LogisticRegression}, "Give an instance"),
        ({"mine": make_pipeline(ComBat(), LogisticRegression())}, "harmonise=True"),
    ],
)
def test_what_cannot_run_is_refused(regional, models, message):
    with pytest.raises(InputError, match=message):
        study(regional, models)


def test_it_cannot_be_saved(regional):
    with pytest.raises(InputError, match="evaluation only"):
        train(regional, "group", positive="patient", model={"mine": logistic()})
