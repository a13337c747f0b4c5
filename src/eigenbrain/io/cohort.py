"""A cohort in memory: each subject's features beside their row of the sheet."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from eigenbrain.arrays import Array, Kind
from eigenbrain.errors import InputError, listing, require_choice
from eigenbrain.features.connectivity import present_regions
from eigenbrain.features.graphs import as_graphs, as_stack
from eigenbrain.io.census import Census, take_census
from eigenbrain.io.connectomes import read_connectomes
from eigenbrain.io.files import Findings
from eigenbrain.io.images import read_images
from eigenbrain.io.matrix_values import settle_values
from eigenbrain.io.persons import find_persons
from eigenbrain.io.reading import Loaded, Reading, Scan
from eigenbrain.io.regional import read_regional
from eigenbrain.io.schema import Schema, numbered
from eigenbrain.io.series import read_series
from eigenbrain.io.sheet import ID, Sheet, read_sheet
from eigenbrain.io.source import Source, flag, names_of
from eigenbrain.io.tables import table_from_columns
from eigenbrain.io.tu import LABEL, graph_sheet, read_graphs
from eigenbrain.models.layout import input_kind
from eigenbrain.runtime import running

READERS: dict[str, Callable[[Reading], Loaded]] = {
    "images": read_images,
    "regional": read_regional,
    "timeseries": read_series,
    "connectomes": read_connectomes,
    "graphs": read_graphs,
}
_MOST_UNNAMED_FEATURES = 9
#: The options that can give each kind of input.
_FORMS: dict[Kind, tuple[str, ...]] = {
    "regional": ("regional", "images"),
    "connectomes": ("connectomes", "timeseries", "images"),
    "graphs": ("graphs",),
}


@dataclass(frozen=True, repr=False, eq=False)
class Cohort:
    """Subjects with their features. Make one with ``Cohort.read`` or ``Cohort.from_arrays``.

    ``data`` is subjects x regions x features, subjects x regions x regions, or a list of graphs, with NaN for
    a missing region. It is the ``X`` that estimators take.
    """

    data: Any
    sheet: Sheet
    schema: Schema
    #: Where each row came from.
    places: Array
    #: Frames in each scan, where known.
    frames: Array | None = None
    #: The ID of each row that was left out, and why.
    excluded: tuple[tuple[str, str], ...] = ()
    notes: tuple[str, ...] = ()
    hashes: Mapping[str, str] = field(default_factory=dict)
    source: Source = field(default_factory=Source)

    @classmethod
    def read(cls, participants: Any = None, *, like: Any = None, **options: Any) -> "Cohort":
        """Read a sheet (a file or a DataFrame) and its imaging data. ``InputError`` lists every problem.

        The options are the command line's, such as ``regional="values.csv"``, or ``images="scans/{id}.nii"``
        with ``atlas=``. ``like`` is a trained model, whose atlas and preprocessing are then used.
        """
        findings = Findings()
        with running():
            cohort = read_cohort(Source(participants, **options), findings, like and like.schema)
        findings.raise_problems()
        return cohort

    @classmethod
    def from_arrays(
        cls,
        data: Any,
        participants: Any = None,
        *,
        regions: Sequence[str] | None = None,
        features: Sequence[str] | None = None,
        frames: Any = None,
        kind: Kind | None = None,
        like: Any = None,
    ) -> "Cohort":
        """From regional values, connectomes or graphs, and a DataFrame or dict of columns in the same order.

        IDs come from a ``participant_id`` column, and are otherwise numbers from 1. Graphs of one size
        count as connectomes, whose nodes match; ``kind="graphs"`` says that their nodes are unrelated.
        """
        regions = getattr(data, "regions", None) if regions is None else regions
        features = getattr(data, "features", None) if features is None else features
        table = table_from_columns({ID: numbered(len(data))} if participants is None else participants)
        if len(table.cells) != len(data) or (frames is not None and len(frames) != len(data)):
            raise InputError(
                f"There are data for {len(data)} subjects, and {len(table.cells)} rows", "Give one each."
            )
        columns = dict(zip(table.header, table.cells.T))
        sheet = read_sheet(columns if table.find(ID) is not None else {ID: numbered(len(data)), **columns})
        reading = Reading(Source(), sheet, Findings(), like and like.schema)
        loaded = _from_memory(reading, data, kind or (like and like.schema.kind), regions, features)
        reading.findings.raise_problems()
        return _assemble(
            reading, replace(loaded, frames=None if frames is None else np.asarray(frames, float))
        )

    def __len__(self) -> int:
        return len(self.sheet.ids)

    def __repr__(self) -> str:
        return f"<Cohort of {len(self)} scans: {self.kind}, {len(self.regions)} regions>"

    @property
    def kind(self) -> Kind:
        return self.schema.kind

    @property
    def ids(self) -> Array:
        return self.sheet.ids

    @property
    def regions(self) -> tuple[str, ...]:
        return self.schema.regions

    def column(self, name: str) -> Array:
        """A column of the sheet as text, each value under its commonest spelling: ``y`` for an estimator."""
        return self.sheet.categories(name).astype(str)

    @cached_property
    def present(self) -> Array:
        """Subjects x regions: which regions have values."""
        if self.kind == "graphs":
            return np.ones((len(self), 0), dtype=bool)
        return present_regions(self.data) if self.kind == "connectomes" else ~np.isnan(self.data).all(2)

    @property
    def coverage(self) -> Array:
        """The share of regions that each subject has."""
        return np.asarray(self.present.mean(1)) if self.present.size else np.ones(len(self))

    def census(self, label: str | None = None, site: str | None = None) -> Census:
        """Subjects by class, sex and site, with their ages, coverage and scan lengths."""
        coverage = None if self.kind == "graphs" else self.coverage
        return take_census(self.sheet, coverage, self.frames, label_column(self.source, label), site)

    def take(self, rows: Array) -> Self:
        """Some of the rows, in a given order."""
        if np.array_equal(rows, np.arange(len(self))):
            return self
        data = [self.data[row] for row in rows] if self.kind == "graphs" else self.data[rows]
        frames = None if self.frames is None else self.frames[rows]
        return replace(self, data=data, sheet=self.sheet.take(rows), places=self.places[rows], frames=frames)


def _from_memory(reading: Reading, data: Any, stated: Kind | None, regions: Any, features: Any) -> Loaded:
    require_choice("kind", kind := stated or input_kind(data, tuple(_FORMS)), _FORMS)
    scans = [Scan(row, name, f"row {row + 1}") for row, name in enumerate(reading.sheet.ids)]
    if kind == "graphs":
        return Loaded(scans, as_graphs(data), Schema(kind))
    values = np.array(as_stack(data) if kind == "connectomes" else data, dtype=np.float64)
    if values.ndim not in (2, 3) or not values.size or (kind == "regional" and np.isinf(values).any()):
        raise InputError(
            f"The data have shape {values.shape}, or are infinite", "Give subjects x regions x features."
        )
    values = values.reshape(*values.shape[:2], -1)
    if kind == "regional" and not stated and features is None and values.shape[2] > _MOST_UNNAMED_FEATURES:
        cause = f"Data of shape {values.shape} could be time series, or regions x features"
        raise InputError(
            cause, 'Turn each series into a matrix with connectivity(), or give kind="regional".'
        )
    names = numbered(values.shape[1]) if regions is None else tuple(map(str, regions))
    features = (
        () if kind == "connectomes" else numbered(values.shape[2]) if features is None else tuple(features)
    )
    if len(set(names)) != values.shape[1] or len(features) not in (0, values.shape[2]):
        raise InputError(f"The names do not fit data of shape {values.shape}", "Give each its own name.")
    loaded = Loaded(scans, values, Schema(kind, names, regions is not None, features))
    return settle_values(reading, loaded) if kind == "connectomes" else loaded


def _assemble(reading: Reading, loaded: Loaded) -> Cohort:
    findings = reading.findings
    cohort = Cohort(
        loaded.data,
        reading.sheet.take([scan.row for scan in loaded.scans]),
        loaded.schema,
        np.array([scan.place for scan in loaded.scans], dtype=object),
        loaded.frames,
        tuple(dict.fromkeys(findings.excluded)),
        hashes=reading.hashes,
        source=reading.source,
    )
    if not cohort.present.all():
        lacking = (~cohort.present).sum(0)
        worst = [
            f"{cohort.regions[r]} ({lacking[r]})" for r in np.argsort(-lacking, kind="stable") if lacking[r]
        ]
        subjects = (cohort.coverage < 1).sum()
        findings.notes.append(
            f"Regions are missing in {subjects} of {len(cohort)} scans: {listing(worst, 5)}."
        )
    return replace(cohort, notes=tuple(dict.fromkeys(findings.notes)))


def open_sheet(source: Source) -> Sheet:
    """A source's participants, which are quick to read and to check."""
    source.check()
    return (
        graph_sheet(source.graphs)
        if source.graphs
        else read_sheet(source.participants, source.id, source.label)
    )


