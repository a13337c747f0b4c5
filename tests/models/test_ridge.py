import numpy as np
import pytest
from helpers import random_graph, simulated
from scipy.linalg import expm, logm, sqrtm
from sklearn.linear_model import Ridge as PlainRidge

from eigenbrain import FilterBankClassifier, make_model
from eigenbrain.models import bases
from eigenbrain.models.bases import principal_axes, vector_basis
from eigenbrain.models.folds import assign_folds
from eigenbrain.models.ridge import PENALTIES, Ridge
from eigenbrain.models.targets import ClassTargets
from eigenbrain.spectral import normalised_laplacian


@pytest.mark.parametrize("features", [5, 60])
@pytest.mark.parametrize("persons", [np.arange(24), np.arange(24) ** 2 // 40], ids=["single", "repeated"])
def test_closed_form_matches_refitting_without_each_person(features, persons):
    labels = np.arange(24) % 3
    X = np.random.default_rng(0).normal(size=(24, features)) + labels[:, None]
    targets, scaled = ClassTargets(labels, persons, 3), X / np.sqrt(X.var(0).sum())
    fit = Ridge(vector_basis(X.copy(), X[:2], None), persons)(targets)

    def refitted(penalty):
        predictions, priors = np.empty((24, 3)), np.empty((24, 3))
        for out in (persons == person for person in set(persons)):
            predictions[out] = (
                PlainRidge(penalty).fit(scaled[~out], targets.centred[~out]).predict(scaled[out])
            )
            priors[out] = targets.centred[~out].mean(0)
        return targets.weights @ ((predictions - targets.centred) ** 2).sum(1), penalty, predictions - priors

    _, penalty, expected = min(map(refitted, PENALTIES))
    assert np.allclose(fit.held_out(), expected)
    assert np.allclose(fit.test, PlainRidge(penalty).fit(scaled, targets.centred).predict(scaled[:2]))


def test_folds_keep_persons_whole_and_classes_even():
    persons = np.repeat(np.arange(30), 2)
    folds = assign_folds(labels := (persons < 10).astype(int), persons, 5)
    assert np.array_equal(folds[::2], folds[1::2])
    assert set(np.bincount(folds[labels == 1])) == {4}


def test_filters_match_scipy():
    X, _ = simulated("connectomes", 2)
    views, above = FilterBankClassifier().embed(X).views, np.triu_indices(12, 1)
    expected = {
        "sqrt": sqrtm(X[0]),
        "log": logm(X[0] + 0.1 * np.eye(12)),
        "heat": expm(-10 * normalised_laplacian(X[0].clip(0))),
    }
    assert all(np.allclose(views[name][0], matrix[above]) for name, matrix in expected.items())


@pytest.mark.parametrize(
    "convert",
    [
        lambda r: r * 1e4 * np.outer(np.arange(1, 13), np.arange(1, 13)),
        lambda r: r > 0.3,
        lambda r: np.exp(9 * r).round(),
    ],
    ids=["covariance", "binary", "streamlines"],
)
def test_filter_bank_takes_any_kind_of_matrix(convert):
    (X, y), (new, new_y) = simulated("connectomes", 60), simulated("connectomes", 40, seed=1)
    assert FilterBankClassifier().fit(convert(X), y).score(convert(new), new_y) > 0.75


def test_a_low_rank_kernel_has_the_same_axes_by_the_fast_route():
    points = np.random.default_rng(0).normal(size=200)
    kernel = np.exp(-(np.subtract.outer(points, points) ** 2) / 2)
    assert np.allclose(*(kernel @ principal_axes(kernel, smooth)[0][:, :8] for smooth in (False, True)))


def test_filter_bank_sees_the_density_of_binary_graphs():
    generator, labels = np.random.default_rng(0), np.arange(60) % 2
    graphs = np.array([random_graph(generator, 12, 0.3 + 0.25 * label) for label in labels])
    assert FilterBankClassifier().fit(graphs[:30], labels[:30]).score(graphs[30:], labels[30:]) > 0.85


@pytest.mark.parametrize("rank", [0, 2, 250])
def test_the_few_leading_axes_of_a_large_indefinite_kernel_are_those_of_all(rank):
    points = np.random.default_rng(0).normal(size=(250, rank)) / np.arange(1, rank + 1)
    kernel = 0.7 + (points * (-1) ** np.arange(1, rank + 1)) @ points.T
    axes, values = principal_axes(kernel)
    few_axes, few_values = principal_axes(kernel, most_axes=3)
    np.testing.assert_allclose(few_values, values[:3])
    np.testing.assert_allclose(few_axes, axes[:, :3], atol=1e-10)


def test_a_sampled_gaussian_kernel_predicts_nearly_as_the_whole_one(monkeypatch):
    generator = np.random.default_rng(0)
    X = generator.normal(size=(500, 3))
    y = X[:, 0] ** 2 + 0.3 * generator.normal(size=500)

    def fitted():
        return make_model("auto", "regional", outcome="continuous").fit(X[:400], y[:400])

    whole = fitted().predict(X[400:])
    monkeypatch.setattr(bases, "MOST_EXACT_RADIAL", 300)
    monkeypatch.setattr(bases, "RADIAL_LANDMARKS", 150)
    sampled = fitted()
    assert len(sampled.rule_.scorers["Gaussian kernel"].subjects) == 150
    assert np.corrcoef(whole, y[400:])[0, 1] > 0.9
    assert np.corrcoef(whole, sampled.predict(X[400:]))[0, 1] > 0.999
