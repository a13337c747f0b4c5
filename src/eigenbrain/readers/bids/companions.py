"""What lies beside each run: fMRIPrep's and PETPrep's confounds, and XCP-D's motion and outliers."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.formats.files import opening
from eigenbrain.formats.headings.confound_names import DISPLACEMENT
from eigenbrain.formats.tables.table import read_table
from eigenbrain.readers.bids.files import BidsFile, by_recording
from eigenbrain.readers.bids.layouts import Folder
from eigenbrain.readers.reading import Companions, Reading, Scan
from eigenbrain.readers.timeseries.confounds import read_mean_fd


def _is_confounds(file: BidsFile) -> bool:
    """Before fMRIPrep 20.2, the suffix was ``regressors``."""
    is_table = file.suffix in ("timeseries", "regressors") and file.extension == "tsv"
    return is_table and file.get("desc") == "confounds"


def _is_motion(file: BidsFile) -> bool:
    return _is_confounds(file) or (file.suffix, file.extension) == ("motion", "tsv")


def _is_outliers(file: BidsFile) -> bool:
    return (file.suffix, file.extension) == ("outliers", "tsv")


def _read_outliers(path: str) -> Array:
    """XCP-D marks each censored frame with a 1."""
    with opening(path, "outliers"):
        table = read_table(path, hints=[DISPLACEMENT])
        return np.asarray(table.numbers([table.index(DISPLACEMENT)])[:, 0] > 0)


def with_confounds(reading: Reading, folder: Folder, scans: Mapping[Scan, BidsFile]) -> list[Scan]:
    """Give the reading each run's confounds. Returns the runs of the scans that have them all."""
    paths = by_recording(folder.holding(_is_confounds))
    lacking = {scan.index: scan for scan, file in scans.items() if file.recording not in paths}
    for scan in lacking.values():
        cause = "There is no *_desc-confounds_timeseries.tsv beside this run"
        reading.lacks(scan.id, cause, "Add it, or clean no scan with `--confounds none`", scan.place)
    complete = [scan for scan in scans if scan.index not in lacking]
    found = reading.each(complete, lambda scan: paths[scans[scan].recording])
    for path in found.values():
        reading.digest(path)
    reading.companions = {scan.place: Companions(confounds=path) for scan, path in found.items()}
    reading.options = replace(reading.options, confounds=folder.root)
    return list(found)


def with_motion(reading: Reading, folder: Folder, scans: Mapping[Scan, BidsFile]) -> list[Scan]:
    """Give the reading each run's motion and censored frames, where the folder has them."""
    motion_paths = by_recording(folder.holding(_is_motion))
    outlier_paths = by_recording(folder.holding(_is_outliers))

    def read(scan: Scan) -> Companions:
        companions = Companions()
        recording = scans[scan].recording
        if recording in motion_paths:
            reading.digest(motion_paths[recording])
            companions = replace(companions, mean_fd=read_mean_fd(motion_paths[recording]))
        if recording in outlier_paths:
            reading.digest(outlier_paths[recording])
            companions = replace(companions, outliers=_read_outliers(outlier_paths[recording]))
        return companions

    found = reading.each(list(scans), read)
    reading.companions = {scan.place: companions for scan, companions in found.items()}
    return list(found)
