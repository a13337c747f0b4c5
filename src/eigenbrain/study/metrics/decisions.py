"""The confusion table, and the metrics that follow from it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from eigenbrain.arrays import Array, chunks, divide, mean_present
from eigenbrain.models.outcomes import Classes
from eigenbrain.study.metrics.held_out import HeldOut
from eigenbrain.study.metrics.weightings import Weightings

_LEAST_PROBABILITY = 1e-12
#: The width of a soft boundary, in standard deviations of the log odds within a class.
_SOFTNESS = 0.3
_WEIGHTINGS_AT_ONCE = 256


def _calibration_changes(
    probabilities: Array, observed: Array, weights: Array | Weightings
) -> tuple[Array, Array]:
    """How a calibration's slope and its offset for each class would change under each weighting.

    This is one Newton step of a softmax regression on the log probabilities.
    """
    n_rows, n_classes = probabilities.shape
    classes = np.broadcast_to(np.eye(n_classes), (n_rows, n_classes, n_classes))
    design = np.concatenate([np.log(probabilities)[..., None], classes], axis=2)
    design = design - np.einsum("rc,rcp->rp", probabilities, design)[:, None]
    gradients = design[np.arange(n_rows), observed]
    curvature = np.einsum("rc,rcp,rcq->pq", probabilities * weights[:, :1], design, design)
    totals = gradients.T @ weights
    changes = np.linalg.pinv(curvature, rtol=1e-10, hermitian=True) @ (totals - totals[:, :1])
    return changes[0], changes[1:]


def _recalibration_effect(probabilities: Array, observed: Array, weights: Array | Weightings) -> Array:
    """How one repeat's confusion table changes when each bootstrap sample sets its own thresholds.

    A sample with milder patients would have lowered the threshold too, which evens out sensitivity and
    specificity. Resampling fixed decisions misses this.
    """
    n_classes = probabilities.shape[1]
    probabilities = probabilities.clip(_LEAST_PROBABILITY)
    slopes, offsets = _calibration_changes(probabilities, observed, weights)
    offsets = divide(offsets, 1 + slopes)
    logs = np.log(probabilities)
    ranked = np.sort(logs, axis=1)
    can_change = ranked[:, -1] - ranked[:, -2] <= np.ptp(offsets, axis=0).max()
    effect = np.zeros((n_classes, n_classes, weights.shape[1]))
    for label in range(n_classes):
        rows = np.flatnonzero(can_change & (observed == label))
        row_weights = weights[rows, 0]
        for weightings in chunks(weights.shape[1], _WEIGHTINGS_AT_ONCE):
            called = (logs[rows, None] + offsets.T[weightings]).argmax(2)
            for other in range(n_classes):
                effect[label, other, weightings] = row_weights @ (called == other)
    return effect - effect[..., :1]


def _aim_effect(probabilities: Array, is_aimed: Array, weights: Array | Weightings, share: float) -> Array:
    """How many more of the other class are called the aimed one, when each sample meets the aim anew.

    ``probabilities`` are those of the aimed class. That class keeps its plain sampling error, which is how
    far the final model may miss the aim.
    """
    order = np.argsort(-probabilities)
    aimed = order[is_aimed[order]]
    counts = []
    for weightings in chunks(weights.shape[1], _WEIGHTINGS_AT_ONCE):
        aimed_above = weights[aimed, weightings].cumsum(0)
        counts.append((aimed_above < share * aimed_above[-1]).sum(0))
    n_called = np.concatenate(counts)
    others_above = (weights[order, 0] * ~is_aimed[order]).cumsum()[is_aimed[order]]
    return np.asarray(others_above[n_called] - others_above[n_called[0]])


def _threshold_effect(
    probabilities: Array, observed: Array, weights: Array | Weightings, outcome: Classes
) -> Array:
    """How one repeat's confusion table changes when each bootstrap sample sets its own thresholds."""
    threshold = outcome.threshold
    if threshold is None and outcome.prevalence is None:
        return _recalibration_effect(probabilities, observed, weights)
    effect = np.zeros((2, 2, weights.shape[1]))
    if threshold is not None and threshold.aim != "probability":
        aimed = threshold.aimed_class(int(outcome.positive or 0))
        change = _aim_effect(probabilities[:, aimed], observed == aimed, weights, threshold.value)
        effect[1 - aimed, aimed] = change
        effect[1 - aimed, 1 - aimed] = -change
    return effect


