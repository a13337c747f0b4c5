"""New subjects, read a few at a time where their connectomes or voxels would fill the memory."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from math import prod

import numpy as np

from eigenbrain.arrays import chunks
from eigenbrain.cohort.cohort import Cohort, read_cohort
from eigenbrain.cohort.from_files import open_sheet
from eigenbrain.data.description import Description
from eigenbrain.errors import Findings, InputError
from eigenbrain.options.source import Source
from eigenbrain.readers.patterns import has_placeholder

#: A cohort of more values than the first is read in parts of the second.
_MOST_VALUES = 2**24
_VALUES_A_PART = 2**22
_NOTE = "The scans were read in {} parts, to save memory. Counts in other notes are of one part."


def _count_values(description: Description) -> int:
    if description.grid is not None:
        return int(description.grid.mask.sum())
    return prod(description.shape)


def _rows_by_part(source: Source, like: Mapping[str, Description]) -> list[list[int]]:
    """The sheet's rows in parts that each hold all the rows of their IDs. Empty to read them at once."""
    [options, *other_inputs] = source.inputs.values()
    pattern = options.timeseries or options.connectomes or options.images
    # A stack of everyone would be read again for each part, and a part may wholly lack one of several inputs.
    if other_inputs or pattern is None or not has_placeholder(pattern):
        return []
    ids = open_sheet(source).ids
    n_values = max(map(_count_values, like.values()))
    if len(ids) * n_values <= _MOST_VALUES:
        return []
    distinct = list(dict.fromkeys(ids))
    parts = chunks(len(distinct), _VALUES_A_PART // n_values)
    return [np.flatnonzero(np.isin(ids, distinct[part])).tolist() for part in parts]


def _read_part(
    source: Source, like: Mapping[str, Description], rows: list[int], findings: Findings
) -> Cohort | None:
    """None where nobody is left. That alone is no problem in a part; any other joins ``findings``."""
    own = Findings()
    cohort = None
    with own.collecting():
        cohort = read_cohort(source, own, like, rows)
    findings.excluded += own.excluded
    if cohort is not None or len(own.excluded) < len(rows):
        findings.problems += own.problems
    return cohort


def read_in_parts(source: Source, like: Mapping[str, Description]) -> Iterator[Cohort]:
    """Subjects for a model. Every part is read before any problem is raised, so that all are named."""
    findings = Findings()
    parts = _rows_by_part(source, like)
    if not parts:
        whole = read_cohort(source, findings, like)
        findings.raise_problems()
        yield whole
        return
    nobody = None
    for rows in parts:
        cohort = _read_part(source, like, rows, findings)
        if cohort is not None and not findings.problems:
            nobody = cohort.take(np.arange(0))
            yield replace(cohort, excluded=())
        del cohort  # Before the next is read.
    findings.raise_problems()
    if nobody is None:
        raise InputError("No subject is left", "Check the IDs and the files.")
    # Those left out come last and together, since a part may hold no one else.
    yield replace(nobody, excluded=tuple(findings.excluded), notes=(_NOTE.format(len(parts)),))
