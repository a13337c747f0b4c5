"""What matrices and time series in text have in common: a block of numbers, perhaps under a header."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from eigenbrain.arrays import Array
from eigenbrain.errors import InputError
from eigenbrain.formats.headings.titles import counts_up
from eigenbrain.formats.tables.cells import Grid, commonest, extent, is_comment
from eigenbrain.formats.tables.numbers import is_missing, is_number, parse_numbers
from eigenbrain.formats.tables.table import tidy
from eigenbrain.limits import require_within

Rows = list[list[str]]
_SUMMARY_ROWS = ("total", "totals", "sum", "mean", "average")
_CHECK_THE_PATTERN = "Check that the pattern finds the right files."


@dataclass(frozen=True)
class Block:
    """The rows of numbers with their lines. ``header`` is the line above them, which may be a mere title."""

    header: list[str]
    #: Whether that line starts with a #.
    is_commented: bool
    rows: Rows
    lines: list[int]


def is_text(cell: str) -> bool:
    """Whether a cell is neither a number nor a missing value."""
    return not (is_missing(cell) or is_number(cell))


def is_text_column(rows: Rows, column: int) -> bool:
    """Whether most filled cells hold text. A few among numbers are faults, which parsing names."""
    filled = (row[column] for row in rows if column < len(row) and not is_missing(row[column]))
    first_cells = list(islice(filled, 2))
    if not any(map(is_text, first_cells)):
        return False
    cells = [*first_cells, *filled]
    return 2 * sum(map(is_text, cells)) > len(cells)


def is_summary(row: Sequence[str]) -> bool:
    """Whether a row holds the totals or means that a spreadsheet's user put under the data."""
    return row[0].strip().casefold() in _SUMMARY_ROWS


def _holds_data(row: Sequence[str], width: int) -> bool:
    is_short_remark = is_text(row[0]) and len(row) < min(width, 3)
    if is_comment(row) or is_short_remark:
        return False
    sample = row[1:9] or row
    has_value = any(cell.strip() and not is_text(cell) for cell in row)
    return has_value and 2 * sum(map(is_text, sample)) < len(sample)


def _starts_with_numeric_header(rows: Rows, square: bool) -> bool:
    """Whether the first row holds label values or column numbers, and not data."""
    cells = [cell.strip() for cell in rows[0][: extent(rows[0])]]
    if not cells[0] or is_text(cells[0]):
        cells = cells[1:]
    are_labels = all(cell.isdecimal() for cell in cells) and len(set(cells)) == len(cells) >= 3
    if len(rows) < 2 or not are_labels:
        return False
    if square:
        return len(rows) == len(cells) + 1
    data_are_whole = all(re.fullmatch(r"-?\d*", cell.strip()) for cell in rows[1][1:])
    return counts_up(cells) or not data_are_whole


def _header_row(above: Rows) -> list[str]:
    """The last line above the numbers, unless that holds the units of the line before it."""
    if not above:
        return []
    last = above[-1]
    if len(above) > 1 and len(above[-2]) == len(last) > 2 and extent(above[-2]) >= extent(last):
        are_units = 2 * len(set(last)) <= len(last) and not any(map(is_number, last))
        if are_units:
            return above[-2]
    return last


def find_block(grid: Grid, square: bool) -> Block:
    """The numbers below any titles and comments. ``square`` says that a matrix is expected."""
    width = commonest(map(len, grid.rows[-50:]))[0]
    start = next((index for index, row in enumerate(grid.rows) if _holds_data(row, width)), None)
    if start is None:
        raise InputError("The file holds no rows of numbers", _CHECK_THE_PATTERN)
    body = [index for index in range(start, len(grid.rows)) if not is_comment(grid.rows[index])]
    if len(body) > 1 and is_summary(grid.rows[body[-1]]):
        body.pop()
    above = _header_row(grid.rows[:start])
    if _starts_with_numeric_header([grid.rows[index] for index in body], square):
        above = grid.rows[body.pop(0)]
    is_commented = bool(above) and is_comment(above)
    if is_commented and above[0].strip() == "#":
        above = above[1:]
    return Block(
        header=[tidy(cell.strip().lstrip("#")) for cell in above[: extent(above)]],
        is_commented=is_commented,
        rows=[grid.rows[index] for index in body],
        lines=[grid.lines[index] for index in body],
    )


def block_width(rows: Rows, n_headings: int) -> int:
    """The number of columns. An empty last column is a trailing separator, unless it has a heading."""
    n_filled = max(map(extent, rows))
    n_cells = commonest(map(len, rows))[0]
    if n_filled <= n_headings <= n_cells:
        return n_headings
    return min(n_filled, n_cells)


def require_width(rows: Rows, lines: Sequence[int], titles: Sequence[str]) -> None:
    """Refuse a row that has not one cell for each title."""
    width = len(titles)
    if not width:
        raise InputError("The file holds no numbers", _CHECK_THE_PATTERN)
    require_within("regions", min(width, len(rows)))
    remedy = "The file may be truncated: export it again."
    for line, row in zip(lines, rows):
        if len(row) < width:
            raise InputError(f"Line {line} ends before column {titles[len(row)]}", remedy)
        if extent(row) > width:
            raise InputError(f"Line {line} has over {width} cells", remedy)


def parse_block(rows: Rows, lines: Sequence[int], titles: Sequence[str], delimiter: str) -> Array:
    """Rows x titles of numbers."""
    require_width(rows, lines, titles)
    return parse_numbers([row[: len(titles)] for row in rows], lines, titles, delimiter)
