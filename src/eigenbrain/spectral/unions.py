"""Spectra of the unions of many pairs of graphs on one set of nodes."""

import math

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.spectral.laplacians import laplacian_spectrum

#: Past this many nodes the lanes outgrow the processor's cache, and LAPACK's blocking wins.
MOST_LANE_NODES = 1100


def pack(adjacencies: Array) -> Array:
    """Lower triangles with an empty diagonal, as bytes where the graphs are binary."""
    size = adjacencies.shape[-1]
    packed = adjacencies.reshape(-1, size * size).take(np.flatnonzero(np.tri(size)), axis=1)
    packed[:, np.cumsum(np.arange(1, size + 1)) - 1] = 0
    return packed.astype(np.uint8 if ((packed == 0) | (packed == 1)).all() else np.float64)


def _node_count(packed: Array) -> int:
    return math.isqrt(2 * packed.shape[-1])


def _unpack(packed: Array) -> Array:
    size = _node_count(packed)
    lower = np.zeros((size, size))
    lower[np.tri(size, dtype=bool)] = packed
    return np.add(lower, lower.T)


def union_spectra(left: Array, right: Array, pairs: Array, mean: bool = False) -> Array:
    """Normalised Laplacian spectra of ``left[i] ⊕ right[j]`` for each row ``(i, j)`` of ``pairs``.

    The graphs come from ``pack``. The union keeps the larger weight of each edge, or the ``mean``.
    Raises ``LinAlgError`` if the eigenvalues do not converge.
    """
    size, kind = _node_count(left), np.result_type(left, right)
    if size != _node_count(right) or (pairs < 0).any() or (pairs >= (len(left), len(right))).any():
        raise ValueError("The pairs must name graphs that exist and have the same number of nodes.")
    left, right = np.ascontiguousarray(left, kind), np.ascontiguousarray(right, kind)
    spectra = np.empty((len(pairs), size))
    if size > MOST_LANE_NODES:
        for row, (i, j) in enumerate(pairs):
            union = left[i] / 2 + right[j] / 2 if mean else np.maximum(left[i], right[j])
            spectra[row] = laplacian_spectrum(_unpack(union))
        return spectra
    from eigenbrain.spectral.lane_solver import solve_unions  # Importing Numba takes a third of a second.

    converged = solve_unions(left, right, np.ascontiguousarray(pairs, np.intp), mean, spectra)
    if not (converged and np.isfinite(spectra).all()):
        raise np.linalg.LinAlgError("The eigenvalues of a union graph did not converge.")
    spectra.sort(axis=1)
    return spectra
