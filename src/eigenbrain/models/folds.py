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


def assign_folds_within_sites(
    strata: Array, persons: Array, sites: Array, n_folds: int, seed: int | list[int] = 0
) -> Array:
    """``assign_folds``, with each site's strata held out in the same folds as far as their sizes allow.

    A fold that takes a site's patients but not its controls leaves a training set in which the site means
    "control". Where scans show their site, that pushes every figure below chance.
    """
    generator = np.random.default_rng(seed)
    persons = codes(persons)
    kinds = np.unique(strata_held(strata, persons), axis=0, return_inverse=True)[1].ravel()
    sites = codes(sites)[np.unique(persons, return_index=True)[1]]
    sizes = np.zeros((kinds.max() + 1, n_folds))
    folds = np.empty(len(kinds), dtype=np.intp)
    for site in generator.permutation(np.unique(sites)):
        of_site = np.zeros(n_folds)
        for kind in np.unique(kinds[sites == site]):
            members = generator.permutation(np.flatnonzero((sites == site) & (kinds == kind)))
            # First the folds that have fewest of this stratum; of those, the ones with most of this site.
            turns = np.lexsort((generator.random(n_folds), sizes.sum(0), -of_site, sizes[kind]))
            folds[members] = np.resize(turns, len(members))
            dealt = np.bincount(folds[members], minlength=n_folds)
            sizes[kind] += dealt
            of_site += dealt
    return np.take(folds, persons)
