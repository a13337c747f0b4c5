import numpy as np
import pytest
from scipy.linalg import block_diag

from eigenbrain import spectral
from eigenbrain.features.signals import class_graph
from eigenbrain.spectral.fourier import low_band
from eigenbrain.spectral.low_modes import LEAST_LANCZOS_NODES

N_NODES = 2 * (LEAST_LANCZOS_NODES // 2 + 1)
SIGNALS = np.random.default_rng(0).normal(size=(40, N_NODES))
HALF = class_graph(SIGNALS[:, : N_NODES // 2])
RING = np.roll(np.eye(N_NODES), 1, axis=0)
GRAPHS = {
    "learnt": class_graph(SIGNALS),
    "fallen apart": class_graph(SIGNALS, bandwidth=1.0),
    "two equal parts": block_diag(HALF, HALF),
    "two parts": block_diag(HALF, HALF**2),
    "ring": RING + RING.T,
    "empty": 0 * RING,
}


@pytest.mark.parametrize("graph", GRAPHS)
@pytest.mark.parametrize("make_laplacian", [spectral.laplacian, spectral.normalised_laplacian])
@pytest.mark.parametrize("cutoffs", [[1], [3], [4], range(1, 31)], ids=str)
def test_the_low_band_of_a_large_graph_is_that_of_the_full_decomposition(graph, make_laplacian, cutoffs):
    laplacian = make_laplacian(GRAPHS[graph])
    frequencies, basis = np.linalg.eigh(laplacian)
    expected = spectral.residual_energy(SIGNALS, basis, spectral.band_weights(frequencies, cutoffs))
    energies = spectral.residual_energy(SIGNALS, *low_band(laplacian, np.array(cutoffs)))
    assert np.allclose(energies, expected, rtol=1e-6)


@pytest.mark.parametrize("quantile", [0.001, 0.1, 0.5, 1])
def test_the_class_graph_matches_its_formula(quantile):
    signals = SIGNALS[:, [0, 0, *range(12)]]
    squares = ((signals[:, :, None] - signals[:, None]) ** 2).sum(0)
    pairs = squares[np.triu_indices(14, 1)]
    expected = np.exp(-squares / np.quantile(pairs[pairs > 0], quantile)) - np.eye(14)
    assert np.allclose(class_graph(signals, quantile=quantile), expected)
