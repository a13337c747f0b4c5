"""Dense CIFTI: a dtseries gives a connectome, and a dscalar each parcel's mean in each map."""

import re
from collections.abc import Mapping
from dataclasses import replace
from statistics import mode
from typing import Any

import numpy as np

from eigenbrain.arrays import Array, mean_present
from eigenbrain.data.description import Description
from eigenbrain.data.names import numbered
from eigenbrain.data.surface_atlas import SurfaceAtlas
from eigenbrain.errors import InputError, listing
from eigenbrain.formats.images.loading import require_image
from eigenbrain.formats.stored import Stored
from eigenbrain.formats.tables.table import name_key
from eigenbrain.options.inputs import CLEANING_OPTIONS
from eigenbrain.readers.images.batch import measure_scans
from eigenbrain.readers.images.record import record_placing
from eigenbrain.readers.images.scaling import declines_scaling
from eigenbrain.readers.images.vertices import DenseScan
from eigenbrain.readers.reading import Loaded, Reading, Scan
from eigenbrain.readers.timeseries.reduction import series_to_connectomes
from eigenbrain.readers.timeseries.runs import LEAST_FRAMES
from eigenbrain.readers.timeseries.timing import repetition_times
from eigenbrain.runtime import Arrays

_MEAN = ("mean",)


def _work(reading: Reading, source: Any, atlas: SurfaceAtlas) -> DenseScan:
    require_image(source)
    return DenseScan(source=source, atlas=atlas, maps_are_frames=reading.options.frames is not None)


def _of_one_kind(reading: Reading, measured: Mapping[Scan, Arrays]) -> tuple[bool, dict[Scan, Arrays]]:
    """Whether the files are time series, and those that are of the usual kind."""
    if reading.options.frames:
        return reading.options.frames == "series", dict(measured)
    are_series = 2 * sum(not result["maps"].size for result in measured.values()) > len(measured)

    def fitting(scan: Scan) -> Arrays:
        if are_series == bool(measured[scan]["maps"].size):
            kind = "dscalar" if are_series else "dtseries"
            raise InputError(f"This is a {kind}, unlike most of the others", "Give one kind of file.")
        return measured[scan]

    return are_series, reading.each(list(measured), fitting)


def _map_names(scan: Scan, maps: Array) -> tuple[str, ...]:
    """Names that can be compared between subjects, and with a table's. The HCP puts the ID before each."""
    if len(maps) == 1:
        return _MEAN
    own_id = re.compile(rf"^(sub-)?{re.escape(scan.id.removeprefix('sub-'))}[_. ]")
    names = tuple(name_key(own_id.sub("", str(name))).strip("_") for name in maps)
    if not all(names) or len(set(names)) < len(names):
        return numbered(len(names))
    return names


def _read_maps(reading: Reading, measured: Mapping[Scan, Arrays], regions: Description) -> Loaded:
    remedy = "Leave it out; or, for time series, say `--frames series`."
    reading.refuse_idle(CLEANING_OPTIONS, "maps", remedy)
    names: dict[Scan, tuple[str, ...]] = {}
    values = {}
    for scan, result in measured.items():
        if reading.options.frames:
            method = "The frames of each scan were averaged, with equal weights."
            reading.record("Frames", "averaged, with equal weights", "stated", method)
            names[scan] = _MEAN
            values[scan] = mean_present(result["values"], axis=0, otherwise=np.nan)[None]
        else:
            names[scan] = _map_names(scan, result["maps"])
            values[scan] = result["values"]
    features = mode(names.values())

    def in_order(scan: Scan) -> Array:
        if set(names[scan]) != set(features):
            cause = f"This file's maps are {listing(names[scan], 4)}, and the others' {listing(features, 4)}"
            raise InputError(cause, "Give the same maps, under the same names, for everyone.")
        return np.asarray(values[scan][[names[scan].index(name) for name in features]].T)

    ordered = reading.each(list(values), in_order)
    method = "Each region was described by the mean of its vertices in each map, with values as stored."
    reading.record("Features", f"the mean of each map, as stored: {listing(features)}", "recognised", method)
    description = replace(regions, features=features, scaling="none")
    return Loaded(list(ordered), np.array(list(ordered.values())), description)


def _read_series(reading: Reading, measured: Mapping[Scan, Arrays], regions: Description) -> Loaded:
    most_frames = max(len(result["values"]) for result in measured.values())
    if most_frames < LEAST_FRAMES and not reading.options.frames:
        cause = f"No file has over {most_frames} frames, which is too few for a time series"
        raise InputError(cause, "To average the frames, give `--frames average`.", next(iter(measured)).place)
    method = "Each region's time series was the mean of its vertices."
    reading.record("Frames", "a time series", reading.basis("frames"), method)
    in_headers = {scan: float(result["tr"]) or None for scan, result in measured.items()}
    times = repetition_times(reading, in_headers)
    series = {scan: Stored(measured[scan]["values"], tr=tr) for scan, tr in times.items()}
    return series_to_connectomes(reading, series, replace(regions, kind="connectomes"))


def read_surfaces(
    reading: Reading, sources: Mapping[Scan, Any], atlas: SurfaceAtlas, regions: Description
) -> Loaded:
    """Average every file over the atlas's parcels."""
    if not declines_scaling(reading.options.reference):
        reading.refuse_idle(["reference"], "CIFTI files, whose values are used as stored")
    work = reading.each(list(sources), lambda scan: _work(reading, sources[scan], atlas))
    are_series, measured = _of_one_kind(reading, measure_scans(reading, work))
    record_placing(reading, regions, "matched to each scan by brain structure and vertex", points="vertices")
    if are_series:
        return _read_series(reading, measured, regions)
    return _read_maps(reading, measured, regions)
