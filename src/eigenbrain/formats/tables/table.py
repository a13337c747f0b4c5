"""Tables with a header. Cells stay text, exactly as typed, until numbers are asked for."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Self

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.errors import Findings, InputError, Problem, listing
from eigenbrain.formats.tables.cells import Grid, NumberedRows, cell_text, commonest, extent, read_grid
from eigenbrain.formats.tables.numbers import MOST_PROBLEMS, is_missing, is_number, parse_numbers
from eigenbrain.formats.tables.writing import as_typed
from eigenbrain.options.declaration import PathLike

_LARGEST_NUMBER = 1e100
_MOST_TITLE_ROWS = 20
_SAMPLE_ROWS = 200
#: FreeSurfer's .stats files have their header in a comment that starts so.
_STATS_HEADER = ["#", "ColHeaders"]


def tidy(cell: str) -> str:
    """Text without what the eye cannot see."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip("\ufeff\u200b")
    return as_typed(cell.strip())


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """A name without the differences of case and spacing that typing brings."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


@dataclass(frozen=True)
class Table:
    """``cells`` is a rows x columns array of strings, and ``lines`` has each row's line in the file."""

    path: object
    header: tuple[str, ...]
    cells: Array
    lines: Array
    delimiter: str = "\t"
    #: Columns that are there but must not be used, and why.
    unusable: Mapping[int, Problem] = field(default_factory=dict)

    def find(self, name: str) -> int | None:
        """Where a column is, ignoring case unless that decides between two."""
        matches = [column for column, heading in enumerate(self.header) if heading == name]
        if not matches:
            key = name_key(name)
            matches = [column for column, heading in enumerate(self.header) if name_key(heading) == key]
        if not matches:
            return None
        first = self.cells[:, matches[0]]
        if any((self.cells[:, column] != first).any() for column in matches[1:]):
            raise InputError(f"{len(matches)} columns are named {name!r}", "Rename all but one.", self.path)
        return matches[0]

    def index(self, name: str) -> int:
        """Where a column is that must be there."""
        column = self.find(name)
        if column is None:
            remedy = f"The columns are {listing(self.header, 20)}."
            raise InputError(f"There is no column {name!r}", remedy, self.path)
        if column in self.unusable:
            raise InputError([self.unusable[column]])
        return column

    def text(self, column: int) -> Array:
        """A column as typed: shape (n_rows,)."""
        return np.array([tidy(cell) for cell in self.cells[:, column]], dtype=object)

    def is_text(self, column: int) -> bool:
        """Whether a column holds words, and no number."""
        cells = self.cells[:, column]
        return not any(map(is_number, cells)) and not all(map(is_missing, cells))

    def numbers(self, columns: Sequence[int]) -> Array:
        """Finite numbers, or NaN where a cell is empty: shape (n_rows, n_columns)."""
        names = [self.header[column] for column in columns]
        rows = self.cells[:, columns].tolist()
        findings = Findings()
        with findings.collecting(self.path):
            values = parse_numbers(rows, self.lines.tolist(), names, self.delimiter)
        findings.raise_problems()
        absurd = np.argwhere(np.abs(values) > _LARGEST_NUMBER)
        if absurd.size:
            row, column = absurd[0]
            cause = f"Line {self.lines[row]}, column {names[column]} is infinite or absurdly large"
            raise InputError(cause, "Correct it, or leave it empty if the value is missing.", self.path)
        return values

    def take(self, rows: Any) -> Self:
        """Some of the rows, in a given order."""
        return replace(self, cells=self.cells[rows], lines=self.lines[rows])

    def with_columns(self, columns: Mapping[str, Array]) -> Self:
        """This table with more columns of text at its end."""
        cells = np.column_stack([self.cells, *columns.values()])
        return replace(self, header=(*self.header, *columns), cells=cells)


def table_from_columns(columns: Any) -> Table:
    """From a DataFrame, or a mapping from column name to values."""
    import pandas as pd

    frame = pd.DataFrame(columns)
    if frame.index.name and frame.index.name not in frame:
        frame = frame.reset_index()
    text = frame.astype(object).where(frame.notna(), "").map(cell_text)
    header = tuple(map(str, frame.columns))
    return Table(None, header, cells=text.to_numpy(dtype=object), lines=np.arange(len(frame)) + 2)


def _header_place(rows: list[list[str]], hints: Collection[str]) -> int:
    """Which row is the header, below any title."""
    width = commonest(map(extent, rows[:_SAMPLE_ROWS]))[0]
    keys = {name_key(hint) for hint in hints}
    fewest_cells = min(width, 2)
    hinted = (
        place
        for place, row in enumerate(rows[:_MOST_TITLE_ROWS])
        if extent(row) >= fewest_cells and not keys.isdisjoint(map(name_key, row))
    )
    full = (place for place, row in enumerate(rows) if extent(row) >= width and not row[0].startswith("# "))
    place = next(hinted, next(full, 0))
    # R leaves out the heading of its row names, so that its header is one cell short.
    follows_short_row = place > 0 and width > 2 and len(rows[place - 1]) == width - 1
    if follows_short_row and any(map(is_number, rows[place])):
        return place - 1
    return place


def _find_header(grid: Grid, hints: Collection[str]) -> tuple[int, list[str]]:
    """The header's place among the rows, and its cells."""
    for place, row in enumerate(grid.rows[:_SAMPLE_ROWS]):
        if row[:2] == _STATS_HEADER:
            return place, row[2:]
    place = _header_place(grid.rows, hints)
    header = [tidy(cell) for cell in grid.rows[place]]
    below = grid.rows[place + 1 : place + _SAMPLE_ROWS]
    has_row_names = bool(below) and all(extent(row) == len(header) + 1 for row in below)
    if has_row_names and grid.delimiter != ",":
        return place, ["", *header]
    return place, header[: extent(header)]


def _uneven_rows(body: NumberedRows, header: list[str], header_line: int, path: PathLike) -> list[Problem]:
    problems = []
    for line, row in body.items():
        if len(row) < len(header):
            cause = f"Line {line} is too short: it ends before column {header[len(row)] or len(row) + 1}"
            problems.append(Problem(cause, "Complete or remove the line.", path))
        elif extent(row) > len(header):
            cause = f"Line {line} has {extent(row)} cells, but the header on line {header_line}"
            remedy = "Name every column, and quote cells that hold the separator."
            problems.append(Problem(f"{cause} has {len(header)}", remedy, path))
    return problems


def _left_margin(header: list[str], cells: Array) -> int:
    """How many empty columns come before the table."""
    for column, heading in enumerate(header):
        if heading or "".join(cells[:, column]).strip():
            return column
    return 0


def read_table(path: PathLike, hints: Collection[str] = ()) -> Table:
    """Read CSV, TSV or a workbook. ``hints`` are names that mark the header if they occur."""
    grid = read_grid(path)
    place, header = _find_header(grid, hints)
    below = zip(grid.lines[place + 1 :], grid.rows[place + 1 :])
    body = {line: row for line, row in below if row != grid.rows[place]}  # Joined files repeat the header.
    if not body:
        raise InputError("The table has a header and no rows", "Export it again.", path)
    problems = _uneven_rows(body, header, grid.lines[place], path)
    if problems:
        raise InputError(problems[:MOST_PROBLEMS])
    cells = np.empty((len(body), len(header)), dtype=object)
    cells[:] = [row[: len(header)] for row in body.values()]
    margin = _left_margin(header, cells)
    return Table(
        path,
        header=tuple(header[margin:]),
        cells=cells[:, margin:],
        lines=np.array(list(body)),
        delimiter=grid.delimiter,
    )
