"""The scans of each row of the sheet: among files, in memory, or among the rows of a table or stack."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeGuard, TypeVar

from eigenbrain.arrays import natural_key
from eigenbrain.data.participants import Sheet
from eigenbrain.errors import InputError, Problem, listing
from eigenbrain.options.declaration import PathLike
from eigenbrain.options.in_memory import is_path
from eigenbrain.readers.matching import Item, bids_tags, column_holding, loose, share_out, spellings
from eigenbrain.readers.patterns import FilePattern
from eigenbrain.readers.reading import Reading, Scan

T = TypeVar("T")


def scans_in_files(reading: Reading, pattern: PathLike) -> list[Scan]:
    """The file or files of each row."""
    return scans_of_items(reading, file_items(reading, pattern), pattern, "file")


def scans_in_memory(reading: Reading, given: Iterable[T] | Mapping[Any, T], noun: str) -> dict[Scan, T]:
    """Each row's entry: of a list by the sheet's order, of a dict by ID."""
    if _is_by_id(given, reading.sheet):
        entries = [entry for _, entry in given.items() if entry is not None]
        ids = [str(key) for key, entry in given.items() if entry is not None]
        items = [Item(name, f"{noun} {name} in memory", bids_tags(name)) for name in ids]
        return {scan: entries[scan.index] for scan in scans_of_items(reading, items, None, noun)}
    remedy = f"Give a list with one {noun} for each row of the sheet, or a dict by ID."
    if not isinstance(given, Iterable) or isinstance(given, set) or hasattr(given, "columns"):
        raise InputError(f"One {type(given).__name__} was given for the whole cohort", remedy)
    entries = list(given)
    if len(entries) != len(reading.sheet.ids):
        cause = f"The list has {len(entries)} entries, but the sheet has {len(reading.sheet.ids)} rows"
        raise InputError(cause, remedy)
    scans = {}
    for row, (identifier, entry) in enumerate(zip(reading.sheet.ids, entries)):
        if entry is None:
            _report_unmatched(reading, row, None, None, noun)
        elif row not in reading.unwanted:
            scans[Scan(row, identifier, f"{noun} {row + 1} in memory", row)] = entry
    return scans


def file_items(reading: Reading, pattern: PathLike) -> list[Item]:
    """The files that a pattern gives for the sheet's IDs. Those of other subjects are noted."""
    search = FilePattern(pattern, reading.sheet)
    unclaimed = search.unclaimed()
    if not search.items:
        cause = f"No file matches this pattern for any ID, such as {listing(reading.sheet.ids[:3])}"
        column = column_holding(reading.sheet, set().union(*unclaimed.values()))
        if column:
            raise InputError(cause, f"The files go by another column: give `--id {column}`.", pattern)
        raise InputError(cause, "Check the pattern, and the ID column (--id).", pattern)
    options = reading.options
    given = (reading.sheet.table.path, options.atlas, options.atlas_labels, options.reference)
    no_scans = {Path(path).name for path in given if is_path(path)}
    strays = [path for path in unclaimed if Path(path).name not in no_scans]
    if strays:
        names = listing(_within_common_folder(strays))
        reading.findings.notes.append(f"Files with no row in the sheet ({len(strays)}): {names}.")
    return search.items


def scans_of_items(reading: Reading, items: Sequence[Item], origin: object, noun: str) -> list[Scan]:
    """Match items to the wanted rows by ID. Reports rows with none or too many, and items with no row."""
    rows_of = _positions(reading.sheet.ids)
    indices_of = _positions([item.id for item in items])
    spelt = spellings(rows_of, indices_of)
    _note_matching(reading, spelt, indices_of)
    similar = {loose(identifier): identifier for identifier in indices_of}
    scans = []
    for identifier, rows in rows_of.items():
        if identifier in spelt:
            candidates = {index: items[index] for index in indices_of[spelt[identifier]]}
            scans += _scans_of(reading, rows, candidates, origin, noun)
            continue
        for row in rows:
            _report_unmatched(reading, row, similar.get(loose(identifier)), origin, noun)
    return scans


