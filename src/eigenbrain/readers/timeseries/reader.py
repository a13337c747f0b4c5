"""Regional time series, from files or from images, to connectomes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.description import Description
from eigenbrain.errors import InputError, listing
from eigenbrain.features.connectivity import connectivity, present_regions
from eigenbrain.formats.containers import Shape, read_container
from eigenbrain.formats.stored import Stored
from eigenbrain.formats.text_arrays import read_text_array
from eigenbrain.limits import require_within
from eigenbrain.readers.matching import loose, spellings
from eigenbrain.readers.patterns import find_files
from eigenbrain.readers.reading import Loaded, Reading, Scan
from eigenbrain.readers.regions import common_regions, stated_regions
from eigenbrain.readers.timeseries.cleaning import clean_series, cleaning_for, read_confounds
from eigenbrain.runtime import blas_threads

LEAST_FRAMES = 5
_NAME_THE_AXIS = "Say where time runs with --time-axis rows or --time-axis columns."


def _is_series(shape: Shape) -> bool:
    return sum(size > 1 for size in shape) == 2


def _read(reading: Reading, scan: Scan) -> Stored:
    stored = read_container(scan.place, _is_series, reading.options.variable) or read_text_array(scan.place)
    reading.digest(scan.place)
    if not _is_series(stored.values.shape) or not stored.values.size:
        raise InputError(f"The array has shape {stored.values.shape}", "Give frames x regions for one scan.")
    values = stored.values.squeeze()
    if (
        values.shape[0] == values.shape[1]
        and np.allclose(values, values.T, equal_nan=True)
        and np.ptp(values) > 0
    ):
        raise InputError("This is a symmetric matrix, not a time series", "Give it with --connectomes.")
    if stored.columns and stored.time_axis is None and not stored.rows:  # Names beside a bare array.
        axes = [axis for axis in (0, 1) if values.shape[1 - axis] == len(stored.columns)]
        return replace(
            stored, values=values, rows=stored.columns, time_axis=axes[0] if len(axes) == 1 else None
        )
    return replace(stored, values=values)


def _constant_size(shapes: list[Shape]) -> int | None:
    """The size that the cohort's files share, if only one is shared and the other varies as scans do."""
    votes = Counter(size for shape in shapes for size in set(shape))
    (size, count), *rest = votes.most_common(2)
    others = [sum(shape) - size for shape in shapes if size in shape]
    # Scans of one length, a few of which lost a region or two, look the same with the axes swapped.
    lost_regions = np.median(others) == max(others) and np.ptp(others) <= max(1, 0.1 * max(others))
    return None if not rest or rest[0][1] == count or lost_regions else size


def _time_axes(reading: Reading, stored: Mapping[Scan, Stored], known: Description | None) -> dict[Scan, int]:
    stated = reading.options.frame_axis
    headed = Counter(s.values.shape[1 - s.time_axis] for s in stored.values() if s.time_axis is not None)
    shapes = [each.values.shape for each in stored.values()]
    count = len(known.regions) if known else headed.most_common(1)[0][0] if headed else _constant_size(shapes)
    if stated is None and count is None:
        example = next(iter(stored))
        cause = (
            f"The shapes ({listing(sorted(set(shapes)), 3)}) do not show which axis is "
            "time, and there is no header"
        )
        raise InputError(cause, _NAME_THE_AXIS, example.place)
    usual = {shape.index(count) for shape in shapes if shape.count(count) == 1} if count else set()

    def axis(scan: Scan) -> int:
        own, shape = stored[scan].time_axis, stored[scan].values.shape
        if own is not None and stated not in (None, own):
            raise InputError("The file's headings contradict --time-axis", "Leave the option out.")
        if own is not None or stated is not None:
            return own if own is not None else int(stated or 0)
        if count not in shape:
            raise InputError(
                f"The shape {shape} has no axis of {count} regions", "Use one atlas for all subjects."
            )
        if shape[0] == shape[1] and len(usual) != 1:
            raise InputError("The array is square, so either axis could be time", _NAME_THE_AXIS)
        return 1 - (shape.index(count) if shape[0] != shape[1] else min(usual))

    return reading.each(list(stored), axis)


