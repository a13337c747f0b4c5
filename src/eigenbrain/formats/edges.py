"""Edge lists: two nodes and an optional weight on each line."""

import re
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


@dataclass(frozen=True)
class Edges:
    """``ends`` is edges x 2 indices into ``nodes``."""

    nodes: tuple[str, ...]
    ends: Array
    weights: Array

    def matrix(self, place: dict[str, int], regions: tuple[str, ...]) -> Stored:
        """The adjacency on the cohort's regions. An edge that is listed one way goes both ways."""
        if unknown := [node for node in self.nodes if node not in place]:
            raise InputError(
                f"The nodes {listing(unknown)} are not among the regions", "Use one atlas for all."
            )
        first, second = np.array([place[node] for node in self.nodes])[self.ends].T
        values = np.zeros((len(regions), len(regions)))
        values[second, first] = self.weights
        values[first, second] = self.weights
        for edge in np.flatnonzero((values[first, second] != self.weights) & ~np.isnan(self.weights))[:1]:
            cause = (
                f"The edge {regions[first[edge]]} to {regions[second[edge]]} is "
                "listed twice, with two weights"
            )
            raise InputError(cause, "List each edge once.")
        return Stored(values, columns=regions)


def _node(cell: str) -> str:
    """A node's name. NumPy writes the number 3 as 3.000000e+00."""
    text = tidy(cell)
    return (
        str(int(float(text)))
        if re.fullmatch(r"\d{1,9}(\.\d*(e\+0\d)?)?", text) and float(text) % 1 == 0
        else text
    )


def _headed(grid: Grid) -> list[tuple[int, list[str]]] | None:
    """The cells under headings such as source, target and weight, wherever those are."""
    for place, row in enumerate(grid.rows[:5]):
        keys = [name_key(cell.lstrip("# ")) for cell in row[: extent(row)]]
        ends = next((pair for pair in _END_HEADINGS if set(pair) <= set(keys)), None)
        if (
            ends
            and len(keys) < 10
            and ends[0] not in (name_key(other[0]) for other in grid.rows[place + 1 : 12])
        ):
            others = [key for key in keys if key not in ends and key]
            weights = [key for key in others if key in _WEIGHT_HEADINGS] or others
            if len(weights) > 1:
                raise InputError(f"Any of {listing(weights)} could hold the weights", "Name one weight.")
            columns, body = [keys.index(key) for key in (*ends, *weights)], slice(place + 1, None)
            padded = ([*cells, *[""] * len(keys)] for cells in grid.rows[body])
            return [(line, [cells[c] for c in columns]) for line, cells in zip(grid.lines[body], padded)]
    return None


def _bare(grid: Grid) -> list[tuple[int, list[str]]] | None:
    """Rows of two or three cells, less any title and header, unless they make a small square matrix."""
    body = [(line, row[: extent(row)]) for line, row in zip(grid.lines, grid.rows) if not is_comment(row)]
    width = commonest(len(row) for _, row in body[:200])[0] if body else 0
    if width not in (2, 3) or len(body[-1][1]) > 3:
        return None
    body = body[next(index for index, (_, row) in enumerate(body) if len(row) >= width) :]
    body = body[not is_number(body[0][1][-1]) and is_number(body[-1][1][-1]) :]
    if len(body) in (2, width) and Path(grid.path).suffix not in (".edgelist", ".edges"):
        return None
    return body


def read_edges(grid: Grid) -> Edges | None:
    """The edges, or None if the rows are not an edge list."""
    if not (body := _headed(grid) or _bare(grid)):
        return None
    width = commonest(len(row) for _, row in body)[0]
    for line, row in body:
        if len(row) != width or not all(map(str.strip, row)):
            raise InputError(f"Line {line} is not an edge of {width} cells like the others", "Correct it.")
    cells, ends = np.unique([row[:2] for _, row in body], return_inverse=True)
    nodes = tuple(map(_node, cells.tolist()))
    if any(is_number(node) and not node.isdecimal() for node in nodes):
        return None
    lines, weights = [line for line, _ in body], [row[2:] or ["1"] for _, row in body]
    return Edges(nodes, ends.reshape(-1, 2), parse_numbers(weights, lines, ["weight"], grid.delimiter)[:, 0])
