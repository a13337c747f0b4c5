"""Tables with a row for each scan, and a column for each edge that is headed by its two regions."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from eigenbrain.arrays import natural_key
from eigenbrain.errors import InputError, listing
from eigenbrain.formats.headings.titles import counts_up
from eigenbrain.formats.stored import Stored
from eigenbrain.formats.tables.cells import Grid, extent
from eigenbrain.formats.tables.table import read_table, tidy
from eigenbrain.limits import require_within

#: What stands between two names. Those that names seldom hold come first.
_SEPARATORS = ("<->", "->", "--", "__", " to ", "_to_", " x ", "_x_", *"~|:;,/&-_. ")
_LEAST_REGIONS = 3
#: For each column that is an edge, its two regions.
Pairs = dict[int, tuple[str, str]]


def _splits(heading: str, separator: str) -> list[tuple[str, str]]:
    """Every way to cut a heading in two, since a name may hold the separator too."""
    cuts = (match.span() for match in re.finditer(re.escape(separator), heading))
    halves = [(heading[:start].strip(), heading[end:].strip()) for start, end in cuts]
    return [(first, second) for first, second in halves if first and second]


def _pairs_at(headings: Sequence[str], separator: str) -> Pairs:
    """The cut of each heading whose halves both recur most."""
    splits = [_splits(heading, separator) for heading in headings]
    counts = Counter(name for options in splits for pair in options for name in pair)

    def recurrence(pair: tuple[str, str]) -> int:
        return min(counts[pair[0]], counts[pair[1]])

    best = {column: max(options, key=recurrence) for column, options in enumerate(splits) if options}
    return {column: pair for column, pair in best.items() if recurrence(pair) > 1}


def _is_network(pairs: Pairs, n_headings: int) -> bool:
    """Whether most columns are edges, and most pairs of their regions have one."""
    n_regions = len({name for pair in pairs.values() for name in pair})
    n_edges = len({frozenset(pair) for pair in pairs.values() if pair[0] != pair[1]})
    share = n_edges / max(1, n_regions * (n_regions - 1) / 2)
    return n_regions >= _LEAST_REGIONS and 2 * len(pairs) >= n_headings and share > 0.75


def _find_pairs(headings: Sequence[str]) -> Pairs:
    """The edges among some headings, which may share a prefix such as ``edge_``; else none."""
    first_word = re.match(r"([^\W_]+[\W_]+)?", headings[len(headings) // 2])
    prefix = first_word[0] if first_word else ""
    for bare in dict.fromkeys((tuple(headings), tuple(heading.removeprefix(prefix) for heading in headings))):
        text = "".join(bare)
        for separator in _SEPARATORS:
            if 2 * text.count(separator) < len(bare):
                continue
            pairs = _pairs_at(bare, separator)
            if _is_network(pairs, len(bare)):
                return pairs
    return {}


def _regions(pairs: Pairs) -> list[str]:
    """The regions in the order of the matrix that the columns came from."""
    names = list(dict.fromkeys(name for pair in pairs.values() for name in pair))
    if all(name.isdecimal() for name in names):
        return sorted(names, key=natural_key)
    first_pairs = list(pairs.values())[:2]
    is_lower_triangle = first_pairs[0][1] == first_pairs[1][1] and first_pairs[0][0] != first_pairs[0][1]
    if is_lower_triangle:
        names[:2] = reversed(names[:2])
    return names


def read_edge_table(grid: Grid) -> Stored | None:
    """Scans x regions x regions, with the other columns as lists. None if the headings are not edges."""
    width = max(map(extent, grid.rows[:20]))
    header = next(row for row in grid.rows if extent(row) >= width - 1)
    headings = [tidy(cell) for cell in header[: extent(header)]]
    is_matrix = tidy(grid.rows[-1][0]) in headings
    if is_matrix or not _find_pairs(headings):
        return None
    table = read_table(grid.path)
    pairs = _find_pairs(table.header)
    if not pairs:
        return None
    regions = _regions(pairs)
    require_within("bytes of array data", 8 * len(table.cells) * len(regions) ** 2)
    places = {name: place for place, name in enumerate(regions)}
    first, second = np.array([[places[name] for name in pair] for pair in pairs.values()]).T

    listed = np.zeros((len(regions), len(regions)), dtype=int)
    np.add.at(listed, (first, second), 1)
    for faulty, fault in ((listed > 1, "several columns"), (np.triu(listed + listed.T == 0, 1), "no column")):
        if faulty.any():
            edges = [f"{regions[row]} to {regions[column]}" for row, column in np.argwhere(faulty)]
            cause = f"The edges {listing(edges, 4)} have {fault}"
            raise InputError(cause, "Give one column for each pair of regions.")

    weights = table.numbers(list(pairs))
    values = np.zeros((len(weights), len(regions), len(regions)))
    values[:, second, first] = weights
    values[:, first, second] = weights
    others = [column for column in range(len(table.header)) if column not in pairs]
    return Stored(
        values,
        columns=None if counts_up(regions) else tuple(regions),
        layout="a row of edges for each scan",
        is_stack=True,
        lists={table.header[column] or "the first column": tuple(table.text(column)) for column in others},
    )
