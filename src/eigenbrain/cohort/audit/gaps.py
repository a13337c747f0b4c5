"""Notes on what scans lack: regions, or a whole input."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.inputs import Input
from eigenbrain.errors import Findings, listing


def note_missing_regions(measured: Input, findings: Findings) -> None:
    """Name the regions that are missing most often."""
    present = measured.present[measured.available]
    if present.all():
        return
    n_lacking = (~present).sum(0)
    worst_first = np.argsort(-n_lacking, kind="stable")[: np.count_nonzero(n_lacking)]
    names = [f"{measured.description.regions[region]} ({n_lacking[region]})" for region in worst_first]
    n_affected = (~present.all(1)).sum()
    findings.notes.append(
        f"Regions are missing in {n_affected} of {len(present)} scans: {listing(names, 5)}."
    )


def note_lacking(measured: Input, ids: Array, reasons: Mapping[str, str], findings: Findings) -> None:
    """List the scans that lack one of several inputs, by the reason."""
    ids_of = defaultdict(list)
    for identifier in ids[~measured.available]:
        ids_of[reasons.get(identifier, "there are no values")].append(identifier)
    for reason, lacking in ids_of.items():
        findings.notes.append(f"Scans that lack it, as {reason} ({len(lacking)}): {listing(lacking, 5)}.")
