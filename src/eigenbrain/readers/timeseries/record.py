"""The record of how series became connectomes, for ``check`` and for the Methods text.

Its sentences come from the description alone, so they are the same for features read back from ``extract``.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from eigenbrain.data.choices import Basis
from eigenbrain.data.cleaning import Cleaning
from eigenbrain.data.description import Description
from eigenbrain.features.connectivity import PARTIAL_RIDGE
from eigenbrain.readers.reading import Reading
from eigenbrain.readers.regions import regions_phrase
from eigenbrain.readers.timeseries.cleaning import FILTER_ORDER
from eigenbrain.readers.timeseries.confounds import HEAD_RADIUS_MM
from eigenbrain.readers.timeseries.timing import seconds_text

_MEASURES = {
    "correlation": "Pearson correlation",
    "partial": f"partial correlation (with {PARTIAL_RIDGE:g} added to the diagonal before inverting)",
    "covariance": "covariance",
}


@dataclass(frozen=True)
class Censored:
    """How many frames each scan lost, by cause. Empty where that is not known."""

    moved: Sequence[int] = ()
    settling: Sequence[int] = ()
    with_gaps: Sequence[int] = ()


def _basis(reading: Reading, *options: str) -> Basis:
    if reading.options.given(options):
        return "stated"
    if reading.like or reading.options.connectomes:
        return "recognised"
    return "default"


def _with_counts(cause: str, counts: Sequence[int]) -> str:
    if not counts:
        return cause
    return f"{cause}: {sum(counts)} in all, from {sum(map(bool, counts))} of {len(counts)} scans"


def _record_motion(reading: Reading, cleaning: Cleaning, moved: Sequence[int]) -> None:
    if cleaning.displacement == "none":
        reading.record(
            "Frames censored", "none for motion", "only reading", "No frames were censored for motion."
        )
        if moved and reading.like is None and reading.options.fd_limit is None:
            note = "The confounds have no displacement column, so no frames were censored for motion."
            reading.findings.notes.append(note)
    elif cleaning.censors_motion:
        measure = "framewise displacement"
        if cleaning.displacement == "motion":
            measure += f" (from the six motion parameters, on a sphere of {HEAD_RADIUS_MM} mm)"
        value = _with_counts(f"{measure} above {cleaning.fd_limit:g} mm", moved)
        method = f"Frames with {measure} above {cleaning.fd_limit:g} mm were censored."
        reading.record("Frames censored", value, _basis(reading, "fd_limit"), method)
    else:
        method = "Whether frames were censored for motion was not recorded."
        reading.record("Frames censored", "not recorded", "recognised", method)


def _record_censoring(reading: Reading, cleaning: Cleaning, censored: Censored) -> None:
    if cleaning.confounds:
        _record_motion(reading, cleaning, censored.moved)
    if cleaning.censored_settling:
        value = _with_counts("before the steady state", censored.settling)
        reading.record("Frames censored", value, "recognised", "Non-steady-state frames were censored.")
    if cleaning.censored_gaps:
        value = _with_counts("with a missing value", censored.with_gaps)
        method = "Frames in which a region had no value were censored."
        reading.record("Frames censored", value, "default", method)


def _record_filter(reading: Reading, cleaning: Cleaning) -> None:
    if cleaning.high_pass and cleaning.low_pass:
        band = f"band-pass, {cleaning.high_pass:g} to {cleaning.low_pass:g} Hz"
    elif cleaning.high_pass:
        band = f"high-pass, {cleaning.high_pass:g} Hz"
    else:
        band = f"low-pass, {cleaning.low_pass:g} Hz"
    details = band
    if cleaning.repetition_times:
        details += f"; repetition time {seconds_text(cleaning.repetition_times)}"
    method = (
        f"Series were detrended and passed both ways through a Butterworth filter of order {FILTER_ORDER}"
    )
    method += f" ({details})"
    if cleaning.censors_motion or cleaning.censored_gaps:
        method += ", with any censored frames bridged by a cubic spline"
    reading.record("Filter", band, _basis(reading, "high_pass", "low_pass"), f"{method}.")


def _record_confounds(reading: Reading, cleaning: Cleaning, n_regressors: Sequence[int]) -> None:
    columns = cleaning.regressor_text or "the default columns of the confound files"
    if cleaning.filters:
        method = f"Confounds were filtered likewise and regressed out ({columns})."
    else:
        method = f"Series were detrended, and confounds were regressed out ({columns})."
    value = columns
    if n_regressors:
        counts = " to ".join(map(str, sorted({min(n_regressors), max(n_regressors)})))
        value += f" ({counts} columns)"
    reading.record("Confounds", value, _basis(reading, "confound_columns"), method)


def record_making(
    reading: Reading,
    description: Description,
    censored: Censored | None = None,
    n_regressors: Sequence[int] = (),
) -> None:
    """Record each step that was done, in order. The counts are known only when the series are read."""
    cleaning = description.cleaning or Cleaning()
    if reading.options.tr:
        reading.record("Repetition time", seconds_text([reading.options.tr]), "stated")
    _record_censoring(reading, cleaning, censored or Censored())
    if cleaning.filters:
        _record_filter(reading, cleaning)
    if cleaning.confounds:
        _record_confounds(reading, cleaning, n_regressors)
    if cleaning.denoised_by:
        method = f"The series had been denoised by {cleaning.denoised_by}, and were not cleaned again."
        reading.record("Cleaning", f"by {cleaning.denoised_by}", "recognised", method)
    elif not cleaning.filters and not cleaning.confounds:
        method = "The series were neither filtered nor adjusted for confounds here."
        reading.record("Cleaning", "none", _basis(reading), method)
    kind = str(description.connectivity)
    if cleaning.joined_runs:
        treatment = "centred" if kind == "covariance" else "standardised"
        method = f"The runs of a session were each {treatment}, and then concatenated."
        reading.record("Runs joined", f"each {treatment}, then concatenated", "default", method)
    method = f"Connectivity was the {_MEASURES[kind]} between the series of {regions_phrase(description)}."
    reading.record("Connectivity", kind, _basis(reading, "connectivity"), method)
