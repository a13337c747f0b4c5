"""Training labels, and the one splitter that serves all tuning and calibration."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigenbrain.arrays import Array, codes, divide

INNER_FOLDS = 5


def classes_held(labels: Array, persons: Array) -> Array:
    """Persons x classes: which labels each person has. A family can have several."""
    held = np.zeros((persons.max() + 1, labels.max() + 1), dtype=bool)
    held[persons, labels] = True
    return held


def assign_folds(labels: Array, persons: Array, count: int, seed: int | list[int] = 0) -> Array:
    """A fold for each row. A person's rows share a fold, and each class is dealt evenly over the folds."""
    persons = codes(persons)
    # A family with several diagnoses is dealt with the others that have the same set.
    strata = classes_held(labels, persons)
    shuffled = np.random.default_rng(seed).permutation(len(strata))
    order = shuffled[np.lexsort(strata[shuffled].T)]
    folds = np.empty(len(order), dtype=np.intp)
    folds[order] = np.arange(len(order)) % count
    return np.take(folds, persons)


@dataclass(frozen=True)
class Targets:
    """The class (from 0) and the person of each training row."""

    labels: Array
    persons: Array
    n_classes: int

    @cached_property
    def weights(self) -> Array:
        """Row weights that sum to 1 for each person."""
        return np.divide(1.0, np.bincount(self.persons)[self.persons])

    @cached_property
    def counts(self) -> Array:
        """Persons in each class."""
        return np.bincount(self.labels, self.weights, self.n_classes)

    @cached_property
    def balanced_weights(self) -> Array:
        """``weights``, scaled so that every class weighs the same."""
        return np.asarray(self.weights * divide(self.counts.mean(), self.counts)[self.labels])

    @cached_property
    def signs(self) -> Array:
        """One-hot ±1 targets, centred."""
        signs = np.where(self.labels[:, None] == np.arange(self.n_classes), 1.0, -1.0)
        return np.asarray(signs - signs.mean(0))

    @cached_property
    def splits(self) -> list[tuple[Array, Array]]:
        """Inner (train, held-out) rows. A split that would leave a class untrained is passed over."""
        folds = assign_folds(self.labels, self.persons, INNER_FOLDS)
        splits = [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in np.unique(folds)]
        return [split for split in splits if len(np.unique(self.labels[split[0]])) == self.n_classes]

    def take(self, rows: Array) -> "Targets":
        return Targets(self.labels[rows], self.persons[rows], self.n_classes)
