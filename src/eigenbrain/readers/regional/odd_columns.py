"""Columns whose values are unlike their neighbours', under whatever name."""

from dataclasses import dataclass

import numpy as np

from eigenbrain.arrays import Array

_FEWEST_ROWS = 8
_MANY_ROWS = 20
_FEWEST_COLUMNS = 4
#: A trait is the table's own where this share of the columns have it.
_MOST = 0.7
_MOST_CODES = 5
#: How many times larger or smaller than every other column is odd. Few columns leave wider gaps by chance.
_GAP_AMONG_MANY = 5
_GAP_AMONG_FEW = 10
_MANY_COLUMNS = 20


@dataclass(frozen=True)
class _Traits:
    """What the values of each column are like. Every field has shape (n_columns,)."""

    n_values: Array
    n_distinct: Array
    is_whole: Array
    size: Array
    spread: Array


def _traits(values: Array) -> _Traits:
    ordered = np.sort(values, axis=0)  # NaN goes last.
    n_values = (~np.isnan(values)).sum(0)
    columns = np.arange(values.shape[1])
    lower = ordered[n_values // 4, columns]
    upper = ordered[3 * n_values // 4, columns]
    return _Traits(
        n_values=n_values,
        n_distinct=1 + (np.diff(ordered, axis=0) > 0).sum(0),
        is_whole=np.asarray(~(values % 1 > 0).any(0)),
        size=np.maximum(np.abs(lower), np.abs(upper)),
        spread=upper - lower,
    )


def _exceptions(has_trait: Array) -> Array:
    """The columns that lack a trait which most have."""
    return np.asarray(~has_trait & (has_trait.mean() >= _MOST))


def _far_above(scales: Array) -> Array:
    """The few columns that a wide gap parts from all the smaller ones."""
    ordered = np.sort(scales[scales > 0])
    if len(ordered) < max(_FEWEST_COLUMNS, _MOST * len(scales)):
        return np.zeros(len(scales), dtype=bool)
    factor = _GAP_AMONG_MANY if len(ordered) >= _MANY_COLUMNS else _GAP_AMONG_FEW
    for place in range(int(np.ceil(_MOST * len(ordered))), len(ordered)):
        if ordered[place] > factor * ordered[place - 1]:
            return np.asarray(scales >= ordered[place])
    return np.zeros(len(scales), dtype=bool)


def _far_below(scales: Array) -> Array:
    return _far_above(np.reciprocal(scales, out=np.zeros(len(scales)), where=scales > 0))


def row_counters(values: Array) -> Array:
    """Which columns of a rows x columns array number the rows, even if some were since sorted or removed."""
    n_rows = len(values)
    counts = np.zeros(values.shape[1], dtype=bool)
    if n_rows < _FEWEST_ROWS:
        return counts
    for column in np.flatnonzero((values[:_FEWEST_ROWS] % 1 == 0).all(0)):
        numbers = values[:, column]
        if (numbers % 1 != 0).any() or len(np.unique(numbers)) < n_rows:
            continue
        rises = (np.diff(numbers) > 0).all()
        starts_low = 0 <= numbers.min() <= 1 + n_rows // 20
        # Among few rows, measurements could be as dense by chance.
        most_gaps = n_rows // 2 if n_rows >= _MANY_ROWS else 0
        is_dense = np.ptp(numbers) < n_rows + most_gaps
        counts[column] = is_dense and (rises or starts_low)
    return _exceptions(~counts)


def odd_columns(values: Array) -> dict[int, str]:
    """The columns of a rows x columns array of one measure that are unlike the rest, each with how."""
    if len(values) < _FEWEST_ROWS or values.shape[1] < _FEWEST_COLUMNS:
        return {}
    traits = _traits(values)
    is_varied = traits.n_distinct > np.minimum(2 * _MOST_CODES, 0.7 * traits.n_values)
    is_code = _exceptions(is_varied) & (traits.n_distinct <= np.minimum(_MOST_CODES, traits.n_values / 2))
    signs = {
        "has only a few different values": is_code,
        "has whole numbers among fractions": _exceptions(~traits.is_whole),
        "is on a far larger scale": _far_above(traits.size) | _far_above(traits.spread),
        "is on a far smaller scale": _far_below(traits.size) & _far_below(traits.spread),
    }
    # A constant or nearly empty column can mislead no model.
    can_mislead = (traits.n_distinct > 1) & (traits.n_values >= _FEWEST_ROWS)
    reasons: dict[int, str] = {}
    for reason, shown in signs.items():
        for column in np.flatnonzero(shown & can_mislead).tolist():
            reasons.setdefault(column, reason)
    return reasons
