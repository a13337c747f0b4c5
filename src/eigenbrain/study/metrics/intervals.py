"""Intervals from a bootstrap of persons."""

from typing import Any

import numpy as np

from eigenbrain.arrays import Array

#: Resampling fixed predictions misses the variance of training, so each arm of an interval is stretched.
STRETCH = 1.5
#: These also move with the decision threshold, which is learnt.
THRESHOLD_STRETCH = dict.fromkeys(("sensitivity", "specificity", "f1"), 2.0)
_Z = 1.959964


def _wilson(share: float, count: float) -> tuple[float, float]:
    centre = (share + _Z**2 / (2 * count)) / (1 + _Z**2 / count)
    reach = _Z * np.sqrt(max(0, share * (1 - share)) / count + _Z**2 / (4 * count**2)) / (1 + _Z**2 / count)
    return centre - reach, centre + reach


def interval(
    draws: Array, count: float | None = None, floor: float = 0, stretch: float = STRETCH, ceiling: float = 1
) -> list[float]:
    """A 95% interval around ``draws[0]``.

    A bootstrap of perfect predictions has no spread, so the interval also covers Wilson's for ``count``.
    """
    estimate, known = float(draws[0]), draws[~np.isnan(draws)]
    low, high = estimate + stretch * (np.quantile(known, [0.025, 0.975]) - estimate)
    lows, highs = zip((low, high), (estimate, estimate), _wilson(estimate, count) if count else (low, high))
    return [float(max(floor, min(lows))), float(min(ceiling, max(highs)))]


def difference(first: Array, second: Array, count: int) -> dict[str, Any]:
    """The paired difference between two metrics' draws, among at least ``count`` persons a class."""
    gaps = first - second
    low, high = interval(gaps, floor=-np.inf, ceiling=np.inf)
    # Two models that agree on every person here could still differ on the next.
    least = 1 / count
    return {"difference": float(gaps[0]), "interval": [min(low, gaps[0] - least), max(high, gaps[0] + least)]}
