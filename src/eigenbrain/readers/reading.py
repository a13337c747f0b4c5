"""One reading of an input: what the readers share, and what each of them returns."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self, TypeGuard, TypeVar

import numpy as np

from eigenbrain.arrays import Array, natural_key
from eigenbrain.data.choices import Basis, Choice
from eigenbrain.data.description import Description
from eigenbrain.data.inputs import Input
from eigenbrain.data.inputs.from_arrays import make_input
from eigenbrain.data.participants import Sheet
from eigenbrain.errors import Findings, InputError, Problem, listing
from eigenbrain.formats.files import file_digest
from eigenbrain.options.declaration import PathLike
from eigenbrain.options.in_memory import is_path
from eigenbrain.options.inputs import InputOptions
from eigenbrain.options.source import Source
from eigenbrain.readers.matching import Item, bids_tags, column_holding, loose, share_out, spellings
from eigenbrain.readers.patterns import FilePattern

T = TypeVar("T")


@dataclass(frozen=True)
class Scan:
    """One row of the sheet, and where one scan of it is: a file, or an index into a table or stack."""

    row: int
    id: str
    place: str
    index: int = 0
    tags: Mapping[str, str] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class Companions:
    """What a tool's output folder holds beside one run."""

    confounds: str | None = None
    #: Which frames the tool itself censored.
    outliers: Array | None = None
    mean_fd: float = np.nan


@dataclass(frozen=True)
class Loaded:
    """What a reader returns: an entry of ``data``, and of ``frames`` if known, for each scan."""

    scans: Sequence[Scan]
    data: Any
    description: Description
    frames: Array | None = None
    #: Fields that only some inputs have: the ``voxels`` of 3D images, and ``mean_fd``.
    extras: Mapping[str, Any] = field(default_factory=dict)
    #: Columns of a table that are no regions, as text for each scan. They join the sheet.
    set_aside: Mapping[str, Array] = field(default_factory=dict)

    def with_motion(self, mean_fd: Sequence[float]) -> Self:
        """With each scan's mean framewise displacement, unless none is known."""
        if np.isnan(mean_fd).all():
            return self
        return replace(self, extras={**self.extras, "mean_fd": np.array(mean_fd)})

    def as_input(self, choices: Sequence[Choice]) -> Input:
        """These values as an input, with the reader's record."""
        places = np.array([scan.place for scan in self.scans], dtype=object)
        fields: dict[str, Any] = {"frames": self.frames, "places": places, "choices": tuple(choices)}
        return make_input(self.data, self.description, **fields, **self.extras)