def label_column(source: Source, label: str | None) -> str | None:
    """The label column, which a TU folder need not name."""
    return label or source.label or (LABEL if source.graphs else None)


def read_cohort(source: Source, findings: Findings, like: Schema | None = None) -> Cohort:
    """The subjects that can be read. Problems with the others go to ``findings``."""
    reading = Reading(source, open_sheet(source), findings, like)
    if like and source.form not in _FORMS[like.kind]:
        cause = f"The model takes {like.kind} input, which {flag(source.form)} does not give"
        raise InputError(cause, f"Use {listing(map(flag, _FORMS[like.kind]))}.")
    if isinstance(source.participants, str | os.PathLike):
        reading.digest(source.participants)
    if source.label:
        with findings.collecting():
            unwanted = reading.sheet.unlabelled(source.label, names_of(source.classes))
            findings.excluded += [(reading.sheet.ids[row], reason) for row, reason in unwanted.items()]
            reading.unwanted = set(unwanted)
    try:
        loaded = READERS[source.form](reading)
        with findings.collecting():
            find_persons(
                reading.sheet.take([scan.row for scan in loaded.scans]), loaded.data, source.person, findings
            )
        return _assemble(reading, loaded)
    except InputError as error:
        raise InputError(list(dict.fromkeys(findings.problems + error.problems))) from None
