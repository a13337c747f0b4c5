"""A table's rows with the scan that each belongs to, from one file or from a file for each scan."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from eigenbrain.data.id_column import ID
from eigenbrain.errors import InputError
from eigenbrain.formats.headings import layouts
from eigenbrain.formats.tables.numbers import is_number
from eigenbrain.formats.tables.table import Table, name_key, read_table
from eigenbrain.options.declaration import PathLike
from eigenbrain.readers.finding import file_items
from eigenbrain.readers.matching import Item, tag_name
from eigenbrain.readers.reading import Reading, Scan
from eigenbrain.readers.regional.table_ids import find_table_ids

_HEMISPHERE_FILE = re.compile(r"(?<![a-z])([lr]h)\.[\w.]*stats$")


@dataclass(frozen=True, kw_only=True)
class Rows:
    """``items`` has an entry for each row, and ``scans`` a number that the rows of one scan would share."""

    table: Table
    items: list[Item]
    scans: list[int]
    #: The columns other than those of ID and session.
    columns: list[int]
    #: What FreeSurfer says that the table measures.
    measure: str | None = None
    #: What a subject without data lacks: a "row" or a "file".
    noun: str = "row"


def rows_of_table(reading: Reading, path: PathLike) -> Rows:
    """The rows of a table that holds many subjects."""
    table = read_table(path, hints=[ID, reading.sheet.id_name])
    reading.digest(path)
    id_column = find_table_ids(table, reading.sheet)
    id_heading = table.header[id_column]
    reading.record(f"IDs in {Path(path).name}", id_heading or "the first column", "recognised")
    tag_columns = [column for column in layouts.SESSIONS.among(table.header) if column != id_column]
    tag_names = [tag_name(table.header[column]) for column in tag_columns]
    identities = list(zip(table.text(id_column), *map(table.text, tag_columns)))
    items = [
        Item(identifier, f"line {line}", dict(zip(tag_names, tags)))
        for line, (identifier, *tags) in zip(table.lines, identities)
    ]
    numbers = {identity: number for number, identity in enumerate(dict.fromkeys(identities))}
    return Rows(
        table=table,
        items=items,
        scans=[numbers[identity] for identity in identities],
        columns=[column for column in range(len(table.header)) if column not in (id_column, *tag_columns)],
        measure=layouts.freesurfer_measure(id_heading),
    )


def _read_one(reading: Reading, path: str) -> Table:
    table = read_table(path)
    reading.digest(path)
    if len(table.cells) > 1 and is_number(table.header[-1]) and not table.header[-1].isdecimal():
        raise InputError("The table has no header", "Add a first row, such as region and value.")
    if len(set(map(name_key, table.header))) < len(table.header):
        raise InputError("More than one column has the same name", "Give each its own.")
    side = _HEMISPHERE_FILE.search(Path(path).name)
    if side:  # FreeSurfer's .stats files tell the hemisphere only in their names.
        table.cells[:, 0] = f"{side[1]}_" + table.cells[:, 0]
    return table


def _stack(tables: list[Table], pattern: PathLike) -> Table:
    """Tables one below the other, with their columns lined up by name."""
    headings: dict[str, str] = {}
    for table in tables:
        for heading in table.header:
            headings.setdefault(name_key(heading), heading)
    place = {key: column for column, key in enumerate(headings)}
    blocks = []
    for table in tables:
        block = np.full((len(table.cells), len(place)), "", dtype=object)
        block[:, [place[name_key(heading)] for heading in table.header]] = table.cells
        blocks.append(block)
    lines = np.array([f"{line} of {table.path}" for table in tables for line in table.lines], dtype=object)
    return replace(
        tables[0], path=pattern, header=tuple(headings.values()), cells=np.vstack(blocks), lines=lines
    )


def rows_of_files(reading: Reading, pattern: PathLike) -> Rows:
    """The rows of a table for each scan, as if they were one table."""
    files = file_items(reading, pattern)
    n_earlier_problems = len(reading.findings.problems)
    unplaced = [Scan(row=-1, id=item.id, place=item.place, index=index) for index, item in enumerate(files)]
    tables = reading.each(unplaced, lambda scan: _read_one(reading, scan.place))
    if len(reading.findings.problems) > n_earlier_problems:
        reading.findings.raise_problems()
    table = _stack(list(tables.values()), pattern)
    scans = [scan.index for scan, each in tables.items() for _ in each.cells]
    measures = [layouts.freesurfer_measure(heading) for heading in table.header]
    return Rows(
        table=table,
        items=[files[scan] for scan in scans],
        scans=scans,
        columns=[column for column, measure in enumerate(measures) if measure is None],
        measure=next(filter(None, measures), None),
        noun="file",
    )
