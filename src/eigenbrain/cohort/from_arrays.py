"""Values in memory, as inputs on the rows of a sheet."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from eigenbrain.arrays import Array, Kind
from eigenbrain.cohort.audit import audit
from eigenbrain.cohort.scans import Gathered
from eigenbrain.data.alignment import pair_inputs
from eigenbrain.data.description import Description
from eigenbrain.data.id_column import ID
from eigenbrain.data.inputs import Input
from eigenbrain.data.inputs.from_arrays import infer_kind
from eigenbrain.data.inputs.graphs import describe_graphs
from eigenbrain.data.names import numbered
from eigenbrain.data.participants import Sheet, read_sheet
from eigenbrain.errors import Findings, InputError, require_choice
from eigenbrain.features.graphs import as_graphs, as_stack
from eigenbrain.formats.tables.table import table_from_columns
from eigenbrain.options.inputs import InputOptions
from eigenbrain.options.source import Source
from eigenbrain.readers.connectomes.values import settle_values
from eigenbrain.readers.reading import Loaded, Reading, Scan
from eigenbrain.readers.regional.data_frames import read_frame

_KINDS: tuple[Kind, ...] = ("regional", "connectomes", "graphs")
_MOST_UNNAMED_FEATURES = 9


def _sheet(participants: Any, n_subjects: int) -> Sheet:
    numbers = {ID: numbered(n_subjects)}
    table = table_from_columns(numbers if participants is None else participants)
    if len(table.cells) != n_subjects:
        cause = f"There are data for {n_subjects} subjects, and {len(table.cells)} rows"
        raise InputError(cause, "Give one each.")
    columns = dict(zip(table.header, table.cells.T))
    if table.find(ID) is None:
        return read_sheet(numbers | columns)
    return read_sheet(columns)


def _describe(shape: tuple[int, ...], kind: Kind, regions: Any, features: Any) -> Description:
    names = numbered(shape[1]) if regions is None else tuple(map(str, regions))
    if kind == "connectomes":
        features = ()
    elif features is None:
        features = numbered(shape[2])
    if len(names) != shape[1] or len(set(names)) < len(names) or len(features) not in (0, shape[2]):
        raise InputError(f"The names do not fit data of shape {shape}", "Give each its own name.")
    return Description(kind, regions=names, named=regions is not None, features=tuple(features))


def _regional_values(data: Any, could_be_series: bool) -> Array:
    values = np.array(data, dtype=np.float64)
    if values.ndim not in (2, 3) or not values.size or np.isinf(values).any():
        cause = f"The data have shape {values.shape}, or are infinite"
        raise InputError(cause, "Give subjects x regions x features.")
    values = values.reshape(*values.shape[:2], -1)
    if could_be_series and values.shape[2] > _MOST_UNNAMED_FEATURES:
        cause = f"Data of shape {values.shape} could be time series, or regions x features"
        remedy = 'Give series to Cohort.read(sheet, timeseries=...), or say kind="regional".'
        raise InputError(cause, remedy)
    return values


def _load(reading: Reading, data: Any, stated: Mapping[str, Any]) -> Loaded:
    """One input. ``stated`` holds what the caller said of it."""
    known_kind = stated["kind"] or (reading.like and reading.like.without_voxels().kind)
    kind = known_kind or infer_kind(data, _KINDS)
    require_choice("kind", kind, _KINDS)
    scans = [Scan(row, name, f"row {row + 1}") for row, name in enumerate(reading.sheet.ids)]
    if kind == "graphs":
        graphs = as_graphs(data)
        return Loaded(scans, graphs, describe_graphs(graphs))
    regions = stated["regions"]
    if regions is None:
        regions = getattr(data, "regions", getattr(data, "columns", None))
    features = stated["features"]
    if features is None:
        features = getattr(data, "features", None)
    if kind == "regional" and np.ndim(data) == 2:
        loaded = read_frame(reading, scans, data, _describe((*np.shape(data), 1), kind, regions, features))
        return replace(loaded, data=_regional_values(loaded.data, could_be_series=False))
    if kind == "regional":
        values = _regional_values(data, could_be_series=not known_kind and features is None)
        return Loaded(scans, values, _describe(values.shape, kind, regions, features))
    values = np.array(as_stack(data))
    return settle_values(reading, Loaded(scans, values, _describe(values.shape, kind, regions, features)))


def _as_input(reading: Reading, data: Any, stated: Mapping[str, Any]) -> Input:
    n_subjects = len(reading.sheet.ids)
    frames = stated["frames"]
    if len(data) != n_subjects or (frames is not None and len(frames) != n_subjects):
        raise InputError(f"Not every array has {n_subjects} subjects", "Give a row for each subject.")
    loaded = _load(reading, data, stated)
    reading.sheet = reading.sheet.with_columns(loaded.set_aside)
    rows = [scan.row for scan in loaded.scans]
    if frames is not None:
        loaded = replace(loaded, frames=np.asarray(frames, dtype=np.float64)[rows])
    measured = loaded.as_input(reading.choices)
    if len(rows) == n_subjects:
        return measured
    positions = np.full(n_subjects, -1)
    positions[rows] = np.arange(len(rows))
    return measured.spread(positions)


def _for_input(value: Any, name: str) -> Any:
    if isinstance(value, Mapping):
        return value.get(name)
    return value


def gather_arrays(
    data: Any,
    participants: Any,
    stated: Mapping[str, Any],
    like: Mapping[str, Description] | None,
    findings: Findings,
) -> Gathered:
    """``stated`` holds the other arguments of ``Cohort.from_arrays``, by name."""
    arrays = dict(data) if isinstance(data, Mapping) else {"": data}
    if not arrays:
        raise InputError("No data were given", "Give at least one input.")
    sheet = _sheet(participants, len(next(iter(arrays.values()))))
    trained = {}
    if like is not None:
        offered = {name: (infer_kind(values, _KINDS),) for name, values in arrays.items()}
        trained = {name: like[other].as_read() for name, other in pair_inputs(offered, like).items()}
    source = Source(inputs=dict.fromkeys(arrays, InputOptions()))
    inputs = {}
    lacking = {}
    for name, values in arrays.items():
        of_input = {key: _for_input(value, name) for key, value in stated.items()}
        options = InputOptions(columns=of_input["columns"], drop=of_input["drop"])
        reading = Reading(
            source=source, options=options, sheet=sheet, findings=findings, like=trained.get(name)
        )
        measured = _as_input(reading, values, of_input)
        inputs[name or measured.description.kind] = measured
        lacking[name] = reading.lacking
        sheet = reading.sheet
    return audit(Gathered(sheet=sheet, inputs=inputs, lacking=lacking), findings)
