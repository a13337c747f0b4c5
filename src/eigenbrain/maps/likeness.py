"""How like a training set each subject is, and the limits that training subjects keep to."""

from dataclasses import dataclass

import numpy as np

from eigenbrain.arrays import Array, chunks, divide, mean_present
from eigenbrain.data.inputs import Input, Voxels
from eigenbrain.features.standardising import Standardised
from eigenbrain.storage.records import record

#: No one feature counts for more than this in a subject's distance.
_CLIPPED_Z = 10
#: A normal distribution's standard deviation, over its median absolute deviation.
_MAD_TO_SD = 1.4826
#: A limit lies this many robust standard deviations from the training subjects' median.
_REACH = 4
#: A distance past the limit is also at least this many times the usual one.
_LEAST_RATIO = 1.5
#: A single value is extreme past this z-score, and past twice the largest of 19 in 20 training subjects.
_LEAST_EXTREME = 8
#: A profile is unlike the mean only below this share of the usual correlation.
_SHARE_OF_USUAL = 0.6
_FEWEST_PLACES = 5
#: The share of ordinary subjects that one check may flag.
_RARE = 0.01
_VALUES_A_CHUNK = 2**21


@record("limits")
class Limits:
    """What nearly all training subjects keep to."""

    largest_z: float
    #: For each kind of feature: its correlation with the training mean, across regions or connections.
    usual_correlations: Array
    least_correlations: Array
    never_negative: Array
    #: How many entries of ``Input.known`` may be missing, and which of them may not.
    most_gaps: int
    never_missing: Array
    least_voxel_coverage: float


def by_kind(vectors: Array, measured: Input) -> Array:
    """From ``(..., features)`` to ``(..., places, kinds of feature)``. Connections are all of one kind."""
    n_kinds = max(1, len(measured.description.features))
    return vectors.reshape(*vectors.shape[:-1], -1, n_kinds)


def distances(departures: Array) -> Array:
    """The root mean square of each row of z-scores."""
    return np.sqrt(mean_present(departures.clip(-_CLIPPED_Z, _CLIPPED_Z) ** 2, axis=1))


def profile_correlations(profiles: Array, means: Array) -> Array:
    """Subjects x kinds: the correlation of two arrays from ``by_kind``, where a subject has values."""
    means = np.where(np.isnan(profiles), np.nan, means)
    own = np.nan_to_num(profiles - mean_present(profiles, axis=1)[:, None], copy=False)
    usual = np.nan_to_num(means - mean_present(means, axis=1)[:, None], copy=False)
    lengths = np.linalg.norm(own, axis=1) * np.linalg.norm(usual, axis=1)
    correlations = divide((own * usual).sum(1), lengths)
    has_enough = (~np.isnan(profiles)).sum(1) >= _FEWEST_PLACES
    return np.where(has_enough, correlations, np.nan)


def voxel_coverage(measured: Input) -> Array:
    """The share of voxels that each scan has; 1 for an input without voxels."""
    if not isinstance(measured, Voxels):
        return np.ones(len(measured))
    return np.asarray(1 - np.isnan(measured.voxels).mean(1))


@dataclass(frozen=True)
class LeftOut:
    """Each training subject against all the others, which is how a new subject is seen."""

    distances: Array
    largest_z: Array
    correlations: Array


def left_out(measured: Input, vectors: Array, standard: Standardised) -> LeftOut:
    """From a training set's ``vectors`` and their standardised form, in closed form."""
    count = len(vectors)
    parts = []
    for rows in chunks(count, _VALUES_A_CHUNK // vectors.shape[1]):
        squares = standard.values[rows] ** 2
        # Nothing is left of the spread where one subject alone differs from the rest.
        others_spread = np.where(standard.spread > 0, count - 1 - squares - 1e-6, 0)
        sizes = np.sqrt(divide(squares * count * (count - 2), (count - 1) * others_spread, np.nan))
        sizes[np.isnan(vectors[rows])] = np.nan
        others_means = standard.mean - (vectors[rows] - standard.mean) / (count - 1)
        correlations = profile_correlations(by_kind(vectors[rows], measured), by_kind(others_means, measured))
        parts.append((distances(sizes), np.nanmax(sizes, axis=1, initial=0), correlations))
    return LeftOut(*(np.concatenate(column) for column in zip(*parts)))


def _robust_spread(values: Array) -> float:
    return float(_MAD_TO_SD * np.median(np.abs(values - np.median(values))))


def farthest_distance(training: Array) -> float:
    """The distance past which a subject is unlike those with these ``training`` distances."""
    logs = np.log(training + 1e-12)
    reach = max(_REACH * _robust_spread(logs), np.log(_LEAST_RATIO))
    limit = max(np.exp(np.median(logs) + reach), np.quantile(training, 1 - _RARE, method="lower"))
    return float(min(limit, _CLIPPED_Z / 2))


def _correlation_limits(training: Array) -> tuple[float, float]:
    """The usual correlation of one kind of feature, and the least that is ordinary."""
    known = training[~np.isnan(training)]
    if not known.size:
        return 0.0, -1.0
    usual = float(np.median(known))
    fisher = np.arctanh(known.clip(-0.999999, 0.999999))
    least = np.tanh(np.median(fisher) - _REACH * _robust_spread(fisher))
    return usual, float(min(least, _SHARE_OF_USUAL * usual, np.quantile(known, _RARE, method="higher")))


def _never_missing(gaps: Array) -> Array:
    """What no training subject lacks; or nothing, where subjects often lack what no other does."""
    n_lacking = gaps.sum(0)
    lacks_alone = gaps[:, n_lacking == 1].any(1)
    return np.asarray((n_lacking == 0) & (lacks_alone.mean() <= _RARE))


def learn_limits(measured: Input, vectors: Array, training: LeftOut) -> Limits:
    """From the training subjects, their ``vectors``, and how they look when left out."""
    usual, least = np.array([_correlation_limits(kind) for kind in training.correlations.T]).T
    gaps = ~measured.known
    return Limits(
        largest_z=float(max(_LEAST_EXTREME, 2 * np.quantile(training.largest_z, 0.95, method="lower"))),
        usual_correlations=usual,
        least_correlations=least,
        never_negative=np.logical_not((by_kind(vectors, measured) < 0).any((0, 1))),
        most_gaps=int(np.quantile(gaps.sum(1), 1 - _RARE, method="higher")),
        never_missing=_never_missing(gaps),
        least_voxel_coverage=float(np.quantile(voxel_coverage(measured), _RARE, method="lower")),
    )
