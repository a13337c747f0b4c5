"""From held-out scores to log odds at equal priors."""

from dataclasses import dataclass

import numpy as np
from scipy.special import erfcx

from eigenbrain.arrays import Array, divide
from eigenbrain.models.targets import ClassTargets

_PENALTY = 1e-3
_MOST_STEPS = 100


def positive_mean(estimate: float, error: float) -> float:
    """The mean of a normal estimate, given that the true value is positive.

    Clipping at zero instead would erase the ranking in about half of all weak cohorts.
    """
    return float(estimate + error * np.sqrt(2 / np.pi) / erfcx(-estimate / error / np.sqrt(2)))


@dataclass(frozen=True)
class LogOdds:
    """A fit of ``evidence = scores @ slopes + offsets``, with a slope for each source of scores."""

    #: The slopes of the standardised scores, and their standard errors.
    estimates: Array
    errors: Array
    intercepts: Array
    centre: Array
    spread: Array

    def slopes(self) -> Array:
        """The most likely slopes, of either sign."""
        return divide(self.estimates, self.spread)

    def positive_slopes(self) -> Array:
        """The expected slopes, given that they are positive."""
        return divide([positive_mean(*pair) for pair in zip(self.estimates, self.errors)], self.spread)

    def offsets(self, slopes: Array) -> Array:
        """The offset of each class that goes with some slopes."""
        return np.asarray(self.intercepts - self.centre @ slopes)


def _soft_labels(targets: ClassTargets) -> Array:
    """Targets softened as by Platt, so that separable scores give finite odds."""
    typical_size = targets.counts.mean()
    one_hot = np.eye(targets.n_classes)[targets.values]
    return np.asarray((typical_size * one_hot + 1) / (typical_size + targets.n_classes))


def _newton(design: Array, labels: Array, weights: Array) -> tuple[Array, Array]:
    """The parameters of a softmax on a rows x classes x parameters design, and the curvature there."""
    # With rows last, sums over the few classes run along whole rows, which is several times faster.
    design = np.ascontiguousarray(design.T)
    n_parameters, n_classes, n_rows = design.shape
    flat = design.reshape(n_parameters, n_classes * n_rows)
    wanted = (labels.T * weights).ravel()
    penalty = _PENALTY * np.eye(n_parameters)

    def assess(parameters: Array) -> tuple[float, Array]:
        logits = (parameters @ flat).reshape(n_classes, n_rows)
        logits -= logits.max(0)
        shares = np.exp(logits)
        totals = shares.sum(0)
        misfit = weights @ np.log(totals) - wanted @ logits.ravel()
        return misfit + _PENALTY * parameters @ parameters / 2, shares / totals

    parameters = np.zeros(n_parameters)
    loss, shares = assess(parameters)
    for _ in range(_MOST_STEPS):
        means = (design * shares).sum(1)
        expected = (shares * weights).ravel()
        curvature = (flat * expected) @ flat.T - (means * weights) @ means.T + penalty
        gradient = flat @ (expected - wanted) + _PENALTY * parameters
        step = np.linalg.solve(curvature, gradient)
        if gradient @ step < 1e-12:
            return parameters - step, curvature
        new_loss, shares = assess(parameters - step)
        while new_loss > loss + 1e-9:
            step /= 2
            new_loss, shares = assess(parameters - step)
        parameters = parameters - step
        loss = new_loss
    return parameters, curvature


def fit_log_odds(scores: Array, targets: ClassTargets, with_offsets: bool = True) -> LogOdds:
    """Fit rows x classes x sources scores. The classes weigh the same, so the evidence holds no prior."""
    n_rows, n_classes, n_sources = scores.shape
    weights = targets.balanced_weights
    scores = scores - scores.mean(1, keepdims=True)
    centre = np.zeros((n_classes, n_sources))
    if with_offsets:
        centre = np.tensordot(weights, scores, 1) / weights.sum()
    spread = np.sqrt(((scores - centre) ** 2).mean((0, 1)))
    spread[spread <= 1e-9 * np.abs(scores).max((0, 1))] = 0
    design = divide(scores - centre, spread)
    if with_offsets:
        classes = np.broadcast_to(np.eye(n_classes), (n_rows, n_classes, n_classes))
        design = np.concatenate([design, classes], axis=2)
    parameters, curvature = _newton(design, _soft_labels(targets), weights)
    return LogOdds(
        estimates=parameters[:n_sources],
        errors=np.sqrt(np.diagonal(np.linalg.inv(curvature)))[:n_sources],
        intercepts=parameters[n_sources:] if with_offsets else np.zeros(n_classes),
        centre=centre,
        spread=spread,
    )


def shrunk_frequencies(counts: Array) -> Array:
    """Class frequencies, shrunk to equal where chance explains the gap (Hausser and Strimmer 2009).

    With raw frequencies, leaving one subject out of a balanced cohort tilts every fold against that subject.
    """
    shares = counts / counts.sum()
    even = 1 / len(counts)
    gap = (counts.sum() - 1) * ((shares - even) ** 2).sum()
    pull = min(1.0, float(divide(1 - shares @ shares, gap, 1)))
    return np.asarray(pull * even + (1 - pull) * shares)