def _soft_calls(held_out: HeldOut, is_true: Array) -> Array:
    """Classes x repeats x rows, with the subjects near a boundary shared between its sides."""
    logs = np.log(held_out.estimates.clip(_LEAST_PROBABILITY))
    logs -= logs.mean(2, keepdims=True)
    centres = divide(is_true @ logs.mean(0), is_true.sum(1, keepdims=True))
    spread = np.sqrt(2 * ((logs - centres[held_out.observed]) ** 2).sum(2).mean() / (len(is_true) - 1))
    return np.asarray(softmax(divide(np.moveaxis(logs, 2, 0), _SOFTNESS * spread), axis=0))


@dataclass(frozen=True)
class Confusion:
    """Persons by true class x predicted class, and then by the last axis of each table."""

    #: For each weighting, the mean over repeats.
    by_weighting: Array
    #: For each repeat, with every person counted once.
    by_repeat: Array

    def draws(self, metric: Callable[[Array], Array]) -> Array:
        """The draws of a metric below. Their mean over repeats is the figure of the repeats' mean table."""
        by_repeat = metric(self.by_repeat)
        changes = np.nan_to_num(by_repeat - mean_present(by_repeat, axis=-1)[..., None])
        return np.asarray(metric(self.by_weighting)[..., None, :] + changes[..., None])

    def weighted(self, class_weights: Array | None) -> "Confusion":
        """The tables of a population with another mix of classes."""
        if class_weights is None:
            return self
        factors = class_weights[:, None, None]
        return Confusion(self.by_weighting * factors, self.by_repeat * factors)


def confusion_of(held_out: HeldOut, outcome: Classes) -> Confusion:
    """The tables of a model's calls."""
    classes = np.arange(len(outcome.names))
    is_true = held_out.observed == classes[:, None]
    is_called = held_out.guesses[..., 0] == classes[:, None, None]
    cells = is_true[:, None] * is_called.mean(1)
    by_weighting = (cells.reshape(-1, cells.shape[2]) @ held_out.weights).reshape(*cells.shape[:2], -1)
    calls = is_called
    if held_out.is_tested.all() and outcome.threshold is None:
        # Subjects near the boundary flip between repeats. That averages out, and is no variance of training.
        calls = _soft_calls(held_out, is_true)
    by_repeat = np.einsum("tn,crn->tcr", is_true * held_out.weights[:, 0], calls)
    if held_out.is_tested.all() and held_out.trains_on_itself:
        for probabilities in held_out.estimates:
            effect = _threshold_effect(probabilities, held_out.observed, held_out.weights, outcome)
            by_weighting += effect / len(held_out.estimates)
    return Confusion(by_weighting, by_repeat)


def _right(tables: Array) -> Array:
    return np.asarray(np.einsum("cc...->c...", tables))


def accuracy(tables: Array) -> Array:
    """The share of persons who are called right."""
    return divide(_right(tables).sum(0), tables.sum((0, 1)), np.nan)


def sensitivities(tables: Array) -> Array:
    """For each class, the share of its persons who are called so."""
    return divide(_right(tables), tables.sum(1), np.nan)


def specificities(tables: Array) -> Array:
    """For each class, the share of the other persons who are not called so."""
    others = tables.sum((0, 1)) - tables.sum(1)
    false_alarms = tables.sum(0) - _right(tables)
    return divide(others - false_alarms, others, np.nan)


def predictive_values(tables: Array) -> Array:
    """For each class, the share of those who are called so who do belong to it."""
    return divide(_right(tables), tables.sum(0), np.nan)


def f1_scores(tables: Array) -> Array:
    """For each class that has persons, the harmonic mean of its sensitivity and precision."""
    actual = tables.sum(1)
    return np.where(actual > 0, divide(2 * _right(tables), actual + tables.sum(0)), np.nan)


def weighted_kappa(tables: Array) -> Array:
    """Cohen's kappa, in which a miss costs the square of its distance in stages."""
    stages = np.arange(len(tables))
    costs = np.subtract.outer(stages, stages) ** 2
    cost = np.tensordot(costs, tables, 2)
    by_chance = np.einsum("tp,t...,p...->...", costs, tables.sum(1), tables.sum(0))
    return 1 - divide(cost * tables.sum((0, 1)), by_chance, np.nan)
