"""Edge lists: two nodes and an optional weight on each line."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.errors import InputError, listing
from eigenbrain.formats.cells import Grid, commonest, extent, is_comment
from eigenbrain.formats.numbers import is_number, parse_numbers
from eigenbrain.formats.stored import Stored
from eigenbrain.formats.tables import name_key, tidy

_END_HEADINGS = (("source", "target"), ("from", "to"), ("node1", "node2"), ("node_1", "node_2"))
_WEIGHT_HEADINGS = ("weight", "value", "count", "strength")
_MOST_COLUMNS = 9
#: Each edge's line, and its cells.
Lines = list[tuple[int, list[str]]]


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


def _headed_lines(grid: Grid) -> Lines | None:
    """The cells under headings such as source, target and weight, wherever those are."""
    for place, row in enumerate(grid.rows[:5]):
        if extent(row) > _MOST_COLUMNS:
            continue
        headings = [name_key(cell.lstrip("# ")) for cell in row[: extent(row)]]
        columns = _edge_columns(headings, [below[0] for below in grid.rows[place + 1 : 12]])
        if columns:
            padded = ([*cells, *[""] * len(headings)] for cells in grid.rows[place + 1 :])
            chosen = ([cells[column] for column in columns] for cells in padded)
            return list(zip(grid.lines[place + 1 :], chosen))
    return None


def _bare_lines(grid: Grid) -> Lines | None:
    """Rows of two or three cells, less any title and header, unless they make a small square matrix."""
    body = [(line, row[: extent(row)]) for line, row in zip(grid.lines, grid.rows) if not is_comment(row)]
    if not body:
        return None
    width = commonest(len(row) for _, row in body[:200])[0]
    last_row = body[-1][1]
    if width not in (2, 3) or len(last_row) > 3:
        return None
    start = next(index for index, (_, row) in enumerate(body) if len(row) >= width)
    has_header = is_number(last_row[-1]) and not is_number(body[start][1][-1])
    if has_header:
        start += 1
    could_be_matrix = len(body) - start in (2, width)
    if could_be_matrix and Path(grid.path).suffix not in (".edgelist", ".edges"):
        return None
    return body[start:]


def read_edges(grid: Grid) -> Edges | None:
    """The edges, or None if the rows are not an edge list."""
    body = _headed_lines(grid) or _bare_lines(grid)
    if not body:
        return None
    width = commonest(len(row) for _, row in body)[0]
    for line, row in body:
        if len(row) != width or not all(map(str.strip, row)):
            raise InputError(f"Line {line} is not an edge of {width} cells like the others", "Correct it.")
    cells, ends = np.unique([row[:2] for _, row in body], return_inverse=True)
    nodes = tuple(map(_node, cells.tolist()))
    if any(is_number(node) and not node.isdecimal() for node in nodes):
        return None
    lines = [line for line, _ in body]
    weights = parse_numbers([row[2:] or ["1"] for _, row in body], lines, ["weight"], grid.delimiter)
    return Edges(nodes, ends.reshape(-1, 2), weights[:, 0])
