"""Particles on a graph's energy levels, in equilibrium with a heat bath.

Every function takes ``energies`` of shape ``(..., levels)``, the inverse temperature ``beta`` and the mean
number of particles. An infinite energy is a level that does not exist, which pads spectra of unequal length.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr, expit, log_expit, logsumexp

from eigenbrain.arrays import Array
from eigenbrain.errors import InputError, require_choice, require_number

ZERO_ENERGY = 1e-12
_TOLERANCE = 1e-14
_MOST_STEPS = 200
_NEVER_OCCUPIED = 700.0  # exp of this is near the largest float.


class _Equilibrium(NamedTuple):
    occupations: Array
    entropy: Array
    reduced_potential: Array  # β (μ - min ε)


def _bose_einstein(x: Array, count: float) -> _Equilibrium:
    # n = 1 / expm1(x + t), split so that no step needs an exponential a level, and nothing cancels.
    growth = np.expm1(np.minimum(x, _NEVER_OCCUPIED))
    t = np.full((*x.shape[:-1], 1), np.log1p(1 / count))
    n = np.empty_like(x)
    for _ in range(_MOST_STEPS):
        np.reciprocal(np.add(growth, -np.expm1(-t), out=n), out=n)
        weight = np.exp(-t)
        total = weight * n.sum(-1, keepdims=True)
        excess = np.log(total / count)
        if not (np.abs(excess) > _TOLERANCE).any():
            n *= weight
            n[x >= _NEVER_OCCUPIED] = 0
            heat = np.vecdot(n, np.minimum(x, _NEVER_OCCUPIED)) + (total * t)[..., 0]
            return _Equilibrium(n, np.log1p(n).sum(-1) + heat, -t[..., 0])
        t += total * excess / (total + weight**2 * np.vecdot(n, n)[..., None])
    raise ArithmeticError("The chemical potential did not converge.")


def _fermi_dirac(x: Array, count: float) -> _Equilibrium:
    if (np.isfinite(x).sum(-1) <= count).any():
        raise InputError(
            f"Fermi-Dirac statistics cannot place {count:g} particles on a graph with that few nodes",
            "Give an n_particles below the smallest number of nodes.",
        )
    # Particles above the filled levels must balance the holes below. Compared in logs, the two still
    # fix μ inside a gap, where Σ n is flat to round-off.
    levels, filled = np.sort(x), int(count)
    log_fraction = np.log(count - filled) if count > filled else -np.inf
    low = np.full((*x.shape[:-1], 1), -_NEVER_OCCUPIED)
    high = levels[..., filled, None] + _NEVER_OCCUPIED
    mu = levels[..., filled, None]
    for _ in range(_MOST_STEPS):
        above, below = log_expit(mu - levels[..., filled:]), log_expit(levels[..., :filled] - mu)
        particles = logsumexp(above, axis=-1, keepdims=True)
        holes = np.logaddexp.reduce(below, axis=-1, keepdims=True, initial=log_fraction)
        slope = sum(
            (np.exp(side - total) * -np.expm1(side)).sum(-1, keepdims=True)
            for side, total in ((above, particles), (below, holes))
        )
        excess = particles - holes
        settled = np.abs(excess) <= _TOLERANCE * (1 + np.abs(mu))
        if settled.all():
            n = expit(mu - x)
            return _Equilibrium(n, (entr(n) + entr(expit(x - mu))).sum(-1), mu[..., 0])
        low, high = np.where(excess < 0, mu, low), np.where(excess > 0, mu, high)
        newton = mu - excess / np.maximum(slope, 1e-300)
        mu = np.where(settled, mu, np.where((low < newton) & (newton < high), newton, (low + high) / 2))
    raise ArithmeticError("The chemical potential did not converge.")


def _maxwell_boltzmann(x: Array, count: float) -> _Equilibrium:
    weights = np.exp(-x)
    total = weights.sum(-1)
    shares = weights / total[..., None]
    return _Equilibrium(count * shares, count * entr(shares).sum(-1), -np.log(total))


STATISTICS = {
    "bose-einstein": _bose_einstein,
    "fermi-dirac": _fermi_dirac,
    "maxwell-boltzmann": _maxwell_boltzmann,
}


def clean_energies(energies: ArrayLike) -> Array:
    """Float64 energies, with round-off around zero removed."""
    levels = np.asarray(energies, dtype=np.float64)
    return np.where(np.abs(levels) < ZERO_ENERGY, 0.0, levels)


def _solve(energies: ArrayLike, beta: float, n_particles: float, statistics: str) -> _Equilibrium:
    require_choice("statistics", statistics, STATISTICS)
    require_number("beta", beta)
    require_number("n_particles", n_particles)
    levels = clean_energies(energies)
    return STATISTICS[statistics](beta * (levels - levels.min(-1, keepdims=True)), n_particles)


def chemical_potential(
    energies: ArrayLike, beta: float = 10, n_particles: float = 1, statistics: str = "bose-einstein"
) -> Array:
    """``μ = ∂F/∂N``. For bosons and fermions, the value at which the occupations sum to N.

    >>> print(chemical_potential([0.0], beta=1, n_particles=1).round(4))  # -log 2
    -0.6931
    """
    reduced = _solve(energies, beta, n_particles, statistics).reduced_potential
    return np.asarray(clean_energies(energies).min(-1) + reduced / beta)


def occupations(
    energies: ArrayLike, beta: float = 10, n_particles: float = 1, statistics: str = "bose-einstein"
) -> Array:
    """Mean particles on each level: ``1 / (exp(β (ε - μ)) ∓ 1)``, or ``N exp(-β ε) / Σ exp(-β ε)``."""
    return _solve(energies, beta, n_particles, statistics).occupations


def thermal_entropy(
    energies: ArrayLike, beta: float = 10, n_particles: float = 1, statistics: str = "bose-einstein"
) -> Array:
    """``S = -∂F/∂T``, in nats. For bosons, ``Σ (1 + n) log(1 + n) - n log n``."""
    return _solve(energies, beta, n_particles, statistics).entropy


def energy(
    energies: ArrayLike, beta: float = 10, n_particles: float = 1, statistics: str = "bose-einstein"
) -> Array:
    """The mean energy ``U = Σ n ε``."""
    levels = np.nan_to_num(clean_energies(energies), posinf=0)
    return np.asarray(np.vecdot(occupations(energies, beta, n_particles, statistics), levels))


def free_energy(
    energies: ArrayLike, beta: float = 10, n_particles: float = 1, statistics: str = "bose-einstein"
) -> Array:
    """The Helmholtz free energy at fixed N, ``F = U - S / β``."""
    state = (energies, beta, n_particles, statistics)
    return np.subtract(energy(*state), thermal_entropy(*state) / beta)


def log_partition_function(
    energies: ArrayLike, beta: float = 10, n_particles: float = 1, statistics: str = "bose-einstein"
) -> Array:
    """``log Z``: grand canonical for bosons and fermions, ``β (μ N - F)``; else canonical, ``-β F``."""
    state = (energies, beta, n_particles, statistics)
    exchange = 0 if statistics == "maxwell-boltzmann" else n_particles * chemical_potential(*state)
    return np.multiply(beta, exchange - free_energy(*state))


def partition_function(
    energies: ArrayLike, beta: float = 10, n_particles: float = 1, statistics: str = "bose-einstein"
) -> Array:
    """``Z``. It overflows for many particles, where ``log_partition_function`` does not."""
    return np.exp(log_partition_function(energies, beta, n_particles, statistics))