@dataclass(kw_only=True)
class Reading:
    """The reading of one input. ``like`` describes the training data, when subjects are read for a model."""

    source: Source
    options: InputOptions
    sheet: Sheet
    findings: Findings
    like: Description | None = None
    unwanted: set[int] = field(default_factory=set)
    hashes: dict[str, str] = field(default_factory=dict)
    choices: list[Choice] = field(default_factory=list)
    #: Why each ID that lacks this input does, where there are other inputs.
    lacking: dict[str, str] = field(default_factory=dict)
    #: The shared options that turned out not to fit this input.
    declined: set[str] = field(default_factory=set)
    #: In a tool's output folder: what lies beside each run, by its path; and the tool, if it denoised them.
    companions: Mapping[str, Companions] = field(default_factory=dict)
    denoised_by: str | None = None
    #: The rows that were reported as having no data, so that several tables report each once.
    _unmatched: set[int] = field(default_factory=set, init=False)

    def record(self, topic: str, value: str, basis: Basis, method: str = "") -> None:
        """Say what was taken for what. ``method`` is a sentence for the Methods text."""
        choice = Choice(topic, value, basis, method)
        if choice not in self.choices:
            self.choices.append(choice)

    def digest(self, path: PathLike) -> str:
        """A file's hash, which also joins the record of the inputs."""
        if str(path) not in self.hashes:
            self.hashes[str(path)] = file_digest(path)
        return self.hashes[str(path)]

    def lacks(self, identifier: str, cause: str, remedy: str, file: object) -> None:
        """A subject has no usable data of this input. Beside other inputs, that is no fault."""
        if len(self.source.inputs) > 1:
            self.lacking.setdefault(identifier, _as_clause(cause))
        else:
            self.leave_out(identifier, cause, remedy, file)

    def leave_out(self, identifier: str, cause: str, remedy: str, file: object) -> None:
        """A subject has no usable data: a problem, unless leaving it out was asked for."""
        if self.source.skip_missing:
            self.findings.excluded.append((identifier, _as_clause(cause)))
        else:
            remedy = f"{remedy}, or leave such subjects out with --skip-missing."
            self.findings.problems.append(Problem(cause, remedy, file, identifier))

    def each(self, scans: Sequence[Scan], read: Callable[[Scan], T | None]) -> dict[Scan, T]:
        """``read`` of every scan. A scan that fails becomes a problem, and the others go on."""
        results = {}
        for scan in scans:
            with self.findings.collecting(scan.place, scan.id):
                result = read(scan)
                if result is not None:
                    results[scan] = result
        if not results:
            self.findings.raise_problems()
            remedy = "Check the IDs, the labels and the files."
            raise InputError("No subject is left", remedy, self.sheet.table.path)
        return results

    def files(self, pattern: PathLike) -> list[Scan]:
        """The file or files of each row."""
        return self.join(self.file_items(pattern), pattern, "file")

    def in_memory(self, given: Iterable[T] | Mapping[Any, T], noun: str) -> dict[Scan, T]:
        """Each row's entry: of a list by the sheet's order, of a dict by ID."""
        if _is_by_id(given, self.sheet):
            entries = [entry for _, entry in given.items() if entry is not None]
            ids = [str(key) for key, entry in given.items() if entry is not None]
            items = [Item(name, f"{noun} {name} in memory", bids_tags(name)) for name in ids]
            return {scan: entries[scan.index] for scan in self.join(items, None, noun)}
        remedy = f"Give a list with one {noun} for each row of the sheet, or a dict by ID."
        if not isinstance(given, Iterable) or isinstance(given, set) or hasattr(given, "columns"):
            raise InputError(f"One {type(given).__name__} was given for the whole cohort", remedy)
        entries = list(given)
        if len(entries) != len(self.sheet.ids):
            cause = f"The list has {len(entries)} entries, but the sheet has {len(self.sheet.ids)} rows"
            raise InputError(cause, remedy)
        scans = {}
        for row, (identifier, entry) in enumerate(zip(self.sheet.ids, entries)):
            if entry is None:
                self._report_unmatched(row, None, None, noun)
            elif row not in self.unwanted:
                scans[Scan(row, identifier, f"{noun} {row + 1} in memory", row)] = entry
        return scans

    def file_items(self, pattern: PathLike) -> list[Item]:
        """The files that a pattern gives for the sheet's IDs. Those of other subjects are noted."""
        search = FilePattern(pattern, self.sheet)
        unclaimed = search.unclaimed()
        if not search.items:
            cause = f"No file matches this pattern for any ID, such as {listing(self.sheet.ids[:3])}"
            column = column_holding(self.sheet, set().union(*unclaimed.values()))
            if column:
                raise InputError(cause, f"The files go by another column: give `--id {column}`.", pattern)
            raise InputError(cause, "Check the pattern, and the ID column (--id).", pattern)
        given = (self.sheet.table.path, self.options.atlas, self.options.atlas_labels, self.options.reference)
        no_scans = {Path(path).name for path in given if is_path(path)}
        strays = [path for path in unclaimed if Path(path).name not in no_scans]
        if strays:
            self.findings.notes.append(f"Files with no row in the sheet ({len(strays)}): {listing(strays)}.")
        return search.items

    def join(self, items: Sequence[Item], origin: object, noun: str) -> list[Scan]:
        """Match items to the wanted rows by ID. Reports rows with none or too many, and items with no row."""
        rows_of = _positions(self.sheet.ids)
        indices_of = _positions([item.id for item in items])
        spelt = spellings(rows_of, indices_of)
        self._note_matching(spelt, indices_of)
        similar = {loose(identifier): identifier for identifier in indices_of}
        scans = []
        for identifier, rows in rows_of.items():
            if identifier in spelt:
                candidates = {index: items[index] for index in indices_of[spelt[identifier]]}
                scans += self._scans_of(rows, candidates, origin, noun)
                continue
            for row in rows:
                self._report_unmatched(row, similar.get(loose(identifier)), origin, noun)
        return scans

    @property
    def id_name(self) -> str:
        """A name by which options can refer to the sheet's ID column."""
        return self.sheet.id_name

    def _note_matching(self, spelt: Mapping[str, str], item_ids: Iterable[str]) -> None:
        inexact = sorted(identifier for identifier, spelling in spelt.items() if identifier != spelling)
        if inexact:
            example = f"{inexact[0]} in the sheet with {spelt[inexact[0]]}"
            self.findings.notes.append(
                f"{len(inexact)} IDs were matched one-to-one across spellings, such as {example}."
            )
        self.note_strays(set(item_ids) - set(spelt.values()) - {""})

    def note_strays(self, ids: Iterable[str]) -> None:
        """List the subjects who have data but are not in the sheet."""
        strays = sorted(ids, key=natural_key)
        if strays:
            self.findings.notes.append(
                f"Subjects with data but no row in the sheet ({len(strays)}): {listing(strays)}."
            )

    def _report_unmatched(self, row: int, similar: str | None, origin: object, noun: str) -> None:
        if row in self.unwanted or row in self._unmatched:
            return
        self._unmatched.add(row)
        identifier = self.sheet.ids[row]
        if similar:
            cause = f"The ID could mean {similar}, but that match is not one-to-one"
            self.lacks(identifier, cause, "Spell the IDs alike", origin)
        else:
            self.lacks(identifier, f"There is no {noun} for this subject", "Check the ID", origin)

    def _scans_of(self, rows: list[int], items: Mapping[int, Item], origin: object, noun: str) -> list[Scan]:
        """The scans of the rows of one ID, from its items by their index."""
        identifier = self.sheet.ids[rows[0]]
        indices = list(items)
        scans = []
        for row, share in zip(rows, self._shares(rows, list(items.values()))):
            chosen = [indices[position] for position in share]
            if row in self.unwanted:
                continue
            if not chosen:
                self._report_unmatched(row, None, origin, noun)
            elif len(chosen) > 1 and not (self.source.person or self.options.bids):
                cause = f"{len(chosen)} {noun}s match: {listing(items[index].place for index in chosen)}"
                remedy = f"Keep one, or declare repeated scans with `--person {self.id_name}`."
                self.findings.problems.append(Problem(cause, remedy, origin, identifier))
            else:
                for index in chosen:
                    scans.append(Scan(row, identifier, items[index].place, index, items[index].tags))
        return scans

    def _shares(self, rows: list[int], items: list[Item]) -> list[list[int]]:
        shares = share_out(self.sheet, rows, items)
        if shares is not None:
            return shares
        # Any pairing will do, as long as no column in which these rows differ is used.
        self._forbid_differing_columns(rows)
        return [list(range(first, len(items), len(rows))) for first in range(len(rows))]

    def _forbid_differing_columns(self, rows: list[int]) -> None:
        table = self.sheet.table
        remedy = "Add a session column to the sheet, and to the table or the pattern as {session}."
        unusable = dict(table.unusable)
        for column, heading in enumerate(table.header):
            values = {table.cells[row, column].strip().casefold() for row in rows}
            if len(values) > 1 and column not in unusable:
                cause = f"The rows of this ID differ in {heading}"
                cause += ", and nothing says which scan belongs to which row"
                unusable[column] = Problem(cause, remedy, table.path, self.sheet.ids[rows[0]])
        self.sheet = replace(self.sheet, table=replace(table, unusable=unusable))


def _is_by_id(given: Any, sheet: Sheet) -> TypeGuard[Mapping[Any, Any]]:
    """Whether entries are a dict, or a pandas Series whose index is text or holds the sheet's IDs."""
    import pandas as pd

    if not isinstance(given, pd.Series):
        return isinstance(given, Mapping)
    if isinstance(given.index, pd.RangeIndex) and given.index.start == 0:
        return False
    holds_ids = {loose(str(key)) for key in given.index} >= set(map(loose, sheet.ids))
    return holds_ids or bool(pd.api.types.is_string_dtype(given.index))


def _positions(ids: Iterable[str]) -> dict[str, list[int]]:
    positions = defaultdict(list)
    for position, identifier in enumerate(ids):
        positions[identifier].append(position)
    return positions


def _as_clause(sentence: str) -> str:
    return sentence[0].lower() + sentence[1:]
