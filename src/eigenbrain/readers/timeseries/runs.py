"""One run's series, censored and cleaned; and the runs of a session, joined."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigenbrain.arrays import Array, divide
from eigenbrain.data.cleaning import Cleaning
from eigenbrain.errors import InputError, Problem
from eigenbrain.features.connectivity import LARGEST_VALUE, connectivity_of
from eigenbrain.features.gaps import usable_parts
from eigenbrain.readers.timeseries.cleaning import (
    LEAST_FREEDOM,
    clean_series,
    degrees_of_freedom,
    require_filterable,
    with_gaps_marked,
)
from eigenbrain.readers.timeseries.confounds import Confounds

LEAST_FRAMES = 5


@dataclass(frozen=True)
class Run:
    """Frames x regions as they were read, with what cleaning needs. ``mean_fd`` is NaN where unknown."""

    series: Array
    tr: float | None
    confounds: Confounds | None
    mean_fd: float

    @property
    def kept(self) -> Array:
        """The frames that the confounds do not censor."""
        if self.confounds is None:
            return np.ones(len(self.series), dtype=bool)
        return self.confounds.kept


@dataclass(frozen=True)
class Cleaned:
    """The kept frames of the ``present`` regions, and how many frames were lost to gaps."""

    series: Array
    present: Array
    n_with_gaps: int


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


def clean_run(run: Run, cleaning: Cleaning) -> Cleaned | Problem:
    """What connectivity can be made of, or why the run has nothing of the kind."""
    series = run.series
    confounds = run.confounds
    if len(series) < LEAST_FRAMES:
        raise InputError(
            f"The series has only {len(series)} frames", f"Connectivity needs {LEAST_FRAMES} or more."
        )
    require_filterable(cleaning, run.tr)
    kept = run.kept
    if len(kept) != len(series):
        cause = f"The series has {len(series)} frames, and its confounds {len(kept)}"
        raise InputError(cause, "Give matching files.")
    if kept.sum() < LEAST_FRAMES:
        return Problem("Too few frames are left after censoring", "Raise --fd-limit")

    if confounds:
        series = np.where(kept[:, None], series, np.nan)
    series = with_gaps_marked(series)
    if (np.abs(series) > LARGEST_VALUE).any():
        raise InputError("The series holds infinite values", "Export it again.")
    frames, regions = usable_parts(series, kept)
    if regions.sum() < 2 or frames.sum() < LEAST_FRAMES:
        return Problem("Nearly every region is constant or has gaps", "Check the file")
    if not regions.all():
        series = series[:, regions]

    if confounds or cleaning.filters:
        regressors = confounds.regressors if confounds else None
        freedom = degrees_of_freedom(cleaning, frames, regressors, run.tr)
        if freedom < LEAST_FREEDOM:
            return _too_little_freedom(cleaning, frames, regressors, freedom)
        series = clean_series(series, frames, regressors, cleaning, run.tr)
    elif not frames.all():
        series = series[frames]
    return Cleaned(series, regions, int((kept & ~frames).sum()))


def joined_connectivity(runs: Sequence[Cleaned], kind: str) -> Array:
    """Regions x regions over the frames of all runs, on the regions that every run has.

    Each run is centred, lest a change of level pose as connectivity. Unless covariance is wanted it is
    scaled too, so that runs weigh by their length and not by the scanner's gain.
    """
    if len(runs) == 1:
        return connectivity_of(runs[0].series, runs[0].present, kind)
    present = np.all([run.present for run in runs], axis=0)
    parts = []
    for run in runs:
        series = run.series[:, present[run.present]]
        centred = series - series.mean(0)
        if kind != "covariance":
            centred = divide(centred, centred.std(0))
        parts.append(centred)
    return connectivity_of(np.vstack(parts), present, kind)
