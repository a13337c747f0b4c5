"""Held-out predictions, as metrics take them.

A metric is computed as *draws*: its value in each repeat of the folds, under many weightings of the persons
at once. The first weighting gives the estimate, and the others are bootstrap samples.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from eigenbrain.arrays import Array, divide


@dataclass(frozen=True, kw_only=True)
class HeldOut:
    """One model's predictions for each row. A row that was not scored is NaN."""

    #: Repeats x rows x width: what subjects are ranked by.
    scores: Array
    #: Repeats x rows x class probabilities, or x (prediction, lower end, upper end).
    estimates: Array
    #: Each row's class or number.
    observed: Array
    #: Repeats x rows: the sets within which AUC compares scores.
    groups: Array
    #: Rows x weightings.
    weights: Array
    #: How many folds a repeat has.
    n_folds: int
    #: Whether the groups are held-out sites, so that correlations too are taken within them.
    groups_are_sites: bool = False
    #: Whether these are only some of the rows that the models were trained on.
    is_subgroup: bool = False

    @property
    def is_scored(self) -> Array:
        """Which rows have a prediction in every repeat."""
        return np.asarray(~np.isnan(self.scores[..., 0]).any(0))

    @property
    def n_persons(self) -> float:
        """How many persons the rows belong to."""
        return float(self.weights[:, 0].sum())

    def mean(self, values: Array) -> Array:
        """The mean over persons under each weighting: from ``(..., rows)`` to ``(..., weightings)``."""
        return divide(values @ self.weights, self.weights.sum(0), np.nan)

    def take(self, rows: Array) -> "HeldOut":
        """The rows of a mask."""
        if rows.all():
            return self
        return replace(
            self,
            scores=self.scores[:, rows],
            estimates=self.estimates[:, rows],
            observed=self.observed[rows],
            groups=self.groups[:, rows],
            weights=self.weights[rows],
            is_subgroup=True,
        )

    def scored_rows(self) -> "HeldOut":
        """The rows that have a prediction in every repeat."""
        return self.take(self.is_scored)


@dataclass(frozen=True)
class Measured:
    """Metrics as plain data, and each one's repeats x weightings draws."""

    summary: dict[str, Any]
    draws: dict[str, Array]
