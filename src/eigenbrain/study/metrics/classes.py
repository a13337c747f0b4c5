"""Metrics of held-out predictions, with intervals from a bootstrap of persons.

Every metric is computed for many weightings of the persons at once. The first weighting is the estimate.
"""

from typing import Any

import numpy as np

from eigenbrain.arrays import Array, divide, mean_present
from eigenbrain.models.outcomes import Classes
from eigenbrain.study.metrics.held_out import HeldOut, Measured
from eigenbrain.study.metrics.intervals import STRETCH, THRESHOLD_STRETCH, interval

_TIE_DIGITS = 10  # Round-off must not break ties.


def _pair_auc(scores: Array, positive: Array, weights: Array) -> Array:
    order = np.argsort(scores[~positive])
    ranked, own = scores[~positive][order], weights[positive]
    below = np.zeros((len(order) + 1, weights.shape[1]))
    np.cumsum(weights[~positive][order], axis=0, out=below[1:])
    beaten = sum(below[np.searchsorted(ranked, scores[positive], side)] for side in ("left", "right"))
    return divide(np.einsum("uw,uw->w", own, beaten), 2 * own.sum(0) * below[-1], np.nan)


def class_aucs(scores: Array, labels: Array, groups: Array, weights: Array) -> Array:
    """Classes x weightings: each class against the rest, averaged over the groups that hold both.

    ``scores`` is repeats x rows x classes, ``groups`` repeats x rows, and ``weights`` rows x weightings.
    """
    classes, scores = scores.shape[2], scores.round(_TIE_DIGITS)
    members = [
        (repeat, np.flatnonzero(row == group))
        for repeat, row in enumerate(groups)
        for group in np.unique(row)
    ]
    aucs = [
        mean_present(
            np.array(
                [
                    _pair_auc(scores[r, rows, label], labels[rows] == label, weights[rows])
                    for r, rows in members
                ]
            ),
            otherwise=np.nan,
        )
        for label in range(classes == 2, classes)
    ]
    return np.array(aucs * 2 if classes == 2 else aucs)


def auc_draws(held_out: HeldOut) -> Array:
    """The AUC, or its macro average, under each weighting."""
    aucs = class_aucs(held_out.scores, held_out.observed, held_out.groups, held_out.weights)
    return mean_present(aucs, otherwise=np.nan)


def _confusion(held_out: HeldOut) -> Array:
    """True class x predicted class x weightings, averaged over repeats."""
    classes = np.arange(held_out.scores.shape[2])
    votes = (held_out.estimates.argmax(2)[..., None] == classes).mean(0)
    members = [held_out.observed == label for label in classes]
    return np.array([votes[rows].T @ held_out.weights[rows] for rows in members])


def _summary(draws: dict[str, Array], counts: dict[str, float]) -> dict[str, Any]:
    draws = {name: values for name, values in draws.items() if not np.isnan(values[0])}
    intervals = {
        name: interval(values, counts.get(name), stretch=THRESHOLD_STRETCH.get(name, STRETCH))
        for name, values in draws.items()
    }
    return {name: float(values[0]) for name, values in draws.items()} | {"intervals": intervals}


def measure_classes(tested: HeldOut, outcome: Classes) -> Measured:
    """All metrics as plain data, and their draws. One that cannot be computed is left out."""
    classes, positive = outcome.names, outcome.positive
    table, aucs = (
        _confusion(tested),
        class_aucs(tested.scores, tested.observed, tested.groups, tested.weights),
    )
    right, actual, called = np.einsum("ccw->cw", table), table.sum(1), table.sum(0)
    total, sizes = actual.sum(0), np.ceil(actual[:, 0] - 1e-6)
    each = {
        "auc": aucs,
        "sensitivity": divide(right, actual, np.nan),
        "specificity": divide(total - actual - called + right, total - actual, np.nan),
        "f1": np.where(actual > 0, divide(2 * right, actual + called), np.nan),
    }
    overall = {
        name: mean_present(v, otherwise=np.nan) if positive is None else v[positive]
        for name, v in each.items()
    }
    # Half the summed squared error, which for two classes is the usual Brier score.
    errors = ((tested.estimates - np.eye(len(classes))[tested.observed]) ** 2).sum(2).mean(0) / 2
    draws = {
        "auc": overall["auc"],
        "balanced_accuracy": each["sensitivity"].mean(0),
        "accuracy": divide(right.sum(0), total, np.nan),
        **{
            name: overall[name]
            for name in ("sensitivity", "specificity", "f1")
            if positive is not None or name == "f1"
        },
        "brier": divide(errors @ tested.weights, total, np.nan),
    }

    def counts(label: int) -> dict[str, float]:
        own, rest = sizes[label], sizes.sum() - sizes[label]
        return {"auc": 2 * min(own, rest), "sensitivity": own, "specificity": rest, "f1": own}

    whole = {"accuracy": sizes.sum()} | dict.fromkeys(
        ("auc", "balanced_accuracy"), sizes.min() * len(classes)
    )
    summary = _summary(draws, counts(int(sizes.argmin()) if positive is None else positive) | whole)
    summary["persons"] = dict(zip(classes, sizes.astype(int).tolist()))
    summary["confusion"] = {
        name: dict(zip(classes, row.round(9).tolist())) for name, row in zip(classes, table[..., 0])
    }
    if positive is None:
        summary["per_class"] = {
            name: _summary({metric: values[label] for metric, values in each.items()}, counts(label))
            for label, name in enumerate(classes)
        }
    return Measured(summary, draws)
