"""The head for classes: members are aligned, weighted, and calibrated to log odds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import softmax

from eigenbrain.arrays import Array, divide
from eigenbrain.errors import InputError
from eigenbrain.models.heads.calibration import fit_log_odds, positive_mean, shrunk_frequencies
from eigenbrain.models.heads.linear import Head, HeadSettings, input_mixing, member_weights
from eigenbrain.models.targets import ClassTargets
from eigenbrain.storage.records import record

#: Log likelihoods this close tie, and the first class wins.
TIE = 1e-6


def one_against_rest(evidence: Array) -> Array:
    """Each class's log odds against all the others, along the last axis."""
    others = np.where(np.eye(evidence.shape[-1], dtype=bool), -np.inf, evidence[..., None, :])
    return np.subtract(evidence, np.logaddexp.reduce(others, axis=-1))


@record("class-head")
class ClassHead(Head):
    """Its evidence is each class's log odds at equal priors."""

    log_priors: Array
    temperature: float = 1.0
    #: Of two classes, the second is called above this probability. None calls the most probable class.
    threshold: float | None = None

    def decisions(self, evidence: Array) -> Array:
        """Evidence plus priors. The largest wins."""
        values = evidence + self.log_priors
        best = values.max(1, keepdims=True)
        return np.where(values >= best - TIE, best, values)

    def decision_function(self, evidence: Array) -> Array:
        """Decisions as scikit-learn shapes them: for two classes, the log odds of the second."""
        values = self.decisions(evidence)
        if values.shape[1] == 2:
            return np.subtract(values[:, 1], values[:, 0])
        return values

    def estimates(self, evidence: Array) -> Array:
        return np.asarray(softmax(self.temperature * self.decisions(evidence), axis=1))

    def guesses(self, evidence: Array) -> Array:
        if self.threshold is None:
            return np.asarray(self.decisions(evidence).argmax(1, keepdims=True), dtype=np.float64)
        return (self.estimates(evidence)[:, 1:] > self.threshold).astype(np.float64)

    def scores(self, evidence: Array) -> Array:
        if evidence.shape[1] == 2:  # Neither prior nor temperature changes the ranking.
            return one_against_rest(evidence)
        return one_against_rest(self.temperature * (evidence + self.log_priors))

    def pooled_scores(self, evidence: Array) -> Array:
        return one_against_rest(evidence)


def log_priors(priors: Any, targets: ClassTargets) -> Array:
    """From an estimator's ``priors`` setting."""
    if isinstance(priors, str):
        shares = shrunk_frequencies(targets.counts) if priors == "training" else np.ones(targets.n_classes)
    else:
        shares = np.asarray(priors, dtype=np.float64)
    if shares.shape != (targets.n_classes,) or not ((shares > 0) & np.isfinite(shares)).all():
        remedy = f"Give {targets.n_classes} positive numbers, with the classes sorted or as in --order."
        raise InputError(f"priors cannot be {priors!r}", remedy)
    return np.asarray(np.log(shares / shares.max()))


def plain_class_head(targets: ClassTargets, settings: HeadSettings) -> ClassHead:
    """The head that takes one member's scores as they are."""
    return ClassHead(
        weights=np.ones(1),
        mixing=np.eye(targets.n_classes)[None],
        offsets=np.zeros(targets.n_classes),
        log_priors=log_priors(settings.priors, targets),
    )


@dataclass(frozen=True)
class Alignment:
    """``scores @ matrix + offsets`` estimates the centred ±1 targets, with mean squared ``error``."""

    matrix: Array
    offsets: Array
    error: float


def align(held_out: Array, targets: ClassTargets, estimates_targets: bool = False) -> Alignment:
    """Give log-likelihood scores a threshold and one positive slope, so that members can be compared."""
    n_classes = targets.n_classes
    if estimates_targets:
        return Alignment(np.eye(n_classes), np.zeros(n_classes), targets.error(held_out))
    shares = targets.counts / targets.counts.sum()
    matrix = np.diag(shares) - np.outer(shares, shares)  # The first-order change in the posterior.
    changes = held_out @ matrix
    centre = changes.mean(0)
    changes -= centre
    power = targets.weights @ np.vecdot(changes, changes)
    slope = 0.0
    if power > 1e-18 * len(changes) * np.abs(held_out).max() ** 2:
        estimate = targets.weights @ np.vecdot(changes, targets.centred) / power
        noise = targets.error(estimate * changes) * n_classes / (n_classes - 1)
        slope = positive_mean(estimate, np.sqrt((noise + 1e-12) / power))
    return Alignment(slope * matrix, -slope * centre, targets.error(slope * changes))


def align_members(
    held_out: Array, estimates_targets: Sequence[bool], targets: ClassTargets
) -> list[Alignment]:
    """``align`` for each member of rows x members x classes scores."""
    return [align(held_out[:, member], targets, flag) for member, flag in enumerate(estimates_targets)]


def calibrated(head: ClassHead, held_out: Array, targets: ClassTargets) -> ClassHead:
    """A head rescaled and shifted, so that its evidence on held-out scores is log odds."""
    log_odds = fit_log_odds(np.tensordot(held_out, head.mixing, 2)[..., None], targets)
    slopes = log_odds.positive_slopes()
    return replace(head, mixing=slopes[0] * head.mixing, offsets=log_odds.offsets(slopes))


def fit_class_head(
    plain: ClassHead,
    held_out: Array,
    estimates_targets: Sequence[bool],
    targets: ClassTargets,
    settings: HeadSettings,
) -> ClassHead:
    """From the members' held-out scores, of shape ``(rows, members, classes)``."""
    if settings.weighting == "raw":
        [slope] = fit_log_odds(held_out.swapaxes(1, 2), targets, with_offsets=False).positive_slopes()
        return replace(plain, temperature=max(float(slope), 1e-6))
    aligned = align_members(held_out, estimates_targets, targets)
    errors = np.array([member.error for member in aligned])
    weights = member_weights(errors, targets.n_persons, settings.weighting)
    mixing = np.stack([weight * member.matrix for weight, member in zip(weights, aligned)])
    # A class's target estimate moves in proportion to its share, which log odds must not.
    mixing = divide(mixing, targets.counts / targets.counts.sum())
    mixing -= mixing.mean(2, keepdims=True)
    head = replace(plain, weights=weights, mixing=mixing)
    return calibrated(head, held_out, targets) if settings.calibrate else head


def stack_classes(plain: ClassHead, held_out: Array, targets: ClassTargets) -> ClassHead:
    """Non-negative weights on the inputs' held-out evidence, of shape ``(rows, inputs, classes)``."""
    evidence = held_out.swapaxes(1, 2)
    kept = list(range(evidence.shape[2]))
    log_odds = fit_log_odds(evidence, targets)
    while len(kept) > 1 and log_odds.estimates.min() <= 0:
        del kept[np.argmin(log_odds.estimates / log_odds.errors)]
        log_odds = fit_log_odds(evidence[..., kept], targets)
    kept_slopes = log_odds.positive_slopes() if len(kept) == 1 else log_odds.slopes()
    slopes = np.zeros(evidence.shape[2])
    slopes[kept] = kept_slopes
    mixing = input_mixing(slopes, targets.n_classes)
    return replace(plain, weights=slopes, mixing=mixing, offsets=log_odds.offsets(kept_slopes))
