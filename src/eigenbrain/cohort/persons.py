"""Which rows are one person, and the repeats that would leak between folds if nobody said so."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from eigenbrain.arrays import Array, chunks, codes, natural_key
from eigenbrain.data.inputs import Input
from eigenbrain.data.participants import Sheet
from eigenbrain.digests import fingerprint
from eigenbrain.errors import Findings, Problem, listing
from eigenbrain.features.graphs import Graph
from eigenbrain.readers.matching import bids_tags

_SAME = 1e-4  # Of the largest value: saving to text or to float32 changes less than this.
_DECLARE = "Remove the repeat, or name a column that says who is one person with --person."


def signatures(data: Any) -> Array:
    """A number for each subject that is nearly equal for nearly equal data, whatever the order of regions."""
    if isinstance(data, list):
        return np.zeros(len(data))
    flat = data.reshape(len(data), -1)
    parts = (np.nan_to_num(flat[rows], posinf=0, neginf=0) for rows in chunks(len(flat), 64))
    return np.concatenate([np.abs(part).sum(1) for part in parts])


def _copies(data: Array) -> list[tuple[int, int]]:
    keys = signatures(data)
    order, pairs = np.argsort(keys, kind="stable"), []
    flat = data.reshape(len(data), -1)
    # Few values can agree by chance, so there only exact copies count.
    tolerance = _SAME if flat.shape[1] >= 20 else 1e-12
    sample = np.nan_to_num(flat[:, np.random.default_rng(0).permutation(flat.shape[1])[:50]][order])
    ends = np.searchsorted(keys[order], keys[order] * (1 + tolerance), side="right")
    for place in np.flatnonzero(ends > np.arange(len(order)) + 1):
        rest = slice(place + 1, ends[place])
        close = np.isclose(sample[rest], sample[place], rtol=tolerance, atol=1e-2 * tolerance).all(1)
        for other in order[rest][close]:
            if np.allclose(flat[order[place]], flat[other], tolerance, 1e-2 * tolerance, equal_nan=True):
                pairs.append((int(order[place]), int(other)))
                break
    return pairs


def _graph_copies(graphs: Sequence[Graph]) -> int:
    counts = Counter(fingerprint(graph.adjacency, graph.labels) for graph in graphs)
    return sum(count for count in counts.values() if count > 1)


def _subject(identifier: str) -> str:
    """An ID without a BIDS session or run."""
    return (
        identifier.partition("_")[0]
        if identifier.startswith("sub-") and bids_tags(identifier)
        else identifier
    )


def find_persons(sheet: Sheet, inputs: Mapping[str, Input], person: str | None, findings: Findings) -> Array:
    """A code for each row's person, in the order of their IDs. Undeclared repeats go to ``findings``."""
    ids, rows_of = sheet.ids, defaultdict(list)
    declared = sheet.categories(person) if person else [""] * len(ids)
    for row, identifier in enumerate(ids):
        rows_of[_subject(identifier) if not declared[row] else identifier].append(row)
    for name, own in rows_of.items():
        if len(own) > 1 and (not person or len({declared[row] for row in own}) > 1):
            cause = (
                f"Duplicate ID, on lines {listing(sheet.table.lines[own])}"
                + " with different persons" * bool(person)
            )
            findings.problems.append(Problem(cause, _DECLARE, sheet.table.path, name))
    names = [f"0{own}" if own else f"1{_subject(name)}" for own, name in zip(declared, ids)]
    first: dict[str, int] = {}
    for rank, row in enumerate(sorted(range(len(ids)), key=lambda row: natural_key(str(ids[row])))):
        first.setdefault(names[row], rank)
    persons = codes([first[name] for name in names])
    for measured in inputs.values():
        rows = np.flatnonzero(measured.available)
        data = measured.take(rows).values
        if not isinstance(data, list):
            for one, other in _copies(data):
                if persons[rows[one]] != persons[rows[other]]:
                    cause = f"Duplicate data: the same as those of subject {ids[rows[one]]}"
                    findings.problems.append(Problem(cause, _DECLARE, None, ids[rows[other]]))
        elif copies := _graph_copies(data):
            findings.notes.append(f"{copies} graphs are identical to another. All are kept.")
    return persons
