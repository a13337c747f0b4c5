"""Which confounds belong to which scan."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import mode
from typing import Any

from eigenbrain.data.cleaning import COSINES, Cleaning
from eigenbrain.errors import InputError, listing
from eigenbrain.options.in_memory import is_path
from eigenbrain.readers.finding import scans_in_memory
from eigenbrain.readers.matching import loose, spellings
from eigenbrain.readers.patterns import FilePattern
from eigenbrain.readers.reading import Companions, Reading, Scan
from eigenbrain.readers.timeseries.confounds import Confounds, read_confounds


def _confound_paths(reading: Reading, scans: Sequence[Scan]) -> dict[Scan, str]:
    """For each scan, the confound file that has its ID, session and run."""
    pattern = str(reading.options.confounds)
    items = defaultdict(list)
    for item in FilePattern(pattern, reading.sheet).items:
        items[item.id].append(item)
    spelt = spellings(reading.sheet.ids, items)

    def find(scan: Scan) -> str:
        paths = [
            item.place
            for item in items[spelt.get(scan.id, "")]
            if all(loose(scan.tags.get(name, value)) == loose(value) for name, value in item.tags.items())
        ]
        if len(paths) != 1:
            cause = f"{len(paths)} confound files match {pattern}: {listing(paths)}".removesuffix(": ")
            raise InputError(cause, "Give one for each scan, with the same session and run in its name.")
        reading.digest(paths[0])
        return paths[0]

    return reading.each(scans, find)


def _confounds_given(reading: Reading, scans: Sequence[Scan]) -> Mapping[Scan, Any]:
    """Each scan's file or table."""
    beside = {scan: reading.companions.get(scan.place, Companions()).confounds for scan in scans}
    if all(beside.values()):
        return beside
    if is_path(reading.options.confounds):
        return _confound_paths(reading, scans)
    return _confounds_in_memory(reading, scans)


def _confounds_in_memory(reading: Reading, scans: Sequence[Scan]) -> dict[Scan, Any]:
    """For each scan, the table of its row."""
    # A row that lacks its series has been reported already.
    others = set(range(len(reading.sheet.ids))) - {scan.row for scan in scans}
    entries = scans_in_memory(replace(reading, unwanted=others), reading.options.confounds, "confound table")
    of_rows = {scan.row: entry for scan, entry in entries.items()}
    if len({scan.row for scan in scans}) < len(scans):
        raise InputError(
            "Confounds in memory need one scan for each row", "Give each scan a row in the sheet."
        )
    return reading.each(scans, lambda scan: of_rows.get(scan.row))


def _treatment(confounds: Confounds) -> str:
    """What the file allows to be done, in words. Scans may differ only in their number of cosines."""
    regressors = listing((pattern for pattern in confounds.patterns if pattern != COSINES), 20)
    censoring = {"column": "a displacement column", "motion": "motion alone", "none": "no displacement"}
    return f"the regressors {regressors}, and {censoring[confounds.displacement]}"


def scan_confounds(reading: Reading, scans: Sequence[Scan], cleaning: Cleaning) -> dict[Scan, Confounds]:
    """The confounds of every scan. All scans must be cleaned alike, or the cleaning would tell them apart."""
    given = _confounds_given(reading, scans)
    must_censor = cleaning.censors_motion or reading.options.fd_limit is not None
    confounds = reading.each(list(given), lambda scan: read_confounds(given[scan], cleaning, must_censor))
    usual = mode(map(_treatment, confounds.values()))

    def alike(scan: Scan) -> Confounds:
        if _treatment(confounds[scan]) != usual:
            cause = f"This file gives {_treatment(confounds[scan])}; the others give {usual}"
            file = given[scan] if is_path(given[scan]) else None
            raise InputError(cause, "Give every scan the same confounds.", file)
        return confounds[scan]

    return reading.each(list(confounds), alike)
