import os
import subprocess
import sys

import numpy as np
import pytest
from helpers import plain_spectrum, random_graph

from eigenbrain.spectral import thermal_entropy
from eigenbrain.spectral.unions import many_entropies, pack, union_spectra


def awkward_graphs(size):
    """Empty, complete, regular, disconnected, star, random and widely weighted graphs."""
    generator = np.random.default_rng(size)
    ring = np.roll(np.eye(size), 1, 0)
    halves = np.arange(size) < size // 2
    hub = np.arange(size) == 0
    weights = 10 ** generator.uniform(-6, 6, (size, size))
    dense = random_graph(generator, size)
    graphs = [
        np.zeros((size, size)),
        np.ones((size, size)),
        ring + ring.T > 0,
        halves == halves[:, None],
        hub | hub[:, None],
        random_graph(generator, size, 0.05),
        dense,
        dense * (weights + weights.T),
    ]
    return np.array(graphs) * (1 - np.eye(size))


def expected_spectrum(adjacency, isolated_energy):
    """That of the nodes with edges, and one more level for each node without."""
    linked = adjacency.any(1)
    levels = np.full(len(adjacency), isolated_energy)
    if linked.any():
        levels[linked] = plain_spectrum(adjacency[np.ix_(linked, linked)])
    return np.sort(levels)


def largest_error(size, mean=False, count=8, isolated_energy=1.0):
    graphs = awkward_graphs(size)[:count]
    pairs = np.argwhere(np.tri(count))
    unite = np.add if mean else np.maximum
    expected = [expected_spectrum(unite(graphs[i], graphs[j]), isolated_energy) for i, j in pairs]
    return np.abs(union_spectra(pack(graphs), pack(graphs), pairs, mean, isolated_energy) - expected).max()


@pytest.mark.parametrize("size", [1, 2, 3, 19, 64, 117])
@pytest.mark.parametrize(("mean", "count"), [(False, 7), (False, 8), (True, 8)])
@pytest.mark.parametrize("isolated_energy", [0.0, 1.0])
def test_solver_matches_lapack(size, mean, count, isolated_energy):
    assert largest_error(size, mean, count, isolated_energy) < 1e-12


@pytest.mark.parametrize("mean", [False, True])
@pytest.mark.parametrize("isolated_energy", [0.0, 1.0])
def test_graphs_too_large_for_the_lanes_get_the_same_spectra(monkeypatch, mean, isolated_energy):
    monkeypatch.setattr("eigenbrain.spectral.unions.MOST_LANE_NODES", 10)
    assert largest_error(19, mean, isolated_energy=isolated_energy) < 1e-12


@pytest.mark.parametrize("size", [1, 2, 3, 4, 5, 19, 50, 117])
@pytest.mark.parametrize(("mean", "count"), [(False, 7), (True, 8)])
def test_the_way_through_a_band_gives_the_same_spectra(monkeypatch, size, mean, count):
    monkeypatch.setattr("eigenbrain.spectral.unions.FEWEST_BAND_NODES", 1)
    assert largest_error(size, mean, count) < 1e-12
    assert largest_error(size, mean, count, isolated_energy=0.0) < 1e-12


@pytest.mark.parametrize("beta", [1e-6, 1, 10, 1e4])
@pytest.mark.parametrize("n_particles", [1e-6, 1, 37.5, 500, 1e5])
def test_compiled_entropies_are_the_plain_ones(beta, n_particles):
    graphs = pack(awkward_graphs(40))
    spectra = union_spectra(graphs, graphs, np.argwhere(np.tri(8)), isolated_energy=0.0)
    spectra[::3, 25:] = np.inf
    [entropies] = many_entropies(spectra, [("bose-einstein", beta, n_particles)])
    assert entropies == pytest.approx(thermal_entropy(spectra, beta, n_particles), rel=1e-13, abs=0)


def test_solver_fails_loudly():
    graphs = pack(awkward_graphs(6))
    graphs[-1, 1] = np.inf
    with pytest.raises(np.linalg.LinAlgError, match="converge"):
        union_spectra(graphs, graphs, np.array([[1, 7]]))


def test_solver_is_right_on_a_generic_processor(tmp_path):
    script = f"import runpy; print(runpy.run_path({__file__!r})['largest_error'](33))"
    settings = {
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_CACHE_DIR": str(tmp_path),
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    printed = subprocess.check_output([sys.executable, "-c", script], env=os.environ | settings)
    assert float(printed) < 1e-12
