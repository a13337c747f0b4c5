"""The one way that persons are dealt into folds, for evaluation and for tuning alike."""

import numpy as np

from eigenbrain.arrays import Array, codes


def strata_held(strata: Array, persons: Array) -> Array:
    """Persons x strata: which strata each person has a row in. A family can have several diagnoses."""
    held = np.zeros((persons.max() + 1, strata.max() + 1), dtype=bool)
    held[persons, strata] = True
    return held


def assign_folds(strata: Array, persons: Array, n_folds: int, seed: int | list[int] = 0) -> Array:
    """A fold for each row. A person's rows share a fold, and each stratum is dealt evenly over the folds."""
    persons = codes(persons)
    # A family with several diagnoses is dealt with the others that have the same set.
    held = strata_held(strata, persons)
    shuffled = np.random.default_rng(seed).permutation(len(held))
    order = shuffled[np.lexsort(held[shuffled].T)]
    folds = np.empty(len(order), dtype=np.intp)
    folds[order] = np.arange(len(order)) % n_folds
    return np.take(folds, persons)
