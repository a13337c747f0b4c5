import numpy as np
import pytest
from helpers import simulated
from sklearn.metrics import log_loss, roc_auc_score

from eigenbrain import EigenbrainWarning, GLRTClassifier, InputError, make_model
from eigenbrain.features.signals import class_graph
from eigenbrain.simulate import simulate_regional

X, Y = simulated("regional", 40)
NEW, NEW_Y = simulated("regional", 40, seed=1)


def test_published_score_matches_a_plain_reference():
    def signals(values):
        return 0.2 * ((values - values.mean(1, keepdims=True)) / values.std(1, ddof=1, keepdims=True)).sum(2)

    def residual(own):
        weights = np.exp(-((own[:, :, None] - own[:, None]) ** 2).sum(0))
        basis = np.linalg.eigh(np.diag(weights.sum(1)) - weights)[1][:, 3:]
        return ((signals(NEW) @ basis) ** 2).sum(1)

    control, patient = (residual(signals(X)[name == Y]) for name in ("control", "patient"))
    scores = make_model("glrt-published", "regional").fit(X, Y).decision_function(NEW)
    assert np.allclose(scores, 6 * np.log(control / patient))


@pytest.mark.parametrize(
    "settings",
    [
        {"signal_model": "variation"},
        {"signal_model": "variation", "gamma": 2},
        {"signal_model": "gaussian"},
        {"graph": "knn", "n_neighbours": 3},
        {"graph": "correlation"},
        {"graph": np.eye(12, k=1) + np.eye(12, k=-1)},
        {"laplacian": "combinatorial"},
        {"alpha": (1, 0.1)},
    ],
)
def test_each_variant_differs_and_finds_the_effect(settings):
    scores = GLRTClassifier(**settings).fit(X, Y).decision_function(NEW)
    assert roc_auc_score(NEW_Y, scores) > 0.85
    assert not np.allclose(scores, GLRTClassifier().fit(X, Y).decision_function(NEW))


def test_priors_shift_the_log_odds():
    equal, tilted = (GLRTClassifier(priors=p).fit(X, Y).decision_function(NEW) for p in ("equal", (1, 4)))
    assert np.allclose(tilted - equal, np.log(4))


def test_learnt_weights_favour_the_informative_feature():
    assert GLRTClassifier().fit(X, Y).member_weights_["feature 0"] > 0.9


def test_a_graph_that_falls_apart_warns():
    with pytest.warns(EigenbrainWarning, match="tied eigenvalues"):
        make_model("glrt-published", "regional", {"bandwidth": 1e-3}).fit(X, Y)


def test_class_size_does_not_change_the_scale_of_the_graph():
    once, thrice = (class_graph(np.tile(X[..., 0], (n, 1)), "gaussian", None, 0.1, 0) for n in (1, 3))
    assert np.allclose(once, thrice)


def test_probabilities_are_calibrated_on_new_subjects():
    train, test = (simulate_regional(n, effect=0.7, seed=n) for n in (300, 3000))
    predicted = make_model("auto", "regional").fit(train.data, train.labels).predict_proba(test.data)[:, 1]
    for rows in np.array_split(np.argsort(predicted), 5):
        assert predicted[rows].mean() == pytest.approx((test.labels[rows] == "patient").mean(), abs=0.1)
    assert log_loss(test.labels, predicted) < np.log(2)


@pytest.mark.parametrize(
    "settings", [{"graph": "ring"}, {"alpha": (1, 2, 3)}, {"n_frequencies": 12}, {"noise": -1}]
)
def test_bad_settings_are_named(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        GLRTClassifier(**settings).fit(X, Y)
