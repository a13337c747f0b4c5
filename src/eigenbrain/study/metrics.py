"""Metrics of held-out predictions, with intervals from a bootstrap of persons.

Every metric is computed for many weightings of the persons at once. The first weighting is the estimate.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from eigenbrain.arrays import Array, divide, mean_present

#: Resampling fixed predictions misses the variance of training, so each arm of an interval is stretched.
STRETCH = 1.5
#: These also move with the decision threshold, which is learnt.
THRESHOLD_STRETCH = dict.fromkeys(("sensitivity", "specificity", "f1"), 2.0)
_Z = 1.959964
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


def _wilson(share: float, count: float) -> tuple[float, float]:
    centre = (share + _Z**2 / (2 * count)) / (1 + _Z**2 / count)
    reach = _Z * np.sqrt(max(0, share * (1 - share)) / count + _Z**2 / (4 * count**2)) / (1 + _Z**2 / count)
    return centre - reach, centre + reach


def interval(
    draws: Array, count: float | None = None, floor: float = 0, stretch: float = STRETCH
) -> list[float]:
    """A 95% interval around ``draws[0]``.

    A bootstrap of perfect predictions has no spread, so the interval also covers Wilson's for ``count``.
    """
    estimate, known = float(draws[0]), draws[~np.isnan(draws)]
    low, high = estimate + stretch * (np.quantile(known, [0.025, 0.975]) - estimate)
    lows, highs = zip((low, high), (estimate, estimate), _wilson(estimate, count) if count else (low, high))
    return [float(max(floor, min(lows))), float(min(1, max(highs)))]


def difference(first: Array, second: Array, count: int) -> dict[str, Any]:
    """The paired difference between two metrics' draws, among at least ``count`` persons a class."""
    gaps = first - second
    low, high = interval(gaps, floor=-1)
    # Two models that agree on every person here could still differ on the next.
    least = 1 / count
    return {"difference": float(gaps[0]), "interval": [min(low, gaps[0] - least), max(high, gaps[0] + least)]}


@dataclass(frozen=True)
class Tested:
    """One model's held-out predictions for each row, with the bootstrap's weights."""

    scores: Array
    probabilities: Array
    labels: Array
    groups: Array
    weights: Array

    def take(self, rows: Array) -> Self:
        by_repeat = {name: getattr(self, name)[:, rows] for name in ("scores", "probabilities", "groups")}
        return replace(self, labels=self.labels[rows], weights=self.weights[rows], **by_repeat)

    def auc(self) -> Array:
        return mean_present(class_aucs(self.scores, self.labels, self.groups, self.weights), otherwise=np.nan)

    def confusion(self) -> Array:
        """True class x predicted class x weightings, averaged over repeats."""
        classes = np.arange(self.scores.shape[2])
        votes = (self.probabilities.argmax(2)[..., None] == classes).mean(0)
        return np.array(
            [votes[self.labels == label].T @ self.weights[self.labels == label] for label in classes]
        )


def _summary(draws: dict[str, Array], counts: dict[str, float]) -> dict[str, Any]:
    draws = {name: values for name, values in draws.items() if not np.isnan(values[0])}
    intervals = {
        name: interval(values, counts.get(name), stretch=THRESHOLD_STRETCH.get(name, STRETCH))
        for name, values in draws.items()
    }
    return {name: float(values[0]) for name, values in draws.items()} | {"intervals": intervals}


def measure(
    tested: Tested, classes: tuple[str, ...], positive: int | None
) -> tuple[dict[str, Any], dict[str, Array]]:
    """All metrics as plain data, and their draws. One that cannot be computed is left out."""
    table, aucs = tested.confusion(), class_aucs(tested.scores, tested.labels, tested.groups, tested.weights)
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
    errors = ((tested.probabilities - np.eye(len(classes))[tested.labels]) ** 2).sum(2).mean(0) / 2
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
    return summary, draws
