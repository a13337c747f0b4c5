"""A model's metrics within the groups that a column of the sheet makes."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from eigenbrain.arrays import Array, natural_key
from eigenbrain.data.participants import Sheet
from eigenbrain.errors import InputError
from eigenbrain.models.outcomes import Outcome
from eigenbrain.study.metrics.held_out import HeldOut
from eigenbrain.study.metrics.tables import metric_table

MOST_GROUPS = 50
#: Numbers with this few values are groups as they stand, and so are codes that count from 0 or 1.
_FEW_VALUES = 6
_MOST_CODES = 20
#: From this many rows, numbers are cut into thirds and not halves.
_ROWS_FOR_THIRDS = 150
#: A cut may move past this share of the rows to reach a round number.
_LEEWAY = 0.1
#: Each group's name, and the mask of its rows.
Groups = dict[str, Array]


def _round_cut(values: Array, share: float) -> float:
    """The roundest number that has about this share of the values below it."""
    low, middle, high = np.quantile(values, [share - _LEEWAY, share, share + _LEEWAY])
    top = int(np.ceil(np.log10(np.ptp(values))))
    for power in range(top, top - 6, -1):
        for step in (10.0**power, 10.0**power / 2):
            cut = float(round(round(middle / step) * step, 1 - power))
            if low <= cut <= high:
                return cut
    return float(middle)


def _ranges(numbers: Array) -> Groups:
    known = numbers[~np.isnan(numbers)]
    shares = (1 / 2,) if len(known) < _ROWS_FOR_THIRDS else (1 / 3, 2 / 3)
    # Where most rows have the lowest value, they make the first group.
    least = np.unique(known)[1]
    cuts = {_round_cut(known, share) for share in shares}
    edges = sorted({cut if cut > known.min() else least for cut in cuts})
    groups = {f"under {edges[0]:.10g}": numbers < edges[0]}
    for low, high in pairwise(edges):
        groups[f"{low:.10g} to under {high:.10g}"] = (low <= numbers) & (numbers < high)
    return groups | {f"{edges[-1]:.10g} and over": numbers >= edges[-1]}


def _is_measurement(numbers: Array) -> bool:
    values = np.unique(numbers[~np.isnan(numbers)])
    return (
        len(values) > _FEW_VALUES and not np.isin(values, np.arange(min(len(values), _MOST_CODES) + 1)).all()
    )


def levels(values: Array) -> Groups:
    """A group for each text but the empty one."""
    return {name: values == name for name in sorted(set(values.tolist()) - {""}, key=natural_key)}


def groups_of(sheet: Sheet, column: str) -> Groups:
    """A column's levels, or ranges of its numbers. A row without a value is in no group."""
    numbers = sheet.numbers(column)
    if numbers is not None and _is_measurement(numbers):
        return _ranges(numbers)
    return levels(sheet.categories(column))


def require_groups(sheet: Sheet, column: str) -> None:
    """Refuse a column of ``--by`` that makes no groups, or too many."""
    n_groups = len(groups_of(sheet, column))
    if not 0 < n_groups <= MOST_GROUPS:
        cause = f"--by takes a column with 1 to {MOST_GROUPS} groups, and {column} has {n_groups}"
        raise InputError(cause, "Name another.")


def measure_groups(held_out: HeldOut, outcome: Outcome, groups: Groups) -> dict[str, Any]:
    """The metrics of each group that has a scored row."""
    measure = metric_table(outcome).measure
    scored = {name: rows & held_out.is_scored for name, rows in groups.items()}
    return {
        name: measure(held_out.take(rows), outcome).summary for name, rows in scored.items() if rows.any()
    }


def subgroups(held_out: HeldOut, outcome: Outcome, sheet: Sheet, columns: Sequence[str]) -> dict[str, Any]:
    """Metrics by column and group.

    Parameters
    ----------
    held_out : HeldOut
        With a row for each row of ``sheet``.
    outcome : Outcome
    sheet : Sheet
    columns : sequence of str
        One with over ``MOST_GROUPS`` levels is left out.

    Returns
    -------
    dict
        From column to group to metrics, with ranges of numbers in rising order.
    """
    by_column = {column: groups_of(sheet, column) for column in columns}
    return {
        column: measure_groups(held_out, outcome, groups)
        for column, groups in by_column.items()
        if len(groups) <= MOST_GROUPS
    }
