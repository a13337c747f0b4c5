"""The shared head: it weights a model's members, and calibrates the result on held-out scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

from eigenbrain.arrays import Array, divide
from eigenbrain.models.calibration import fit_log_odds, positive_mean, softmax
from eigenbrain.models.targets import Targets
from eigenbrain.storage.records import record

SHARPNESS = 0.1
#: Log likelihoods this close tie, and the first class wins.
TIE = 1e-6
LENGTH_SIGNIFICANCE = 0.05


def _length_terms(frames: Array) -> Array:
    return np.stack([np.log(frames), 100 / frames], axis=1)


@record("length-drift")
class LengthDrift:
    """How scores drift with scan length: short scans give noisier, and so recognisable, connectomes."""

    shortest: float
    longest: float
    centre: Array
    slopes: Array

    def __call__(self, frames: Array | None) -> Array:
        """The drift as rows x members x classes. It is zero where the length is not known."""
        if frames is None:
            return np.zeros(self.slopes.shape[1:])
        terms = _length_terms(frames.clip(self.shortest, self.longest)) - self.centre
        return np.tensordot(np.nan_to_num(terms), self.slopes, 1)


def length_reveals_class(frames: Array | None, targets: Targets) -> bool:
    """Whether scan length differs between the training classes, by a one-way F test on persons."""
    if frames is None or not np.ptp(frames) > 0:
        return False
    noise = 1 / frames - np.average(1 / frames, weights=targets.weights)
    between = divide(
        np.bincount(targets.labels, targets.weights * noise, targets.n_classes) ** 2, targets.counts
    )
    groups, spare = targets.n_classes - 1, max(1, targets.counts.sum() - targets.n_classes)
    ratio = divide(between.sum() / groups, (targets.weights @ noise**2 - between.sum()) / spare, np.inf)
    return bool(fdtrc(groups, spare, ratio) < LENGTH_SIGNIFICANCE)


def fit_length_drift(held_out: Array, frames: Array) -> LengthDrift:
    """Regress rows x members x classes held-out scores on scan length."""
    terms = _length_terms(frames)
    slopes = np.tensordot(np.linalg.pinv(terms - terms.mean(0), rtol=1e-8), held_out, 1)
    return LengthDrift(float(frames.min()), float(frames.max()), terms.mean(0), slopes)


@record("class-head")
class Head:
    """A linear map from members' scores to evidence, which is each class's log odds at equal priors."""

    weights: Array
    mixing: Array
    offsets: Array
    log_priors: Array
    temperature: float = 1.0
    drift: LengthDrift | None = None

    def evidence(self, scores: Array, frames: Array | None) -> Array:
        """From rows x members x classes to rows x classes."""
        if self.drift is not None:
            scores = scores - self.drift(frames)
        return np.asarray(np.tensordot(scores, self.mixing, 2) + self.offsets)

    def decisions(self, evidence: Array) -> Array:
        """Evidence plus priors. The largest wins."""
        values = evidence + self.log_priors
        best = values.max(1, keepdims=True)
        return np.where(values >= best - TIE, best, values)

    def decision_function(self, evidence: Array) -> Array:
        """Decisions as scikit-learn shapes them: for two classes, the log odds of the second."""
        values = self.decisions(evidence)
        return np.subtract(values[:, 1], values[:, 0]) if values.shape[1] == 2 else values

    def probabilities(self, evidence: Array) -> Array:
        return softmax(self.temperature * self.decisions(evidence))


@dataclass(frozen=True)
class Alignment:
    """``scores @ matrix + offsets`` estimates the ±1 targets, with mean squared ``error``."""

    matrix: Array
    offsets: Array
    error: float


def _error(estimates: Array, targets: Targets) -> float:
    return float(targets.weights @ ((targets.signs - estimates) ** 2).mean(1) / targets.weights.sum())


def align(held_out: Array, targets: Targets, estimates_targets: bool = False) -> Alignment:
    """Give log-likelihood scores a threshold and one positive slope, so that members can be compared."""
    classes = targets.n_classes
    if estimates_targets:
        return Alignment(np.eye(classes), np.zeros(classes), _error(held_out, targets))
    shares = targets.counts / targets.counts.sum()
    matrix = np.diag(shares) - np.outer(shares, shares)  # The first-order change in the posterior.
    raw = held_out @ matrix
    centre = raw.mean(0)
    power = targets.weights @ np.vecdot(raw - centre, raw - centre)
    slope = 0.0
    if power > 1e-18 * len(raw) * np.abs(held_out).max() ** 2:
        estimate = targets.weights @ np.vecdot(raw - centre, targets.signs) / power
        noise = _error(estimate * (raw - centre), targets) * classes / (classes - 1)
        slope = positive_mean(estimate, np.sqrt((noise + 1e-12) / power))
    return Alignment(slope * matrix, -slope * centre, _error(slope * (raw - centre), targets))


def fit_head(
    held_out: Array, estimates_targets: Sequence[bool], targets: Targets, choose_one: bool
) -> tuple[Array, Array, Array]:
    """Member weights, and the mixing and offsets of a ``Head``, from rows x members x classes scores."""
    aligned = [align(held_out[:, member], targets, flag) for member, flag in enumerate(estimates_targets)]
    errors = np.array([member.error for member in aligned]) + 1e-12
    if choose_one:
        weights = np.eye(len(errors))[np.argmax(errors <= errors.min() * (1 + 1e-9))]
    else:
        weights = softmax(-SHARPNESS * targets.counts.sum() * np.log(errors))
    # A class's target estimate moves in proportion to its share, which log odds must not.
    mixing = np.stack([weight * member.matrix for weight, member in zip(weights, aligned)])
    mixing = divide(mixing, targets.counts / targets.counts.sum())
    mixing -= mixing.mean(2, keepdims=True)
    slopes, offsets = fit_log_odds(np.tensordot(held_out, mixing, 2)[..., None], targets)
    return weights, slopes[0] * mixing, offsets
