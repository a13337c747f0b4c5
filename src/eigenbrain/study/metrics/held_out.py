"""Held-out predictions, as metrics take them.

A metric is computed as *draws*: its value in each repeat of the folds, under many weightings of the persons
at once. The first weighting gives the estimate, and the others are bootstrap samples.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from eigenbrain.arrays import Array, divide
from eigenbrain.study.metrics.weightings import Weightings


@dataclass(frozen=True, kw_only=True)
class HeldOut:
    """One model's predictions for each row. A row that a repeat did not score is NaN."""

    #: Repeats x rows x width: what subjects are ranked by.
    scores: Array
    #: Repeats x rows x class probabilities, or x (prediction, lower end, upper end).
    estimates: Array
    #: Repeats x rows x 1: the class that is called, or the predicted number.
    guesses: Array
    #: Each row's class or number.
    observed: Array
    #: Repeats x rows: the sets within which AUC compares scores.
    groups: Array
    #: Rows x weightings.
    weights: Array | Weightings
    #: How many folds a repeat has.
    n_folds: int
    #: Whether the groups are held-out sites, so that correlations too are taken within them.
    groups_are_sites: bool = False
    #: Whether these are only some of the rows that the models were trained on.
    is_subgroup: bool = False
    #: Each class's weight in the population that ``--prevalence`` states, relative to its weight here.
    class_weights: Array | None = None

    @cached_property
    def is_tested(self) -> Array:
        """Repeats x rows: where there is a prediction."""
        return np.asarray(~np.isnan(self.scores[..., 0]))

    @property
    def is_scored(self) -> Array:
        """Which rows have a prediction in any repeat."""
        return np.asarray(self.is_tested.any(0))

    @property
    def is_fixed(self) -> bool:
        """Whether one model made every prediction, so that none of these rows has trained it."""
        return self.n_folds == 1 and len(self.scores) == 1

    @property
    def trains_on_itself(self) -> bool:
        """Whether other persons in these rows' place would also have given other models."""
        return not (self.is_fixed or self.is_subgroup)

    @cached_property
    def repeats_show_training(self) -> bool:
        """Whether there are repeats that test the same rows, so that they differ in training alone."""
        return len(self.scores) > 1 and self.n_folds > 1 and bool((self.is_tested == self.is_tested[0]).all())

    @cached_property
    def n_persons(self) -> float:
        """How many persons the rows belong to."""
        return float(self.weights[:, 0].sum())

    @cached_property
    def totals(self) -> Array:
        """Repeats x weightings: the weight of the rows that were tested."""
        return np.asarray(self.is_tested @ self.weights)

    def mean(self, values: Array) -> Array:
        """The mean over tested persons: from ``(..., repeats, rows)`` to ``(..., repeats, weightings)``."""
        values = np.where(self.is_tested, values, 0.0)
        sums = values.reshape(-1, values.shape[-1]) @ self.weights
        return divide(sums.reshape(*values.shape[:-1], -1), self.totals, np.nan)

    def take(self, rows: Array) -> "HeldOut":
        """The rows of a mask."""
        if rows.all():
            return self
        return replace(
            self,
            scores=self.scores[:, rows],
            estimates=self.estimates[:, rows],
            guesses=self.guesses[:, rows],
            observed=self.observed[rows],
            groups=self.groups[:, rows],
            weights=self.weights[rows],
            is_subgroup=True,
        )

    def scored_rows(self) -> "HeldOut":
        """The rows that have a prediction."""
        return self.take(self.is_scored)

    def at_prevalence(self, shares: Array | None) -> "HeldOut":
        """The same predictions, for a population with these shares of the classes."""
        if shares is None:
            return self
        sizes = np.bincount(self.observed, self.weights[:, 0] * self.is_scored, len(shares))
        return replace(self, class_weights=divide(shares * sizes.sum(), sizes))

    def in_population(self) -> "HeldOut":
        """The rows weighted to the stated prevalence, for the metrics that depend on it."""
        if self.class_weights is None:
            return self
        weights = self.weights * self.class_weights[self.observed, None]
        return replace(self, weights=weights, class_weights=None)


@dataclass(frozen=True)
class Measured:
    """Metrics as plain data, and each one's repeats x weightings draws."""

    summary: dict[str, Any]
    draws: dict[str, Array]
