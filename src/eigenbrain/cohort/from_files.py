"""A source's files, read into inputs on the rows of its sheet."""

import os
from collections.abc import Callable, Mapping

from eigenbrain.arrays import Kind
from eigenbrain.cohort.audit import audit
from eigenbrain.cohort.gathered import Gathered
from eigenbrain.cohort.joining import join_scans
from eigenbrain.cohort.persons import find_persons
from eigenbrain.data.alignment import pair_inputs
from eigenbrain.data.description import Description
from eigenbrain.data.participants import Sheet, read_sheet
from eigenbrain.errors import Findings, InputError, listing
from eigenbrain.formats.files import file_digest
from eigenbrain.options.declaration import names_of
from eigenbrain.options.source import Source
from eigenbrain.readers.connectomes.reader import read_connectomes
from eigenbrain.readers.graphs import graph_sheet, read_graphs
from eigenbrain.readers.images.reader import read_images
from eigenbrain.readers.reading import Loaded, Reading
from eigenbrain.readers.regional.reader import read_regional
from eigenbrain.readers.timeseries.reader import read_series
from eigenbrain.spelling import flag

READERS: dict[str, Callable[[Reading], Loaded]] = {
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


def _join(readings: Mapping[str, Reading], loaded: Mapping[str, Loaded], sheet: Sheet) -> Gathered:
    inputs = {name: each.as_input(readings[name].choices) for name, each in loaded.items()}
    any_reading = next(iter(readings.values()))
    if len(inputs) == 1:
        rows = [scan.row for each in loaded.values() for scan in each.scans]
        return Gathered(sheet.take(rows), inputs, any_reading.hashes)
    joined_rows, positions = join_scans({name: each.scans for name, each in loaded.items()})
    for row in sorted(set(range(len(sheet.ids))) - set(joined_rows.tolist()) - any_reading.unwanted):
        any_reading.leave_out(
            sheet.ids[row], "There are no data of any input", "Check the ID", sheet.table.path
        )
    spread = {name: each.spread(positions[name]) for name, each in inputs.items()}
    return Gathered(sheet.take(joined_rows), spread, any_reading.hashes)


def gather_files(source: Source, findings: Findings, like: Mapping[str, Description] | None) -> Gathered:
    """Read every input. ``like`` describes a model's inputs, when subjects are read for one."""
    sheet = open_sheet(source)
    trained = _trained_like(source, like)
    unwanted = _unwanted_rows(source, sheet, findings)
    hashes = {}
    if isinstance(source.participants, str | os.PathLike):
        hashes[str(source.participants)] = file_digest(source.participants)
    readings = {}
    loaded = {}
    for name, options in source.inputs.items():
        readings[name] = Reading(
            source=source,
            options=options,
            sheet=sheet,
            findings=findings,
            like=trained.get(name),
            unwanted=unwanted,
            hashes=hashes,
        )
        with findings.collecting():
            loaded[name] = READERS[options.form](readings[name])
        sheet = readings[name].sheet  # A reader may find that some columns must not be used.
    if len(loaded) < len(readings):
        findings.raise_problems()
    gathered = audit(_join(readings, loaded, sheet), findings)
    with findings.collecting():
        find_persons(gathered.sheet, gathered.inputs, source.person, findings)
    return gathered
