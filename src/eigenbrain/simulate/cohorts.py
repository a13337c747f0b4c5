"""Simulated regional values, time series and connectomes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.errors import InputError, require_number
from eigenbrain.features.connectivity import connectivity

CLASSES = ("control", "patient")
_N_MODULES = 4


@dataclass(frozen=True)
class Simulated:
    """A simulated cohort.

    Attributes
    ----------
    data : ndarray of shape (n_subjects, ...)
    labels : ndarray of shape (n_subjects,)
        The classes, in turn.
    planted : ndarray of shape (n_planted,)
        The indices of the regions in which the classes differ.
    """

    data: Array
    labels: Array
    planted: Array


def seeded(seed: int, stream: int) -> np.random.Generator:
    """Random numbers. Each kind of simulation has its own ``stream``, so that they share none."""
    require_number("seed", seed, above=-1, whole=True)
    return np.random.default_rng([seed, stream])


def _require_design(effect: float, **counts: int) -> None:
    require_number("effect", effect, above=-np.inf)
    for name, count in counts.items():
        require_number(name, count, whole=True)


def _stages(subjects: int, classes: Sequence[str]) -> tuple[Array, Array]:
    """Labels in turn, and a severity that rises from 0 in the first class to 1 in the last."""
    names = np.array(classes)
    if names.ndim != 1 or len(names) < 2 or len(set(classes)) < len(names):
        raise InputError(f"classes cannot be {classes!r}", "Give a list of two or more different names.")
    stage = np.arange(subjects) % len(names)
    return names[stage], stage / (len(names) - 1)


def simulate_regional(
    subjects: int = 100,
    regions: int = 30,
    features: int = 2,
    effect: float = 1.0,
    classes: Sequence[str] = CLASSES,
    seed: int = 0,
) -> Simulated:
    """Simulate regional values near 1, of which the first feature falls in a fifth of the regions.

    Parameters
    ----------
    subjects, regions, features : int
        How many of each.
    effect : float
        The fall from the first class to the last, in standard deviations. With 0 the classes do not differ.
    classes : sequence of str
        The mildest first.
    seed : int
        Another seed gives new subjects from the same population.

    Returns
    -------
    Simulated
        Its ``data`` have shape (subjects, regions, features).
    """
    _require_design(effect, subjects=subjects, regions=regions, features=features)
    labels, severity = _stages(subjects, classes)
    generator = seeded(seed, stream=1)
    population = np.random.default_rng(regions)
    levels = population.normal(1, 0.1, (regions, features))
    modules = np.arange(regions) % _N_MODULES
    shared = generator.normal(size=(subjects, _N_MODULES, features))[:, modules]
    deviations = 0.6 * shared + 0.8 * generator.normal(size=(subjects, regions, features))
    planted = np.arange(max(1, regions // 5))
    deviations[:, planted, 0] -= effect * severity[:, None]
    return Simulated(levels + 0.05 * deviations, labels, planted)


def simulate_series(
    subjects: int = 100,
    regions: int = 20,
    frames: int = 120,
    effect: float = 1.0,
    classes: Sequence[str] = CLASSES,
    seed: int = 0,
) -> Simulated:
    """Simulate time series in four modules, of which the first four regions grow coupled.

    Parameters
    ----------
    subjects, regions, frames : int
        How many of each.
    effect : float
        How much the coupling grows from the first class to the last. With 0 the classes do not differ.
    classes : sequence of str
        The mildest first.
    seed : int
        Another seed gives new subjects from the same population.

    Returns
    -------
    Simulated
        Its ``data`` have shape (subjects, frames, regions).
    """
    _require_design(effect, subjects=subjects, regions=regions, frames=frames)
    labels, severity = _stages(subjects, classes)
    generator = seeded(seed, stream=2)
    modules = np.arange(regions) % _N_MODULES
    planted = np.arange(min(_N_MODULES, regions))
    series = np.empty((subjects, frames, regions))
    for subject in range(subjects):
        sources = generator.normal(size=(frames, _N_MODULES + 2))
        module_signals, global_signal, planted_signal = np.hsplit(sources, [_N_MODULES, _N_MODULES + 1])
        series[subject] = module_signals[:, modules] * generator.normal(0.8, 0.15, regions)
        series[subject] += 0.4 * global_signal + generator.normal(size=(frames, regions))
        coupling = max(0.0, 0.1 + 0.25 * effect * severity[subject] + generator.normal(0, 0.1))
        series[subject][:, planted] += np.sqrt(coupling) * planted_signal
    return Simulated(series, labels, planted)


def simulate_connectomes(
    subjects: int = 100,
    regions: int = 20,
    frames: int = 120,
    effect: float = 1.0,
    classes: Sequence[str] = CLASSES,
    seed: int = 0,
) -> Simulated:
    """Simulate correlation matrices.

    Parameters
    ----------
    subjects, regions, frames, effect, classes, seed
        As in ``simulate_series``, whose series are correlated.

    Returns
    -------
    Simulated
        Its ``data`` have shape (subjects, regions, regions).
    """
    require_number("frames", frames, above=2, whole=True)
    cohort = simulate_series(
        subjects, regions=regions, frames=frames, effect=effect, classes=classes, seed=seed
    )
    return replace(cohort, data=np.array([connectivity(series) for series in cohort.data]))
