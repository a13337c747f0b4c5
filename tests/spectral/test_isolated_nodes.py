import numpy as np
import pytest
from helpers import random_graph

from eigenbrain import spectral

GRAPH = random_graph(np.random.default_rng(0), 12, 0.6)
WITH_ISOLATED = np.pad(GRAPH, (0, 3))


def test_the_hamiltonian_is_the_identity_less_the_normalised_adjacency():
    scale = np.linalg.pinv(np.diag(np.sqrt(WITH_ISOLATED.sum(1))))
    assert np.allclose(spectral.hamiltonian(WITH_ISOLATED), np.eye(15) - scale @ WITH_ISOLATED @ scale)


def test_the_normalised_laplacian_keeps_its_zero_rows():
    assert not spectral.normalised_laplacian(WITH_ISOLATED)[12:].any()


def test_isolated_nodes_hardly_change_the_entropy():
    connected = spectral.thermal_entropy(spectral.laplacian_spectrum(GRAPH))
    isolated = spectral.thermal_entropy(spectral.laplacian_spectrum(WITH_ISOLATED))
    as_ground_states = spectral.thermal_entropy(spectral.laplacian_spectrum(WITH_ISOLATED, isolated_energy=0))
    assert isolated == pytest.approx(connected, abs=0.01)
    assert as_ground_states > connected + 1


@pytest.mark.parametrize("union", ["edge", "mean", "disjoint"])
def test_the_divergence_does_not_count_isolated_nodes(union):
    other = random_graph(np.random.default_rng(1), 12, 0.6)
    connected = spectral.jensen_shannon_divergence(GRAPH, other, union=union)
    isolated = spectral.jensen_shannon_divergence(WITH_ISOLATED, np.pad(other, (0, 3)), union=union)
    assert isolated == pytest.approx(connected, abs=0.002)


def test_hans_degree_formula_holds_with_isolated_nodes():
    degrees = WITH_ISOLATED.sum(1)
    edge_sum = sum(1 / (degrees[u] * degrees[v]) for u, v in np.argwhere(WITH_ISOLATED))
    entropy = spectral.han_entropy(spectral.laplacian_spectrum(WITH_ISOLATED))
    assert entropy == pytest.approx(1 - 1 / 15 - edge_sum / 15**2)
