"""The equilibrium of particles on energy levels, for each kind of statistics.

Each solver takes ``excitations``, ``β (ε - min ε)`` of shape ``(..., levels)``, and the number of particles.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import entr, expit, log_expit, logsumexp

from eigenbrain.arrays import Array
from eigenbrain.errors import InputError

_TOLERANCE = 1e-14
_MOST_STEPS = 200
_NEVER_OCCUPIED = 700.0  # exp of this is near the largest float.


class Equilibrium(NamedTuple):
    """``occupations`` has an entry for each level; the others, one for each spectrum."""

    occupations: Array
    entropy: Array
    #: ``β (μ - min ε)``.
    reduced_potential: Array


def _bose_einstein(excitations: Array, n_particles: float) -> Equilibrium:
    """Newton's method for ``gap = β (min ε - μ)``, where ``n = 1 / expm1(excitation + gap)``."""
    # n is split as exp(-gap) / (growth - expm1(-gap)), so that no step needs an exponential a level,
    # and nothing cancels.
    capped = np.minimum(excitations, _NEVER_OCCUPIED)
    growth = np.expm1(capped)
    gap = np.full((*excitations.shape[:-1], 1), np.log1p(1 / n_particles))
    unscaled = np.empty_like(excitations)
    for _ in range(_MOST_STEPS):
        np.add(growth, -np.expm1(-gap), out=unscaled)
        np.reciprocal(unscaled, out=unscaled)
        scale = np.exp(-gap)
        total = scale * unscaled.sum(-1, keepdims=True)
        excess = np.log(total / n_particles)
        if not (np.abs(excess) > _TOLERANCE).any():
            break
        sum_of_squares = scale**2 * np.vecdot(unscaled, unscaled)[..., None]
        gap += total * excess / (total + sum_of_squares)
    else:
        raise ArithmeticError("The chemical potential did not converge.")
    occupations = np.multiply(unscaled, scale, out=unscaled)
    occupations[excitations >= _NEVER_OCCUPIED] = 0
    heat = np.vecdot(occupations, capped) + (total * gap)[..., 0]
    return Equilibrium(occupations, np.log1p(occupations).sum(-1) + heat, -gap[..., 0])


def _log_slope(log_terms: Array, log_total: Array) -> Array:
    """How fast the log of a sum of Fermi factors changes with the potential."""
    shares = np.exp(log_terms - log_total)
    return np.asarray((shares * -np.expm1(log_terms)).sum(-1, keepdims=True))


def _fermi_dirac(excitations: Array, n_particles: float) -> Equilibrium:
    """Newton's method, kept within a bracket.

    Particles above the filled levels must balance the holes below. Compared in logs, the two still fix the
    potential inside a gap of the spectrum, where ``Σ n`` is flat to round-off.
    """
    if (np.isfinite(excitations).sum(-1) <= n_particles).any():
        raise InputError(
            f"Fermi-Dirac statistics cannot place {n_particles:g} particles on a graph with that few nodes",
            "Give an n_particles below the smallest number of nodes.",
        )
    levels = np.sort(excitations)
    n_filled = int(n_particles)
    log_fraction = -np.inf
    if n_particles > n_filled:
        log_fraction = np.log(n_particles - n_filled)
    potential = levels[..., n_filled, None]
    low = np.full_like(potential, -_NEVER_OCCUPIED)
    high = potential + _NEVER_OCCUPIED
    for _ in range(_MOST_STEPS):
        log_particles = log_expit(potential - levels[..., n_filled:])
        log_holes = log_expit(levels[..., :n_filled] - potential)
        all_particles = logsumexp(log_particles, axis=-1, keepdims=True)
        all_holes = np.logaddexp.reduce(log_holes, axis=-1, keepdims=True, initial=log_fraction)
        excess = all_particles - all_holes
        settled = np.abs(excess) <= _TOLERANCE * (1 + np.abs(potential))
        if settled.all():
            break
        low = np.where(excess < 0, potential, low)
        high = np.where(excess > 0, potential, high)
        slope = _log_slope(log_particles, all_particles) + _log_slope(log_holes, all_holes)
        newton = potential - excess / np.maximum(slope, 1e-300)
        bracketed = np.where((low < newton) & (newton < high), newton, (low + high) / 2)
        potential = np.where(settled, potential, bracketed)
    else:
        raise ArithmeticError("The chemical potential did not converge.")
    occupations = expit(potential - excitations)
    vacancies = expit(excitations - potential)
    return Equilibrium(occupations, (entr(occupations) + entr(vacancies)).sum(-1), potential[..., 0])


def _maxwell_boltzmann(excitations: Array, n_particles: float) -> Equilibrium:
    weights = np.exp(-excitations)
    total = weights.sum(-1)
    shares = weights / total[..., None]
    return Equilibrium(n_particles * shares, n_particles * entr(shares).sum(-1), -np.log(total))


SOLVERS = {
    "bose-einstein": _bose_einstein,
    "fermi-dirac": _fermi_dirac,
    "maxwell-boltzmann": _maxwell_boltzmann,
}
