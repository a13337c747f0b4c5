"""Edge lists: two nodes and an optional weight on each line."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.errors import InputError, listing
from eigenbrain.formats.stored import Stored
from eigenbrain.formats.tables.cells import WORKBOOKS, Grid, commonest, extent, is_comment, read_grid
from eigenbrain.formats.tables.numbers import is_number, parse_numbers
from eigenbrain.formats.tables.table import name_key, tidy
from eigenbrain.limits import LIMITS
from eigenbrain.options.declaration import PathLike

_END_HEADINGS = (("source", "target"), ("from", "to"), ("node1", "node2"), ("node_1", "node_2"))
_WEIGHT_HEADINGS = ("weight", "value", "count", "strength")
_MOST_COLUMNS = 9
#: So many lines show a long list's layout.
_HEAD_LINES = 40
_LONGEST_LINE = 200


@dataclass(frozen=True)
class _Body:
    """Each edge's line and cells. Under headings, those are the cells of some ``columns``."""

    lines: list[tuple[int, list[str]]]
    columns: list[int] | None = None


@dataclass(frozen=True)
class Edges:
    """``ends`` is edges x 2 indices into ``nodes``."""

    nodes: tuple[str, ...]
    ends: Array
    weights: Array

    def matrix(self, places: Mapping[str, int], regions: tuple[str, ...]) -> Stored:
        """The adjacency on the cohort's regions. An edge that is listed one way goes both ways."""
        unknown = [node for node in self.nodes if node not in places]
        if unknown:
            raise InputError(
                f"The nodes {listing(unknown)} are not among the regions", "Use one atlas for all."
            )
        first, second = np.array([places[node] for node in self.nodes])[self.ends].T
        values = np.zeros((len(regions), len(regions)))
        values[second, first] = self.weights
        values[first, second] = self.weights
        overwritten = np.flatnonzero((values[first, second] != self.weights) & ~np.isnan(self.weights))
        if overwritten.size:
            edge = f"{regions[first[overwritten[0]]]} to {regions[second[overwritten[0]]]}"
            raise InputError(f"The edge {edge} is listed twice, with two weights", "List each edge once.")
        return Stored(values, columns=regions)


@lru_cache(maxsize=LIMITS["regions"])  # Every subject has the same nodes.
def _node(cell: str) -> str:
    """A node's name. NumPy writes the number 3 as 3.000000e+00."""
    text = tidy(cell)
    if re.fullmatch(r"\d{1,9}(\.\d*(e\+0\d)?)?", text) and float(text).is_integer():
        return str(int(float(text)))
    return text


def _edge_columns(headings: list[str], first_cells_below: list[str]) -> list[int] | None:
    """Where the two ends and any weight are, if these are the headings of an edge list."""
    ends = next((pair for pair in _END_HEADINGS if set(pair) <= set(headings)), None)
    if ends is None:
        return None
    if ends[0] in map(name_key, first_cells_below):  # A matrix, whose regions have these names.
        return None
    others = [heading for heading in headings if heading and heading not in ends]
    weights = [heading for heading in others if heading in _WEIGHT_HEADINGS] or others
    if len(weights) > 1:
        raise InputError(f"Any of {listing(weights)} could hold the weights", "Name one weight.")
    return [headings.index(heading) for heading in (*ends, *weights)]


def _headed_body(grid: Grid) -> _Body | None:
    """The cells under headings such as source, target and weight, wherever those are."""
    for place, row in enumerate(grid.rows[:5]):
        if extent(row) > _MOST_COLUMNS:
            continue
        headings = [name_key(cell.lstrip("# ")) for cell in row[: extent(row)]]
        columns = _edge_columns(headings, [below[0] for below in grid.rows[place + 1 : 12]])
        if columns and grid.rows[place + 1 :]:
            padded = ([*cells, *[""] * len(headings)] for cells in grid.rows[place + 1 :])
            chosen = ([cells[column] for column in columns] for cells in padded)
            return _Body(list(zip(grid.lines[place + 1 :], chosen)), columns)
    return None


def _names_a_node(row: list[str], cells: Iterable[str]) -> bool:
    """Whether a row starts like an edge among some others. A faulty weight then makes it no header."""
    if name_key(row[-1]) in _WEIGHT_HEADINGS:
        return False
    return not set(map(_node, row[:2])).isdisjoint(map(_node, cells))


