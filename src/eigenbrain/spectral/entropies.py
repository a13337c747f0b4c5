"""Entropies of a graph's spectrum, and the Jensen-Shannon divergence between graphs."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr

from eigenbrain.arrays import Array, divide
from eigenbrain.errors import require_choice
from eigenbrain.spectral.laplacians import laplacian_spectrum
from eigenbrain.spectral.thermodynamics import STATISTICS, clean_energies, thermal_entropy


def _density(energies: ArrayLike) -> Array:
    levels = np.nan_to_num(clean_energies(energies), posinf=0)
    return divide(levels, levels.sum(-1, keepdims=True))


def von_neumann_entropy(energies: ArrayLike) -> Array:
    """``-Σ p log p`` with ``p = ε / Σ ε``; 0 for a graph without edges."""
    return np.asarray(entr(_density(energies)).sum(-1))


def han_entropy(energies: ArrayLike) -> Array:
    """Han's quadratic approximation ``1 - Σ p²``, equal to ``1 - 1/V - Σ 1 / (V² d_u d_v)`` over edges."""
    shares = _density(energies)
    return np.asarray((shares * (1 - shares)).sum(-1))


_WITHOUT_TEMPERATURE = {"von-neumann": von_neumann_entropy, "han": han_entropy}
ENTROPIES = (*STATISTICS, *_WITHOUT_TEMPERATURE)
UNIONS = ("edge", "mean", "disjoint")


def spectral_entropy(
    energies: ArrayLike, entropy: str = "bose-einstein", beta: float = 10, n_particles: float = 1
) -> Array:
    """Any of ``ENTROPIES`` by name. Von Neumann's and Han's ignore ``beta`` and ``n_particles``."""
    require_choice("entropy", entropy, ENTROPIES)
    if entropy in _WITHOUT_TEMPERATURE:
        return _WITHOUT_TEMPERATURE[entropy](energies)
    return thermal_entropy(energies, beta, n_particles, entropy)


def divergence_from_entropies(union: Array, first: Array, second: Array) -> Array:
    """``S(G ⊕ H) - (S(G) + S(H)) / 2``."""
    return np.asarray(union - (first + second) / 2)


def jensen_shannon_divergence(
    first: ArrayLike,
    second: ArrayLike,
    entropy: str = "bose-einstein",
    beta: float = 10,
    n_particles: float = 1,
    union: str = "edge",
) -> Array:
    """The divergence between two adjacency matrices. It can be negative.

    The ``edge`` union keeps the larger weight of each edge, ``mean`` averages the weights, and ``disjoint``
    sets the graphs side by side. For many pairs, ``EntropyKernel`` is far faster.

    >>> print(jensen_shannon_divergence(np.ones((4, 4)), np.ones((4, 4))))
    0.0
    """
    require_choice("union", union, UNIONS)
    spectra = [laplacian_spectrum(first), laplacian_spectrum(second)]
    if union == "disjoint":
        joint = np.concatenate(spectra, axis=-1)
    else:
        joint = laplacian_spectrum((np.maximum if union == "edge" else np.add)(first, second, dtype=float))
    return divergence_from_entropies(
        *(spectral_entropy(levels, entropy, beta, n_particles) for levels in (joint, *spectra))
    )
