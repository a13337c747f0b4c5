"""95% intervals for a procedure's expected figure, from the draws of a cross-validated metric."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from eigenbrain.arrays import Array, mean_present

Z = 1.959964


def estimate_of(draws: Array) -> float:
    """The figure itself: the mean over repeats, with every person counted once. NaN if there is none."""
    return float(mean_present(draws[:, 0], otherwise=np.nan))


def _variance(values: Array) -> float:
    known = values[~np.isnan(values)]
    if len(known) < 2:
        return 0.0
    return float(known.var(ddof=1))


def standard_error(draws: Array, n_folds: int) -> float:
    """Of the mean over repeats."""
    of_persons = _variance(mean_present(draws[:, 1:], otherwise=np.nan))
    if len(draws) == 1:
        return float(np.sqrt(2 * of_persons))
    return float(np.sqrt(of_persons + (n_folds - 1) / 2 * _variance(draws[:, 0])))


class Scale(Protocol):
    """The values that a metric can take."""

    def interval(self, estimate: float, error: float) -> tuple[float, float]:
        """From an estimate and its standard error."""


@dataclass(frozen=True)
class Bounded:
    """A share, or a figure from ``lowest`` to 1. It rests on ``n_persons``."""

    n_persons: float
    lowest: float = 0.0

    def interval(self, estimate: float, error: float) -> tuple[float, float]:
        """Wilson's interval, for the number of trials that would give this standard error."""
        span = 1 - self.lowest
        share = float(np.clip((estimate - self.lowest) / span, 0, 1))
        spread = share * (1 - share)
        n_trials = self.n_persons
        if error > 1e-9 and spread > 1e-9:
            n_trials = spread * (span / error) ** 2
        pull = Z**2 / n_trials
        centre = (share + pull / 2) / (1 + pull)
        reach = np.sqrt(pull * spread + pull**2 / 4) / (1 + pull)
        return self.lowest + span * max(0, centre - reach), self.lowest + span * min(1, centre + reach)


@dataclass(frozen=True)
class OneSided:
    """A figure with one ``limit``, such as 0 for an error or 1 for R²."""

    limit: float

    def interval(self, estimate: float, error: float) -> tuple[float, float]:
        """Symmetric in the logarithm of the distance from the limit."""
        distance = estimate - self.limit
        if distance == 0:
            return estimate, estimate
        factor = np.exp(min(Z * error / abs(distance), 50))
        ends = (self.limit + distance / factor, self.limit + distance * factor)
        return min(ends), max(ends)


@dataclass(frozen=True)
class Unbounded:
    """A slope or a difference. Its interval reaches at least ``least_reach`` to each side."""

    least_reach: float = 0.0

    def interval(self, estimate: float, error: float) -> tuple[float, float]:
        """Symmetric about the estimate."""
        reach = max(Z * error, self.least_reach)
        return estimate - reach, estimate + reach


def interval(draws: Array, scale: Scale, n_folds: int) -> list[float]:
    """The two ends of a metric's 95% interval."""
    estimate = estimate_of(draws)
    low, high = scale.interval(estimate, standard_error(draws, n_folds))
    return [float(min(low, estimate)), float(max(high, estimate))]


def with_intervals(draws: Mapping[str, Array], scales: Mapping[str, Scale], n_folds: int) -> dict[str, Any]:
    """Each metric by name, and ``intervals`` likewise. One that cannot be computed is left out."""
    known = [name for name, values in draws.items() if not np.isnan(estimate_of(values))]
    summary: dict[str, Any] = {name: estimate_of(draws[name]) for name in known}
    summary["intervals"] = {name: interval(draws[name], scales[name], n_folds) for name in known}
    return summary


def difference(first: Array, second: Array, *, n_persons: int, n_folds: int) -> dict[str, Any]:
    """The paired difference between two metrics' draws, among at least ``n_persons`` a class."""
    gaps = first - second
    # Two models that agree on every person here could still differ on the next.
    scale = Unbounded(least_reach=1 / n_persons)
    return {"difference": estimate_of(gaps), "interval": interval(gaps, scale, n_folds)}
