"""What is odd, and may or may not be a fault: a scan unlike all others, and connectivity near 1."""

import numpy as np

from eigenbrain.arrays import Array, chunks, divide, mean_present, upper_triangle
from eigenbrain.cohort.samples import informative_columns, sample_values
from eigenbrain.data.inputs import Input
from eigenbrain.errors import Findings, listing

_SAMPLED_VALUES = 400
_FEWEST_SCANS = 8
_FEWEST_VALUES = 5
#: A scan is judged by this quantile of its deviations, so that many of its values must be off.
_QUANTILE = 0.75
_TIMES_USUAL = 4
#: Cleaned resting series give about 0.1 to 0.4.
_HIGH_CORRELATION = 0.7
_SAMPLED_SCANS = 50


def unlike_scans(values: Array) -> Array:
    """The rows that lie far from the cohort's medians, the farthest first."""
    if len(values) < _FEWEST_SCANS:
        return np.array([], dtype=np.intp)
    sample = informative_columns(sample_values(values, _SAMPLED_VALUES))
    if sample.shape[1] < _FEWEST_VALUES:
        return np.array([], dtype=np.intp)
    deviations = np.nan_to_num(np.abs(sample - np.nanmedian(sample, axis=0)))
    scaled = divide(deviations, np.quantile(deviations, _QUANTILE, axis=0))
    distances = np.quantile(scaled, _QUANTILE, axis=1)
    n_unlike = np.count_nonzero(distances > _TIMES_USUAL * max(np.median(distances), 1))
    return np.argsort(-distances, kind="stable")[:n_unlike]


def note_unlike_scans(measured: Input, ids: Array, findings: Findings) -> None:
    """Name the scans that are unlike all the others."""
    if not measured.description.shape:
        return
    rows = np.flatnonzero(measured.available)
    unlike = ids[rows[unlike_scans(measured.take(rows).values)]]
    if unlike.size:
        findings.notes.append(
            f"Scans unlike all the others ({len(unlike)}): {listing(unlike)}. "
            "Check their registration, processing and units."
        )


def mean_connectivity(matrices: Array) -> Array:
    """The mean off the diagonal of each matrix, or NaN for an empty one: shape (n_scans,)."""
    parts = (upper_triangle(matrices[rows]) for rows in chunks(len(matrices), 64))
    return np.concatenate([mean_present(part, axis=1, otherwise=np.nan) for part in parts])


def note_high_connectivity(measured: Input, findings: Findings) -> None:
    """Point out correlations so high that one signal must run through every region."""
    if measured.description.matrices != "correlation":
        return
    rows = np.flatnonzero(measured.available)
    some = rows[:: max(1, len(rows) // _SAMPLED_SCANS)]
    if some.size and np.median(mean_connectivity(measured.values[some])) > _HIGH_CORRELATION:
        mean = np.nanmean(mean_connectivity(measured.values))
        findings.notes.append(
            f"The mean connectivity is {mean:.2f}. A signal that all regions share, "
            "such as drift or motion, may not have been removed."
        )
