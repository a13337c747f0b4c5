"""Several inputs' scans, side by side on the rows of the sheet."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.errors import InputError
from eigenbrain.readers.matching import loose
from eigenbrain.readers.reading import Scan

#: For each input, the positions among its scans of those that belong to one row of the sheet.
Positions = Mapping[str, list[int]]


def _pair_repeats(positions: Positions, scans: Mapping[str, Sequence[Scan]]) -> list[dict[str, int]]:
    """One row's visits, each with its scan of every input. An input measured once serves them all."""
    repeated = [name for name, places in positions.items() if len(places) > 1]
    once = {name: places[0] for name, places in positions.items() if len(places) == 1}
    if not repeated:
        return [once]
    if len(repeated) == 1:
        return [once | {repeated[0]: place} for place in positions[repeated[0]]]
    repeats = [scans[name][place] for name in repeated for place in positions[name]]
    shared_tags = sorted(set.intersection(*(set(scan.tags) for scan in repeats)))
    visits: dict[tuple[str, ...], dict[str, int]] = defaultdict(dict)
    for name in repeated:
        for place in positions[name]:
            visit = visits[tuple(loose(scans[name][place].tags[tag]) for tag in shared_tags)]
            if name in visit:
                cause = f"The repeated scans of {' and '.join(repeated)} cannot be paired"
                remedy = "Give each a session, in its file name or a column."
                raise InputError(cause, remedy, subject=repeats[0].id)
            visit[name] = place
    return [once | visit for visit in visits.values()]


def join_scans(scans: Mapping[str, Sequence[Scan]]) -> tuple[Array, dict[str, Array]]:
    """The sheet row of each joined scan; and for each input, its position there, or -1 where it lacks one."""
    by_row: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for name, input_scans in scans.items():
        for place, scan in enumerate(input_scans):
            by_row[scan.row][name].append(place)
    rows = []
    visits = []
    for row in sorted(by_row):
        paired = _pair_repeats(by_row[row], scans)
        rows += [row] * len(paired)
        visits += paired
    return np.array(rows), {name: np.array([visit.get(name, -1) for visit in visits]) for name in scans}
