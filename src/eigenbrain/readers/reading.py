"""One reading of an input: what the readers share, and what each of them returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.choices import Basis, Choice
from eigenbrain.data.cleaning import Cleaning
from eigenbrain.data.description import Description
from eigenbrain.data.inputs import Input
from eigenbrain.data.inputs.from_arrays import make_input
from eigenbrain.data.participants import Sheet
from eigenbrain.errors import Findings, InputError, Problem, listing
from eigenbrain.formats.bids_sidecars import Sidecar, read_sidecar
from eigenbrain.formats.files import file_digest
from eigenbrain.options.declaration import PathLike
from eigenbrain.options.inputs import InputOptions
from eigenbrain.options.source import Source
from eigenbrain.spelling import flag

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
    unmatched: set[int] = field(default_factory=set, init=False)

    @property
    def trained_cleaning(self) -> Cleaning | None:
        """How the model's training series were cleaned, when subjects are read for one."""
        if self.like is None:
            return None
        return self.like.cleaning

    def record(self, topic: str, value: str, basis: Basis, method: str = "") -> None:
        """Say what was taken for what. ``method`` is a sentence for the Methods text."""
        choice = Choice(topic, value, basis, method)
        if choice not in self.choices:
            self.choices.append(choice)

    def basis(self, option: str) -> Basis:
        """How something was settled that an option can state, and that is otherwise recognised."""
        if self.options.given([option]):
            return "stated"
        return "recognised"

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

    def refuse_idle(self, names: Sequence[str], what: str, remedy: str = "Leave it out.") -> None:
        """Refuse options that do not fit what the data turned out to be, unless other inputs share them."""
        self.declined.update(self.options.given(names))
        idle = self.options.given_alone(names)
        if idle:
            raise InputError(f"{listing(map(flag, idle))} does not apply to {what}", remedy)

    def sidecar(self, path: PathLike) -> Sidecar:
        """What a scan's sidecars say. They join the record of the inputs."""
        sidecar = read_sidecar(path)
        for file in sidecar.files:
            self.digest(file)
        return sidecar


def _as_clause(sentence: str) -> str:
    return sentence[0].lower() + sentence[1:]
