"""Fingerprints of training subjects' data, by which a validation finds them again without any ID.

A fingerprint is a few signed sums of standardised features. It survives rounding and another file format,
and has too few numbers to give the features back.
"""

import numpy as np
from scipy.special import bdtrc

from eigenbrain.arrays import Array, chunks, divide
from eigenbrain.cohort.copies import near_copies
from eigenbrain.data.inputs import Input
from eigenbrain.features.standardising import standardised
from eigenbrain.storage.records import record

_MOST_SUMS = 32
_MOST_FEATURES = 1024
_LARGEST_Z = 4
_BATCH = 256
_WIDENING = 3
#: How likely it may be that new subjects equal so many training subjects by chance, as small graphs can.
_BY_CHANCE = 1e-4
_OFTEN = 0.05
#: Scans that are only fairly near to training scans count where there are several: one may be so by chance.
_ONE_BY_CHANCE = 0.02
_SEVERAL = 3


@record("fingerprints")
class Fingerprints:
    """``features`` are positions in an input's vectors, with shape ``(sums, terms)``; so are the next two."""

    features: Array
    mean: Array
    #: A random sign over each feature's spread.
    scale: Array
    #: Training subjects x sums, sorted so that their order tells nothing.
    subjects: Array

    def of(self, measured: Input) -> Array:
        """The fingerprints of subjects that are laid out like the training data: ``(subjects, sums)``."""
        return _sums((_sampled(measured, self.features) - self.mean) * self.scale)


def _sampled(measured: Input, features: Array) -> Array:
    rows = np.arange(len(measured))
    batches = (measured.take(rows[batch]) for batch in chunks(len(rows), _BATCH))
    return np.concatenate([batch.telling_vectors()[:, features] for batch in batches])


def _sums(terms: Array) -> Array:
    return np.asarray(np.nan_to_num(terms).clip(-_LARGEST_Z, _LARGEST_Z).sum(2), dtype=np.float32)


def _steady_features(measured: Input) -> Array:
    """Each region's first feature, if these are enough: its mean outlasts resampling, and its entropy not."""
    firsts = np.unique(measured.feature_regions(), axis=0, return_index=True)[1]
    if len(firsts) >= 2 * _MOST_SUMS:
        return firsts
    return np.arange(measured.take(np.arange(1)).telling_vectors().shape[1])


def make_fingerprints(measured: Input) -> Fingerprints | None:
    """Of training subjects who all have the input. One lone feature cannot be hidden, and gives none."""
    candidates = _steady_features(measured)
    n_sums = min(_MOST_SUMS, len(candidates) // 2)
    if not n_sums:
        return None
    generator = np.random.default_rng(0)
    shape = (n_sums, min(len(candidates), _MOST_FEATURES) // n_sums)
    features = generator.choice(candidates, shape, replace=False)
    values = _sampled(measured, features)
    standard = standardised(values.reshape(len(values), -1))
    mean = standard.mean.reshape(shape)
    scale = divide(generator.choice([-1.0, 1.0], shape), standard.spread.reshape(shape))
    sums = _sums((values - mean) * scale)
    return Fingerprints(features, mean, scale, subjects=sums[np.lexsort(sums.T)])


def _tied_pairs(groups: Array) -> Array:
    """How many pairs of rows are equal, and how many pairs there are."""
    sizes = np.bincount(groups)
    return np.array([(sizes * (sizes - 1)).sum() / 2, len(groups) * (len(groups) - 1) / 2])


def _equal_rows(fingerprints: Fingerprints, new: Array) -> tuple[Array, float]:
    """The new rows that equal a training row; and a new row's chance of that, from ties within each set."""
    n_trained = len(fingerprints.subjects)
    groups = np.unique(np.vstack([fingerprints.subjects, new]), axis=0, return_inverse=True)[1].ravel()
    trained, others = np.split(groups, [n_trained])
    n_tied, n_pairs = _tied_pairs(trained) + _tied_pairs(others)
    return np.flatnonzero(np.isin(others, trained)), 1 - (1 - n_tied / n_pairs) ** n_trained


def _near_rows(fingerprints: Fingerprints, new: Array, **limits: float) -> dict[int, float]:
    n_trained = len(fingerprints.subjects)
    pairs = near_copies(np.vstack([fingerprints.subjects, new]).astype(np.float64), **limits)
    return {row - n_trained: ratio for (other, row), ratio in pairs.items() if other < n_trained <= row}


def find_trained(fingerprints: Fingerprints, measured: Input) -> dict[int, float]:
    """The rows that repeat a training subject, each with its distance as a share of its other neighbours'."""
    new = fingerprints.of(measured)
    equal, chance = _equal_rows(fingerprints, new)
    if chance > _OFTEN or not measured.description.shape:  # Counts and graphs are often alike by chance.
        are_too_many = bdtrc(len(equal) - 1, len(new), max(chance, _OFTEN)) < _BY_CHANCE
        return dict.fromkeys(equal.tolist(), 0.0) if are_too_many else {}
    near = _near_rows(fingerprints, new, by_chance=_ONE_BY_CHANCE)
    if 0 < len(near) < _SEVERAL:
        near = _near_rows(fingerprints, new)
    if near:  # Where some were resampled or rounded, others were too, and may have moved further.
        near = _near_rows(fingerprints, new, least_share=_WIDENING * max(near.values()))
    return near | dict.fromkeys(equal.tolist(), 0.0)
