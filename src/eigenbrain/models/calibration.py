"""From held-out scores to log odds at equal priors."""

import numpy as np
from scipy.special import erfcx

from eigenbrain.arrays import Array, divide
from eigenbrain.models.targets import Targets

_PENALTY = 1e-3


def softmax(logits: Array) -> Array:
    """Probabilities along the last axis."""
    odds = np.exp(logits - logits.max(-1, keepdims=True))
    return np.asarray(odds / odds.sum(-1, keepdims=True))


def positive_mean(estimate: float, error: float) -> float:
    """The mean of a normal estimate, given that the true value is positive.

    Clipping at zero instead would erase the ranking in about half of all weak cohorts.
    """
    return float(estimate + error * np.sqrt(2 / np.pi) / erfcx(-estimate / error / np.sqrt(2)))


def fit_log_odds(scores: Array, targets: Targets, offsets: bool = True) -> tuple[Array, Array]:
    """Positive slopes and class offsets, for ``evidence = scores @ slopes + offsets``.

    ``scores`` is rows x classes x sources. The classes weigh the same, so the evidence holds no prior.
    Targets are softened as by Platt, so that separable scores give finite odds.
    """
    count, classes, sources = scores.shape
    weights = targets.balanced_weights
    scores = scores - scores.mean(1, keepdims=True)
    centre = np.tensordot(weights, scores, 1) / weights.sum() * offsets
    spread = np.sqrt(((scores - centre) ** 2).mean((0, 1)))
    spread = spread * (spread > 1e-9 * np.abs(scores).max((0, 1)))
    design = divide(scores - centre, spread)
    if offsets:
        design = np.concatenate([design, np.broadcast_to(np.eye(classes), (count, classes, classes))], axis=2)
    soft = (targets.counts.mean() * np.eye(classes)[targets.labels] + 1) / (targets.counts.mean() + classes)
    flat = design.reshape(count * classes, -1)
    penalty = _PENALTY * np.eye(flat.shape[1])

    def assess(parameters: Array) -> tuple[float, Array]:
        shares = softmax((flat @ parameters).reshape(count, classes))
        misfit = -weights @ np.vecdot(soft, np.log(shares + 1e-300))
        return misfit + parameters @ penalty @ parameters / 2, shares

    parameters = np.zeros(flat.shape[1])
    loss, shares = assess(parameters)
    for _ in range(100):
        means = np.einsum("rc,rcp->rp", shares, design)
        curvature = (
            (flat.T * (shares * weights[:, None]).ravel()) @ flat - (means.T * weights) @ means + penalty
        )
        gradient = ((shares - soft) * weights[:, None]).ravel() @ flat + penalty @ parameters
        step = np.linalg.solve(curvature, gradient)
        if gradient @ step < 1e-12:
            parameters = parameters - step
            break
        while (trial := assess(parameters - step))[0] > loss + 1e-9:
            step /= 2
        parameters, (loss, shares) = parameters - step, trial
    errors = np.sqrt(np.diagonal(np.linalg.inv(curvature)))
    slopes = divide([positive_mean(*pair) for pair in zip(parameters[:sources], errors)], spread)
    return slopes, (parameters[sources:] if offsets else 0) - centre @ slopes


def shrunk_frequencies(counts: Array) -> Array:
    """Class frequencies, shrunk to equal where chance explains the gap (Hausser and Strimmer 2009).

    With raw frequencies, leaving one subject out of a balanced cohort tilts every fold against that subject.
    """
    shares, even = counts / counts.sum(), 1 / len(counts)
    pull = min(1.0, float(divide(1 - shares @ shares, (counts.sum() - 1) * ((shares - even) ** 2).sum(), 1)))
    return np.asarray(pull * even + (1 - pull) * shares)
