"""A DataFrame or a 2D array as a wide table. Its columns keep their names as they are."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.description import Description
from eigenbrain.data.names import numbered
from eigenbrain.data.participants import Sheet
from eigenbrain.formats.headings.column_patterns import require_matches
from eigenbrain.formats.headings.layouts import IDS
from eigenbrain.formats.tables.cells import cell_text
from eigenbrain.formats.tables.table import Table, table_from_columns
from eigenbrain.readers.reading import Loaded, Reading, Scan
from eigenbrain.readers.regional.columns import Candidates, record_set_aside, sort_columns


def _in_sheet_order(frame: Any, sheet: Sheet) -> Any:
    """A DataFrame that holds the sheet's IDs, joined by them. Any other is taken to be in the same order."""
    if tuple(sheet.ids) == numbered(len(frame)):  # These may be no more than row numbers.
        return frame
    id_columns = [frame.iloc[:, column] for column in IDS.among(list(map(str, frame.columns)))]
    if frame.index.name or frame.index.dtype.kind not in "iu":
        id_columns.append(frame.index)
    for ids in id_columns:
        row_of = {cell_text(identifier): row for row, identifier in enumerate(ids)}
        if len(row_of) == len(frame) and row_of.keys() == set(sheet.ids):
            return frame.iloc[[row_of[identifier] for identifier in sheet.ids]]
    return frame


def _as_text(frame: Any, columns: list[int]) -> Table:
    return table_from_columns(frame.iloc[:, columns].reset_index(drop=True))


def read_frame(reading: Reading, scans: Sequence[Scan], data: Any, description: Description) -> Loaded:
    """The columns that are regions, of shape (n_scans, n_regions). ``description`` names every column."""
    import pandas as pd

    frame = _in_sheet_order(pd.DataFrame(data), reading.sheet)
    headings = description.regions
    require_matches(headings, reading.options)
    untyped = {column for column, dtype in enumerate(frame.dtypes) if dtype.kind not in "fiub"}

    def numbers(columns: list[int]) -> Array:
        if untyped.isdisjoint(columns):
            return np.asarray(frame.iloc[:, columns].to_numpy(dtype=np.float64, na_value=np.nan))
        return _as_text(frame, columns).numbers(range(len(columns)))

    candidates = Candidates(
        headings=headings,
        numbers=numbers,
        text={column for column in untyped if _as_text(frame, [column]).is_text(0)},
        are_named=description.named,
    )
    kept = sort_columns(reading, candidates)
    roles = {headings[column]: role for column, role in kept.roles.items()}
    record_set_aside(reading, roles)
    description = replace(description, regions=tuple(headings[column] for column in kept.columns))
    if not description.named:
        return Loaded(scans, kept.values, description)
    set_aside = dict(zip(roles, _as_text(frame, list(kept.roles)).cells.T))
    return Loaded(scans, kept.values, replace(description, not_regions=tuple(roles)), set_aside=set_aside)
