import os
import subprocess
import sys

import numpy as np
import pytest
from helpers import plain_spectrum, random_graph

from eigenbrain.spectral.unions import pack, union_spectra


def awkward_graphs(size):
    """Empty, complete, regular, disconnected, star, random and widely weighted graphs."""
    generator, ring = np.random.default_rng(size), np.roll(np.eye(size), 1, 0)
    halves, star = np.arange(size) < size // 2, np.arange(size) == 0
    weights = 10 ** generator.uniform(-6, 6, (size, size))
    dense = random_graph(generator, size)
    graphs = [0 * ring, 0 * ring + 1, ring + ring.T > 0, halves == halves[:, None], star | star[:, None]]
    return np.array([*graphs, random_graph(generator, size, 0.05), dense, dense * (weights + weights.T)]) * (
        1 - np.eye(size)
    )


def largest_error(size, mean=False, count=8):
    graphs, pairs = awkward_graphs(size)[:count], np.argwhere(np.tri(count))
    expected = [plain_spectrum((np.add if mean else np.maximum)(graphs[i], graphs[j])) for i, j in pairs]
    return np.abs(union_spectra(pack(graphs), pack(graphs), pairs, mean) - expected).max()


@pytest.mark.parametrize("size", [1, 2, 3, 19, 64, 117])
@pytest.mark.parametrize(("mean", "count"), [(False, 7), (False, 8), (True, 8)])
def test_solver_matches_lapack(size, mean, count):
    assert largest_error(size, mean, count) < 1e-12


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