def _note_matching(reading: Reading, spelt: Mapping[str, str], item_ids: Iterable[str]) -> None:
    inexact = sorted(identifier for identifier, spelling in spelt.items() if identifier != spelling)
    if inexact:
        example = f"{inexact[0]} in the sheet with {spelt[inexact[0]]}"
        reading.findings.notes.append(
            f"{len(inexact)} IDs were matched one-to-one across spellings, such as {example}."
        )
    note_strays(reading, set(item_ids) - set(spelt.values()) - {""})


def note_strays(reading: Reading, ids: Iterable[str]) -> None:
    """List the subjects who have data but are not in the sheet."""
    strays = sorted(ids, key=natural_key)
    if strays:
        reading.findings.notes.append(
            f"Subjects with data but no row in the sheet ({len(strays)}): {listing(strays)}."
        )


def _report_unmatched(reading: Reading, row: int, similar: str | None, origin: object, noun: str) -> None:
    if row in reading.unwanted or row in reading.unmatched:
        return
    reading.unmatched.add(row)
    identifier = reading.sheet.ids[row]
    if similar:
        cause = f"The ID could mean {similar}, but that match is not one-to-one"
        reading.lacks(identifier, cause, "Spell the IDs alike", origin)
    else:
        reading.lacks(identifier, f"There is no {noun} for this subject", "Check the ID", origin)


def _scans_of(
    reading: Reading, rows: list[int], items: Mapping[int, Item], origin: object, noun: str
) -> list[Scan]:
    """The scans of the rows of one ID, from its items by their index."""
    identifier = reading.sheet.ids[rows[0]]
    indices = list(items)
    scans = []
    for row, share in zip(rows, _shares(reading, rows, list(items.values()))):
        chosen = [indices[position] for position in share]
        if row in reading.unwanted:
            continue
        if not chosen:
            _report_unmatched(reading, row, None, origin, noun)
        elif len(chosen) > 1 and not (reading.source.person or reading.options.bids):
            cause = f"{len(chosen)} {noun}s match: {listing(items[index].place for index in chosen)}"
            remedy = f"Keep one, or declare repeated scans with `--person {reading.sheet.id_name}`."
            reading.findings.problems.append(Problem(cause, remedy, origin, identifier))
        else:
            for index in chosen:
                scans.append(Scan(row, identifier, items[index].place, index, items[index].tags))
    return scans


def _shares(reading: Reading, rows: list[int], items: list[Item]) -> list[list[int]]:
    shares = share_out(reading.sheet, rows, items)
    if shares is not None:
        return shares
    # Any pairing will do, as long as no column in which these rows differ is used.
    _forbid_differing_columns(reading, rows)
    return [list(range(first, len(items), len(rows))) for first in range(len(rows))]


def _forbid_differing_columns(reading: Reading, rows: list[int]) -> None:
    table = reading.sheet.table
    remedy = "Add a session column to the sheet, and to the table or the pattern as {session}."
    unusable = dict(table.unusable)
    for column, heading in enumerate(table.header):
        values = {table.cells[row, column].strip().casefold() for row in rows}
        if len(values) > 1 and column not in unusable:
            cause = f"The rows of this ID differ in {heading}"
            cause += ", and nothing says which scan belongs to which row"
            unusable[column] = Problem(cause, remedy, table.path, reading.sheet.ids[rows[0]])
    reading.sheet = replace(reading.sheet, table=replace(table, unusable=unusable))


def _is_by_id(given: Any, sheet: Sheet) -> TypeGuard[Mapping[Any, Any]]:
    """Whether entries are a dict, or a pandas Series whose index is text or holds the sheet's IDs."""
    import pandas as pd

    if not isinstance(given, pd.Series):
        return isinstance(given, Mapping)
    if isinstance(given.index, pd.RangeIndex) and given.index.start == 0:
        return False
    holds_ids = {loose(str(key)) for key in given.index} >= set(map(loose, sheet.ids))
    return holds_ids or bool(pd.api.types.is_string_dtype(given.index))


def _within_common_folder(paths: Sequence[str]) -> list[str]:
    folder = os.path.commonpath([Path(path).absolute().parent for path in paths])
    return sorted((os.path.relpath(path, folder) for path in paths), key=natural_key)


def _positions(ids: Iterable[str]) -> dict[str, list[int]]:
    positions = defaultdict(list)
    for position, identifier in enumerate(ids):
        positions[identifier].append(position)
    return positions
