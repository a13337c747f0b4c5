"""Spectra and entropies of the unions of many pairs of graphs."""

import math
from collections.abc import Sequence

import numpy as np

from eigenbrain.arrays import Array, chunks
from eigenbrain.errors import require_number
from eigenbrain.spectral.entropies import spectral_entropy
from eigenbrain.spectral.laplacians import laplacian_spectrum
from eigenbrain.spectral.thermodynamics import clean_energies

#: An entropy's name, β and N.
Measure = tuple[str, float, float]
#: From this many nodes the lanes outgrow the nearer caches, and go by way of a band.
FEWEST_BAND_NODES = 280
#: Past this many they outgrow every cache, and LAPACK takes over.
MOST_LANE_NODES = 2000
_LEVELS_AT_ONCE = 60_000  # Few enough that the entropy solver's arrays stay in the cache.


def pack(adjacencies: Array) -> Array:
    """Lower triangles with an empty diagonal, a row for each graph; as bytes where the graphs are binary."""
    n_nodes = adjacencies.shape[-1]
    lower = np.flatnonzero(np.tri(n_nodes))
    packed = adjacencies.reshape(-1, n_nodes * n_nodes).take(lower, axis=1)
    row_ends = np.cumsum(np.arange(1, n_nodes + 1)) - 1
    packed[:, row_ends] = 0
    if ((packed == 0) | (packed == 1)).all():
        return packed.astype(np.uint8)
    return packed.astype(np.float64)


def _node_count(packed: Array) -> int:
    return math.isqrt(2 * packed.shape[-1])


def _unpack(packed: Array) -> Array:
    n_nodes = _node_count(packed)
    lower = np.zeros((n_nodes, n_nodes))
    lower[np.tri(n_nodes, dtype=bool)] = packed
    return np.add(lower, lower.T)


def union_spectra(
    left: Array, right: Array, pairs: Array, mean: bool = False, isolated_energy: float = 1.0
) -> Array:
    """``laplacian_spectrum`` of ``left[i] ⊕ right[j]`` for each row ``(i, j)`` of ``pairs``: pairs x nodes.

    The graphs come from ``pack``. The union keeps the larger weight of each edge, or the ``mean``.
    Raises ``LinAlgError`` if the eigenvalues do not converge.
    """
    n_nodes = _node_count(left)
    graphs_exist = (pairs >= 0).all() and (pairs < (len(left), len(right))).all()
    if n_nodes != _node_count(right) or not graphs_exist:
        raise ValueError("The pairs must name graphs that exist and have the same number of nodes.")
    dtype = np.result_type(left, right)
    left = np.ascontiguousarray(left, dtype)
    right = np.ascontiguousarray(right, dtype)
    spectra = np.empty((len(pairs), n_nodes))
    if n_nodes > MOST_LANE_NODES:
        unite = np.add if mean else np.maximum  # Energies ignore scale, so the sum serves for the mean.
        for row, (i, j) in enumerate(pairs):
            spectra[row] = laplacian_spectrum(_unpack(unite(left[i], right[j])), isolated_energy)
        return spectra

    from eigenbrain.spectral import lane_solver  # Importing Numba takes a third of a second.

    pairs = np.ascontiguousarray(pairs, np.intp)
    solve = lane_solver.solve_small if n_nodes < FEWEST_BAND_NODES else lane_solver.solve_large
    converged = solve(left, right, pairs, mean, float(isolated_energy), spectra)
    if not converged or not np.isfinite(spectra).all():
        raise np.linalg.LinAlgError("The eigenvalues of a union graph did not converge.")
    spectra.sort(axis=1)
    return spectra


def many_entropies(spectra: Array, measures: Sequence[Measure]) -> Array:
    """``spectral_entropy`` as measures x spectra. That of bosons is compiled."""
    from eigenbrain.spectral.lane_entropy import PARTICLE_RANGE, bose_entropies

    spectra = np.ascontiguousarray(clean_energies(spectra))
    entropies = np.empty((len(measures), len(spectra)))
    fewest, most = PARTICLE_RANGE
    for values, (entropy, beta, n_particles) in zip(entropies, measures):
        if entropy == "bose-einstein":
            require_number("beta", beta)
            require_number("n_particles", n_particles)
            if fewest < n_particles <= most and bose_entropies(
                spectra, float(beta), float(n_particles), values
            ):
                continue
        for rows in chunks(len(spectra), _LEVELS_AT_ONCE // spectra.shape[1]):
            values[rows] = spectral_entropy(spectra[rows], entropy, beta, n_particles)
    return entropies
