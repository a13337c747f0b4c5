"""Columns of a series that count or label frames, known by their values under any name."""

import numpy as np

from eigenbrain.arrays import Array

#: A first look at this many entries rules out nearly every column, which keeps reading fast.
_GLANCE = 6
_LEAST_RISING = 15
_MOST_CODES = 12
#: Rounding changes the steps of a clock by less than this share.
_ROUNDED_TIMES = 0.1


def is_whole(values: Array) -> Array:
    """Which values are whole numbers."""
    return np.asarray(values == np.round(values))


def _even_steps(values: Array, tolerance: float = _ROUNDED_TIMES) -> Array:
    """Which columns go up or down in steps that differ by less than this share."""
    with np.errstate(invalid="ignore"):
        steps = np.diff(values.astype(np.float64), axis=0)
        usual = steps.mean(0)
        return np.asarray((np.abs(steps - usual) < tolerance * np.abs(usual)).all(0))


def ramp_columns(values: Array) -> list[int]:
    """The columns that are a row number or a time. Where most columns would be, none is."""
    if len(values) < _GLANCE:
        return []
    candidates = np.flatnonzero(_even_steps(values[:_GLANCE]))
    if not candidates.size or not _even_steps(values[:, candidates]).any():
        return []
    # Where the measurements themselves climb steadily, only an exact ramp stands out.
    all_climb = _even_steps(np.median(values, axis=1, keepdims=True), tolerance=1)[0]
    tolerance = 1e-6 if all_climb else _ROUNDED_TIMES
    ramps = candidates[_even_steps(values[:, candidates], tolerance)]
    if 2 * len(ramps) > values.shape[1]:
        return []
    return [int(column) for column in ramps]


def starts_with_labels(values: Array) -> bool:
    """Whether the first column holds distinct whole numbers, beside measurements that are not whole."""
    first = values[:, 0]
    if len(first) < 4 or not (is_whole(first) & (first >= 0)).all() or len(np.unique(first)) < len(first):
        return False
    others = values[:, 1:]
    if not others.any():
        return False
    return bool(is_whole(others[others != 0]).mean() < 0.2)


def rising_columns(series: Array) -> Array:
    """Which columns rise as a clock does that skips frames, or that starts again with each run."""
    rising = np.zeros(series.shape[1], dtype=bool)
    if len(series) >= _LEAST_RISING:
        n_falls = (~(np.diff(series, axis=0) > 0)).sum(0)
        rising = n_falls <= len(series) // 50
    # The curves of a tracer that accumulates all rise.
    if 4 * rising.sum() > len(rising):
        return np.zeros_like(rising)
    return rising


def coded_columns(series: Array) -> Array:
    """Which columns hold a few whole numbers, as conditions and flags do, among columns that do not."""
    coded = np.asarray((is_whole(series) | np.isnan(series)).all(0))
    if 2 * coded.sum() > len(coded):
        return np.zeros_like(coded)
    for column in np.flatnonzero(coded):
        coded[column] = len(np.unique(series[:, column])) <= _MOST_CODES
    return coded
