"""Held-out predictions, as metrics take them.

Every metric is computed for many weightings of the persons at once. The first weighting is the estimate.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from eigenbrain.arrays import Array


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

    @property
    def is_scored(self) -> Array:
        """Which rows have a prediction in every repeat."""
        return np.asarray(~np.isnan(self.scores[..., 0]).any(0))

    def take(self, rows: Array) -> "HeldOut":
        """Some of the rows."""
        return HeldOut(
            scores=self.scores[:, rows],
            estimates=self.estimates[:, rows],
            observed=self.observed[rows],
            groups=self.groups[:, rows],
            weights=self.weights[rows],
        )

    def scored_rows(self) -> "HeldOut":
        """The rows that have a prediction in every repeat."""
        return self.take(self.is_scored)


@dataclass(frozen=True)
class Measured:
    """Metrics as plain data, and each one's value under every weighting."""

    summary: dict[str, Any]
    draws: dict[str, Array]
