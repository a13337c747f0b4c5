"""Metrics of a predicted number."""

import numpy as np

from eigenbrain.arrays import Array, divide, mean_present
from eigenbrain.models.outcomes import Outcome
from eigenbrain.study.metrics.held_out import HeldOut, Measured
from eigenbrain.study.metrics.intervals import interval

_RANGES = {"r": (-1, 1), "r2": (-np.inf, 1), "mae": (0, np.inf), "rmse": (0, np.inf)}


def _mean(values: Array, weights: Array) -> Array:
    """From ``(..., rows)`` to ``(..., weightings)``."""
    return divide(values @ weights, weights.sum(0), np.nan)


def _covariance(first: Array, second: Array, weights: Array) -> Array:
    first = first - first.mean(-1, keepdims=True)
    second = second - second.mean(-1, keepdims=True)
    return np.asarray(_mean(first * second, weights) - _mean(first, weights) * _mean(second, weights))


def correlation(predicted: Array, observed: Array, weights: Array) -> Array:
    """Pearson's r of repeats x rows predictions, averaged over repeats: ``(weightings,)``."""
    variances = _covariance(predicted, predicted, weights) * _covariance(observed, observed, weights)
    by_repeat = divide(_covariance(predicted, observed, weights), np.sqrt(variances.clip(0)), np.nan)
    return mean_present(by_repeat, otherwise=np.nan)


def r_draws(held_out: HeldOut) -> Array:
    """The correlation of scores with the truth."""
    return correlation(held_out.scores[..., 0], held_out.observed, held_out.weights)


def r2_draws(held_out: HeldOut) -> Array:
    """The share of the outcome's variance that the predictions explain."""
    squares = _mean(((held_out.estimates[..., 0] - held_out.observed) ** 2).mean(0), held_out.weights)
    return 1 - divide(squares, _covariance(held_out.observed, held_out.observed, held_out.weights), np.nan)


def measure_continuous(held_out: HeldOut, outcome: Outcome) -> Measured:
    """All metrics. One that cannot be computed is left out."""
    errors = held_out.estimates[..., 0] - held_out.observed
    draws = {
        "r": r_draws(held_out),
        "r2": r2_draws(held_out),
        "mae": _mean(np.abs(errors).mean(0), held_out.weights),
        "rmse": np.sqrt(_mean(errors**2, held_out.weights)).mean(0),
    }
    known = {name: values for name, values in draws.items() if not np.isnan(values[0])}
    intervals = {
        name: interval(values, floor=_RANGES[name][0], ceiling=_RANGES[name][1])
        for name, values in known.items()
    }
    summary = {name: float(values[0]) for name, values in known.items()}
    return Measured(summary | {"intervals": intervals, "persons": round(held_out.weights[:, 0].sum())}, draws)
