import numpy as np
import pytest

from eigenbrain import connectivity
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
