"""The files of ``--timeseries``, as two-dimensional arrays that may still lie either way."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.errors import InputError
from eigenbrain.formats.binary_arrays.containers import read_container
from eigenbrain.formats.binary_arrays.variables import Shape, Wanted
from eigenbrain.formats.files import opening
from eigenbrain.formats.stored import Stored
from eigenbrain.formats.tables.cells import read_grid
from eigenbrain.formats.text_arrays.afni import read_roi_stats
from eigenbrain.formats.text_arrays.plain import read_plain_table
from eigenbrain.formats.text_arrays.series import read_text_series
from eigenbrain.options.declaration import PathLike
from eigenbrain.options.in_memory import is_path
from eigenbrain.readers.finding import scans_in_files, scans_in_memory
from eigenbrain.readers.patterns import has_placeholder
from eigenbrain.readers.reading import Reading, Scan
from eigenbrain.readers.stacks import id_test, region_names, require_fitting_names, stack_scans, stack_sizes
from eigenbrain.readers.timeseries.in_memory import as_stored


def _is_series(shape: Shape) -> bool:
    return sum(size > 1 for size in shape) == 2


def _is_oblong_series(shape: Shape) -> bool:
    """A square array beside such an array is usually its connectivity."""
    return _is_series(shape) and len(set(shape) - {1}) == 2


def read_series_file(path: PathLike, variable: str | None = None) -> Stored:
    """One scan's array, as the file holds it."""
    with opening(path, "numbers"):
        stored = read_container(path, Wanted((_is_oblong_series, _is_series), variable))
        stored = stored or read_plain_table(path)
        if stored:
            return stored
        grid = read_grid(path)
        stored = read_roi_stats(grid) or read_text_series(grid)
    if str(path).endswith(".netts") and not stored.columns:
        return replace(stored, layout="AFNI's 3dNetCorr", time_axis=1)
    return stored


def _checked(stored: Stored, id_key: str | None = None) -> Stored:
    """A two-dimensional array, with any list of region names on each axis that it fits."""
    values = stored.values
    if stored.is_stack and len(values) == 1:
        values = values[0]
    if not _is_series(values.shape) or not values.size:
        raise InputError(f"The array has shape {values.shape}", "Give frames x regions for one scan.")
    values = values.squeeze()
    is_square = values.shape[0] == values.shape[1]
    if is_square and np.allclose(values, values.T, equal_nan=True) and np.ptp(values) != 0:
        raise InputError("This is a symmetric matrix, not a time series", "Give it with --connectomes.")
    if not stored.lists:
        return replace(stored, values=values)
    require_fitting_names(stored, values.shape)
    rows = region_names(stored, values.shape[0], id_key)
    columns = region_names(stored, values.shape[1], id_key)
    return replace(stored, values=values, rows=rows, columns=columns, titles_are_names=True)


def _entries(reading: Reading, stored: Stored) -> Array:
    """The array of each scan of a stack."""
    if stored.is_stack:
        return stored.values
    sizes = stack_sizes(reading, stored)
    axes = [axis for axis in (0, 2) if stored.values.shape[axis] in sizes]
    if len(axes) != 1:
        cause = f"In the shape {stored.values.shape}, not just one of the ends is the number of subjects"
        raise InputError(cause, "Save a file for each subject, and give a pattern with {id}.")
    return np.moveaxis(stored.values, axes[0], 0)


def _from_stack(reading: Reading, path: str) -> dict[Scan, Stored]:
    wanted = Wanted((lambda shape: len(shape) == 3,), reading.options.variable, id_test(reading))
    stored = read_container(path, wanted)
    if stored is None or not (stored.is_stack or stored.values.ndim == 3):
        cause = f"The pattern {path} has no {{id}}, and is no stack of series"
        raise InputError(cause, "Write {id} where the subject's ID goes, in quotes.")
    reading.digest(path)
    with opening(path, "a stack"):
        entries = _entries(reading, stored)
    scans, id_key = stack_scans(reading, path, stored, len(entries))

    def entry(scan: Scan) -> Stored | None:
        if not entries[scan.index].size:
            reading.lacks(scan.id, "The stack's entry is empty", "Check the file", path)
            return None
        return _checked(Stored(entries[scan.index], lists=stored.lists), id_key)

    return reading.each(scans, entry)


def read_series_files(reading: Reading) -> dict[Scan, Stored]:
    """The array of each scan: from a file for each, from one stack, or from memory."""
    if not is_path(reading.options.timeseries):
        entries = scans_in_memory(reading, reading.options.timeseries, "series")
        return reading.each(list(entries), lambda scan: _checked(as_stored(entries[scan])))
    pattern = str(reading.options.timeseries)
    if not has_placeholder(pattern):
        return _from_stack(reading, pattern)
    return read_scan_files(reading, scans_in_files(reading, pattern))


def read_scan_files(reading: Reading, scans: Sequence[Scan]) -> dict[Scan, Stored]:
    """The array in each scan's own file."""

    def read(scan: Scan) -> Stored:
        stored = read_series_file(scan.place, reading.options.variable)
        reading.digest(scan.place)
        return _checked(stored)

    return reading.each(scans, read)
