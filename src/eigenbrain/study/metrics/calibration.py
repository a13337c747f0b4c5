"""Whether predictions can be taken at their word: calibration, and the net benefit of acting on them."""

from typing import Any

import numpy as np
from scipy.special import expit, logit

from eigenbrain.arrays import Array, divide
from eigenbrain.study.metrics.correlations import covariance, deviations
from eigenbrain.study.metrics.held_out import HeldOut
from eigenbrain.study.metrics.intervals import Scale, Unbounded, estimate_of, interval

SCALES: dict[str, Scale] = {"calibration_slope": Unbounded(), "calibration_intercept": Unbounded()}
#: The probabilities from which a clinician might act. They are closer where a rare disease needs them.
ACTION_THRESHOLDS = np.concatenate([np.arange(1, 10), np.arange(10, 100, 5)]) / 100
_LEAST_PROBABILITY = 1e-9
_MOST_STEPS = 100
_LONGEST_STEP = 2.0


def _logistic_draws(held_out: HeldOut, is_member: Array, terms: Array, offsets: Array) -> Array:
    """Terms x repeats x weightings: a logistic regression on terms x repeats x rows values.

    It is fitted to all repeats together. Each draw is one Newton step from there.
    """
    weights = held_out.is_tested * held_out.weights[:, 0]
    weights = divide(weights, weights.sum(1, keepdims=True) * weights.any(1).sum()).ravel()
    design = terms.reshape(len(terms), -1)
    parameters = np.zeros(len(terms))
    for _ in range(_MOST_STEPS):
        fitted = expit(np.tensordot(parameters, terms, 1) + offsets)
        curvature = (design * (weights * (fitted * (1 - fitted)).ravel())) @ design.T
        inverse = np.linalg.pinv(curvature, hermitian=True)
        step = inverse @ design @ (weights * (is_member - fitted).ravel())
        length = np.abs(step).max()
        if length < 1e-8:
            steps = np.tensordot(inverse, held_out.mean(terms * (is_member - fitted)), 1)
            return np.asarray(parameters[:, None, None] + steps)
        parameters += step * min(1.0, _LONGEST_STEP / length)
    return np.full((len(terms), *held_out.totals.shape), np.nan)


def class_calibration(held_out: HeldOut, label: int) -> dict[str, Array]:
    """The draws of the slope of a class on its predicted log odds, and of the intercept at a slope of 1."""
    is_member = held_out.observed == label
    probabilities = np.nan_to_num(held_out.estimates[..., label], nan=0.5)
    log_odds = logit(probabilities.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY))
    of_members = log_odds[held_out.is_tested & is_member]
    of_others = log_odds[held_out.is_tested & ~is_member]
    if not (of_members.size and of_others.size):
        return {}
    ones = np.ones_like(log_odds)
    draws = {"calibration_intercept": _logistic_draws(held_out, is_member, ones[None], log_odds)[0]}
    # Classes that do not overlap have no finite slope.
    if of_members.min() < of_others.max() - 1e-9 and of_others.min() < of_members.max() - 1e-9:
        spread = log_odds.std()
        terms = np.array([(log_odds - log_odds.mean()) / spread, ones])
        draws["calibration_slope"] = _logistic_draws(held_out, is_member, terms, 0 * ones)[0] / spread
    return draws


def number_calibration(held_out: HeldOut) -> dict[str, Array]:
    """The draws of the slope of observed on predicted values, and of the mean of observed less predicted."""
    predictions = held_out.estimates[..., 0]
    predicted = deviations(held_out, predictions)
    shared = covariance(held_out, predicted, deviations(held_out, held_out.observed))
    return {
        "calibration_slope": divide(shared, covariance(held_out, predicted, predicted), np.nan),
        "calibration_intercept": held_out.mean(held_out.observed - predictions),
    }


def decision_curve(held_out: HeldOut, positive: int) -> dict[str, Any]:
    """The net benefit of acting from each probability (Vickers and Elkin 2006), and of acting on everyone.

    It is the share of persons who are true positives, less the false ones times the threshold's odds.
    """
    thresholds = ACTION_THRESHOLDS[:, None, None]
    benefits = np.where(held_out.observed == positive, 1.0, -thresholds / (1 - thresholds))
    draws = held_out.mean(benefits * (held_out.estimates[..., positive] >= thresholds))
    prevalence = estimate_of(held_out.mean(held_out.observed == positive))
    return {
        "prevalence": prevalence,
        "thresholds": ACTION_THRESHOLDS.tolist(),
        "net_benefit": [estimate_of(each) for each in draws],
        "intervals": [interval(each, Unbounded(), held_out) for each in draws],
        "treat_all": ((prevalence - ACTION_THRESHOLDS) / (1 - ACTION_THRESHOLDS)).tolist(),
    }