def read_series(reading: Reading) -> Loaded:
    """The reader of ``--timeseries``."""
    stated = stated_regions(reading, "connectomes")
    stored = reading.each(reading.files(str(reading.options.timeseries)), lambda scan: _read(reading, scan))
    axes = _time_axes(reading, stored, stated or reading.like)
    names = {
        scan: (stored[scan].rows if axis else stored[scan].columns) or stored[scan].values.shape[1 - axis]
        for scan, axis in axes.items()
    }
    description, orders = common_regions(reading, "connectomes", stated, names)
    require_within("regions", len(description.regions), reading.options.timeseries)
    series = {
        scan: replace(stored[scan], values=np.moveaxis(stored.pop(scan).values, axes[scan], 0)[:, order])
        for scan, order in orders.items()
    }
    return series_to_connectomes(reading, series, description)


def _confound_finder(reading: Reading) -> Callable[[Scan], str]:
    """Finds the confound file that has a scan's ID, session and run."""
    pattern, items = str(reading.options.confounds), defaultdict(list)
    for item in find_files(pattern, reading.sheet):
        items[item.id].append(item)
    spelt = spellings(reading.sheet.ids, items)

    def find(scan: Scan) -> str:
        found = [
            item.place
            for item in items[spelt.get(scan.id, "")]
            if all(loose(scan.tags.get(name, value)) == loose(value) for name, value in item.tags.items())
        ]
        if len(found) != 1:
            cause = f"{len(found)} confound files match {pattern}" + f": {listing(found)}" * bool(found)
            raise InputError(cause, "Give one for each scan, with the same session and run in its name.")
        reading.digest(found[0])
        return found[0]

    return find


def series_to_connectomes(
    reading: Reading, series: Mapping[Scan, Stored], description: Description
) -> Loaded:
    """Clean frames x regions series, and reduce each to its connectivity."""
    options, like = reading.options, reading.like or Description("connectomes")
    kind = (
        options.connectivity
        or like.connectivity
        or ("covariance" if like.matrices == "covariance" else "correlation")
    )
    cleaning, find = (
        cleaning_for(options, like.cleaning),
        _confound_finder(reading) if options.confounds else None,
    )

    require_within("bytes of array data", 8 * len(series) * len(description.regions) ** 2)

    def reduce(scan: Scan) -> tuple[Array, int] | None:
        values = np.asarray(series[scan].values, dtype=np.float64)
        if len(values) < LEAST_FRAMES:
            raise InputError(
                f"The series has only {len(values)} frames", f"Connectivity needs {LEAST_FRAMES} or more."
            )
        if (np.abs(values) > 1e100).any():
            raise InputError("The series holds infinite values", "Export it again.")
        confounds = read_confounds(find(scan), cleaning) if find else None
        values = clean_series(values, cleaning, confounds, options.tr or series[scan].tr)
        frames = int((~np.isnan(values).all(1)).sum())
        if frames < LEAST_FRAMES:
            reading.lacks(scan.id, "Too few frames are left after censoring", "Raise --fd-limit", scan.place)
            return None
        if not present_regions(matrix := connectivity(values, kind)).any():
            reading.lacks(scan.id, "Every region is constant or has gaps", "Check the file", scan.place)
            return None
        return matrix, frames

    with blas_threads(1):
        reduced = reading.each(list(series), reduce)
    frames = np.array([count for _, count in reduced.values()], dtype=np.float64)
    matrices = "covariance" if kind == "covariance" else "correlation"
    description = replace(description, connectivity=kind, cleaning=cleaning, matrices=matrices)
    return Loaded(list(reduced), np.array([matrix for matrix, _ in reduced.values()]), description, frames)
