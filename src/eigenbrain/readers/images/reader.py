"""The reader of ``--images``: 3D and PET scans give regional statistics and voxels; fMRI, connectomes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from eigenbrain.data.atlas import Atlas, VoxelGrid
from eigenbrain.data.choices import Basis
from eigenbrain.data.description import Description
from eigenbrain.data.names import FEATURES
from eigenbrain.errors import InputError, listing
from eigenbrain.formats.region_names import read_names
from eigenbrain.formats.stored import Stored
from eigenbrain.options.inputs import CLEANING_OPTIONS
from eigenbrain.readers.atlas import stated_atlas
from eigenbrain.readers.images.frames import (
    ScanFile,
    frame_durations,
    open_scan,
    repetition_times,
    settle_use,
    use_basis,
)
from eigenbrain.readers.images.grid import voxel_grid
from eigenbrain.readers.images.measure import (
    LEAST_COVERAGE,
    Measuring,
    SeriesScan,
    StaticScan,
    measure_images,
)
from eigenbrain.readers.images.scaling import Divisor, divisor_for
from eigenbrain.readers.reading import Loaded, Reading, Scan
from eigenbrain.readers.timeseries.reduction import series_to_connectomes
from eigenbrain.runtime import Arrays
from eigenbrain.spelling import flag


def read_images(reading: Reading) -> Loaded:
    """Check every header, then measure every image."""
    atlas, atlas_name = _atlas(reading)
    scans = reading.files(str(reading.options.images))
    use, files = settle_use(reading, reading.each(scans, lambda scan: open_scan(reading, scan)))
    description = Description(
        "regional", atlas.names, coordinates=atlas.centres, atlas=atlas, atlas_name=atlas_name
    )
    _record_regions(reading, description)
    if use == "series":
        return _read_series(reading, files, atlas, description)
    return _read_static(reading, files, atlas, description)


def _atlas(reading: Reading) -> tuple[Atlas, str | None]:
    """The atlas that was given, else the model's; and the name of its file."""
    options = reading.options
    if options.atlas:
        return stated_atlas(reading, options.atlas), Path(options.atlas).name
    trained = reading.like
    if trained is None or trained.atlas is None:
        raise InputError("--images needs an atlas", "Give a label image with --atlas.")
    atlas = trained.atlas
    reading.record("Atlas", f"the model's, {len(atlas.values)} regions", "recognised")
    if options.atlas_labels:
        atlas = replace(atlas, names=read_names(options.atlas_labels, atlas.values))
        reading.digest(options.atlas_labels)
        reading.record("Region names", Path(options.atlas_labels).name, "stated")
    return atlas, trained.atlas_name


def _record_regions(reading: Reading, description: Description) -> None:
    title = f"The atlas {description.atlas_name}" if description.atlas_name else "The model's atlas"
    method = (
        f"{title} ({len(description.regions)} regions) was resampled to each scan by nearest neighbour. "
        f"Zero and NaN voxels were background, and a region with signal in under {LEAST_COVERAGE:.0%} "
        "of its voxels was treated as missing."
    )
    reading.record("Background", "zero and NaN voxels", "default", method)


def _refuse_idle(reading: Reading, names: Sequence[str], what: str, remedy: str) -> None:
    reading.declined.update(reading.options.given(names))
    idle = reading.options.given_alone(names)
    if idle:
        raise InputError(f"{listing(map(flag, idle))} does not apply to {what}", remedy)


def _measure(reading: Reading, work: Mapping[Scan, Measuring]) -> dict[Scan, Arrays]:
    """The measures of each scan. Those that fail become problems."""
    results = dict(zip(work, measure_images(list(work.values()), reading.digest)))

    def checked(scan: Scan) -> Arrays:
        result = results[scan]
        if isinstance(result, InputError):
            raise result
        for file in work[scan].image.files:
            reading.digest(file)
        return result

    return reading.each(list(work), checked)


def _read_series(
    reading: Reading, files: Mapping[Scan, ScanFile], atlas: Atlas, description: Description
) -> Loaded:
    _refuse_idle(reading, ["reference"], "time series", "Leave it out.")
    method = "Each region's time series was the mean of its voxels."
    reading.record("Frames", "a time series", use_basis(reading), method)
    times = repetition_times(reading, files)
    work = {scan: SeriesScan(image=file.image, atlas=atlas) for scan, file in files.items()}
    measured = _measure(reading, work)
    series = {scan: Stored(result["values"], tr=times[scan]) for scan, result in measured.items()}
    return series_to_connectomes(reading, series, replace(description, kind="connectomes"))


def _divisor(reading: Reading, atlas: Atlas) -> tuple[Divisor, Basis]:
    """The scaling that was asked for, else the model's, else the default."""
    reference = reading.options.reference
    trained = reading.like
    if reference is not None:
        if Path(reference).is_file():
            reading.digest(reference)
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
    if description.scaling == "none":
        reading.record("Intensities", "as stored", basis, "Intensities were used as stored.")
    else:
        scaling = f"divided by {description.relative_to}"
        reading.record("Intensities", scaling, basis, f"Each scan was {scaling}.")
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
        _refuse_idle(reading, CLEANING_OPTIONS, "frames that are averaged", remedy)
    _refuse_idle(reading, CLEANING_OPTIONS, "3D images", "Leave it out.")
    divisor, basis = _divisor(reading, atlas)
    grid = _grid(reading, atlas)
    work = {
        scan: StaticScan(
            image=files[scan].image, atlas=atlas, divisor=divisor, grid=grid, durations=durations
        )
        for scan, durations in frame_durations(reading, files).items()
    }
    measured = _measure(reading, work)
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
    voxels = None
    if grid is not None:
        voxels = np.array([result["voxels"] for result in measured.values()])
    return Loaded(list(measured), values, description, extras={} if voxels is None else {"voxels": voxels})
