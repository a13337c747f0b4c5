import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from eigenbrain.models.estimators.logistic import LogisticBaseline, logistic_paths
from eigenbrain.models.targets import ClassTargets


def exact(strength):
    return LogisticRegression(C=strength, solver="newton-cg", tol=1e-12, max_iter=1000)


def centred_logits(model, X):
    logs = model.predict_log_proba(X)
    return logs - logs.mean(1, keepdims=True)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize(
    ("n_features", "effect"), [(3, 0.5), (3, 20), (80, 0.3)], ids=["tall", "apart", "wide"]
)
def test_every_subset_and_strength_matches_scikit_learn(n_classes, n_features, effect):
    labels = np.arange(50) ** 2 // 7 % n_classes
    X = np.random.default_rng(0).normal(size=(50, n_features)) + effect * labels[:, None]
    X /= np.sqrt(X.var(0).sum())
    targets = ClassTargets(labels, np.arange(50) // 2, n_classes)
    subsets = [np.arange(50), np.arange(13, 50)]
    strengths = [0.1, 1000.0]
    for rows, path in zip(subsets, logistic_paths(X, targets, strengths, subsets), strict=True):
        for strength, (weights, intercepts) in zip(strengths, path, strict=True):
            peer = exact(strength).fit(X[rows], labels[rows], targets.take(rows).balanced_weights)
            np.testing.assert_allclose(X @ weights + intercepts, centred_logits(peer, X), atol=1e-5)


@pytest.mark.parametrize("n_features", [5, 90])
def test_the_baseline_is_logistic_regression_on_standardised_values(n_features):
    labels = np.arange(60) % 2
    X = np.random.default_rng(0).normal(size=(60, n_features)) + 0.4 * labels[:, None]
    X *= np.arange(1, n_features + 1)
    X[2] = X[0]  # The inner products are then singular.
    scaled = StandardScaler().fit(X[:40]).transform(X) / np.sqrt(n_features)
    expected = exact(10).fit(scaled[:40], labels[:40]).decision_function(scaled[40:])
    scores = LogisticBaseline(C=10).fit(X[:40], labels[:40]).decision_function(X[40:])
    assert np.corrcoef(scores, expected)[0, 1] == pytest.approx(1, abs=1e-10)


def test_values_that_never_vary_give_even_odds():
    labels = np.arange(20) % 2
    assert np.allclose(LogisticBaseline().fit(np.ones((20, 30)), labels).predict_proba(np.ones((2, 30))), 0.5)
