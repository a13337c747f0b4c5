"""Metrics of a predicted number."""

from typing import Any

import numpy as np

from eigenbrain.arrays import Array, divide
from eigenbrain.models.outcomes import Outcome
from eigenbrain.study.metrics.calibration import SCALES, number_calibration
from eigenbrain.study.metrics.correlations import correlation, covariance, deviations, standardised_in_groups
from eigenbrain.study.metrics.held_out import HeldOut, Measured
from eigenbrain.study.metrics.intervals import (
    Bounded,
    OneSided,
    Scale,
    Unbounded,
    estimate_of,
    interval,
    with_intervals,
)


def _errors(held_out: HeldOut) -> Array:
    return np.asarray(held_out.estimates[..., 0] - held_out.observed)


def r_draws(held_out: HeldOut) -> Array:
    """The correlation of scores with the truth."""
    return correlation(held_out, held_out.scores[..., 0], held_out.observed)


def fair_r_draws(held_out: HeldOut) -> Array:
    """The correlation within folds, which unlike r is centred on zero where there is nothing to predict.

    A fold's mean and calibration come from the other folds, and so lean against its own subjects.
    """
    scores = standardised_in_groups(held_out, held_out.scores[..., 0])
    return correlation(held_out, scores, deviations(held_out, held_out.observed, within_groups=True))


def r2_draws(held_out: HeldOut) -> Array:
    """The share of the outcome's variance that the predictions explain."""
    observed = deviations(held_out, held_out.observed)
    variance = covariance(held_out, observed, observed)
    return 1 - divide(held_out.mean(_errors(held_out) ** 2), variance, np.nan)


def _error_slope_draws(held_out: HeldOut) -> Array:
    """The slope of predicted less observed on observed: 0 without bias, and -1 for guessing the mean."""
    predicted = deviations(held_out, held_out.estimates[..., 0])
    observed = deviations(held_out, held_out.observed)
    shared = covariance(held_out, predicted, observed)
    slopes = divide(shared, covariance(held_out, observed, observed), np.nan)
    if held_out.trains_on_itself:
        # A sample that is predicted better would also have been calibrated with less shrinkage.
        calibration = divide(shared, covariance(held_out, predicted, predicted))
        slopes += slopes[:, :1] * (calibration - calibration[:, :1])
    return slopes - 1


def _range_coverage_draws(held_out: HeldOut) -> Array:
    lower = held_out.estimates[..., 1]
    upper = held_out.estimates[..., 2]
    return held_out.mean((lower <= held_out.observed) & (held_out.observed <= upper))


def _undo_lean(ends: list[float], held_out: HeldOut, scale: Scale) -> None:
    """Where there is little to predict, r leans below zero. Raise its interval's upper end to match."""
    draws = fair_r_draws(held_out)
    if not np.isnan(estimate_of(draws)):
        ends[1] = max(ends[1], interval(draws, scale, held_out)[1])


def use_of_numbers(held_out: HeldOut, outcome: Outcome) -> dict[str, Any]:
    """The calibration of the predictions."""
    return with_intervals(number_calibration(held_out), SCALES, held_out)


def measure_continuous(held_out: HeldOut, outcome: Outcome) -> Measured:
    """All metrics. One that cannot be computed is left out."""
    errors = _errors(held_out)
    draws = {
        "r": r_draws(held_out),
        "r2": r2_draws(held_out),
        "mae": held_out.mean(np.abs(errors)),
        "rmse": np.sqrt(held_out.mean(errors**2)),
        "error_slope": _error_slope_draws(held_out),
        "range_coverage": _range_coverage_draws(held_out),
    }
    scales: dict[str, Scale] = {
        "r": Bounded(held_out.n_persons, lowest=-1),
        "r2": OneSided(limit=1),
        "mae": OneSided(limit=0),
        "rmse": OneSided(limit=0),
        "error_slope": Unbounded(),
        "range_coverage": Bounded(held_out.n_persons),
    }
    summary = with_intervals(draws, scales, held_out)
    if "r" in summary and held_out.trains_on_itself:
        _undo_lean(summary["intervals"]["r"], held_out, scales["r"])
    distances = np.abs(deviations(held_out, held_out.observed))
    summary["mae_of_mean"] = estimate_of(held_out.mean(distances))
    summary["persons"] = round(held_out.n_persons)
    return Measured(summary, draws)
