"""What every model promises, for every kind of input that it takes."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from helpers import CASES, NEURAL, quick_settings, simulated, take
from model_helpers import modular
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from eigenbrain import InputError, make_model
from eigenbrain.features.graphs import Graph

pytestmark = pytest.mark.filterwarnings("ignore::eigenbrain.EigenbrainWarning")


class Case:
    def __init__(self, name, kind):
        self.name, self.kind = name, kind
        self.blank = make_model(name, kind, quick_settings(name))
        self.X, self.y = simulated(kind, 40)
        self.new, self.new_y = simulated(kind, 20, seed=1)
        self.model = clone(self.blank).fit(self.X, self.y)


@pytest.fixture(scope="module", params=CASES, ids="-".join)
def case(request):
    return Case(*request.param)


def test_probabilities_agree_with_predictions(case):
    probabilities = case.model.predict_proba(case.new)
    assert np.allclose(probabilities.sum(1), 1)
    assert np.array_equal(case.model.classes_[probabilities.argmax(1)], case.model.predict(case.new))
    assert np.array_equal(
        case.model.decision_function(case.new) > 0, case.model.predict(case.new) == "patient"
    )


def test_finds_a_strong_effect(case):
    training = (case.X, case.y)
    new, new_y = case.new, case.new_y
    if "entropy" in case.name and case.kind == "connectomes":  # A few changed edges hardly move a spectrum.
        training = modular(seed=0)
        new, new_y = modular(seed=1)
    model = make_model(case.name, case.kind).fit(*training)
    assert roc_auc_score(new_y, model.decision_function(new)) > 0.8


def test_a_subject_scores_the_same_alone(case):
    alone = [case.model.decision_function(take(case.new, [row]))[0] for row in range(3)]
    assert np.allclose(
        alone, case.model.decision_function(case.new)[:3], atol=1e-4 if case.name in NEURAL else 1e-9
    )


def reordered(X, kind):
    if kind == "graphs":
        return [Graph(graph.adjacency[::-1, ::-1], graph.labels[::-1]) for graph in X]
    if kind == "voxels":
        return replace(X, values=X.values[:, ::-1])
    order = np.random.default_rng(0).permutation(X.shape[1])
    return X[:, order] if kind == "regional" else X[:, order][:, :, order]


def test_the_order_of_regions_changes_nothing(case):
    if case.name in NEURAL:
        pytest.skip("Each region starts with its own random weights.")
    model = clone(case.blank).fit(reordered(case.X, case.kind), case.y)
    assert np.allclose(
        model.decision_function(reordered(case.new, case.kind)),
        case.model.decision_function(case.new),
        atol=1e-4,
    )


def test_fitting_is_repeatable_and_survives_pickling(case):
    again = pickle.loads(pickle.dumps(clone(case.model).fit(case.X, case.y)))
    assert np.allclose(again.predict_proba(case.new), case.model.predict_proba(case.new), atol=1e-12)


def test_unbalanced_classes_with_missing_regions_and_persons(case):
    X, y = simulated(case.kind, 36, classes=("a", "b", "c"))
    if case.kind == "voxels":
        X.values[::4, 3] = np.nan
        X.voxels[::4, :20] = np.nan
    elif case.kind != "graphs":
        X[::4, 3] = np.nan
        X[::4, :, 3:4] = np.nan
    rows = [row for row in range(36) if y[row] != "c" or row < 15]
    model = clone(case.blank).fit(take(X, rows), y[rows], groups=np.array(rows) // 6 * 3 + np.array(rows) % 3)
    assert np.isfinite(model.decision_function(X)).all()
    assert model.predict_proba(X).shape == (36, 3)


def test_works_in_scikit_learn_searches(case):
    search = GridSearchCV(
        make_pipeline(case.blank), {f"{type(case.blank).__name__.lower()}__priors": ["equal"]}, cv=2
    )
    scores = cross_val_score(search, case.X, case.y, cv=2, scoring="roc_auc", error_score="raise")
    assert ((scores >= 0) & (scores <= 1)).all()


def test_bad_input_is_refused(case):
    with pytest.raises(ValueError, match="one class"):
        clone(case.blank).fit(case.X, ["a"] * 40)
    with pytest.raises(InputError, match="priors"):
        clone(case.blank).set_params(priors="flat").fit(case.X, case.y)
    if case.kind != "graphs":
        values = case.new.values if case.kind == "voxels" else case.new
        with pytest.raises(ValueError, match="shape"):
            case.model.predict(values[:, :, :1])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["auto", "glrt", "logistic", "svm", "ridge"])
def test_scikit_learn_checks(name):
    """The other models take no 2D input, or need more regions than these checks give."""
    model = make_model(name, "regional", {"C": 10} if name in ("logistic", "svm") else {})
    failed = [
        (r["check_name"], r["exception"])
        for r in check_estimator(model, on_fail=None)
        if r["status"] == "failed"
    ]
    assert not failed
