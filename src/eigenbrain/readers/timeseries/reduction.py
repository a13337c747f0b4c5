"""Regional time series, from files or from images, to connectomes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.cleaning import Cleaning
from eigenbrain.data.description import Description
from eigenbrain.errors import Findings, InputError, Problem
from eigenbrain.formats.stored import Stored
from eigenbrain.limits import require_within
from eigenbrain.readers.reading import Companions, Loaded, Reading, Scan
from eigenbrain.readers.timeseries.cleaning import cleaning_for
from eigenbrain.readers.timeseries.confound_files import scan_confounds
from eigenbrain.readers.timeseries.confounds import Confounds
from eigenbrain.readers.timeseries.record import Censored, record_making
from eigenbrain.readers.timeseries.runs import Cleaned, Run, clean_run, joined_connectivity
from eigenbrain.runtime import blas_threads


@dataclass(frozen=True)
class _Reduced:
    """The runs and the number of frames that a scan's connectivity rests on."""

    runs: Sequence[Run]
    n_kept: int
    n_with_gaps: int

    @property
    def confounds(self) -> list[Confounds]:
        return [run.confounds for run in self.runs if run.confounds]


def _connectivity_kind(reading: Reading) -> str:
    trained = reading.like or Description("connectomes")
    default = "covariance" if trained.matrices == "covariance" else "correlation"
    return reading.options.connectivity or trained.connectivity or default


def _without_outliers(series: Array, outliers: Array | None) -> Array:
    """A denoised series without the frames that its tool censored, which may only be interpolated."""
    if outliers is None or len(series) == (~outliers).sum():
        return series
    if len(series) != len(outliers):
        cause = f"The series has {len(series)} frames, and its file of outliers {len(outliers)}"
        raise InputError(cause, "Give files from one run of the tool.")
    return np.asarray(series[~outliers])


def _runs(reading: Reading, series: Mapping[Scan, Stored], cleaning: Cleaning) -> dict[Scan, Run]:
    confounds = scan_confounds(reading, list(series), cleaning) if cleaning.confounds else {}

    def run_of(scan: Scan) -> Run:
        companions = reading.companions.get(scan.place, Companions())
        return Run(
            series=_without_outliers(series[scan].values, companions.outliers),
            tr=reading.options.tr or series[scan].tr,
            confounds=confounds.get(scan),
            mean_fd=confounds[scan].mean_fd if confounds else companions.mean_fd,
        )

    return reading.each(list(confounds or series), run_of)


def _by_scan(runs: Mapping[Scan, Run]) -> dict[Scan, dict[Scan, Run]]:
    """The runs that share a row and an index, under the first of them."""
    groups: dict[tuple[int, int], dict[Scan, Run]] = defaultdict(dict)
    for scan, run in runs.items():
        groups[scan.row, scan.index][scan] = run
    return {next(iter(group)): group for group in groups.values()}


def _mean_fd(runs: Sequence[Run]) -> float:
    return float(np.average([run.mean_fd for run in runs], weights=[len(run.kept) for run in runs]))


def _reduce(
    reading: Reading, runs: Mapping[Scan, Run], cleaning: Cleaning, kind: str, out: Array
) -> _Reduced | Problem:
    """Fill ``out`` with the connectivity of a scan's usable runs, or say why it has none."""
    cleaned: dict[Scan, Cleaned] = {}
    failures: dict[Scan, Problem] = {}
    for scan, run in runs.items():
        failed = Findings()
        with failed.collecting(scan.place):
            outcome = clean_run(run, cleaning)
        failed.raise_problems()
        if isinstance(outcome, Problem):
            failures[scan] = outcome
        else:
            cleaned[scan] = outcome
    if not cleaned:
        out[:] = np.nan
        return _unless_left_out(reading, list(runs.values()), next(iter(failures.values())))
    for scan, failure in failures.items():
        reading.findings.notes.append(f"The run {scan.place} was not used. {failure.written_cause}.")
    out[:] = joined_connectivity(list(cleaned.values()), kind)
    return _Reduced(
        runs=[runs[scan] for scan in cleaned],
        n_kept=sum(len(each.series) for each in cleaned.values()),
        n_with_gaps=sum(each.n_with_gaps for each in cleaned.values()),
    )


