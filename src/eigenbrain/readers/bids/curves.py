"""PETPrep's time-activity curves, averaged over their frames into a value for each region."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.choices import Basis
from eigenbrain.data.description import Description
from eigenbrain.errors import InputError, listing
from eigenbrain.formats.files import opening
from eigenbrain.formats.headings.column_patterns import matching_any, require_matches, wanted_columns
from eigenbrain.formats.headings.layouts import OUTSIDE_THE_BRAIN
from eigenbrain.formats.tables.table import read_table
from eigenbrain.options.declaration import names_of
from eigenbrain.readers.atlas.reference import reference_name, region_patterns
from eigenbrain.readers.bids.files import BidsFile, by_recording
from eigenbrain.readers.bids.layouts import Folder
from eigenbrain.readers.images.record import record_scaling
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


def _reference(reading: Reading, folder: Folder) -> tuple[str | None, Basis]:
    """The reference that was asked for, else the model's. None keeps the values as they are stored.

    There is no default: the tables give no region's size, and so no mean over the brain.
    """
    reference = reading.options.reference
    trained = reading.like
    if declines_scaling(reference):
        return None, "stated"
    if region_patterns(reference):
        return reference_name(reference), "stated"
    if reference is not None:
        raise InputError("A mask cannot be laid on PETPrep's tables", "Name regions, or give an --atlas too.")
    if trained and trained.scaling in ("reference", "none"):
        return trained.reference_name, "recognised"
    labels = sorted({curve.get("label") for curve in folder.holding(_is_reference_curve)})
    remedy = "Name the regions to divide by with --reference"
    if labels:
        remedy = f"Name a reference curve ({listing(labels)}) or regions, as in `--reference {labels[0]}`"
    raise InputError(
        "PETPrep's curves need a reference, since activity depends on the dose",
        f"{remedy}. Or give an --atlas, to read the images; or keep the values with `--reference none`.",
    )


def _is_reference_curve(file: BidsFile) -> bool:
    return file.suffix == "tacs" and bool(file.get("label"))


def _mean_of(activity: Activity, patterns: str) -> float:
    names = list(activity)
    columns = sorted(matching_any(names, patterns))
    if not columns:
        cause = f"The reference {patterns!r} is neither a region nor a reference curve of PETPrep's"
        raise InputError(cause, f"The regions are {listing(names, 20)}.")
    return float(np.mean([activity[names[column]] for column in columns]))


def _in_reference_curve(reading: Reading, table: BidsFile, curves: Sequence[BidsFile]) -> float:
    """The activity in PETPrep's reference curve of the same run, with the same partial-volume correction."""
    paths = by_recording(curve for curve in curves if curve.get("pvc") == table.get("pvc"))
    if table.recording not in paths:
        raise InputError("This scan lacks the reference curve", "Run PETPrep with it, or name regions.")
    return _mean_of(_read_activity(reading, paths[table.recording]), "*")


def _regions(reading: Reading, activities: Sequence[Activity]) -> tuple[str, ...]:
    """The model's regions; else those of most scans, since PETPrep leaves out what a subject lacks."""
    if reading.like:
        return reading.like.regions
    counts = Counter(name for activity in activities for name in activity)
    names = [name for name, count in counts.items() if 2 * count >= len(activities)]
    rare = sorted(set(counts) - set(names))
    if rare:
        reading.findings.notes.append(f"Regions that most scans lack were not used: {listing(rare)}.")
    options = reading.options
    require_matches(names, options)
    chosen = [names[column] for column in sorted(wanted_columns(names, options))]
    named = {name.casefold() for name in names_of(options.columns)}
    outside = [name for name in chosen if name in OUTSIDE_THE_BRAIN and name.casefold() not in named]
    if outside:
        reading.record("Set aside (outside the brain)", listing(outside, 12), "recognised")
    regions = tuple(name for name in chosen if name not in outside)
    if not regions:
        raise InputError("No region is left", "Choose more with --columns, or --drop fewer.")
    return regions


def _in_order(activity: Activity, regions: Sequence[str]) -> Array:
    absent = [region for region in regions if region not in activity]
    if 2 * len(absent) >= len(regions):
        raise InputError(f"This file lacks the regions {listing(absent)}", "Use one segmentation for all.")
    return np.array([activity.get(region, np.nan) for region in regions])


def read_curves(reading: Reading, folder: Folder, scans: Mapping[Scan, BidsFile]) -> Loaded:
    """Scans x regions x 1. A reference is one of PETPrep's reference curves, or else some of the regions."""
    reference, basis = _reference(reading, folder)
    curves = folder.holding(lambda file: _is_reference_curve(file) and file.get("label") == reference)
    activities = reading.each(list(scans), lambda scan: _read_activity(reading, scan.place))
    description = Description(
        "regional",
        _regions(reading, list(activities.values())),
        features=("mean",),
        scaling="reference" if reference else "none",
        reference_name=reference,
    )

    def scaled(scan: Scan) -> Array:
        values = _in_order(activities[scan], description.regions)
        if reference is None:
            return values
        if curves:
            divisor = _in_reference_curve(reading, scans[scan], curves)
        else:
            divisor = _mean_of(activities[scan], reference)
        if not divisor > 0:
            raise InputError(f"There is no signal in the reference {reference}", "Check the file.")
        return values / divisor

    values = reading.each(list(activities), scaled)
    method = "Each region's time-activity curve was averaged, with frames weighted by their duration."
    reading.record("Frames", "averaged, weighted by their duration", "recognised", method)
    reading.record("Regions", f"{len(description.regions)}: {listing(description.regions, 3)}", "recognised")
    record_scaling(reading, description, basis)
    if reference and not curves:
        method = "Each region of the reference counted equally, whatever its size."
        reading.record("Reference", "regions of the table, which count equally", "only reading", method)
    return Loaded(list(values), np.array(list(values.values()))[..., None], description)
