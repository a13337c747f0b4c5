"""A source's files, read into inputs on the rows of its sheet."""

import os
from collections.abc import Callable, Collection, Mapping

import numpy as np

from eigenbrain.arrays import Array, Kind
from eigenbrain.cohort.audit import audit
from eigenbrain.cohort.joining import join_scans
from eigenbrain.cohort.motion import with_motion_columns, within_limits
from eigenbrain.cohort.scans import Gathered
from eigenbrain.cohort.sessions import with_sessions
from eigenbrain.data.alignment import pair_inputs
from eigenbrain.data.choices import Basis
from eigenbrain.data.description import Description
from eigenbrain.data.participants import Sheet, read_sheet
from eigenbrain.errors import Findings, InputError, listing
from eigenbrain.formats.files import file_digest
from eigenbrain.formats.headings.layouts import IDS
from eigenbrain.options.declaration import names_of
from eigenbrain.options.source import Source
from eigenbrain.readers.bids.reader import read_bids
from eigenbrain.readers.connectomes.reader import read_connectomes
from eigenbrain.readers.graphs import graph_sheet, read_graphs
from eigenbrain.readers.images.reader import read_images
from eigenbrain.readers.reading import Loaded, Reading
from eigenbrain.readers.regional.reader import read_regional
from eigenbrain.readers.timeseries.reader import read_series
from eigenbrain.spelling import flag

READERS: dict[str, Callable[[Reading], Loaded]] = {
    "bids": read_bids,
    "images": read_images,
    "regional": read_regional,
    "timeseries": read_series,
    "connectomes": read_connectomes,
    "graphs": read_graphs,
}
#: The kinds of input that each option can give.
_GIVES: dict[str, tuple[Kind, ...]] = {
    "regional": ("regional",),
    "connectomes": ("connectomes",),
    "timeseries": ("connectomes",),
    "images": ("regional", "connectomes"),
    "bids": ("regional", "connectomes"),
    "graphs": ("graphs",),
}


def open_sheet(source: Source) -> Sheet:
    """A source's participants, which are quick to read and to check."""
    if source.graphs:
        return graph_sheet(source.graphs)
    return read_sheet(source.participants, source.id, source.label or source.target)


def _trained_like(source: Source, like: Mapping[str, Description] | None) -> dict[str, Description]:
    """For each input, the description of the model's input that it stands for."""
    if like is None:
        return {}
    offered = {name: _GIVES[options.form] for name, options in source.inputs.items()}
    trained = {name: like[other].as_read() for name, other in pair_inputs(offered, like).items()}
    for name, description in trained.items():
        kind = description.without_voxels().kind
        if kind not in offered[name]:
            cause = f"The model takes {kind} input, which {flag(source.inputs[name].form)} does not give"
            raise InputError(cause, f"Use {listing(flag(form) for form in _GIVES if kind in _GIVES[form])}.")
    return trained


def _unwanted_rows(source: Source, sheet: Sheet, findings: Findings) -> set[int]:
    """Rows without the outcome, which need no file."""
    reasons: dict[int, str] = {}
    with findings.collecting():
        if source.target:
            reasons = sheet.unmeasured(source.target)
        elif source.label:
            reasons = sheet.unlabelled(source.label, names_of(source.classes))
    findings.excluded += [(sheet.ids[row], reason) for row, reason in reasons.items()]
    return set(reasons)


def _with_set_aside(sheet: Sheet, loaded: Loaded, positions: Array) -> Sheet:
    """The sheet with a table's columns that are no regions. A position of -1 has no row in that table."""
    columns = {
        heading: np.where(positions < 0, "", cells[positions])
        for heading, cells in loaded.set_aside.items()
        if heading
    }
    return sheet.with_columns(columns)


def _join(readings: Mapping[str, Reading], loaded: Mapping[str, Loaded], last: Reading) -> Gathered:
    """Every input on the rows that have any. ``last`` is the reading whose sheet is the latest."""
    rows, positions = join_scans({name: each.scans for name, each in loaded.items()})
    if len(loaded) > 1:  # A single reader has already said who is missing.
        for row in sorted(set(range(len(last.sheet.ids))) - set(rows.tolist()) - last.unwanted):
            cause = "There are no data of any input"
            last.leave_out(last.sheet.ids[row], cause, "Check the ID", last.sheet.table.path)
    sheet = last.sheet.take(rows)
    inputs = {}
    for name, each in loaded.items():
        measured = each.as_input(readings[name].choices)
        if (positions[name] >= 0).all():
            inputs[name] = measured.take(positions[name])
        else:
            inputs[name] = measured.spread(positions[name])
        sheet = _with_set_aside(sheet, each, positions[name])
    sheet = with_sessions(sheet, [(loaded[name].scans, positions[name]) for name in loaded])
    lacking = {name: reading.lacking for name, reading in readings.items()}
    return Gathered(sheet=sheet, inputs=inputs, hashes=last.hashes, lacking=lacking)


def _without_empty_scans(gathered: Gathered, reading: Reading) -> Gathered:
    """Leave out the scans of which the audit has left no value."""
    has_values = np.any([measured.available for measured in gathered.inputs.values()], axis=0)
    for identifier in gathered.sheet.ids[~has_values]:
        reading.leave_out(identifier, "Every value is missing", "Fill the row in", None)
    if not has_values.any():
        reading.findings.raise_problems()
        raise InputError("No subject is left", "Check the values.")
    return gathered.take(np.flatnonzero(has_values))


def _record_id_column(reading: Reading) -> None:
    if reading.source.graphs:
        return
    basis: Basis = "default"
    if reading.source.id:
        basis = "stated"
    elif reading.sheet.id_name in IDS:
        basis = "recognised"
    reading.record("ID column", reading.sheet.id_name, basis)


def _require_shared_options_used(readings: list[Reading]) -> None:
    served = {name for each in readings for name in each.options.shared if name not in each.declined}
    idle = sorted({name for each in readings for name in each.options.shared} - served)
    if idle:
        raise InputError(f"{listing(map(flag, idle))} fits none of the inputs", "Leave it out.")


def gather_files(
    source: Source,
    findings: Findings,
    like: Mapping[str, Description] | None,
    rows: Collection[int] | None = None,
) -> Gathered:
    """Read every input, for every row of the sheet or for some ``rows``.

    ``like`` describes a model's inputs, when subjects are read for one.
    """
    sheet = open_sheet(source)
    trained = _trained_like(source, like)
    unwanted = _unwanted_rows(source, sheet, findings)
    if rows is not None:
        unwanted |= set(range(len(sheet.ids))) - set(rows)
    hashes = {}
    if isinstance(source.participants, str | os.PathLike):
        hashes[str(source.participants)] = file_digest(source.participants)
    readings = {}
    loaded = {}
    for name, options in source.inputs.items():
        reading = Reading(
            source=source,
            options=options,
            sheet=sheet,
            findings=findings,
            like=trained.get(name),
            unwanted=unwanted,
            hashes=hashes,
        )
        readings[name] = reading
        _record_id_column(reading)
        with findings.collecting():
            loaded[name] = READERS[options.form](reading)
        sheet = reading.sheet  # A reader may find that some columns must not be used.
    if len(loaded) < len(readings):
        findings.raise_problems()
    _require_shared_options_used(list(readings.values()))
    gathered = with_motion_columns(_join(readings, loaded, reading))
    gathered = audit(within_limits(gathered, source, findings), findings)
    return _without_empty_scans(gathered, reading)
