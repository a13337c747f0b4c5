"""The confusion table, and the metrics that follow from it."""

from collections.abc import Callable

import numpy as np

from eigenbrain.arrays import Array, divide
from eigenbrain.study.metrics.held_out import HeldOut

_LEAST_PROBABILITY = 1e-12


def _calibration_changes(probabilities: Array, observed: Array, weights: Array) -> tuple[Array, Array]:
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


def _recalibration_effect(probabilities: Array, observed: Array, weights: Array) -> Array:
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
        called = (logs[rows, None] + offsets.T).argmax(2)
        for other in range(n_classes):
            effect[label, other] = weights[rows, 0] @ (called == other)
    return effect - effect[..., :1]


def confusion_tables(held_out: HeldOut) -> Array:
    """Persons by true class x predicted class x repeats x weightings."""
    classes = np.arange(held_out.estimates.shape[2])
    is_true = held_out.observed == classes[:, None]
    is_called = held_out.estimates.argmax(2) == classes[:, None, None]
    cells = is_true[:, None, None] & is_called
    tables = cells.reshape(-1, len(held_out.observed)) @ held_out.weights
    tables = tables.reshape(*cells.shape[:3], -1)
    if not held_out.is_subgroup:
        for repeat, probabilities in enumerate(held_out.estimates):
            tables[:, :, repeat] += _recalibration_effect(probabilities, held_out.observed, held_out.weights)
    return np.asarray(tables)


def draws_of(metric: Callable[[Array], Array], tables: Array) -> Array:
    """The draws of a metric below. Their mean over repeats is the figure of the repeats' mean table."""
    by_repeat = metric(tables)
    return np.asarray(by_repeat - by_repeat.mean(-2, keepdims=True) + metric(tables.mean(2, keepdims=True)))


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
