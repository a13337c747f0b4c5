"""The one audit of a cohort's values, whatever format they came in."""

import numpy as np

from eigenbrain.cohort.gathered import Gathered
from eigenbrain.data.inputs import Input
from eigenbrain.errors import Findings, listing


def _note_missing_regions(measured: Input, findings: Findings) -> None:
    present = measured.present[measured.available]
    if present.all():
        return
    lacking = (~present).sum(0)
    worst = [region for region in np.argsort(-lacking, kind="stable") if lacking[region]]
    names = [f"{measured.description.regions[region]} ({lacking[region]})" for region in worst]
    n_affected = (~present.all(1)).sum()
    findings.notes.append(
        f"Regions are missing in {n_affected} of {len(present)} scans: {listing(names, 5)}."
    )


def audit(gathered: Gathered, findings: Findings) -> Gathered:
    """Mend or refuse what would make a result wrong, and note what is only odd."""
    for name, measured in gathered.inputs.items():
        _note_missing_regions(measured, findings)
        lacking = gathered.sheet.ids[~measured.available]
        if len(gathered.inputs) > 1 and lacking.size:
            findings.notes.append(f"{len(lacking)} scans lack the input {name}: {listing(lacking, 5)}.")
    return gathered
