"""The one audit of a cohort's values, whatever format they came in.

What would make a result wrong is mended or refused, and what is only odd is noted. Columns unlike their
neighbours are found earlier, by ``readers.regional.columns``; and copies later, by ``cohort.persons``.
"""

from dataclasses import replace

from eigenbrain.cohort.audit.codes import note_sheet_codes, without_codes
from eigenbrain.cohort.audit.gaps import note_lacking, note_missing_regions
from eigenbrain.cohort.audit.oddities import note_high_connectivity, note_unlike_scans
from eigenbrain.cohort.scans import Gathered
from eigenbrain.errors import Findings


def audit(gathered: Gathered, findings: Findings) -> Gathered:
    """The inputs with their missing-value codes as NaN. Problems and notes join ``findings``."""
    ids = gathered.sheet.ids
    has_several = len(gathered.inputs) > 1
    note_sheet_codes(gathered.sheet, findings)
    inputs = {}
    for name, measured in gathered.inputs.items():
        of_input = Findings(problems=findings.problems)
        inputs[name] = without_codes(measured, ids, of_input)
        note_missing_regions(inputs[name], of_input)
        note_unlike_scans(inputs[name], ids, of_input)
        note_high_connectivity(inputs[name], of_input)
        if has_several:
            note_lacking(inputs[name], ids, gathered.lacking.get(name, {}), of_input)
            findings.notes += [f"Input {name}: {note}" for note in of_input.notes]
        else:
            findings.notes += of_input.notes
    return replace(gathered, inputs=inputs)
