import networkx as nx
import numpy as np
import pytest
from helpers import random_graph
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from eigenbrain import spectral
from eigenbrain.spectral.detectors import gaussian_variances
from eigenbrain.spectral.fourier import low_band

graphs = st.builds(
    lambda seed, size: random_graph(np.random.default_rng(seed), size),
    st.integers(0, 999),
    st.integers(2, 15),
)


@given(graphs)
def test_laplacians_match_networkx(graph):
    peer = nx.from_numpy_array(graph)
    assert np.allclose(spectral.laplacian(graph), nx.laplacian_matrix(peer).toarray())
    assert np.allclose(spectral.normalised_laplacian(graph), nx.normalized_laplacian_matrix(peer).toarray())


@given(graphs)
def test_transform_keeps_energy_and_inverts(graph):
    signal = np.sin(np.arange(len(graph)))
    frequencies, basis = spectral.fourier_basis(laplacian := spectral.laplacian(graph))
    z = spectral.fourier_transform(signal, basis)
    assert z @ z == pytest.approx(signal @ signal)
    assert np.allclose(spectral.inverse_fourier_transform(z, basis), signal)
    assert spectral.variation_energy(z, frequencies) == pytest.approx(signal @ laplacian @ signal)


@given(graphs, st.integers(1, 3))
def test_residual_ignores_node_order_even_with_tied_frequencies(graph, cutoff):
    order, signal = np.random.default_rng(0).permutation(len(graph)), np.cos(np.arange(len(graph)))
    residuals = [
        spectral.residual_energy(
            signal[o], *low_band(spectral.laplacian(graph[np.ix_(o, o)]), np.array([cutoff]))
        )
        for o in (order, np.sort(order))
    ]
    assert np.allclose(*residuals)


def test_smoothed_variation_is_the_residual_of_a_tikhonov_filter():
    laplacian, signal = spectral.laplacian(random_graph(np.random.default_rng(0), 9)), np.arange(9.0)
    frequencies, basis = spectral.fourier_basis(laplacian)
    residual = signal - np.linalg.solve(np.eye(9) + 2 * laplacian, signal)
    assert spectral.variation_energy(signal @ basis, frequencies, 2) == pytest.approx(residual @ residual)


def test_gaussian_energy_is_a_normal_log_density():
    frequencies, basis = spectral.fourier_basis(spectral.laplacian(np.eye(6, k=1) + np.eye(6, k=-1)))
    signal, covariance = np.arange(6.0), basis * gaussian_variances(frequencies, 0.1) @ basis.T
    expected = -2 * multivariate_normal(cov=covariance).logpdf(signal) - 6 * np.log(2 * np.pi)
    assert spectral.gaussian_energy(signal @ basis, frequencies) == pytest.approx(expected)
