"""The Bose-Einstein entropy of very many spectra, one in each vector lane.

With ``a = expm1(β (ε - min ε))`` and ``g = expm1(β (min ε - μ))``, a level holds ``1 / (a + g + a g)``
particles. So the search for μ takes only arithmetic, and a spectrum needs two logarithms in all.
"""

import math
from typing import Any

from eigenbrain.arrays import Array
from eigenbrain.compiled import compiled
from eigenbrain.spectral.lanes import WIDE, aligned, load_wide, splat_wide, store

#: Outside these numbers of particles, a product would overflow.
PARTICLE_RANGE = (1e-100, 500.0)
#: A level that is more excited than this holds less than round-off.
_MOST_EXCITED = 100.0
_HALVINGS = 8
_TAYLOR = tuple(1 / math.factorial(power) for power in range(14, 0, -1))
#: Newton's method squares the error, so the step from here is the last.
_NEARLY_SOLVED = 1e-9
_MOST_STEPS = 200


@compiled
def _expm1(values: Any) -> Any:
    """For 0 to ``_MOST_EXCITED``: Taylor's series at a small fraction, which is then doubled back."""
    small = values * splat_wide(0.5**_HALVINGS)
    result = splat_wide(0.0)
    for coefficient in _TAYLOR:
        result = result * small + splat_wide(coefficient)
    result = result * small
    for _ in range(_HALVINGS):
        result = result * result + (result + result)
    return result


@compiled
def _solve_gaps(growths: Array, n_levels: int, n_particles: float, gaps: Array) -> bool:
    """Newton's method for ``g``. One over the number of particles is concave in it, so no step overshoots."""
    one = splat_wide(1.0)
    excesses = aligned(WIDE)
    gaps[:] = 1 / n_particles
    for _ in range(_MOST_STEPS):
        gap = load_wide(gaps, 0)
        total = splat_wide(0.0)
        slope = splat_wide(0.0)
        for level in range(n_levels):
            growth = load_wide(growths, level)
            particles = one / (growth * gap + (growth + gap))
            total = total + particles
            slope = slope + (growth * particles + particles) * particles
        excess = total / splat_wide(n_particles) - one
        store(gaps, 0, gap + excess * total / slope)
        store(excesses, 0, excess)
        n_solved = 0
        for lane in range(WIDE):
            n_solved += abs(excesses[lane]) < _NEARLY_SOLVED
        if n_solved == WIDE:
            return True
    return False


@compiled
def bose_entropies(spectra: Array, beta: float, n_particles: float, entropies: Array) -> bool:
    """Write the entropy of each row of clean energies. False means no convergence."""
    count, n_levels = spectra.shape
    excitations = aligned(n_levels * WIDE)
    growths = aligned(n_levels * WIDE)
    gaps = aligned(WIDE)
    sums = aligned(2 * WIDE)
    for start in range(0, count, WIDE):
        for lane in range(WIDE):
            levels = spectra[min(start + lane, count - 1)]
            lowest = min(levels)
            for level in range(n_levels):
                excitations[level * WIDE + lane] = min(beta * (levels[level] - lowest), _MOST_EXCITED)
        for level in range(n_levels):
            store(growths, level, _expm1(load_wide(excitations, level)))
        if not _solve_gaps(growths, n_levels, n_particles, gaps):
            return False
        gap = load_wide(gaps, 0)
        product = splat_wide(0.0)  # Of every 1 + n, less 1.
        heat = splat_wide(0.0)
        for level in range(n_levels):
            growth = load_wide(growths, level)
            particles = splat_wide(1.0) / (growth * gap + (growth + gap))
            product = product * particles + (product + particles)
            heat = heat + particles * load_wide(excitations, level)
        store(sums, 0, product)
        store(sums, 1, heat)
        for lane in range(min(WIDE, count - start)):
            of_gap = n_particles * math.log1p(gaps[lane])
            entropies[start + lane] = math.log1p(sums[lane]) + sums[WIDE + lane] + of_gap
    return True
