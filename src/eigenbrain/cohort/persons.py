"""Which rows are one person, and the repeats that would leak between folds if nobody said so."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from eigenbrain.arrays import Array, codes, natural_key
from eigenbrain.cohort.copies import are_repeats, exact_copies, near_copies
from eigenbrain.cohort.sessions import sessions_of
from eigenbrain.cohort.visits import visit_groups
from eigenbrain.data.inputs import Input
from eigenbrain.data.levels import level_key, spelling_key
from eigenbrain.data.participants import Sheet
from eigenbrain.digests import fingerprint
from eigenbrain.errors import Findings, Problem, listing
from eigenbrain.features.graphs import Graph
from eigenbrain.formats.headings.layouts import FAMILY_IDS, PERSON_IDS
from eigenbrain.readers.matching import bids_tags

_DECLARE = "Remove the repeat, or name a column that says who is one person with --person."
_NOBODY = {"none", "unknown", "missing", "-", "?"}
_MOST_VISITS = 20


def _bids_subject(identifier: str) -> str:
    """An ID without a BIDS session or run."""
    if identifier.startswith("sub-") and bids_tags(identifier):
        return identifier.partition("_")[0]
    return identifier


def _declared(sheet: Sheet, column: str | None) -> list[str]:
    """Each row's person or family, and an empty string where it has none."""
    if column is None:
        return [""] * len(sheet.ids)
    return ["" if spelling_key(name) in _NOBODY else name for name in sheet.categories(column)]


def _duplicate_ids(sheet: Sheet, declared: Sequence[str], person: str | None) -> Iterator[Problem]:
    rows_of = defaultdict(list)
    for row, identifier in enumerate(sheet.ids):
        if declared[row]:
            rows_of[identifier].append(row)
        else:
            rows_of[_bids_subject(identifier)].append(row)
    for identifier, rows in rows_of.items():
        if len(rows) == 1:
            continue
        cause = f"Duplicate ID, on lines {listing(sheet.table.lines[rows])}"
        if not person:
            yield Problem(cause, _DECLARE, sheet.table.path, identifier)
        elif len({declared[row] for row in rows}) > 1:
            yield Problem(f"{cause} with different persons", _DECLARE, sheet.table.path, identifier)


def _repeats_are_visits(sheet: Sheet, inputs: Mapping[str, Input]) -> bool:
    """Whether the scans came from a BIDS folder, which says who is one person, and none is there twice."""
    if not any(measured.description.entities for measured in inputs.values()):
        return False
    apart = [measured.places for measured in inputs.values() if measured.places is not None]
    sessions = sessions_of(sheet)
    if sessions is not None:
        apart.append(sessions)
    return len(set(zip(sheet.ids, *apart))) == len(sheet.ids)


def _person_codes(ids: Array, declared: Sequence[str]) -> Array:
    names = [
        ("declared", name) if name else ("own", _bids_subject(identifier))
        for name, identifier in zip(declared, ids)
    ]
    in_id_order = sorted(range(len(ids)), key=lambda row: natural_key(str(ids[row])))
    first_rank: dict[tuple[str, str], int] = {}
    for rank, row in enumerate(in_id_order):
        first_rank.setdefault(names[row], rank)
    return codes([first_rank[name] for name in names])


def _n_identical(graphs: Sequence[Graph]) -> int:
    counts = Counter(fingerprint(graph.adjacency, graph.labels) for graph in graphs)
    return sum(count for count in counts.values() if count > 1)


def _scans_to_compare(inputs: Mapping[str, Input]) -> Iterator[tuple[Array, Array]]:
    """For each imaging input on shared regions, the rows that have it and their values."""
    for measured in inputs.values():
        rows = np.flatnonzero(measured.available)
        if measured.is_imaging and measured.description.shape and rows.size:
            yield rows, measured.take(rows).values


def require_no_repeats(
    sheet: Sheet, inputs: Mapping[str, Input], person: str | None, findings: Findings
) -> Array:
    """``find_persons`` for what is certain: a repeated ID, and the same data twice."""
    declared = _declared(sheet, person)
    if person or not _repeats_are_visits(sheet, inputs):
        findings.problems += _duplicate_ids(sheet, declared, person)
    persons = _person_codes(sheet.ids, declared)
    for rows, values in _scans_to_compare(inputs):
        for pair in exact_copies(values):
            one, other = rows[list(pair)]
            if persons[one] != persons[other]:
                cause = f"Duplicate data: the same as those of subject {sheet.ids[one]}"
                findings.problems.append(Problem(cause, _DECLARE, None, sheet.ids[other]))
    for measured in inputs.values():
        if measured.description.kind == "graphs" and (n_identical := _n_identical(measured.values)):
            findings.notes.append(f"{n_identical} graphs are identical to another. All are kept.")
    return persons


