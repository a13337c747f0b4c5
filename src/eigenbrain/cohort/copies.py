"""Scans that are copies of each other: exactly, or too nearly for chance."""

from typing import Any

import numpy as np

from eigenbrain.arrays import Array, chunks
from eigenbrain.cohort.samples import informative_columns, sample_values

Pair = tuple[int, int]

_SAME = 1e-4  # Saving to text or to float32 changes a value by less than this share.
_FEW_VALUES = 20
_SAMPLED_VALUES = 128
#: How likely it may be that a cohort without copies has a pair that is taken for one.
_BY_CHANCE = 1e-4
_FEWEST_SCANS = 8
_NEIGHBOURS = 10
_PROBES = 200
_TILE = 512
#: A near copy is at most this share of the way to a scan's other neighbours.
_LARGEST_SHARE = 0.5
_FULLEST = 0.8
#: A ratio of ``near_copies``. The closest pairs in public MRI cohorts have 0.3 to 0.4.
_VERY_NEAR = 0.2
#: From this many pairs on, a leak would show in the scores.
_FEWEST_PAIRS = 3
_SHARE_OF_SCANS = 0.02


def signatures(data: Any) -> Array:
    """A number for each subject that is nearly equal for nearly equal data, whatever the order of regions."""
    if isinstance(data, list):
        return np.zeros(len(data))
    flat = data.reshape(len(data), -1)
    parts = (np.nan_to_num(flat[rows], posinf=0, neginf=0) for rows in chunks(len(flat), 64))
    return np.concatenate([np.abs(part).sum(1) for part in parts])


def _holds_little(flat: Array, row: int, tolerance: float) -> bool:
    """Whether a row's values, other than zeros, are so common that another row may share them by chance."""
    filled = np.flatnonzero(np.nan_to_num(flat[row]))
    columns = filled[:: max(1, len(filled) // _SAMPLED_VALUES)]
    same = np.isclose(flat[:, columns], flat[row, columns], rtol=tolerance, atol=0)
    others = same[~same.all(1)]
    frequencies = (others.sum(0) + 0.01) / len(flat)
    n_pairs = len(flat) * (len(flat) - 1) / 2
    return bool(n_pairs * frequencies.prod() > _BY_CHANCE)


def exact_copies(values: Array) -> list[Pair]:
    """Pairs of rows that differ by rounding at most."""
    flat = values.reshape(len(values), -1)
    # Few values can nearly agree by chance, so there only equal ones count.
    tolerance = _SAME if flat.shape[1] >= _FEW_VALUES else 1e-12
    tolerances: dict[str, Any] = {"rtol": tolerance, "atol": 1e-2 * tolerance, "equal_nan": True}
    keys = signatures(flat)
    order = np.argsort(keys, kind="stable")
    ends = np.searchsorted(keys[order], keys[order] * (1 + tolerance), side="right")
    has_rivals = (ends > np.arange(len(order)) + 1) & (keys[order] > 0)
    sample = sample_values(flat, 16)[order]
    pairs = []
    for place in np.flatnonzero(has_rivals):
        row = int(order[place])
        rivals = slice(place + 1, ends[place])
        alike = order[rivals][np.isclose(sample[rivals], sample[place], **tolerances).all(1)]
        copy = next((other for other in alike if np.allclose(flat[row], flat[other], **tolerances)), None)
        if copy is not None and not _holds_little(flat, row, tolerance):
            pairs.append((row, int(copy)))
    return pairs


def _squared_distances(some: Array, points: Array) -> Array:
    squares = some @ (-2 * points.T)
    squares += (some**2).sum(1, keepdims=True)
    squares += (points**2).sum(1)
    return np.asarray(squares)


def _neighbour_distances(points: Array, rows: Array, ranks: list[int]) -> Array:
    """How far some rows are from their neighbours of these ranks: shape (n_rows, n_ranks)."""
    squares = [
        np.partition(_squared_distances(points[rows[some]], points), ranks, axis=1)[:, ranks]
        for some in chunks(len(rows), 32)
    ]
    return np.asarray(np.sqrt(np.vstack(squares).clip(1e-12)))


def _standardised_points(values: Array) -> tuple[Array, Array]:
    """The rows that hold enough to be compared, and their z-scores."""
    sample = informative_columns(sample_values(values, 2 * _SAMPLED_VALUES))
    sample = sample_values(sample, _SAMPLED_VALUES)
    n_filled = (np.nan_to_num(sample) != 0).sum(1)
    rows = np.flatnonzero(n_filled > _FULLEST * np.median(n_filled))
    z_scores = (sample - np.nanmean(sample, axis=0)) / np.nanstd(sample, axis=0)
    return rows, np.nan_to_num(z_scores[rows])


def _with_earlier_within(points: Array, radius: float) -> Array:
    """The rows that may have an earlier row within a radius. It screens in single precision, tile by tile."""
    lengths = (points**2).sum(1) * (1 - 1e-4)  # So that round-off cannot hide a pair.
    ones = np.ones(len(points))
    left = np.column_stack([points, lengths, ones]).astype(np.float32)
    right = np.column_stack([-2 * points, ones, lengths]).astype(np.float32)
    nearest = np.full(len(points), np.inf, dtype=np.float32)
    for block in chunks(len(points), _TILE):
        for earlier in chunks(block.stop, _TILE):
            squares = right[earlier] @ left[block].T
            if earlier == block:
                squares[np.tri(len(squares), dtype=bool)] = np.inf
            np.minimum(nearest[block], squares.min(0), out=nearest[block])
    return np.flatnonzero(nearest < radius**2)


def near_copies(values: Array, least_share: float = 0.0, by_chance: float = _BY_CHANCE) -> dict[Pair, float]:
    """Pairs of rows that are far closer than their other neighbours, each with the ratio of the distances.

    Where the data fill D dimensions, a row has its nearest neighbour within a share r of the distance to its
    k-th with a chance of about k r^D. D comes from how distances grow between the k-th and 2k-th neighbours.
    A pair within ``least_share`` counts whatever its chance.
    """
    rows, points = _standardised_points(values)
    if len(points) < _FEWEST_SCANS:
        return {}
    rank = min(_NEIGHBOURS, (len(points) - 1) // 2)
    probes = np.arange(0, len(points), max(1, len(points) // _PROBES))
    near, far = _neighbour_distances(points, probes, [rank, 2 * rank]).T
    inverse_dimension = np.log(far / near).mean() / np.log(2)
    if inverse_dimension == 0:  # Distances tie, as among a few whole numbers.
        return {}
    unlikely_share = (by_chance / (rank * len(points))) ** inverse_dimension
    share = min(_LARGEST_SHARE, max(unlikely_share, least_share))
    radius = share * np.median(near)
    flat = values.reshape(len(values), -1)
    pairs = {}
    for place in _with_earlier_within(points, radius):
        [squares] = _squared_distances(points[[place]], points)
        other = squares[:place].argmin()  # Only earlier rows count.
        reach = np.sqrt(max(np.partition(squares, rank)[rank], 1e-12))
        ratio = float(np.sqrt(max(squares[other], 0)) / reach)
        row = int(rows[place])
        if squares[other] < radius**2 and ratio < share and not _holds_little(flat, row, 0):
            pairs[int(rows[other]), row] = ratio
    return pairs


def are_repeats(ratios: list[float], n_scans: int) -> bool:
    """Whether near copies are very near, or many. A few that are only fairly near could be twins."""
    return min(ratios) < _VERY_NEAR or len(ratios) >= max(_FEWEST_PAIRS, _SHARE_OF_SCANS * n_scans)
