"""Simulated regional values, time series and connectomes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.features.connectivity import connectivity

CLASSES = ("control", "patient")
_MODULES = 4


@dataclass(frozen=True)
class Simulated:
    """A row of ``data`` and a label for each subject, and the regions in which the classes differ."""

    data: Array
    labels: Array
    planted: Array


def _stages(subjects: int, classes: Sequence[str]) -> tuple[Array, Array]:
    """Labels in turn, and a severity that rises from 0 in the first class to 1 in the last."""
    stage = np.arange(subjects) % len(classes)
    return np.array(classes)[stage], stage / (len(classes) - 1)


def simulate_regional(
    subjects: int = 100,
    regions: int = 30,
    features: int = 2,
    effect: float = 1.0,
    classes: Sequence[str] = CLASSES,
    seed: int = 0,
) -> Simulated:
    """Subjects x regions x features. The first feature falls by ``effect`` SDs in a fifth of the regions.

    The population does not depend on ``seed``, so another seed gives new subjects for a trained model.
    """
    population, generator = np.random.default_rng(regions), np.random.default_rng([seed, 1])
    labels, severity = _stages(subjects, classes)
    planted = np.arange(max(1, regions // 5))
    levels = population.normal(1, 0.1, (regions, features))
    factors = generator.normal(size=(subjects, _MODULES, features))[:, np.arange(regions) % _MODULES]
    noise = 0.6 * factors + 0.8 * generator.normal(size=(subjects, regions, features))
    noise[:, planted, 0] -= effect * severity[:, None]
    return Simulated(levels + 0.05 * noise, labels, planted)


def simulate_series(
    subjects: int = 100,
    regions: int = 20,
    frames: int = 120,
    effect: float = 1.0,
    classes: Sequence[str] = CLASSES,
    seed: int = 0,
) -> Simulated:
    """Subjects x frames x regions, in four modules. With ``effect``, the first four regions grow coupled."""
    generator = np.random.default_rng([seed, 2])
    labels, severity = _stages(subjects, classes)
    planted, series = np.arange(min(_MODULES, regions)), np.empty((subjects, frames, regions))
    for subject in range(subjects):
        sources = generator.normal(size=(frames, _MODULES + 2))
        series[subject] = sources[:, np.arange(regions) % _MODULES] * generator.normal(0.8, 0.15, regions)
        series[subject] += 0.4 * sources[:, -2:-1] + generator.normal(size=(frames, regions))
        coupling = max(0.0, 0.1 + 0.25 * effect * severity[subject] + generator.normal(0, 0.1))
        series[subject][:, planted] += np.sqrt(coupling) * sources[:, -1:]
    return Simulated(series, labels, planted)


def simulate_connectomes(
    subjects: int = 100,
    regions: int = 20,
    frames: int = 120,
    effect: float = 1.0,
    classes: Sequence[str] = CLASSES,
    seed: int = 0,
) -> Simulated:
    """The correlation matrices of ``simulate_series``."""
    cohort = simulate_series(subjects, regions, frames, effect, classes, seed)
    return replace(cohort, data=np.array([connectivity(series) for series in cohort.data]))
