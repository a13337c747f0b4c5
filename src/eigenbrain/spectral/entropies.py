"""Entropies of a graph's spectrum, and the Jensen-Shannon divergence between graphs."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr

from eigenbrain.arrays import Array, divide
from eigenbrain.errors import InputError, require_choice
from eigenbrain.spectral.checks import ROUND_OFF
from eigenbrain.spectral.laplacians import laplacian_spectrum
from eigenbrain.spectral.thermodynamics import STATISTICS, existing_energies, thermal_entropy


def _density(energies: ArrayLike) -> Array:
    """The eigenvalues of the density matrix, which sum to one."""
    levels = existing_energies(energies)
    if (levels.min(-1) < -10 * ROUND_OFF * levels.max(-1)).any():
        raise InputError("This entropy takes no negative energy", "Give the result of laplacian_spectrum.")
    levels = levels.clip(0)
    return divide(levels, levels.sum(-1, keepdims=True))


def von_neumann_entropy(energies: ArrayLike) -> Array:
    """``-Σ p log p`` with ``p = ε / Σ ε``.

    Parameters
    ----------
    energies : array_like of shape (..., n_levels)
        From ``laplacian_spectrum``. ``inf`` pads a shorter spectrum.

    Returns
    -------
    ndarray of shape (...)
        In nats.
    """
    return np.asarray(entr(_density(energies)).sum(-1))


def han_entropy(energies: ArrayLike) -> Array:
    """Han's quadratic approximation of von Neumann's entropy, ``1 - Σ p²``.

    On a binary graph of V nodes it is ``1 - 1/V - Σ 1 / (V² d_u d_v)``, with each edge taken both ways.

    Parameters
    ----------
    energies : array_like of shape (..., n_levels)
        From ``laplacian_spectrum``. ``inf`` pads a shorter spectrum.

    Returns
    -------
    ndarray of shape (...)
    """
    shares = _density(energies)
    return np.asarray((shares * (1 - shares)).sum(-1))


_WITHOUT_TEMPERATURE = {"von-neumann": von_neumann_entropy, "han": han_entropy}
ENTROPIES = (*STATISTICS, *_WITHOUT_TEMPERATURE)
UNIONS = ("edge", "mean", "disjoint")


def spectral_entropy(
    energies: ArrayLike, entropy: str = "bose-einstein", beta: float = 10, n_particles: float = 1
) -> Array:
    """Any of the entropies, by name.

    Parameters
    ----------
    energies : array_like of shape (..., n_levels)
        From ``laplacian_spectrum``. ``inf`` pads a shorter spectrum.
    entropy : {"bose-einstein", "fermi-dirac", "maxwell-boltzmann", "von-neumann", "han"}
        The last two ignore ``beta`` and ``n_particles``.
    beta : float
        The inverse temperature.
    n_particles : float
        The mean number of particles.

    Returns
    -------
    ndarray of shape (...)
    """
    require_choice("entropy", entropy, ENTROPIES)
    if entropy in _WITHOUT_TEMPERATURE:
        return _WITHOUT_TEMPERATURE[entropy](energies)
    return thermal_entropy(energies, beta=beta, n_particles=n_particles, statistics=entropy)


def divergence_from_entropies(union: Array, first: Array, second: Array) -> Array:
    """``S(G ⊕ H) - (S(G) + S(H)) / 2``."""
    return np.asarray(union - (first + second) / 2)


def _united(first: Array, second: Array, union: str) -> Array:
    """The adjacency of two graphs' union on shared nodes."""
    if first.shape[-1] != second.shape[-1]:
        cause = f"The graphs have {first.shape[-1]} and {second.shape[-1]} nodes, so they cannot share them"
        raise InputError(cause, 'Use union="disjoint".')
    if union == "edge":
        return np.asarray(np.maximum(first, second))
    return np.asarray((first + second) / 2)


def jensen_shannon_divergence(
    first: ArrayLike,
    second: ArrayLike,
    entropy: str = "bose-einstein",
    beta: float = 10,
    n_particles: float = 1,
    union: str = "edge",
    isolated_energy: float = 1.0,
) -> Array:
    """``S(G ⊕ H) - (S(G) + S(H)) / 2``. For many pairs, ``EntropyKernel`` is far faster.

    Parameters
    ----------
    first, second : array_like of shape (..., n_nodes, n_nodes)
        The adjacencies of G and H: symmetric, and not negative.
    entropy, beta, n_particles
        As in ``spectral_entropy``.
    union : {"edge", "mean", "disjoint"}
        ``"edge"`` keeps the larger weight of each edge, and ``"mean"`` averages the weights. ``"disjoint"``
        sets the graphs side by side, and so takes graphs of different sizes.
    isolated_energy : float
        As in ``hamiltonian``.

    Returns
    -------
    ndarray of shape (...)
        It can be negative.

    Examples
    --------
    >>> import numpy as np
    >>> print(jensen_shannon_divergence(np.ones((4, 4)), np.ones((4, 4))))
    0.0
    """
    require_choice("union", union, UNIONS)
    first = np.asarray(first, dtype=np.float64)
    second = np.asarray(second, dtype=np.float64)
    first_levels = laplacian_spectrum(first, isolated_energy)
    second_levels = laplacian_spectrum(second, isolated_energy)
    if union == "disjoint":
        union_levels = np.concatenate([first_levels, second_levels], axis=-1)
    else:
        union_levels = laplacian_spectrum(_united(first, second, union), isolated_energy)

    def entropy_of(levels: Array) -> Array:
        return spectral_entropy(levels, entropy=entropy, beta=beta, n_particles=n_particles)

    return divergence_from_entropies(
        union=entropy_of(union_levels), first=entropy_of(first_levels), second=entropy_of(second_levels)
    )
