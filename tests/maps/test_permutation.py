"""The linear model and its shuffles, against plain refits."""

import numpy as np
import pytest
from scipy import stats
from scipy.sparse.csgraph import connected_components

from eigenbrain.maps.connections import find_components, network_pairs
from eigenbrain.maps.linear_model import fit_features, make_model
from eigenbrain.maps.permutation import observed_evidence, permutation_p, shufflable
from eigenbrain.maps.units import Shuffles, make_units

N_NODES = 9
ENDS = np.column_stack(np.triu_indices(N_NODES, 1))


def plain_fit(tested, nuisance, values):
    """F, its degrees of freedom and the coefficients, from two least-squares fits."""
    full = np.column_stack([nuisance, tested])
    coefficients = np.linalg.lstsq(full, values)[0]
    left = ((values - full @ coefficients) ** 2).sum()
    left_without = ((values - nuisance @ np.linalg.lstsq(nuisance, values)[0]) ** 2).sum()
    degrees = len(values) - np.linalg.matrix_rank(full)
    return (
        (left_without - left) / tested.shape[1] / (left / degrees),
        degrees,
        coefficients[-tested.shape[1] :],
    )


def study(n_tested, gaps, seed=0):
    generator = np.random.default_rng(seed)
    sites = np.arange(45) % 3
    age = generator.normal(60, 9, 45)
    tested = generator.normal(size=(45, n_tested)) + age[:, None] / 9
    nuisance = np.column_stack([np.eye(3)[sites], age, generator.integers(2, size=45)])
    values = generator.normal(size=(45, len(ENDS))) + age[:, None] / 5 + sites[:, None]
    values[:, :12] += tested[:, :1] * generator.choice([-0.6, 0.6], 12)
    values[:, 20:][generator.random((45, len(ENDS) - 20)) < gaps] = np.nan
    values[sites == 2, 5] = np.nan if gaps else 0
    units = make_units(tested, np.arange(45), sites)
    fit = fit_features(make_model(units, tested, nuisance, np.ones(45, dtype=bool)), values)
    return tested, nuisance, values, fit


def largest_component(is_edge):
    adjacency = np.zeros((N_NODES, N_NODES))
    adjacency[tuple(ENDS[is_edge].T)] = 1
    labels = connected_components(adjacency, directed=False)[1]
    return np.bincount(labels[ENDS[is_edge, 0]], minlength=1).max()


def induced(order, is_present):
    """A shuffle of the present units, which passes over the others."""
    targets = order.copy()
    while not is_present[targets[is_present]].all():
        targets = np.where(is_present[targets], targets, order[targets])
    return targets[is_present]


@pytest.mark.parametrize("n_tested", [1, 3])
@pytest.mark.parametrize("gaps", [0, 0.3])
def test_each_feature_is_least_squares_on_those_who_have_it(n_tested, gaps):
    tested, nuisance, values, fit = study(n_tested, gaps)
    for feature, column in enumerate(values.T):
        rows = ~np.isnan(column)
        f, degrees, coefficients = plain_fit(tested[rows], nuisance[rows], column[rows])
        assert fit.f[feature] == pytest.approx(f)
        assert fit.estimates[feature] == pytest.approx(coefficients)
        assert fit.p[feature] == pytest.approx(stats.f.sf(f, n_tested, degrees))
        assert fit.n_persons[feature] == rows.sum()


@pytest.mark.parametrize("n_tested", [1, 2])
@pytest.mark.parametrize("gaps", [0, 0.3])
def test_each_shuffle_is_a_refit_of_shuffled_residuals(n_tested, gaps):
    tested, nuisance, values, fit = study(n_tested, gaps)
    shuffles = fit.model.units.shuffles(12, np.random.default_rng(1))
    extremes = shufflable(fit, ENDS, edge_p=0.2).extremes(shuffles)
    for order, evidence, n_edges in zip(shuffles.orders, extremes.evidence, extremes.n_edges):
        assert np.array_equal(order % 3, np.arange(45) % 3)
        fits = []
        for column in values.T:
            rows = ~np.isnan(column)
            fitted = nuisance @ np.linalg.lstsq(nuisance[rows], column[rows])[0]
            shuffled = fitted.copy()
            shuffled[induced(order, rows)] += (column - fitted)[rows]
            f, degrees, coefficients = plain_fit(tested[rows], nuisance[rows], shuffled[rows])
            fits.append((f, degrees, coefficients[0] > 0 or n_tested > 1))
        f, degrees, rises = np.array(fits).T
        ratios = (degrees + n_tested / 2 - 1) * np.log1p(f * n_tested / degrees)
        assert evidence == pytest.approx(ratios.max(), rel=1e-4)
        is_edge = stats.f.sf(f, n_tested, degrees) < 0.2
        assert n_edges == max(largest_component(is_edge & (rises == side)) for side in (0, 1))


def test_the_study_itself_is_one_of_its_shuffles():
    *_, fit = study(1, 0.3)
    unshuffled = Shuffles(np.arange(45)[None], np.ones((1, 45), dtype=np.float32))
    extremes = shufflable(fit, ENDS, edge_p=0.05).extremes(unshuffled)
    assert (permutation_p(observed_evidence(fit), extremes.evidence) == 1).all()
    assert extremes.evidence[0] == pytest.approx(observed_evidence(fit).max(), rel=1e-5)
    assert extremes.n_edges[0] == len(find_components(fit, ENDS, 0.05)[0]) > 2


def test_components_and_their_null_are_those_of_bctpy():
    bct = pytest.importorskip("bct")
    generator = np.random.default_rng(0)
    is_first = np.arange(24) < 12
    values = generator.normal(size=(24, len(ENDS)))
    values[is_first, :4] += 1.5
    matrices = np.zeros((N_NODES, N_NODES, 24))
    matrices[tuple(ENDS.T)] = matrices[tuple(ENDS.T[::-1])] = values.T
    tested = is_first[:, None].astype(float)
    units = make_units(tested, np.arange(24), np.zeros(24, dtype=int))
    fit = fit_features(make_model(units, tested, np.ones((24, 1)), np.ones(24, dtype=bool)), values)
    threshold = stats.t.isf(0.1, 22)
    nulls = []
    for tail, sign in (("right", 1), ("left", -1)):
        _, marked, null = bct.nbs_bct(*np.split(matrices, 2, axis=2), threshold, k=30, tail=tail, seed=3)
        numbers = marked[tuple(ENDS.T)]
        theirs = {tuple(np.flatnonzero(numbers == number)) for number in np.unique(numbers[numbers > 0])}
        ours = {tuple(edges) for edges in find_components(fit, ENDS, 0.2) if sign * fit.t[edges[0]] > 0}
        assert ours == theirs
        nulls.append(null)
    their_generator = np.random.RandomState(3)
    orders = np.array([np.argsort(their_generator.permutation(24)) for _ in range(30)])
    extremes = shufflable(fit, ENDS, 0.2).extremes(Shuffles(orders, np.ones(orders.shape, dtype=np.float32)))
    assert np.array_equal(extremes.n_edges, np.maximum(*nulls))


def test_a_network_mean_does_not_hang_on_which_edges_are_missing():
    ends = np.column_stack(np.triu_indices(4, 1))
    pairs = network_pairs(["b", "a", "b", ""], ends)
    assert pairs.names == [("b", "b"), ("b", "a")]
    assert pairs.count(np.ones(6, dtype=bool)).tolist() == [1, 2]
    values = np.tile(np.arange(6.0), (3, 1))
    values[0, 0] = np.nan
    assert np.array_equal(pairs.means(values), np.zeros((3, 2)))
