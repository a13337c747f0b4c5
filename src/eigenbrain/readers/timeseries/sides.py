"""What a file's titles and margins say about each of its two axes."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.names import numbered
from eigenbrain.formats.headings.titles import (
    INDEX_WORDS,
    TIME_WORDS,
    are_default_titles,
    counting_prefix,
    counts_up,
    named_like_no_region,
)
from eigenbrain.formats.stored import Stored
from eigenbrain.formats.tables.table import name_key
from eigenbrain.readers.timeseries.indices import is_whole, ramp_columns, starts_with_labels

_MOST_TOP_MARGINS = 2
_numbered = lru_cache(maxsize=1024)(numbered)


@dataclass(frozen=True)
class Side:
    """One axis. ``titles`` are as written; where nothing is, they are the positions in the file, from 1.

    Titles that show ``labels`` are names if this axis turns out to be the regions, but do not show that.
    """

    titles: tuple[str, ...]
    shows: Literal["regions", "labels", "time", "nothing"]


@dataclass(frozen=True)
class Sided:
    """A scan's array without its margins. ``margins`` has the titles of those, for each axis."""

    values: Array
    sides: tuple[Side, Side]
    margins: tuple[tuple[str, ...], tuple[str, ...]]
    #: The axis of time and what shows it, where the file does.
    time_axis: int | None
    shown_by: str


def _without(titles: tuple[str, ...], places: Collection[int]) -> tuple[str, ...]:
    if not places:
        return titles
    return tuple(title for place, title in enumerate(titles) if place not in places)


def _side(titles: tuple[str, ...], is_written: bool, are_names: bool) -> Side:
    if not is_written:
        return Side(titles, "nothing")
    core = _without(titles, named_like_no_region(titles))
    if counting_prefix(core) in TIME_WORDS or _are_clock_times(core):
        return Side(titles, "time")
    if are_default_titles(core) and not are_names:
        return Side(titles, "nothing")
    return Side(titles, "regions")


def _are_clock_times(titles: tuple[str, ...]) -> bool:
    """Whether titles run 0, 2, 4, ..., as no label values do."""
    if len(titles) < 3 or titles[0] != "0" or not all(map(str.isdecimal, titles)):
        return False
    steps = set(np.diff([int(title) for title in titles]).tolist())
    return len(steps) == 1 and steps != {1}


def _margin_columns(values: Array, titles: tuple[str, ...], text_columns: Collection[int]) -> set[int]:
    """The columns that only count, time or label the rows."""
    margins = {*text_columns, *ramp_columns(values)}
    first = min(set(range(len(titles))) - set(text_columns), default=0)
    key = name_key(titles[first])
    is_clock = key in TIME_WORDS and (np.diff(values[:, first]) >= 0).all()
    if key in INDEX_WORDS or is_clock or starts_with_labels(values[:, first:]):
        margins.add(first)
    return margins


def _titled_by_margin(side: Side, margin: Array, heading: str) -> Side:
    """The side along which a column of numbers runs: times show time, and whole numbers may be labels."""
    if not np.isfinite(margin).all():
        return side
    if name_key(heading) in TIME_WORDS or not is_whole(margin).all():
        return replace(side, shows="time")
    titles = tuple(str(int(number)) for number in margin)
    if side.shows != "nothing" or counts_up(titles) or len(set(titles)) < len(titles):
        return side
    if _are_clock_times(titles):
        return replace(side, shows="time")
    return Side(titles, "labels")


def _shown_axis(rows: Side, columns: Side) -> int | None:
    time_in_rows = rows.shows == "time" or columns.shows == "regions"
    time_in_columns = columns.shows == "time" or rows.shows == "regions"
    if time_in_rows == time_in_columns:
        return None
    return int(time_in_columns)


def find_sides(stored: Stored) -> Sided:
    """Take the margins off a two-dimensional array, and read what they and its titles show."""
    values = stored.values
    row_titles = stored.rows or _numbered(values.shape[0])
    column_titles = stored.columns or _numbered(values.shape[1])

    left = sorted(_margin_columns(values, column_titles, stored.text_columns))
    inner = np.delete(values, left, axis=1) if left else values
    top = []
    if not stored.columns and inner.size and stored.time_axis != 0:
        # Further down, one frame among many may well look like a ramp by chance.
        top = [row for row in sorted(_margin_columns(inner.T, row_titles, ())) if row < _MOST_TOP_MARGINS]

    kept_rows = _without(row_titles, top)
    kept_columns = _without(column_titles, left)
    rows = _side(kept_rows, bool(stored.rows), are_names=stored.titles_are_names and not stored.text_columns)
    columns = _side(kept_columns, bool(stored.columns), are_names=stored.titles_are_names)
    for column in left:
        rows = _titled_by_margin(rows, np.delete(values[:, column], top), column_titles[column])
    for row in top:
        columns = _titled_by_margin(columns, inner[row], row_titles[row])

    time_axis = stored.time_axis
    if time_axis is None:
        time_axis = _shown_axis(rows, columns)
    return Sided(
        values=np.delete(inner, top, axis=0) if top else inner,
        sides=(rows, columns),
        margins=(tuple(row_titles[row] for row in top), tuple(column_titles[column] for column in left)),
        time_axis=time_axis,
        shown_by=f"the layout of {stored.layout}" if stored.layout else "the headings",
    )
