import inspect
import pickle

import numpy as np
import pytest
from helpers import ROOT, random_graph
from scipy import sparse

from eigenbrain import InputError, spectral

GRAPH = random_graph(np.random.default_rng(0), 6, 0.8)
FREQUENCIES, BASIS = spectral.fourier_basis(spectral.laplacian(GRAPH))
#: A valid value for every required parameter.
VALID = {
    "adjacency": GRAPH,
    "first": GRAPH,
    "second": GRAPH,
    "laplacian": spectral.laplacian(GRAPH),
    "energies": spectral.laplacian_spectrum(GRAPH),
    "frequencies": FREQUENCIES,
    "basis": BASIS,
    "signals": np.arange(6.0),
    "coefficients": np.arange(6.0),
    "weights": np.ones((2, 6)),
    "cutoffs": np.array([1.0, 3.0]),
}


def valid_arguments(name):
    parameters = inspect.signature(getattr(spectral, name)).parameters.values()
    return {each.name: VALID[each.name] for each in parameters if each.default is each.empty}


def with_entry(array, value):
    changed = array.copy()
    changed.flat[1] = value
    return changed


@pytest.mark.parametrize("name", spectral.__all__)
def test_every_function_refuses_what_is_not_numbers(name):
    function = getattr(spectral, name)
    arguments = valid_arguments(name)
    function(**arguments)
    for parameter, array in arguments.items():
        for spoilt in (with_entry(array, np.nan), with_entry(array, -np.inf), array * 1j, "text", None, []):
            with pytest.raises(InputError, match=parameter):
                function(**arguments | {parameter: spoilt})


@pytest.mark.parametrize("name", ["laplacian", "normalised_laplacian", "hamiltonian", "laplacian_spectrum"])
@pytest.mark.parametrize(
    ("graph", "words"),
    [
        (np.triu(GRAPH), "directed"),
        (np.array([GRAPH, np.triu(GRAPH) * 1e-9]), "directed"),
        (-GRAPH, "negative"),
        (GRAPH[:4], "not square"),
        (sparse.csr_array(GRAPH), "toarray"),
    ],
)
def test_a_graph_must_be_undirected_and_not_negative(name, graph, words):
    with pytest.raises(InputError, match=words):
        getattr(spectral, name)(graph)


def test_round_off_and_any_diagonal_are_accepted():
    noisy = GRAPH * np.random.default_rng(0).normal(1, 1e-7, GRAPH.shape)
    np.fill_diagonal(noisy, np.nan)
    assert np.allclose(spectral.laplacian_spectrum(noisy), VALID["energies"], atol=1e-6)
    assert np.allclose(spectral.fourier_basis(spectral.laplacian(noisy))[0], FREQUENCIES, atol=1e-5)


def test_case_unchecked_api():
    directed = np.loadtxt(ROOT / "tests/cases/unchecked-api/graph.csv", delimiter=",")
    with pytest.raises(InputError, match="directed"):
        spectral.fourier_basis(spectral.laplacian(directed))
    with pytest.raises(InputError, match="directed"):
        spectral.fourier_basis(np.diag(directed.sum(1)) - directed)
    undirected = directed + directed.T
    assert spectral.fourier_basis(spectral.laplacian(undirected))[0][0] == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: spectral.fourier_basis(GRAPH), "no graph's Laplacian"),
        (lambda: spectral.fourier_transform(np.ones(5), BASIS), "6 values"),
        (lambda: spectral.band_weights(FREQUENCIES[::-1], [2]), "rise from 0"),
        (lambda: spectral.gaussian_energy(np.ones(6), FREQUENCIES, noise=-1), "noise"),
        (lambda: spectral.von_neumann_entropy([-1, 1, 2]), "negative"),
        (lambda: spectral.jensen_shannon_divergence(GRAPH, GRAPH[:4, :4]), "disjoint"),
    ],
)
def test_arguments_that_do_not_fit_are_named(call, words):
    with pytest.raises(InputError, match=words):
        call()


def test_public_functions_can_be_sent_to_workers():
    assert pickle.loads(pickle.dumps(spectral.laplacian)) is spectral.laplacian
