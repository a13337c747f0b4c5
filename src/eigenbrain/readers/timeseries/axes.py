"""Which axis of each file is time: stated, else shown by the file, else the one reading that fits."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean, mode

import numpy as np

from eigenbrain.arrays import Array, divide
from eigenbrain.data.choices import Basis
from eigenbrain.data.description import Description
from eigenbrain.errors import InputError, listing
from eigenbrain.formats.binary_arrays.variables import Shape
from eigenbrain.formats.headings.titles import counting_prefix
from eigenbrain.options.in_memory import is_path
from eigenbrain.readers.reading import Reading, Scan
from eigenbrain.readers.timeseries.sides import Sided

_AXES = ("rows", "columns")
_NAME_THE_AXIS = "Say where time runs with `--time-axis rows` or `--time-axis columns`."
#: No scan is this short, so an atlas of fewer regions cannot match a frame count by chance.
_SHORTEST_SCAN = 20
_SAMPLE = 20
_MOST_COMPARED = 100


def _constant_size(shapes: Sequence[Shape]) -> int | None:
    """The size that the cohort's files share, if only one is shared and the other varies as scans do."""
    votes = Counter(size for shape in shapes for size in set(shape)).most_common(2)
    if len(votes) < 2 or votes[0][1] == votes[1][1]:
        return None
    size = votes[0][0]
    others = [sum(shape) - size for shape in shapes if size in shape]
    # Scans of one length, a few of which lost a region or two, look the same with the axes swapped.
    lost_regions = np.median(others) == max(others) and np.ptp(others) <= max(1, 0.1 * max(others))
    return None if lost_regions else size


def _level_ratio(series: Array) -> float:
    """The variance between the columns' means, over that within a column."""
    return float(divide(series.mean(0).var(), series.var(0).mean(), otherwise=np.inf))


def _has_own_levels(series: Array) -> bool:
    """Whether each column lies at its own level, as raw signals do."""
    return _level_ratio(series) > 50


def _is_centred(series: Array) -> bool:
    """Whether the columns' means are far more alike than chance would leave them."""
    return _level_ratio(series) * len(series) < 0.01


def _residuals(series: Array) -> Array:
    """The values less the means of their rows and of their columns."""
    return np.asarray(series - series.mean(0) - series.mean(1, keepdims=True) + series.mean())


def _shared_pattern(scans: Sequence[Array]) -> float:
    """How far scans agree on which columns go together, beyond being neighbours; 0 if chance explains it."""
    size = min(_MOST_COMPARED, *(series.shape[1] for series in scans))
    if len(scans) < 2 or size < 5:
        return 0
    first, second = np.triu_indices(size, 1)
    distance = second - first
    patterns = []
    for series in scans:
        centred = _residuals(series)
        scaled = divide(centred, centred.std(0))[:, :size]
        products = (scaled.T @ scaled)[first, second]
        by_distance = divide(np.bincount(distance, products), np.bincount(distance))
        patterns.append(products - by_distance[distance])
    even = np.mean(patterns[::2], axis=0)
    odd = np.mean(patterns[1::2], axis=0)
    agreement = float(divide(even @ odd, np.linalg.norm(even) * np.linalg.norm(odd)))
    return agreement if agreement > max(0.2, 5 / np.sqrt(len(even))) else 0


def _smoothness(series: Array) -> float:
    """The correlation of each row with the next."""
    centred = _residuals(series)
    return float(divide((centred[1:] * centred[:-1]).sum(), (centred**2).sum()))


def _sign_of_time(scans: Sequence[Array]) -> int:
    """1 if the values show that time runs down the rows, -1 if along the columns, and else 0."""
    turned = [series.T for series in scans]
    for holds in (_has_own_levels, _is_centred):
        lead = fmean(map(holds, scans)) - fmean(map(holds, turned))
        if abs(lead) > 0.5:
            return int(np.sign(lead))
    of_columns = _shared_pattern(scans)
    of_rows = _shared_pattern(turned)
    if max(of_columns, of_rows) > 2 * min(of_columns, of_rows):
        return int(np.sign(of_columns - of_rows))
    # Neighbouring regions can be alike too, so smoothness supports a reading but never refutes one.
    down = fmean(map(_smoothness, scans))
    along = fmean(map(_smoothness, turned))
    return int(down > max(0.2, along))


def _sign_in(scans: Sequence[Array]) -> int:
    return _sign_of_time([np.nan_to_num(each.astype(np.float64), posinf=0, neginf=0) for each in scans])


