"""Tables with a row for each scan, and a column for each region or for each of its features."""

from collections import Counter

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.errors import InputError, listing
from eigenbrain.formats.tables.table import Table
from eigenbrain.readers.reading import Reading
from eigenbrain.readers.regional.blocks import Block
from eigenbrain.readers.regional.columns import Candidates, sort_columns
from eigenbrain.readers.regional.rows import Rows


def sheet_text(table: Table, column: int) -> Array:
    """A column as text that any sheet reads alike. Only this table's separator explains a decimal comma."""
    cells = table.text(column)
    if table.delimiter == ";" and not table.is_text(column) and not any("." in cell for cell in cells):
        return np.array([cell.replace(",", ".") for cell in cells], dtype=object)
    return cells


def wide_block(reading: Reading, rows: Rows) -> Block:
    """The regions of a wide table."""
    table = rows.table
    headings = [table.header[column] for column in rows.columns]
    candidates = Candidates(
        headings=headings,
        numbers=lambda places: table.numbers([rows.columns[place] for place in places]),
        text={place for place, column in enumerate(rows.columns) if table.is_text(column)},
        measure=rows.measure,
    )
    regions = sort_columns(reading, candidates)
    repeated = [key.region for key, count in Counter(regions.keys).items() if count > 1]
    if repeated:
        raise InputError(f"More than one column is named {listing(repeated)}", "Give each region one column.")
    return Block(
        path=str(table.path),
        noun=rows.noun,
        items=rows.items,
        keys=regions.keys,
        values=regions.values,
        roles={headings[place]: role for place, role in regions.roles.items()},
        set_aside={headings[place]: sheet_text(table, rows.columns[place]) for place in regions.roles},
        names=table.header,
    )
