"""Volumes: 3D and PET scans give regional statistics and voxels; fMRI gives connectomes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from eigenbrain.data.atlas import Atlas, VoxelGrid
from eigenbrain.data.choices import Basis
from eigenbrain.data.description import Description
from eigenbrain.data.names import FEATURES
from eigenbrain.formats.images.loading import file_of
from eigenbrain.formats.stored import Stored
from eigenbrain.options.inputs import CLEANING_OPTIONS
from eigenbrain.readers.images.batch import measure_scans
from eigenbrain.readers.images.frames import (
    ScanFile,
    frame_durations,
    open_scan,
    settle_use,
)
from eigenbrain.readers.images.grid import voxel_grid
from eigenbrain.readers.images.measure import SeriesScan, StaticScan
from eigenbrain.readers.images.record import record_placing, record_scaling
from eigenbrain.readers.images.scaling import Divisor, divisor_for
from eigenbrain.readers.images.sketches import registration_of
from eigenbrain.readers.reading import Loaded, Reading, Scan
from eigenbrain.readers.timeseries.reduction import series_to_connectomes
from eigenbrain.readers.timeseries.timing import repetition_times
from eigenbrain.runtime import Arrays


def read_volumes(reading: Reading, sources: Mapping[Scan, Any], atlas: Atlas, regions: Description) -> Loaded:
    """Check every header, then measure every image."""
    files = reading.each(list(sources), lambda scan: open_scan(reading, sources[scan]))
    use, files = settle_use(reading, files)
    record_placing(reading, regions, "resampled to each scan by nearest neighbour", points="voxels")
    if use == "series":
        return _read_series(reading, files, atlas, regions)
    return _read_static(reading, files, atlas, regions)


def _with_registration(loaded: Loaded, measured: Mapping[Scan, Arrays], atlas: Atlas) -> Loaded:
    ids = [scan.id for scan in measured]
    registration = registration_of(ids, [result["sketch"] for result in measured.values()], atlas)
    return replace(loaded, extras={**loaded.extras, "registration": registration})


def _read_series(
    reading: Reading, files: Mapping[Scan, ScanFile], atlas: Atlas, description: Description
) -> Loaded:
    reading.refuse_idle(["reference"], "time series")
    method = "Each region's time series was the mean of its voxels."
    reading.record("Frames", "a time series", reading.basis("frames"), method)
    times = repetition_times(reading, {scan: file.image.tr for scan, file in files.items()})
    work = {scan: SeriesScan(image=file.image, atlas=atlas) for scan, file in files.items()}
    measured = measure_scans(reading, work)
    series = {scan: Stored(result["values"], tr=times[scan]) for scan, result in measured.items()}
    loaded = series_to_connectomes(reading, series, replace(description, kind="connectomes"))
    return _with_registration(loaded, measured, atlas)


def _divisor(reading: Reading, atlas: Atlas) -> tuple[Divisor, Basis]:
    """The scaling that was asked for, else the model's, else the default."""
    reference = reading.options.reference
    trained = reading.like
    if reference is not None:
        file = file_of(reference)
        if file and file.is_file():
            reading.digest(file)
        return divisor_for(reference, atlas), "stated"
    if trained is not None and trained.scaling:
        return Divisor(trained.scaling, trained.reference, trained.reference_name), "recognised"
    return divisor_for(None, atlas), "default"


def _grid(reading: Reading, atlas: Atlas) -> VoxelGrid | None:
    """Where to sample. For a model, only where it looks."""
    if reading.like is not None:
        return reading.like.grid
    grid = voxel_grid(atlas)
    return grid if grid.mask.any() else None


def _record_static(reading: Reading, description: Description, basis: Basis) -> None:
    record_scaling(reading, description, basis)
    method = "Each region was described by the mean, variance, skewness, kurtosis and entropy of its voxels."
    reading.record("Features", ", ".join(FEATURES), "default", method)
    if description.grid is not None:
        sampling = f"{len(description.grid.points):,} points in the atlas, {description.grid.step:g} mm apart"
        # It has no sentence for the Methods text, since only some models look at voxels.
        reading.record("Voxels", sampling, "default")


def _read_static(
    reading: Reading, files: Mapping[Scan, ScanFile], atlas: Atlas, description: Description
) -> Loaded:
    if any(file.is_4d for file in files.values()):
        remedy = "Leave it out; or, if the images are time series, say `--frames series`."
        reading.refuse_idle(CLEANING_OPTIONS, "frames that are averaged", remedy)
    reading.refuse_idle(CLEANING_OPTIONS, "3D images")
    divisor, basis = _divisor(reading, atlas)
    grid = _grid(reading, atlas)
    work = {
        scan: StaticScan(
            image=files[scan].image,
            atlas=atlas,
            divisor=divisor,
            grid=grid,
            durations=durations,
            sketched=True,
        )
        for scan, durations in frame_durations(reading, files).items()
    }
    measured = measure_scans(reading, work)
    description = replace(
        description,
        kind="regional" if grid is None else "voxels",
        features=FEATURES,
        scaling=divisor.scaling,
        reference=divisor.mask,
        reference_name=divisor.name,
        grid=grid,
    )
    _record_static(reading, description, basis)
    values = np.array([result["values"] for result in measured.values()])
    extras = {}
    if grid is not None:
        extras["voxels"] = np.array([result["voxels"] for result in measured.values()])
    return _with_registration(Loaded(list(measured), values, description, extras=extras), measured, atlas)
