"""Particles on a graph's energy levels, in equilibrium with a heat bath."""

import numpy as np
from numpy.typing import ArrayLike

from eigenbrain.arrays import Array
from eigenbrain.errors import require_choice, require_number
from eigenbrain.spectral.equilibrium import SOLVERS, Equilibrium

STATISTICS = tuple(SOLVERS)
ZERO_ENERGY = 1e-12


def clean_energies(energies: ArrayLike) -> Array:
    """Float64 energies, with round-off around zero removed."""
    levels = np.asarray(energies, dtype=np.float64)
    return np.where(np.abs(levels) < ZERO_ENERGY, 0.0, levels)


def existing_energies(energies: ArrayLike) -> Array:
    """``clean_energies`` with 0 in place of the padding, so that sums pass over it."""
    return np.nan_to_num(clean_energies(energies), posinf=0)


def _solve(energies: ArrayLike, beta: float, n_particles: float, statistics: str) -> Equilibrium:
    require_choice("statistics", statistics, STATISTICS)
    require_number("beta", beta)
    require_number("n_particles", n_particles)
    levels = clean_energies(energies)
    excitations = beta * (levels - levels.min(-1, keepdims=True))
    return SOLVERS[statistics](excitations, n_particles)


def chemical_potential(
    energies: ArrayLike, beta: float = 10, n_particles: float = 1, statistics: str = "bose-einstein"
) -> Array:
    """``μ = ∂F/∂N``. For bosons and fermions, the value at which the occupations sum to N.

    Parameters
    ----------
    energies : array_like of shape (..., n_levels)
        From ``laplacian_spectrum``. ``inf`` pads a shorter spectrum.
    beta : float
        The inverse temperature.
    n_particles : float
        The mean number of particles, N.
    statistics : {"bose-einstein", "fermi-dirac", "maxwell-boltzmann"}

    Returns
    -------
    ndarray of shape (...)

    Examples
    --------
    >>> print(chemical_potential([0.0], beta=1, n_particles=1).round(4))  # -log 2
    -0.6931
    """
    reduced = _solve(energies, beta, n_particles, statistics).reduced_potential
    return np.asarray(clean_energies(energies).min(-1) + reduced / beta)


def occupations(
    energies: ArrayLike, beta: float = 10, n_particles: float = 1, statistics: str = "bose-einstein"
) -> Array:
    """Mean particles on each level: ``1 / (exp(β (ε - μ)) ∓ 1)``, or ``N exp(-β ε) / Σ exp(-β ε)``.

    Parameters
    ----------
    energies : array_like of shape (..., n_levels)
        From ``laplacian_spectrum``. ``inf`` pads a shorter spectrum.
    beta : float
        The inverse temperature.
    n_particles : float
        The mean number of particles, N.
    statistics : {"bose-einstein", "fermi-dirac", "maxwell-boltzmann"}

    Returns
    -------
    ndarray of shape (..., n_levels)
    """
    return _solve(energies, beta, n_particles, statistics).occupations


def thermal_entropy(
    energies: ArrayLike, beta: float = 10, n_particles: float = 1, statistics: str = "bose-einstein"
) -> Array:
    """``S = -∂F/∂T``, in nats. For bosons, ``Σ (1 + n) log(1 + n) - n log n``.

    Parameters
    ----------
    energies : array_like of shape (..., n_levels)
        From ``laplacian_spectrum``. ``inf`` pads a shorter spectrum.
    beta : float
        The inverse temperature.
    n_particles : float
        The mean number of particles, N.
    statistics : {"bose-einstein", "fermi-dirac", "maxwell-boltzmann"}

    Returns
    -------
    ndarray of shape (...)
    """
    return _solve(energies, beta, n_particles, statistics).entropy


def energy(
    energies: ArrayLike, beta: float = 10, n_particles: float = 1, statistics: str = "bose-einstein"
) -> Array:
    """The mean energy ``U = Σ n ε``.

    Parameters
    ----------
    energies : array_like of shape (..., n_levels)
        From ``laplacian_spectrum``. ``inf`` pads a shorter spectrum.
    beta : float
        The inverse temperature.
    n_particles : float
        The mean number of particles, N.
    statistics : {"bose-einstein", "fermi-dirac", "maxwell-boltzmann"}

    Returns
    -------
    ndarray of shape (...)
    """
    particles = occupations(energies, beta, n_particles, statistics)
    return np.asarray(np.vecdot(particles, existing_energies(energies)))


def free_energy(
    energies: ArrayLike, beta: float = 10, n_particles: float = 1, statistics: str = "bose-einstein"
) -> Array:
    """The Helmholtz free energy at fixed N, ``F = U - S / β``.

    Parameters
    ----------
    energies : array_like of shape (..., n_levels)
        From ``laplacian_spectrum``. ``inf`` pads a shorter spectrum.
    beta : float
        The inverse temperature.
    n_particles : float
        The mean number of particles, N.
    statistics : {"bose-einstein", "fermi-dirac", "maxwell-boltzmann"}

    Returns
    -------
    ndarray of shape (...)
    """
    mean_energy = energy(energies, beta, n_particles, statistics)
    entropy = thermal_entropy(energies, beta, n_particles, statistics)
    return np.subtract(mean_energy, entropy / beta)


def log_partition_function(
    energies: ArrayLike, beta: float = 10, n_particles: float = 1, statistics: str = "bose-einstein"
) -> Array:
    """``log Z``: grand canonical for bosons and fermions, ``β (μ N - F)``; else canonical, ``-β F``.

    Parameters
    ----------
    energies : array_like of shape (..., n_levels)
        From ``laplacian_spectrum``. ``inf`` pads a shorter spectrum.
    beta : float
        The inverse temperature.
    n_particles : float
        The mean number of particles, N.
    statistics : {"bose-einstein", "fermi-dirac", "maxwell-boltzmann"}

    Returns
    -------
    ndarray of shape (...)
    """
    helmholtz = free_energy(energies, beta, n_particles, statistics)
    if statistics == "maxwell-boltzmann":
        return np.multiply(-beta, helmholtz)
    potential = chemical_potential(energies, beta, n_particles, statistics)
    return np.multiply(beta, n_particles * potential - helmholtz)


def partition_function(
    energies: ArrayLike, beta: float = 10, n_particles: float = 1, statistics: str = "bose-einstein"
) -> Array:
    """``Z``. It overflows for many particles, where ``log_partition_function`` does not.

    Parameters
    ----------
    energies : array_like of shape (..., n_levels)
        From ``laplacian_spectrum``. ``inf`` pads a shorter spectrum.
    beta : float
        The inverse temperature.
    n_particles : float
        The mean number of particles, N.
    statistics : {"bose-einstein", "fermi-dirac", "maxwell-boltzmann"}

    Returns
    -------
    ndarray of shape (...)
    """
    return np.exp(log_partition_function(energies, beta, n_particles, statistics))