def _unless_left_out(reading: Reading, runs: Sequence[Run], failure: Problem) -> _Reduced | Problem:
    """A scan that a limit on motion or length will leave out of the cohort needs no connectivity."""
    n_kept = sum(int(run.kept.sum()) for run in runs)
    if not reading.source.limit_broken(_mean_fd(runs), n_kept):
        return failure
    return _Reduced(runs, n_kept, n_with_gaps=0)


def _usable(reading: Reading, outcomes: Mapping[Scan, _Reduced | Problem]) -> dict[Scan, _Reduced]:
    """The scans that have connectivity. Where none has, the settings are at fault, and the run stops."""
    reduced = {scan: outcome for scan, outcome in outcomes.items() if isinstance(outcome, _Reduced)}
    for scan, outcome in outcomes.items():
        if isinstance(outcome, _Reduced):
            continue
        if not reduced:
            raise InputError(outcome.written_cause, f"{outcome.written_remedy}.", scan.place, scan.id)
        reading.lacks(scan.id, outcome.written_cause, outcome.written_remedy, scan.place)
    return reduced


def _as_done(cleaning: Cleaning, reduced: Sequence[_Reduced], censored: Censored) -> Cleaning:
    """The cleaning that was asked for, with what really happened."""
    confounds = [each for scan in reduced for each in scan.confounds]
    times = {float(run.tr) for scan in reduced for run in scan.runs if run.tr and cleaning.filters}
    return replace(
        cleaning,
        regressors=tuple(dict.fromkeys(pattern for each in confounds for pattern in each.patterns)),
        displacement=confounds[0].displacement if confounds else None,
        censored_settling=any(censored.settling),
        censored_gaps=any(censored.with_gaps),
        repetition_times=tuple(sorted(times)),
        joined_runs=any(len(scan.runs) > 1 for scan in reduced),
    )


def series_to_connectomes(
    reading: Reading, series: Mapping[Scan, Stored], description: Description
) -> Loaded:
    """Clean frames x regions series, and reduce each scan to its connectivity.

    Series that share a row and an index are the runs of one scan.
    """
    require_within("bytes of array data", 8 * len(series) * len(description.regions) ** 2)
    kind = _connectivity_kind(reading)
    cleaning = cleaning_for(reading.options, reading.trained_cleaning)
    cleaning = replace(cleaning, denoised_by=reading.denoised_by)
    scans = _by_scan(_runs(reading, series, cleaning))
    n_regions = len(description.regions)
    matrices = np.empty((len(scans), n_regions, n_regions))
    slots = dict(zip(scans, matrices))

    def reduce(scan: Scan) -> _Reduced | Problem:
        return _reduce(reading, scans[scan], cleaning, kind, out=slots[scan])

    with blas_threads(1):
        outcomes = reading.each(list(scans), reduce)
    usable = _usable(reading, outcomes)
    reduced = list(usable.values())
    censored = Censored(
        moved=[sum(int(each.moved.sum()) for each in scan.confounds) for scan in reduced],
        settling=[sum(int(each.settling.sum()) for each in scan.confounds) for scan in reduced],
        with_gaps=[scan.n_with_gaps for scan in reduced],
    )
    description = replace(
        description,
        connectivity=kind,
        cleaning=_as_done(cleaning, reduced, censored),
        matrices="covariance" if kind == "covariance" else "correlation",
    )
    n_regressors = [each.regressors.shape[1] for scan in reduced for each in scan.confounds]
    record_making(reading, description, censored, n_regressors)
    if len(usable) < len(scans):
        matrices = matrices[[scan in usable for scan in scans]]
    frames = np.array([scan.n_kept for scan in reduced], dtype=np.float64)
    loaded = Loaded(list(usable), matrices, description, frames)
    return loaded.with_motion([_mean_fd(scan.runs) for scan in reduced])
