"""Which column of a sheet holds the IDs."""

import re

from eigenbrain.errors import InputError, Problem
from eigenbrain.formats.headings.layouts import IDS, ROW_NUMBERS
from eigenbrain.formats.headings.titles import counts_up
from eigenbrain.formats.tables.numbers import MOST_PROBLEMS
from eigenbrain.formats.tables.table import Table

ID = "participant_id"


def is_row_number(table: Table, column: int) -> bool:
    """Whether a column only numbers the rows, as pandas, R and people do before the IDs."""
    heading = table.header[column]
    cells = table.text(column)
    if heading in IDS or not all(re.fullmatch(r"0|[1-9]\d*", cell) for cell in cells):
        return False
    has_ids_elsewhere = bool(IDS.among(table.header))
    if counts_up(cells, fewest=1):
        return heading in ROW_NUMBERS or has_ids_elsewhere
    # Rows may have been sorted or filtered since they were numbered.
    return heading in ROW_NUMBERS and has_ids_elsewhere


def first_real_column(table: Table) -> int:
    """The first column that is no row number; or the last, if all are."""
    last = len(table.header) - 1
    return next((column for column in range(last) if not is_row_number(table, column)), last)


def find_id_column(table: Table, name: str | None) -> int:
    """The column of ``--id``, else ``participant_id``, else the first after any row numbers."""
    if name is not None:
        return table.index(name)
    standard = table.find(ID)
    if standard is not None:
        return standard
    first = first_real_column(table)
    named = IDS.among(table.header)
    if first > 0 and named:
        return named[0]
    return first


def require_ids(table: Table, column: int) -> None:
    """Refuse a sheet without a header, and rows without an ID."""
    heading = table.header[column]
    ids = table.text(column)
    shape = re.sub(r"\d+", "0", heading)
    if "0" in shape and any(re.sub(r"\d+", "0", identifier) == shape for identifier in ids):
        cause = f"The first row starts with {heading!r}, which looks like an ID"
        raise InputError(cause, "Add a header row.", table.path)
    remedy = "Fill it in, or name the ID column with --id."
    problems = [
        Problem(f"Line {line} has no ID in column {heading}", remedy, table.path)
        for line in table.lines[ids == ""]
    ]
    if problems:
        raise InputError(problems[:MOST_PROBLEMS])
