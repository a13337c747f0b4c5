"""The repetition time of each scan."""

import math
from collections.abc import Callable, Collection, Mapping
from functools import cache
from pathlib import Path

from eigenbrain.errors import listing
from eigenbrain.formats.bids_sidecars import may_have_sidecars
from eigenbrain.readers.reading import Reading, Scan


def seconds_text(seconds: Collection[float]) -> str:
    """One length of time, or the range of several."""
    if math.isclose(min(seconds), max(seconds), rel_tol=1e-3):
        return f"{min(seconds):.4g} s"
    return f"{min(seconds):.4g} to {max(seconds):.4g} s"


def _in_sidecar(reading: Reading, scan: Scan, is_worth_a_look: Callable[[Path], bool]) -> tuple[float, ...]:
    path = Path(scan.place)
    if not (is_worth_a_look(path.parent) and path.is_file()):  # A scan may be in memory, or in a stack.
        return ()
    return reading.sidecar(path).seconds("RepetitionTime") or ()


def repetition_times(reading: Reading, in_headers: Mapping[Scan, float | None]) -> dict[Scan, float | None]:
    """Each scan's repetition time: from its BIDS sidecar, else from its header. ``--tr`` overrides both."""
    times = dict(in_headers)
    if reading.options.tr:
        return times
    is_worth_a_look = cache(may_have_sidecars)
    sidecars = reading.each(list(times), lambda scan: _in_sidecar(reading, scan, is_worth_a_look))
    sources = set()
    overruled = []
    for scan, in_header in in_headers.items():
        if sidecars.get(scan):
            in_sidecar = sidecars[scan][0]
            times[scan] = in_sidecar
            sources.add("sidecars")
            if in_header and not math.isclose(in_header, in_sidecar, rel_tol=1e-3):
                overruled.append(f"{scan.id} ({in_sidecar:.4g} s, not {in_header:.4g} s)")
        elif in_header:
            sources.add("headers")
    if overruled:
        note = "Sidecar and header disagree on the repetition time, and the sidecar counts"
        reading.findings.notes.append(f"{note}: {listing(overruled, 3)}.")
    known = [seconds for seconds in times.values() if seconds]
    if known:
        value = f"{seconds_text(known)}, from the {' and '.join(sorted(sources))}"
        reading.record("Repetition time", value, "recognised")
    return times
