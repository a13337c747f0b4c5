"""One reading of an input: what the readers share, and what each of them returns."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.choices import Basis, Choice
from eigenbrain.data.description import Description
from eigenbrain.data.inputs import Input
from eigenbrain.data.inputs.from_arrays import make_input
from eigenbrain.data.participants import Sheet
from eigenbrain.errors import Findings, InputError, Problem, listing
from eigenbrain.formats.files import file_digest
from eigenbrain.options.declaration import PathLike
from eigenbrain.options.inputs import InputOptions
from eigenbrain.options.source import Source
from eigenbrain.readers.matching import Item, loose, share_out, spellings
from eigenbrain.readers.patterns import find_files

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
class Loaded:
    """What a reader returns: an entry of ``data``, and of ``frames`` if known, for each scan."""

    scans: Sequence[Scan]
    data: Any
    description: Description
    frames: Array | None = None
    #: Scans x points of ``description.grid``, for 3D images.
    voxels: Array | None = None

    def as_input(self, choices: Sequence[Choice]) -> Input:
        """These values as an input, with the reader's record."""
        places = np.array([scan.place for scan in self.scans], dtype=object)
        fields: dict[str, Any] = {"frames": self.frames, "places": places, "choices": tuple(choices)}
        if self.voxels is not None:
            fields["voxels"] = self.voxels
        return make_input(self.data, self.description, **fields)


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
        if len(self.source.inputs) <= 1:
            self.leave_out(identifier, cause, remedy, file)

    def leave_out(self, identifier: str, cause: str, remedy: str, file: object) -> None:
        """A subject has no usable data: a problem, unless leaving it out was asked for."""
        if self.source.skip_missing:
            self.findings.excluded.append((identifier, cause[0].lower() + cause[1:]))
        else:
            remedy = f"{remedy}, or leave such subjects out with --skip-missing."
            self.findings.problems.append(Problem(cause, remedy, file, identifier))

    def each(self, scans: Sequence[Scan], read: Callable[[Scan], T | None]) -> dict[Scan, T]:
        """``read`` of every scan. A scan that fails becomes a problem, and the others go on."""
        results = {}
        for scan in scans:
            with self.findings.collecting(scan.place, scan.id):
                if (result := read(scan)) is not None:
                    results[scan] = result
        if not results:
            self.findings.raise_problems()
            raise InputError(
                "No subject is left", "Check the IDs, the labels and the files.", self.sheet.table.path
            )
        return results

    def files(self, pattern: PathLike) -> list[Scan]:
        """The file or files of each row."""
        items = find_files(pattern, self.sheet)
        if not items:
            cause = f"No file matches this pattern for any ID, such as {listing(self.sheet.ids[:3])}"
            raise InputError(cause, "Check the pattern, and the ID column (--id).", pattern)
        return self.join(items, pattern, "file")

    def join(self, items: Sequence[Item], origin: object, noun: str) -> list[Scan]:
        """Match items to the wanted rows by ID, and report rows with none or with too many."""
        rows, indices = defaultdict(list), defaultdict(list)
        for row, identifier in enumerate(self.sheet.ids):
            rows[identifier].append(row)
        for index, item in enumerate(items):
            indices[item.id].append(index)
        spelt, scans = spellings(rows, indices), []
        if inexact := [(own, other) for own, other in sorted(spelt.items()) if own != other]:
            example = "{} in the sheet with {}".format(*inexact[0])
            self.findings.notes.append(
                f"{len(inexact)} IDs were matched one-to-one across spellings, such as {example}."
            )
        near = {loose(name): name for name in indices}
        for identifier, own in rows.items():
            found = indices.get(spelt.get(identifier, ""), [])
            shares = self._shares(own, [items[index] for index in found]) if found else [[]] * len(own)
            for row, share in zip(own, shares):
                if row in self.unwanted:
                    continue
                if not found and loose(identifier) in near:
                    cause = f"The ID could mean {near[loose(identifier)]}, but that match is not one-to-one"
                    self.lacks(identifier, cause, "Spell the IDs alike", origin)
                elif not share:
                    self.lacks(identifier, f"There is no {noun} for this subject", "Check the ID", origin)
                elif len(share) > 1 and not self.source.person:
                    cause = f"{len(share)} {noun}s match: {listing(items[found[k]].place for k in share)}"
                    remedy = f"Keep one, or declare repeated scans with --person {self.id_name}."
                    self.findings.problems.append(Problem(cause, remedy, origin, identifier))
                else:
                    chosen = [found[k] for k in share]
                    scans += [Scan(row, identifier, items[i].place, i, items[i].tags) for i in chosen]
        return scans

    @property
    def id_name(self) -> str:
        return self.sheet.table.header[self.sheet.id_column] or "participant_id"

    def _shares(self, rows: list[int], items: list[Item]) -> list[list[int]]:
        if (shares := share_out(self.sheet, rows, items)) is not None:
            return shares
        # Any pairing will do, as long as no column in which these rows differ is used.
        table = self.sheet.table
        problems = {
            column: Problem(
                f"The rows of this ID differ in {name}, and nothing says which scan belongs to which row",
                "Add a session column to the sheet, and to the table or the pattern as {session}.",
                table.path,
                self.sheet.ids[rows[0]],
            )
            for column, name in enumerate(table.header)
            if len({table.cells[row, column].strip().casefold() for row in rows}) > 1
        }
        self.sheet = replace(self.sheet, table=replace(table, unusable={**problems, **table.unusable}))
        return [list(range(place, len(items), len(rows))) for place in range(len(rows))]
