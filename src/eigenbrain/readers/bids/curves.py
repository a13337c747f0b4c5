"""PETPrep's time-activity curves, averaged over their frames into a value for each region."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from eigenbrain.arrays import Array, mean_present
from eigenbrain.data.choices import Basis
from eigenbrain.data.description import Description
from eigenbrain.errors import InputError, listing
from eigenbrain.formats.files import opening
from eigenbrain.formats.headings.column_patterns import matching_any, select_columns
from eigenbrain.formats.tables.table import read_table
from eigenbrain.readers.atlas.reference import region_patterns
from eigenbrain.readers.bids.files import BidsFile, by_recording
from eigenbrain.readers.bids.layouts import Folder
from eigenbrain.readers.images.scaling import declines_scaling
from eigenbrain.readers.reading import Loaded, Reading, Scan

_TIMES = ("frame_start", "frame_end")
#: Each region's activity, by its name.
Activity = dict[str, float]


def _read_activity(reading: Reading, path: str) -> Activity:
    reading.digest(path)
    with opening(path, "time-activity curves"):
        table = read_table(path, hints=_TIMES)
        times = [table.index(name) for name in _TIMES]
        durations = np.diff(table.numbers(times))[:, 0]
        if not (durations.size and (durations > 0).all()):
            raise InputError("Not every frame ends after it starts", "Check frame_start and frame_end.")
        columns = [column for column in range(len(table.header)) if column not in times]
        means = np.average(table.numbers(columns), axis=0, weights=durations)
    # As in images, a region without signal is missing.
    means[~np.isfinite(means) | (means == 0)] = np.nan
    return {table.header[column]: mean for column, mean in zip(columns, means)}


def _scaling(reading: Reading, description: Description) -> tuple[Description, Basis]:
    """The description with the scaling that was asked for, else the model's, else the default."""
    reference = reading.options.reference
    trained = reading.like
    if declines_scaling(reference):
        return replace(description, scaling="none"), "stated"
    if reference is not None and not region_patterns(reference):
        raise InputError("A mask cannot be laid on PETPrep's tables", "Name regions, or give an --atlas too.")
    if reference is not None:
        name = ",".join(region_patterns(reference))
        return replace(description, scaling="reference", reference_name=name), "stated"
    if trained and trained.scaling:
        return replace(
            description, scaling=trained.scaling, reference_name=trained.reference_name
        ), "recognised"
    return replace(description, scaling="atlas-mean"), "default"


def _mean_of(activity: Activity, patterns: str) -> float:
    names = list(activity)
    columns = sorted(matching_any(names, patterns))
    if not columns:
        cause = f"The reference {patterns!r} is neither a region nor a reference curve of PETPrep's"
        raise InputError(cause, f"The regions are {listing(names, 20)}.")
    return float(np.mean([activity[names[column]] for column in columns]))


def _regions(reading: Reading, activities: Sequence[Activity]) -> tuple[str, ...]:
    """The model's regions; else those of most scans, since PETPrep leaves out what a subject lacks."""
    if reading.like:
        return reading.like.regions
    counts = Counter(name for activity in activities for name in activity)
    names = [name for name, count in counts.items() if 2 * count >= len(activities)]
    rare = sorted(set(counts) - set(names))
    if rare:
        reading.findings.notes.append(f"Regions that most scans lack were not used: {listing(rare)}.")
    columns = select_columns(names, reading.options.columns, reading.options.drop)
    return tuple(names[column] for column in columns)


def read_curves(reading: Reading, folder: Folder, scans: Mapping[Scan, BidsFile]) -> Loaded:
    """Scans x regions x 1. A reference is one of PETPrep's reference curves, or else some of the regions."""
    activities = reading.each(list(scans), lambda scan: _read_activity(reading, scan.place))
    regions = _regions(reading, list(activities.values()))
    description, basis = _scaling(reading, Description("regional", regions, features=("mean",)))
    reference = description.reference_name
    curves = folder.holding(lambda file: file.suffix == "tacs" and file.get("label") == reference)

    def scaled(scan: Scan) -> Array:
        absent = [region for region in regions if region not in activities[scan]]
        if 2 * len(absent) >= len(regions):
            raise InputError(
                f"This file lacks the regions {listing(absent)}", "Use one segmentation for all."
            )
        values = np.array([activities[scan].get(region, np.nan) for region in regions])
        divisor = 1.0
        if description.scaling == "atlas-mean":
            divisor = float(mean_present(values[:, None], otherwise=np.nan)[0])
        elif curves:
            divisor = _own_reference(reading, scans[scan], curves)
        elif reference:
            divisor = _mean_of(activities[scan], reference)
        if not divisor > 0:
            raise InputError(f"There is no signal in {description.relative_to}", "Check the file.")
        return np.asarray(values / divisor)

    values = reading.each(list(activities), scaled)
    method = "Each region's time-activity curve was averaged, with frames weighted by their duration."
    reading.record("Frames", "averaged, weighted by their duration", "recognised", method)
    reading.record("Regions", f"{len(regions)}: {listing(regions, 3)}", "recognised")
    divided = f"divided by {description.relative_to}"
    reading.record("Intensities", divided, basis, f"Each scan's values were {divided}.")
    return Loaded(list(values), np.array(list(values.values()))[..., None], description)


def _own_reference(reading: Reading, table: BidsFile, curves: Sequence[BidsFile]) -> float:
    """The activity in PETPrep's reference curve of the same run, with the same partial-volume correction."""
    paths = by_recording(curve for curve in curves if curve.get("pvc") == table.get("pvc"))
    if table.recording not in paths:
        raise InputError("This scan lacks the reference curve", "Run PETPrep with it, or name regions.")
    return _mean_of(_read_activity(reading, paths[table.recording]), "*")
