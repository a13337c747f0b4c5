"""Regional time series, from files or from images, to connectomes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.cleaning import Cleaning
from eigenbrain.data.description import Description
from eigenbrain.errors import InputError, Problem
from eigenbrain.features.connectivity import LARGEST_VALUE, connectivity_of
from eigenbrain.features.gaps import usable_parts
from eigenbrain.formats.stored import Stored
from eigenbrain.limits import require_within
from eigenbrain.readers.reading import Loaded, Reading, Scan
from eigenbrain.readers.timeseries.cleaning import (
    LEAST_FREEDOM,
    clean_series,
    cleaning_for,
    degrees_of_freedom,
    require_filterable,
    with_gaps_marked,
)
from eigenbrain.readers.timeseries.confounds import Confounds, scan_confounds
from eigenbrain.readers.timeseries.record import Censored, record_making
from eigenbrain.runtime import blas_threads

LEAST_FRAMES = 5


@dataclass(frozen=True)
class _Reduced:
    """One scan's connectivity, with the number of frames that it rests on and of those censored."""

    matrix: Array
    n_kept: int
    n_moved: int
    n_settling: int
    n_with_gaps: int


def _connectivity_kind(reading: Reading) -> str:
    trained = reading.like or Description("connectomes")
    default = "covariance" if trained.matrices == "covariance" else "correlation"
    return reading.options.connectivity or trained.connectivity or default


def _too_little_freedom(
    cleaning: Cleaning, frames: Array, regressors: Array | None, freedom: float
) -> Problem:
    steps = ["detrending"]
    remedies = []
    if not frames.all():
        steps.insert(0, f"censoring {(~frames).sum()}")
    if cleaning.filters:
        steps.append("the filter")
        remedies.append("widen the band (--high-pass, --low-pass)")
    if regressors is not None:
        steps.append(f"{regressors.shape[1]} regressors")
        remedies.append("take fewer --confound-columns")
        if not frames.all():
            remedies.append("raise --fd-limit")
    cause = (
        f"Of {len(frames)} frames, about {max(0, int(freedom))} degrees of freedom are left after "
        f"{', '.join(steps[:-1])} and {steps[-1]}; connectivity needs {LEAST_FREEDOM}"
    )
    return Problem(cause, ", or ".join(remedies).capitalize())


def _reduce(
    series: Array, confounds: Confounds | None, cleaning: Cleaning, tr: float | None, kind: str
) -> _Reduced | Problem:
    """One scan's connectivity, or why the scan has none."""
    if len(series) < LEAST_FRAMES:
        raise InputError(
            f"The series has only {len(series)} frames", f"Connectivity needs {LEAST_FRAMES} or more."
        )
    require_filterable(cleaning, tr)
    kept = confounds.kept if confounds else np.ones(len(series), dtype=bool)
    if len(kept) != len(series):
        cause = f"The series has {len(series)} frames, and its confounds {len(kept)}"
        raise InputError(cause, "Give matching files.")
    if kept.sum() < LEAST_FRAMES:
        return Problem("Too few frames are left after censoring", "Raise --fd-limit")

    series = with_gaps_marked(np.where(kept[:, None], series, np.nan) if confounds else series)
    if (np.abs(series) > LARGEST_VALUE).any():
        raise InputError("The series holds infinite values", "Export it again.")
    frames, regions = usable_parts(series, kept)
    if regions.sum() < 2 or frames.sum() < LEAST_FRAMES:
        return Problem("Nearly every region is constant or has gaps", "Check the file")
    if not regions.all():
        series = series[:, regions]

    if confounds or cleaning.filters:
        regressors = confounds.regressors if confounds else None
        freedom = degrees_of_freedom(cleaning, frames, regressors, tr)
        if freedom < LEAST_FREEDOM:
            return _too_little_freedom(cleaning, frames, regressors, freedom)
        series = clean_series(series, frames, regressors, cleaning, tr)
    elif not frames.all():
        series = series[frames]
    return _Reduced(
        matrix=connectivity_of(series, regions, kind),
        n_kept=len(series),
        n_moved=int(confounds.moved.sum()) if confounds else 0,
        n_settling=int(confounds.settling.sum()) if confounds else 0,
        n_with_gaps=int((kept & ~frames).sum()),
    )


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


def _as_done(
    cleaning: Cleaning, confounds: Sequence[Confounds], times: Sequence[float | None], censored: Censored
) -> Cleaning:
    """The cleaning that was asked for, with what really happened."""
    return replace(
        cleaning,
        regressors=tuple(dict.fromkeys(pattern for each in confounds for pattern in each.patterns)),
        displacement=confounds[0].displacement if confounds else None,
        censored_settling=any(censored.settling),
        censored_gaps=any(censored.with_gaps),
        repetition_times=tuple(sorted({float(tr) for tr in times if tr and cleaning.filters})),
    )


def series_to_connectomes(
    reading: Reading, series: Mapping[Scan, Stored], description: Description
) -> Loaded:
    """Clean frames x regions series, and reduce each to its connectivity."""
    require_within("bytes of array data", 8 * len(series) * len(description.regions) ** 2)
    kind = _connectivity_kind(reading)
    cleaning = cleaning_for(reading.options, reading.like.cleaning if reading.like else None)
    times = {scan: reading.options.tr or stored.tr for scan, stored in series.items()}
    confounds = scan_confounds(reading, list(series), cleaning) if cleaning.confounds else {}

    def reduce(scan: Scan) -> _Reduced | Problem:
        return _reduce(series[scan].values, confounds.get(scan), cleaning, times[scan], kind)

    def reduce_or_pass_over(scan: Scan) -> _Reduced | Problem:
        outcome = reduce(scan)
        n_kept = int(confounds[scan].kept.sum()) if confounds else len(series[scan].values)
        mean_fd = confounds[scan].mean_fd if confounds else np.nan
        if isinstance(outcome, Problem) and reading.source.limit_broken(mean_fd, n_kept):
            # The cohort leaves such a scan out, and so needs no matrix of it.
            return _Reduced(np.full(description.shape, np.nan), n_kept, 0, 0, 0)
        return outcome

    with blas_threads(1):
        reduced = _usable(reading, reading.each(list(confounds or series), reduce_or_pass_over))
    censored = Censored(
        moved=[each.n_moved for each in reduced.values()],
        settling=[each.n_settling for each in reduced.values()],
        with_gaps=[each.n_with_gaps for each in reduced.values()],
    )
    used = [confounds[scan] for scan in reduced if scan in confounds]
    description = replace(
        description,
        connectivity=kind,
        cleaning=_as_done(cleaning, used, [times[scan] for scan in reduced], censored),
        matrices="covariance" if kind == "covariance" else "correlation",
    )
    record_making(reading, description, censored, [each.regressors.shape[1] for each in used])
    matrices = np.array([each.matrix for each in reduced.values()])
    frames = np.array([each.n_kept for each in reduced.values()], dtype=np.float64)
    mean_fd = np.array([each.mean_fd for each in used])
    extras = {} if np.isnan(mean_fd).all() else {"mean_fd": mean_fd}
    return Loaded(list(reduced), matrices, description, frames, extras=extras)
