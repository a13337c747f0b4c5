"""Matrices and time series in text, with or without headings on either side."""

import re
from collections.abc import Sequence

from eigenbrain.arrays import Array
from eigenbrain.errors import InputError
from eigenbrain.formats.cells import Grid, commonest, extent, is_comment, read_grid
from eigenbrain.formats.files import opening
from eigenbrain.formats.numbers import is_missing, is_number, parse_numbers
from eigenbrain.formats.stored import Stored
from eigenbrain.formats.tables import name_key, tidy
from eigenbrain.limits import require_within
from eigenbrain.options.declaration import PathLike

_TIME = ("t", "tr", "tp", "time", "times", "time_s", "seconds", "timepoint", "frame", "vol", "volume")
_INDEX = ("", "index", "unnamed:_0", *_TIME)
_DEFAULT_PREFIXES = ("", "v", "var", "x", "col", "column")


def _is_text(cell: str) -> bool:
    return not (is_number(cell) or is_missing(cell))


def _is_data(row: Sequence[str], width: int) -> bool:
    if is_comment(row) or (_is_text(row[0]) and len(row) < width and len(row) < 3):
        return False
    sample = row[1:9] or row
    return 2 * sum(map(_is_text, sample)) < len(sample) and any(c.strip() and not _is_text(c) for c in row)


def _counts_up(cells: Sequence[str]) -> bool:
    return len(cells) > 2 and any(
        all(c.strip() == str(n) for n, c in enumerate(cells, first)) for first in (0, 1)
    )


def _prefix(names: Sequence[str]) -> str | None:
    """The shared prefix of headings that merely count, such as V1, V2, V3."""
    prefix = names[0].rstrip("0123456789")
    numbers = [name.removeprefix(prefix).lstrip("0") or "0" for name in names]
    return name_key(prefix).strip("_") if _counts_up(numbers) else None


def _is_numeric_header(rows: list[list[str]], square: bool) -> bool:
    first = [cell.strip() for cell in rows[0][: extent(rows[0])]]
    cells = first[1:] if not first[0] or _is_text(first[0]) else first
    if len(rows) < 2 or not all(cell.isdecimal() for cell in cells) or len(set(cells)) < max(3, len(cells)):
        return False
    if square:
        return len(rows) == len(cells) + 1
    return _counts_up(cells) or not all(re.fullmatch(r"-?\d*", cell.strip()) for cell in rows[1][1:])


def _fill_triangle(rows: list[list[str]]) -> list[list[str]]:
    """Rows of falling or rising length as a square, whose other half is empty."""
    lengths, size = [len(row) for row in rows], len(rows)
    if size < 3 or (upper := lengths == list(range(size, 0, -1))) == (lengths == list(range(1, size + 1))):
        return rows
    if (
        len({row[0 if upper else -1] for row in rows}) > 1
    ):  # The longest diagonal varies, so it is not the main one.
        rows = [*rows, []] if upper else [[], *rows]
    return [
        [""] * (len(rows) - len(row)) + row if upper else row + [""] * (len(rows) - len(row)) for row in rows
    ]


def _sections(grid: Grid, square: bool) -> tuple[list[str], list[list[str]], list[int]]:
    """The last line above the numbers, and the rows of numbers with their lines."""
    width = commonest(map(len, grid.rows[-50:]))[0]
    start = next((index for index, row in enumerate(grid.rows) if _is_data(row, width)), None)
    if start is None:
        raise InputError("The file holds no rows of numbers", "Check that the pattern finds the right files.")
    body = [(line, row) for line, row in zip(grid.lines[start:], grid.rows[start:]) if not is_comment(row)]
    lines, rows = [line for line, _ in body], [row for _, row in body]
    if _is_numeric_header(rows, square):
        return rows[0], rows[1:], lines[1:]
    return grid.rows[start - 1] if start else [], rows, lines


def grid_array(grid: Grid, square: bool = False) -> Stored:
    """Numbers and headings from rows of cells. ``square`` says that a connectome is expected."""
    above, rows, lines = _sections(grid, square)
    commented = bool(above) and is_comment(above)
    above = above[1:] if above and above[0].strip() == "#" else above
    header = [tidy(cell.strip().lstrip("#")) for cell in above[: extent(above)]]
    labelled = 2 * sum(_is_text(row[0]) for row in rows[:50]) > len(rows[:50])
    if square and not labelled and header and commonest(map(len, rows))[0] > len(rows):
        labelled = {tidy(row[0]) for row in rows} <= set(header) or _counts_up([row[0] for row in rows])
    elif not square and not labelled:
        named_index = len(header) == extent(rows[0]) and name_key(header[0]) in _INDEX
        labelled = named_index or _counts_up([row[0] for row in rows])
    names = [tidy(row[0]) for row in rows] if labelled else []
    rows = [row[labelled:] for row in rows]
    rows = _fill_triangle(rows) if square else rows
    width = _width(rows, header, labelled, square)
    require_within("regions", min(width, len(rows)))
    header = header[-width:] if len(header) in (width, width + labelled) else []
    header = [] if commented and "" in header else header
    columns = header or [str(column + 1 + labelled) for column in range(width)]
    lines = lines + lines[-1:] * (len(rows) - len(lines))
    for line, row in zip(lines, rows):
        if len(row) < width or extent(row) > width:
            cause = (
                f"ends before column {columns[len(row)]}" if len(row) < width else f"has over {width} cells"
            )
            raise InputError(f"Line {line} {cause}", "The file may be truncated: export it again.")
    values = parse_numbers([row[:width] for row in rows], lines, columns, grid.delimiter)
    return _with_axes(values, names, header, commented)


def _width(rows: list[list[str]], header: list[str], labelled: bool, square: bool) -> int:
    """Columns of numbers. An empty last column is a trailing separator, unless it has a heading."""
    filled, cells = max(map(extent, rows)), commonest(map(len, rows))[0]
    if square and filled <= len(rows) <= cells:
        return len(rows)
    return len(header) - labelled if filled <= len(header) - labelled <= cells else min(filled, cells)


def _with_axes(values: Array, names: list[str], header: list[str], commented: bool) -> Stored:
    if not values.size:
        raise InputError("The file holds no numbers", "Check that the pattern finds the right files.")
    prefixes = [_prefix(side) if side else "" for side in (names, header)]
    prefixes[1] = None if commented and header else prefixes[1]
    if names and prefixes[0] is None and all(map(is_number, names)) and values.shape[0] != values.shape[1]:
        prefixes[0] = "time"
    rows, columns = (
        None if prefix in (*_DEFAULT_PREFIXES, *_TIME) else tuple(side)
        for side, prefix in zip((names, header), prefixes)
    )
    evidence = {0: prefixes[0] in _TIME or columns is not None, 1: prefixes[1] in _TIME or rows is not None}
    axes = [axis for axis, found in evidence.items() if found]
    return Stored(values, rows, columns, axes[0] if len(axes) == 1 else None)


def read_text_array(path: PathLike) -> Stored:
    """A frames x regions table, or its transpose."""
    with opening(path, "numbers"):
        return grid_array(read_grid(path))