def _bare_body(grid: Grid) -> _Body | None:
    """Rows of two or three cells, less any title and header, unless they make a small square matrix."""
    body = [(line, row[: extent(row)]) for line, row in zip(grid.lines, grid.rows) if not is_comment(row)]
    if not body:
        return None
    width = commonest(len(row) for _, row in body[:200])[0]
    last_row = body[-1][1]
    if width not in (2, 3) or len(last_row) > 3:
        return None
    start = next(index for index, (_, row) in enumerate(body) if len(row) >= width)
    first_row = body[start][1]
    has_no_weight = is_number(last_row[-1]) and not is_number(first_row[-1])
    later_ends = (cell for _, row in body[start + 1 :] for cell in row[:2])
    if has_no_weight and not _names_a_node(first_row, later_ends):
        start += 1
    could_be_matrix = len(body) - start in (2, width)
    if could_be_matrix and Path(grid.path).suffix not in (".edgelist", ".edges"):
        return None
    if start == len(body):
        return None
    return _Body(body[start:])


def _edges(ends: Array, weights: Array) -> Edges | None:
    """From edges x 2 cells or whole numbers. None if they are values, and no nodes."""
    from pandas import factorize  # It hashes, where NumPy would sort.

    positions, cells = factorize(ends.ravel())
    nodes = tuple(_node(str(cell)) for cell in cells.tolist())
    if any(not node.isdecimal() and is_number(node) for node in nodes):
        return None
    return Edges(nodes, positions.reshape(-1, 2), weights)


def read_edges(grid: Grid) -> Edges | None:
    """The edges, or None if the rows are not an edge list."""
    found = _headed_body(grid) or _bare_body(grid)
    if not found:
        return None
    body = found.lines
    width = commonest(len(row) for _, row in body)[0]
    for line, row in body:
        if len(row) != width or not all(map(str.strip, row)):
            raise InputError(f"Line {line} is not an edge of {width} cells like the others", "Correct it.")
    edges = _edges(np.array([row[:2] for _, row in body], dtype=object), np.ones(len(body)))
    if edges is None or width == 2:
        return edges
    lines = [line for line, _ in body]
    weights = parse_numbers([row[2:] for _, row in body], lines, ["weight"], grid.delimiter)
    return replace(edges, weights=weights[:, 0])


def _has_many_short_lines(path: PathLike) -> bool:
    with Path(path).open("rb") as file:
        start = file.read(_LONGEST_LINE * _HEAD_LINES)
    return start.count(b"\n") > _HEAD_LINES and Path(path).suffix.lower() not in WORKBOOKS


def _load_rest(head: Grid, body: _Body) -> Edges | None:
    """Every edge of a file, laid out like those of its first lines."""
    first_line, first_row = body.lines[0]
    are_numbered = all(cell.strip().isdecimal() for _, row in body.lines for cell in row[:2])
    table = np.loadtxt(
        head.path,
        dtype=[
            ("ends", np.int64 if are_numbered else object, 2),
            ("weights", np.float64, (len(first_row) - 2,)),
        ],
        comments=None,
        delimiter=None if head.delimiter == " " else head.delimiter,
        skiprows=first_line - 1,
        usecols=body.columns,
        ndmin=1,
        encoding="utf-8-sig",
        quotechar='"',
    )
    weights = table["weights"][:, 0].copy() if len(first_row) > 2 else np.ones(len(table))
    edges = _edges(table["ends"], weights)
    if edges is None or any(not node or node[0] == "#" or '"' in node for node in edges.nodes):
        return None
    skipped = [row for line, row in zip(head.lines, head.rows) if line < first_line]
    if body.columns is None and any(_names_a_node(row, edges.nodes) for row in skipped):
        return None
    return edges


def read_long_edges(path: PathLike) -> Edges | None:
    """A long and regular edge list, at NumPy's speed. Anything else is None, and left to ``read_edges``."""
    if not _has_many_short_lines(path):
        return None
    with suppress(ValueError):
        head = read_grid(path, _HEAD_LINES)
        body = _headed_body(head) or _bare_body(head)
        if body and 2 * len(body.lines) > _HEAD_LINES and read_edges(head):
            return _load_rest(head, body)
    return None
