"""The outcome of some rows, in the forms that members learn from."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from eigenbrain.arrays import Array, divide
from eigenbrain.models.folds import assign_folds

INNER_FOLDS = 5
#: Tuning and calibration hold one training person out, so each class needs this many.
LEAST_A_CLASS = 2
LEAST_FOR_SCORES = 5
_PERSONS_A_STRATUM = 10
_MOST_STRATA = 20


@dataclass(frozen=True)
class Targets(ABC):
    """The outcome and the person (a number from 0) of each row."""

    values: Array
    persons: Array

    @cached_property
    def weights(self) -> Array:
        """Row weights that sum to 1 for each person."""
        return np.divide(1.0, np.bincount(self.persons)[self.persons])

    @property
    def n_persons(self) -> float:
        """How many persons the rows belong to."""
        return float(self.weights.sum())

    @property
    @abstractmethod
    def width(self) -> int:
        """How many scores a member gives for each row."""

    @property
    @abstractmethod
    def centred(self) -> Array:
        """What a least-squares member estimates: ``(rows, width)``, with column means of zero."""

    @property
    @abstractmethod
    def completion(self) -> Array:
        """The matrix that gives all of ``centred`` from its first columns, so that fewer need solving."""

    @property
    @abstractmethod
    def strata(self) -> Array:
        """A group (from 0) for each row, which folds share out evenly."""

    @property
    @abstractmethod
    def is_learnable(self) -> bool:
        """Whether there are enough persons to fit and to calibrate."""

    @cached_property
    def splits(self) -> list[tuple[Array, Array]]:
        """Inner (training, held-out) rows."""
        folds = assign_folds(self.strata, self.persons, INNER_FOLDS)
        splits = [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in np.unique(folds)]
        return [(train, held_out) for train, held_out in splits if self._can_train_on(train)]

    def _can_train_on(self, rows: Array) -> bool:
        return len(rows) > 1

    def error(self, estimates: Array) -> float:
        """The mean squared error of rows x width estimates of ``centred``, with each person counted once."""
        return float(self.weights @ ((self.centred - estimates) ** 2).mean(1) / self.n_persons)

    def take(self, rows: Array) -> Self:
        """Some of the rows, by position or by mask."""
        if rows.dtype == bool and rows.all():
            return self
        return replace(self, values=self.values[rows], persons=self.persons[rows])


@dataclass(frozen=True)
class ClassTargets(Targets):
    """``values`` are classes from 0. ``controls`` is the class of the healthy, where that is known."""

    n_classes: int
    controls: int | None = None

    @property
    def width(self) -> int:
        return self.n_classes

    @cached_property
    def counts(self) -> Array:
        """Persons in each class. A family is shared between its diagnoses."""
        return np.bincount(self.values, self.weights, self.n_classes)

    @cached_property
    def persons_by_class(self) -> Array:
        """Persons in each class. A family counts once for each of its diagnoses."""
        pairs = np.unique(self.persons * self.n_classes + self.values)
        return np.bincount(pairs % self.n_classes, minlength=self.n_classes)

    @cached_property
    def balanced_weights(self) -> Array:
        """``weights``, scaled so that every class weighs the same."""
        return np.asarray(self.weights * divide(self.counts.mean(), self.counts)[self.values])

    @cached_property
    def centred(self) -> Array:
        signs = np.where(self.values[:, None] == np.arange(self.n_classes), 1.0, -1.0)
        return np.asarray(signs - signs.mean(0))

    @property
    def completion(self) -> Array:
        # A row's targets sum to zero, so the last class comes free.
        n_free = self.n_classes - 1
        return np.column_stack([np.eye(n_free), -np.ones(n_free)])

    @property
    def strata(self) -> Array:
        return self.values

    @property
    def is_learnable(self) -> bool:
        return bool(self.persons_by_class.min() >= LEAST_A_CLASS)

    def _can_train_on(self, rows: Array) -> bool:
        return len(np.unique(self.values[rows])) == self.n_classes


@dataclass(frozen=True)
class ContinuousTargets(Targets):
    """``values`` are numbers, such as ages or test scores."""

    @property
    def width(self) -> int:
        return 1

    @cached_property
    def centred(self) -> Array:
        return np.asarray((self.values - self.values.mean())[:, None])

    @property
    def completion(self) -> Array:
        return np.ones((1, 1))

    @cached_property
    def strata(self) -> Array:
        n_strata = int(np.clip(round(self.n_persons) // _PERSONS_A_STRATUM, 2, _MOST_STRATA))
        totals = np.bincount(self.persons, self.values * self.weights)
        edges = np.quantile(totals[np.unique(self.persons)], np.arange(1, n_strata) / n_strata)
        return np.searchsorted(edges, totals[self.persons])

    @property
    def is_learnable(self) -> bool:
        return round(self.n_persons) >= LEAST_FOR_SCORES and bool(np.ptp(self.values) > 0)