def _require_no_coincidence(files: Mapping[Scan, Sided], count: int, whose: str) -> None:
    """Where all scans are equally long, a wrong atlas may have as many regions as they have frames."""
    if count < _SHORTEST_SCAN:
        return
    for time_axis in (0, 1):
        scans = [scan for scan, file in files.items() if file.values.shape[1 - time_axis] == count]
        scans = [scan for scan in scans if files[scan].values.shape[time_axis] != count][:_SAMPLE]
        if not scans:
            continue
        oriented = [np.moveaxis(files[scan].values, time_axis, 0) for scan in scans]
        sign = _sign_in(oriented)
        if sign > 0 or (sign == 0 and time_axis == 0):
            continue
        evidence = "the values show them to be" if sign else "they may well be"
        cause = (
            f"The {count} {_AXES[1 - time_axis]} are as many as the regions of {whose}, but "
            f"{evidence} the frames of {len(oriented[0])} other regions"
        )
        axis = _AXES[time_axis]
        remedy = (
            f"Use the atlas of these series. If time does run in the {axis}, "
            f"say so with `--time-axis {axis}`."
        )
        raise InputError(cause, remedy, scans[0].place)


def _region_count(files: Mapping[Scan, Sided], known: Description | None, whose: str) -> tuple[int, str]:
    """How many regions files have that do not show their axes, and what says so."""
    shown = [file.values.shape[1 - file.time_axis] for file in files.values() if file.time_axis is not None]
    if shown:
        return mode(shown), "the headings of the other files"
    shapes = [file.values.shape for file in files.values()]
    constant = _constant_size(shapes)
    if constant:
        return constant, "the one size that the files share"
    if known is None:
        cause = f"No header shows which axis is time, nor do the shapes ({listing(sorted(set(shapes)), 3)})"
        raise InputError(cause, _NAME_THE_AXIS, next(iter(files)).place)
    _require_no_coincidence(files, len(known.regions), whose)
    return len(known.regions), f"the number of regions of {whose}"


def _is_plainly_by_frame(reading: Reading, files: Mapping[Scan, Sided]) -> bool:
    """Whether these are arrays in memory, which have a row for each frame, and nothing speaks against it."""
    shapes = [file.values.shape for file in files.values()]
    if is_path(reading.options.timeseries) or len({n_columns for _, n_columns in shapes}) > 1:
        return False
    if any(file.time_axis is not None for file in files.values()):
        return False
    return len(set(shapes)) > 1 or _sign_in([file.values for file in files.values()][:_SAMPLE]) >= 0


def _stated_axes(reading: Reading, files: Mapping[Scan, Sided], stated: int) -> dict[Scan, int]:
    def axis(scan: Scan) -> int:
        file = files[scan]
        side = file.sides[stated]
        # Titles such as s1, s2, s3 could count frames as well as regions.
        only_counts = side.shows == "regions" and counting_prefix(side.titles) is not None
        if file.time_axis not in (None, stated) and not only_counts:
            cause = f"By {file.shown_by}, time runs in the {_AXES[1 - stated]}, which contradicts --time-axis"
            raise InputError(cause, "Leave the option out.")
        return stated

    reading.record("Time axis", _AXES[stated], "stated")
    return reading.each(list(files), axis)


def time_axes(reading: Reading, files: Mapping[Scan, Sided], atlas: Description | None) -> dict[Scan, int]:
    """The axis of time in each scan's array. ``atlas`` has the regions that were stated."""
    if reading.options.frame_axis is not None:
        return _stated_axes(reading, files, reading.options.frame_axis)
    known = atlas or reading.like
    if known is None and _is_plainly_by_frame(reading, files):
        reading.record("Time axis", "rows, as is usual for arrays in memory", "default")
        return dict.fromkeys(files, 0)
    count = 0
    source = ""
    if any(file.time_axis is None for file in files.values()):
        count, source = _region_count(files, known, "the atlas" if atlas else "the model")
    shapes = [file.values.shape for file in files.values()]
    usual = {1 - shape.index(count) for shape in shapes if shape.count(count) == 1}

    def chosen(axis: int, reason: str, basis: Basis) -> int:
        reading.record("Time axis", f"{_AXES[axis]}, by {reason}", basis)
        return axis

    def axis(scan: Scan) -> int:
        file = files[scan]
        shape = file.values.shape
        if file.time_axis is not None:
            return chosen(file.time_axis, file.shown_by, "recognised")
        if count not in shape:
            cause = f"The shape {shape} has no axis of {count} regions (going by {source})"
            remedy = "Use one atlas throughout. If some columns are not regions, give --time-axis and --drop."
            raise InputError(cause, remedy)
        if shape[0] != shape[1]:
            return chosen(1 - shape.index(count), source, "only reading")
        if len(usual) != 1:
            raise InputError("The array is square, so either axis could be time", _NAME_THE_AXIS)
        return chosen(min(usual), source, "only reading")

    return reading.each(list(files), axis)
