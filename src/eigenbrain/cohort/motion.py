"""Each scan's head motion and length, as columns of the sheet; and the limits on both."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.cohort.scans import Gathered, LeftOut, frames_kept, mean_displacement
from eigenbrain.cohort.sessions import repeated_sessions
from eigenbrain.data.choices import Choice
from eigenbrain.data.inputs import Input
from eigenbrain.errors import Findings, InputError, listing
from eigenbrain.options.source import Source

MEAN_FD = "mean_fd"
FRAMES_KEPT = "frames_kept"
#: What sheets call the mean displacement. ``func_mean_fd`` is ABIDE's name, and ``fd_mean`` MRIQC's.
_MOTION_HEADINGS = (MEAN_FD, "func_mean_fd", "fd_mean", "meanfd", "mean_framewise_displacement")


def _as_cells(values: Array, style: str) -> Array:
    return np.array(["" if np.isnan(value) else format(value, style) for value in values], dtype=object)


def with_motion_columns(gathered: Gathered) -> Gathered:
    """The sheet gains what the confounds say of each scan, unless it has such columns of its own."""
    inputs = gathered.inputs.values()
    displacement = mean_displacement(inputs)
    frames = frames_kept(inputs)
    cleanings = [measured.description.cleaning for measured in inputs]
    has_confounds = any(cleaning and cleaning.confounds for cleaning in cleanings)
    columns = {}
    if displacement is not None:
        columns[MEAN_FD] = _as_cells(displacement, ".10g")
    if frames is not None and (columns or has_confounds):
        columns[FRAMES_KEPT] = _as_cells(frames, ".0f")
    return replace(gathered, sheet=gathered.sheet.with_columns(columns))


def _displacement_to_limit(gathered: Gathered, findings: Findings) -> Array:
    displacement = mean_displacement(gathered.inputs.values())
    if displacement is not None:
        return displacement
    heading = gathered.sheet.first_named(*_MOTION_HEADINGS)
    displacement = gathered.sheet.numbers(heading) if heading else None
    if displacement is None:
        remedy = f"Give --confounds that list displacement or motion, or a column {MEAN_FD} in the sheet."
        raise InputError("--max-mean-fd needs each scan's head motion", remedy)
    findings.notes.append(f"--max-mean-fd was applied to the sheet's column {heading}.")
    return displacement


def _frames_to_limit(gathered: Gathered) -> Array:
    frames = frames_kept(gathered.inputs.values())
    if frames is None:
        remedy = "Give time series, 4D images or the matrices that extract wrote; or leave it out."
        raise InputError("--min-frames needs each scan's length", remedy)
    return frames


def _with_record(inputs: Mapping[str, Input], source: Source, left_out: LeftOut) -> dict[str, Input]:
    """The limits join the record of the first input, and so the Methods text."""
    # A scan that could not be worse gives the words for each limit.
    limits = [
        source.limit_broken(mean_fd=np.inf, n_frames=np.nan),
        source.limit_broken(mean_fd=np.nan, n_frames=0),
    ]
    counted = " or ".join(f"{limit} ({(left_out.reasons == limit).sum()})" for limit in limits if limit)
    choice = Choice("Scans left out", counted, "stated", f"Scans were left out for {counted}.")
    name, first = next(iter(inputs.items()))
    return {**inputs, name: replace(first, choices=(*first.choices, choice))}


def within_limits(gathered: Gathered, source: Source, findings: Findings) -> Gathered:
    """Without the scans that ``--max-mean-fd`` and ``--min-frames`` leave out."""
    if source.max_mean_fd is None and source.min_frames is None:
        return gathered
    ids = gathered.sheet.ids
    displacement = np.full(len(ids), np.nan)
    frames = np.full(len(ids), np.nan)
    if source.max_mean_fd is not None:
        displacement = _displacement_to_limit(gathered, findings)
        unknown = ids[np.isnan(displacement)]
        if unknown.size:
            findings.notes.append(f"Scans of unknown motion were kept ({unknown.size}): {listing(unknown)}.")
    if source.min_frames is not None:
        frames = _frames_to_limit(gathered)

    reasons = np.array([source.limit_broken(*scan) for scan in zip(displacement, frames)], dtype=object)
    is_kept = reasons == ""
    if not is_kept.any():
        findings.raise_problems()
        cause = f"Every scan has {' or '.join(dict.fromkeys(reasons))}"
        raise InputError(cause, "Loosen the limit. check shows the range of both without it.")
    rows = np.flatnonzero(~is_kept)
    left_out = LeftOut(gathered.sheet.take(rows), reasons[rows])
    sessions = repeated_sessions(gathered.sheet)
    for row in rows:
        where = f" in session {sessions[row]}" if sessions[row] else ""
        findings.excluded.append((ids[row], reasons[row] + where))
    kept = gathered.take(np.flatnonzero(is_kept))
    return replace(kept, inputs=_with_record(kept.inputs, source, left_out), left_out=left_out)
