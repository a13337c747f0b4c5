"""95% intervals for a procedure's expected figure, from the draws of a cross-validated metric."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy.special import stdtrit

from eigenbrain.arrays import Array, mean_present
from eigenbrain.study.metrics.held_out import HeldOut

Z = 1.959964


def _mean_over_repeats(draws: Array) -> Array:
    if np.isnan(draws).any():
        return mean_present(draws, otherwise=np.nan)
    return np.asarray(draws.sum(0) / len(draws))


def estimate_of(draws: Array) -> float:
    """The figure itself: the mean over repeats, with every person counted once. NaN if there is none."""
    return float(_mean_over_repeats(draws[:, 0]))


def _variance(values: Array) -> float:
    known = values[~np.isnan(values)]
    if len(known) < 2:
        return 0.0
    known = known - known.sum() / len(known)
    return float(known @ known) / (len(known) - 1)


def _widened(variance: float, freedom: float) -> float:
    """The standard error of which ``Z`` reach as far as Student's t."""
    return float(np.sqrt(variance) * stdtrit(freedom, 0.975) / Z)


def standard_error(draws: Array, held_out: HeldOut, shares_training: bool = False) -> float:
    """Of the mean over repeats, widened for how roughly it is known.

    A cross-validated figure is close to a U-statistic. Resampling persons counts half the variance of its
    pairwise term, and with K folds the variance between repeats is 1 / (K - 1) of that term. So training adds
    (K - 1) / 2 times the variance between repeats, which is expected to be at most the variance of persons.

    In a difference where one side ``shares_training`` with the other, being the same model on a random part
    of its training set, the pairwise terms cancel. What differs between repeats then averages out.
    """
    freedom = max(1.0, held_out.n_persons - 1)
    of_persons = _variance(_mean_over_repeats(draws[:, 1:])) * (freedom + 1) / freedom
    if held_out.is_fixed:
        return _widened(of_persons, freedom)
    doubled = _widened(2 * of_persons, freedom)
    if not held_out.repeats_show_training:
        return doubled
    factor = 1 / len(draws) if shares_training else (held_out.n_folds - 1) / 2
    of_training = factor * _variance(draws[:, 0])
    variance = of_persons + of_training
    # Satterthwaite's degrees of freedom: a few repeats show their variance only roughly. That doubt
    # alone does not take the error past the bound.
    unsteadiness = of_persons**2 / freedom + of_training**2 / (len(draws) - 1)
    if unsteadiness == 0:
        return 0.0
    widened = _widened(variance, variance**2 / unsteadiness)
    return max(float(np.sqrt(variance)), min(widened, doubled))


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
        share = min(max((estimate - self.lowest) / span, 0.0), 1.0)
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


def interval(draws: Array, scale: Scale, held_out: HeldOut, shares_training: bool = False) -> list[float]:
    """The two ends of a metric's 95% interval."""
    estimate = estimate_of(draws)
    low, high = scale.interval(estimate, standard_error(draws, held_out, shares_training))
    return [float(min(low, estimate)), float(max(high, estimate))]


def with_intervals(
    draws: Mapping[str, Array], scales: Mapping[str, Scale], held_out: HeldOut
) -> dict[str, Any]:
    """Each metric by name, and ``intervals`` likewise. One that cannot be computed is left out."""
    estimates = {name: estimate_of(values) for name, values in draws.items()}
    known = [name for name in draws if not np.isnan(estimates[name])]
    summary: dict[str, Any] = {name: estimates[name] for name in known}
    summary["intervals"] = {name: interval(draws[name], scales[name], held_out) for name in known}
    return summary


def difference(
    first: Array, second: Array, held_out: HeldOut, n_persons: int, shares_training: bool = False
) -> dict[str, Any]:
    """The paired difference between two metrics' draws, among at least ``n_persons`` a class."""
    gaps = first - second
    # Two models that agree on every person here could still differ on the next.
    scale = Unbounded(least_reach=1 / n_persons)
    return {"difference": estimate_of(gaps), "interval": interval(gaps, scale, held_out, shares_training)}
