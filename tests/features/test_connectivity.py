import numpy as np
import pytest

from eigenbrain import InputError, connectivity
from eigenbrain.features.connectivity import as_strengths, matrix_kind
from eigenbrain.features.graphs import density_threshold, missing_pairs, threshold_graph

SERIES = np.random.default_rng(0).normal(size=(50, 6)) * np.arange(1, 7)


def test_kinds_match_numpy():
    assert np.allclose(connectivity(SERIES), np.corrcoef(SERIES.T))
    assert np.allclose(connectivity(SERIES, "covariance"), np.cov(SERIES.T))


def test_partial_correlation_removes_a_common_cause():
    cause, *noise = np.random.default_rng(0).normal(size=(3, 20_000))
    series = np.column_stack([cause + noise[0], cause + noise[1], cause])
    assert connectivity(series)[0, 1] == pytest.approx(0.5, abs=0.02)
    assert abs(connectivity(series, "partial")[0, 1]) < 0.1


def test_scan_length_does_not_set_the_size_of_a_correlation():
    generator, covariance = np.random.default_rng(0), 0.3 + 0.7 * np.eye(20)
    for frames in (40, 400):
        draws = generator.multivariate_normal(np.zeros(20), covariance, (100, frames))
        assert np.mean([connectivity(series)[0, 1:] for series in draws]) == pytest.approx(0.3, abs=0.02)


def test_kind_of_matrix_is_recognised():
    r = np.corrcoef(SERIES.T)
    with np.errstate(divide="ignore", invalid="ignore"):
        z = np.arctanh(r * (1 - np.eye(6)) + np.eye(6))
    kinds = {
        "correlation": r,
        "fisher-z": z,
        "covariance": np.cov(SERIES.T),
        "weights": (abs(r) * 900).round(),
    }
    assert {kind: matrix_kind(matrix[None]) for kind, matrix in kinds.items()} == {
        kind: kind for kind in kinds
    }


def graph_of(matrix, kind):
    strengths = as_strengths(matrix, kind)
    return threshold_graph(strengths, density_threshold(strengths, missing_pairs(matrix), 0.4))


def test_threshold_counts_present_pairs_and_isolates_a_missing_region():
    graph = graph_of(connectivity(SERIES * [1, 1, 1, 1, 1, 0]), "correlation")
    assert graph.sum() == 2 * round(0.4 * 10)
    assert not graph[5].any()


@pytest.mark.parametrize("cut", [-0.1, 0.15])
def test_binary_graphs_pass_the_threshold_unchanged(cut):
    binary = (np.corrcoef(SERIES.T) > cut) * (1 - np.eye(6))
    assert np.array_equal(graph_of(binary, "weights"), binary)


@pytest.mark.parametrize("kind", ["correlation", "partial", "covariance"])
def test_a_few_gaps_cost_frames_and_many_cost_the_region(kind):
    series = SERIES.copy()
    series[[3, 9], [0, 4]] = np.nan
    assert np.allclose(connectivity(series, kind), connectivity(np.delete(SERIES, [3, 9], 0), kind))
    series[10:30, 5] = np.nan
    matrix = connectivity(series, kind)
    assert np.isnan(matrix[5]).all()
    assert np.allclose(matrix[:5, :5], connectivity(np.delete(SERIES, [3, 9], 0)[:, :5], kind))


def test_a_gap_in_a_constant_region_costs_no_frame():
    series = SERIES * [1, 1, 1, 1, 1, 0]
    series[7, 5] = np.nan
    assert np.allclose(connectivity(series)[:5, :5], np.corrcoef(SERIES[:, :5].T))


@pytest.mark.parametrize(
    "series",
    [
        SERIES[0],
        SERIES[None],
        SERIES[:2],
        SERIES[:0],
        SERIES[:, :0],
        SERIES * np.nan,
        SERIES * 0,
        SERIES * np.inf,
        SERIES * 1j,
        [["a", "b"]] * 5,
        [[1, 2], [3]],
        None,
    ],
)
def test_what_is_no_series_is_refused(series):
    with pytest.raises(InputError):
        connectivity(series)


def streamlines(size=30):
    generator = np.random.default_rng(0)
    upper = np.triu(generator.lognormal(0, 2, (size, size)) * (generator.random((size, size)) < 0.6), 1)
    return upper + upper.T


@pytest.mark.parametrize("diagonal", [0, 1, np.nan])
@pytest.mark.parametrize("scale", [np.max, np.sum])
def test_weights_scaled_into_the_unit_interval_are_not_correlations(scale, diagonal):
    weights = streamlines() / scale(streamlines())
    np.fill_diagonal(weights, diagonal)
    assert matrix_kind(weights[None]) == "weights"


def test_weights_with_a_heavy_diagonal_are_not_covariances():
    assert matrix_kind((streamlines() + np.diag(2 * streamlines().sum(1)))[None]) == "weights"


def test_correlations_and_covariances_that_are_all_positive_stay_so():
    generator = np.random.default_rng(0)
    series = (generator.normal(size=(200, 12)) + generator.normal(size=(200, 1))) * 2.0 ** np.arange(12)
    assert matrix_kind(np.cov(series.T)[None]) == "covariance"
    assert matrix_kind(np.corrcoef(series.T)[None] - np.eye(12)) == "correlation"