def _repeated_names(sheet: Sheet, column: int) -> list[str]:
    """The names that several IDs share. A column of classes, such as patient: yes or no, holds no names."""
    if column == sheet.id_column or column in sheet.table.unusable:
        return []
    names = [spelling_key(name) for name in sheet.table.text(column)]
    counts = Counter(name for name, _ in dict.fromkeys(zip(names, sheet.ids)) if level_key(name))
    for nobody in _NOBODY:
        del counts[nobody]
    is_yes_or_no = set(map(level_key, counts)) <= {"0", "1", "2", "y", "n", "true", "false"}
    are_few_words = len(counts) <= 3 and not any(letter.isdecimal() for name in counts for letter in name)
    if is_yes_or_no or are_few_words or counts.total() > _MOST_VISITS * len(counts):
        return []
    return [name for name, count in counts.items() if count > 1]


def _examples(groups: Sequence[Sequence[str]]) -> str:
    return listing((" and ".join(group[:2]) for group in groups), 4)


def _remedy(sheet: Sheet, column: str | None = None) -> str:
    otherwise = f"If all are different people, give `--person {shlex.quote(sheet.id_name)}`."
    if column is None:
        return f"Add a column that says who is one person, and name it with --person. {otherwise}"
    return f"Keep each person's scans together with `--person {shlex.quote(column)}`. {otherwise}"


def _repeat_in_sheet(sheet: Sheet) -> Problem | None:
    """A column that names a person twice, or IDs that look like visits."""
    for column in PERSON_IDS.among(sheet.table.header):
        repeated = _repeated_names(sheet, column)
        if repeated:
            heading = sheet.table.header[column]
            cause = f"The column {heading} repeats for different IDs: {listing(repeated, 4)}"
            return Problem(cause, _remedy(sheet, heading), sheet.table.path)
    visits = visit_groups(map(_bids_subject, sheet.ids))
    if not visits:
        return None
    cause = f"Some IDs look like visits of one person: {_examples(visits)}"
    return Problem(cause, _remedy(sheet), sheet.table.path)


def _report_near_copies(
    sheet: Sheet, inputs: Mapping[str, Input], persons: Array, findings: Findings
) -> None:
    """Refuse a very near copy, or many fairly near ones. A few of those could be twins, and are noted."""
    for rows, values in _scans_to_compare(inputs):
        # A person's own visits are expected to be alike, so one of them stands for all.
        _, firsts = np.unique(persons[rows], return_index=True)
        firsts.sort()
        ratios = near_copies(values if len(firsts) == len(rows) else values[firsts])
        if not ratios:
            continue
        ids = sheet.ids[rows[firsts]]
        pairs = [(ids[one], ids[other]) for one, other in sorted(ratios, key=ratios.__getitem__)]
        if are_repeats(list(ratios.values()), len(rows)):
            cause = f"Some scans are near copies of each other: {_examples(pairs)}"
            findings.problems.append(Problem(cause, _remedy(sheet)))
        else:
            findings.notes.append(
                f"These scans are so alike that they may be of one person: {_examples(pairs)}."
            )


def _note_families(sheet: Sheet, findings: Findings) -> None:
    for column in FAMILY_IDS.among(sheet.table.header):
        if _repeated_names(sheet, column):
            heading = sheet.table.header[column]
            findings.notes.append(
                f"Some subjects share a {heading}. `--person {heading}` keeps relatives in one fold."
            )


def find_persons(sheet: Sheet, inputs: Mapping[str, Input], person: str | None, findings: Findings) -> Array:
    """A code for each row's person, in the order of their IDs: shape (n_rows,).

    Undeclared repeats go to ``findings``. Naming ``person`` settles any suspicion, but not an exact copy.
    """
    n_earlier_problems = len(findings.problems)
    persons = require_no_repeats(sheet, inputs, person, findings)
    if person or len(findings.problems) > n_earlier_problems:
        return persons
    _note_families(sheet, findings)
    repeat = _repeat_in_sheet(sheet)
    if repeat:
        findings.problems.append(repeat)
    else:
        _report_near_copies(sheet, inputs, persons, findings)
    return persons
