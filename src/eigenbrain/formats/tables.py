"""Tables with a header. Cells stay text, exactly as typed, until numbers are asked for."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.errors import Findings, InputError, Problem, listing
from eigenbrain.formats.cells import Grid, cell_text, commonest, extent, read_grid
from eigenbrain.formats.numbers import is_number, parse_numbers
from eigenbrain.formats.writing import as_typed
from eigenbrain.options.declaration import PathLike


def tidy(cell: str) -> str:
    """Text without what the eye cannot see."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip("\ufeff\u200b")
    return as_typed(cell.strip())


def name_key(name: str) -> str:
    """A name without the differences of case and spacing that typing brings."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


@dataclass(frozen=True)
class Table:
    """``cells`` is a rows x columns array of strings."""

    path: object
    header: tuple[str, ...]
    cells: Array
    lines: Array
    delimiter: str = "\t"
    #: Columns that are there but must not be used, and why.
    unusable: Mapping[int, Problem] = field(default_factory=dict)

    def find(self, name: str) -> int | None:
        """Where a column is, ignoring case unless that decides between two."""
        found = [index for index, title in enumerate(self.header) if title == name]
        found = found or [
            index for index, title in enumerate(self.header) if name_key(title) == name_key(name)
        ]
        if any((self.cells[:, index] != self.cells[:, found[0]]).any() for index in found[1:]):
            raise InputError(f"{len(found)} columns are named {name!r}", "Rename all but one.", self.path)
        return found[0] if found else None

    def index(self, name: str) -> int:
        """Where a column is that must be there."""
        index = self.find(name)
        if index is None:
            raise InputError(
                f"There is no column {name!r}", f"The columns are {listing(self.header, 20)}.", self.path
            )
        if index in self.unusable:
            raise InputError([self.unusable[index]])
        return index

    def text(self, column: int) -> Array:
        return np.array([tidy(cell) for cell in self.cells[:, column]], dtype=object)

    def numbers(self, columns: Sequence[int]) -> Array:
        """Finite numbers, or NaN where a cell is empty."""
        names, findings = [self.header[column] for column in columns], Findings()
        with findings.collecting(self.path):
            values = parse_numbers(
                self.cells[:, columns].tolist(), self.lines.tolist(), names, self.delimiter
            )
            for row, column in np.argwhere(np.abs(values) > 1e100)[:1]:
                cause = f"Line {self.lines[row]}, column {names[column]} is infinite or absurdly large"
                raise InputError(cause, "Correct it, or leave it empty if the value is missing.")
        findings.raise_problems()
        return values

    def take(self, rows: Any) -> Self:
        return replace(self, cells=self.cells[rows], lines=self.lines[rows])


def table_from_columns(columns: Any) -> Table:
    """From a DataFrame, or a mapping from column name to values."""
    import pandas as pd

    frame = pd.DataFrame(columns)
    frame = frame.reset_index() if frame.index.name and frame.index.name not in frame else frame
    text = frame.astype(object).where(frame.notna(), "").map(cell_text)
    return Table(None, tuple(map(str, frame.columns)), text.to_numpy(dtype=object), np.arange(len(frame)) + 2)


def _header(grid: Grid, hints: Collection[str]) -> tuple[int, list[str]]:
    """The header's place below any title, and its cells."""
    rows, keys = grid.rows, {name_key(hint) for hint in hints}
    width = commonest(map(extent, rows[:200]))[0]
    hinted = (
        i for i, row in enumerate(rows[:20]) if extent(row) > (width > 1) and keys & set(map(name_key, row))
    )
    whole = (i for i, row in enumerate(rows) if extent(row) >= width and not row[0].startswith("# "))
    place = next(hinted, next(whole, 0))
    if place and len(rows[place - 1]) == width - 1 > 1 and any(map(is_number, rows[place])):
        place -= 1
    header = [tidy(cell) for cell in rows[place]]
    # R leaves out the heading of its row names.
    row_names = (
        all(extent(row) == len(header) + 1 for row in rows[place + 1 : place + 200]) and rows[place + 1 :]
    )
    return place, ["", *header] if row_names and grid.delimiter != "," else header[: extent(header)]


def read_table(path: PathLike, hints: Collection[str] = ()) -> Table:
    """Read CSV, TSV or a workbook. ``hints`` are names that mark the header if they occur."""
    grid = read_grid(path)
    place, header = _header(grid, hints)
    body = [(line, row) for line, row in zip(grid.lines, grid.rows) if line > grid.lines[place]]
    body = [(line, row) for line, row in body if row != grid.rows[place]]  # Joined files repeat it.
    problems = []
    for line, row in body:
        if len(row) < len(header):
            cause = f"Line {line} is too short: it ends before column {header[len(row)] or len(row) + 1}"
            problems.append(Problem(cause, "Complete or remove the line.", path))
        elif extent(row) > len(header):
            cause = (
                f"Line {line} has {extent(row)} cells, but the header "
                f"on line {grid.lines[place]} has {len(header)}"
            )
            problems.append(
                Problem(cause, "Name every column, and quote cells that hold the separator.", path)
            )
    if problems or not body:
        raise InputError(problems[:10] or "The table has a header and no rows", "Export it again.", path)
    cells = np.empty((len(body), len(header)), dtype=object)
    cells[:] = [row[: len(header)] for _, row in body]
    margin = next((c for c, name in enumerate(header) if name or "".join(cells[:, c]).strip()), 0)
    return Table(
        path, tuple(header[margin:]), cells[:, margin:], np.array([line for line, _ in body]), grid.delimiter
    )
