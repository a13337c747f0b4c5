"""The reader of ``--timeseries``."""

from eigenbrain.formats.stored import Stored
from eigenbrain.options.in_memory import is_path
from eigenbrain.readers.finding import scans_in_files
from eigenbrain.readers.images.reader import read_scans
from eigenbrain.readers.reading import Loaded, Reading, Scan
from eigenbrain.readers.regions import common_regions, named_regions, record_regions, stated_regions
from eigenbrain.readers.timeseries.axes import time_axes
from eigenbrain.readers.timeseries.columns import oriented, region_columns
from eigenbrain.readers.timeseries.files import read_series_files
from eigenbrain.readers.timeseries.reduction import series_to_connectomes
from eigenbrain.readers.timeseries.sides import find_sides
from eigenbrain.readers.timeseries.timing import repetition_times


def read_series(reading: Reading) -> Loaded:
    """The connectivity of each scan."""
    given = reading.options.timeseries
    if is_path(given) and str(given).endswith(".dtseries.nii"):
        return read_scans(reading, scans_in_files(reading, given))
    return stored_to_connectomes(reading, read_series_files(reading))


def stored_to_connectomes(reading: Reading, stored: dict[Scan, Stored]) -> Loaded:
    """Find the axis of time and the regions in each array, then reduce each scan. ``stored`` is emptied."""
    stated = stated_regions(reading, "connectomes")
    times = repetition_times(reading, {scan: each.tr for scan, each in stored.items()})
    files = {scan: find_sides(stored.pop(scan)) for scan in list(stored)}

    axes = time_axes(reading, files, stated)
    scans = {scan: oriented(files.pop(scan), axis) for scan, axis in axes.items()}
    scans = region_columns(reading, scans, stated or reading.like)

    of_scans = {scan: each.titles if each.is_named else len(each.titles) for scan, each in scans.items()}
    in_files, orders = common_regions(reading, "connectomes", stated, of_scans)
    description = named_regions(reading, in_files, stated)
    record_regions(reading, in_files, description)

    series = {
        scan: Stored(scans.pop(scan).values[:, order], tr=times[scan]) for scan, order in orders.items()
    }
    return series_to_connectomes(reading, series, description)
