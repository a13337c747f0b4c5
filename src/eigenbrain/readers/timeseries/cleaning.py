"""Censoring, filtering and confound regression of regional series.

The steps and their order are those of ``nilearn.signal.clean``, which filters one region at a time, and which
fails to bridge frame j if frame n - 1 - j is censored too.
"""

from dataclasses import replace
from functools import cache

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.cleaning import Cleaning
from eigenbrain.errors import InputError
from eigenbrain.features.gaps import varying_regions
from eigenbrain.options.declaration import names_of
from eigenbrain.options.inputs import InputOptions, is_given
from eigenbrain.readers.timeseries.confounds import confound_pattern
from eigenbrain.spelling import flag

#: With fewer degrees of freedom, chance alone gives correlations of a third.
LEAST_FREEDOM = 10
FILTER_ORDER = 5
_EPSILON = np.finfo(np.float64).eps
_MISSING_CODES = (-999, -9999)


def cleaning_for(options: InputOptions, trained: Cleaning | None) -> Cleaning:
    """The options that were given, and otherwise those of the training data."""
    idle = options.given(["confound_columns", "fd_limit"])
    has_confounds = is_given(options.confounds)
    if idle and not has_confounds:
        raise InputError(f"{flag(idle[0])} needs --confounds", "Give the pattern of the confound files.")
    stated = {name: getattr(options, name) for name in options.given(["fd_limit", "high_pass", "low_pass"])}
    if options.confound_columns:
        stated["columns"] = tuple(map(confound_pattern, names_of(options.confound_columns)))
    if options.fd_limit is not None:
        stated["displacement"] = None
    cleaning = replace(trained or Cleaning(), confounds=has_confounds, **stated)
    if cleaning.high_pass and cleaning.low_pass and cleaning.high_pass >= cleaning.low_pass:
        remedy = "A usual band is `--high-pass 0.01` with `--low-pass 0.1`."
        raise InputError("--high-pass is not below --low-pass", remedy)
    return cleaning


def with_gaps_marked(series: Array) -> Array:
    """A float64 series, with NaN where a number only stands for a missing value.

    That is a code such as -999, or the zeros that AFNI writes for a censored frame, if far from the signal.
    """
    series = np.asarray(series, dtype=np.float64)
    stand_ins = np.zeros(series.shape, dtype=bool)
    stand_ins[~series.any(1)] = True
    if np.fmin.reduce(series, axis=None) <= max(_MISSING_CODES):
        stand_ins |= np.isin(series, _MISSING_CODES)
    if not stand_ins.any():
        return series
    marked = np.where(stand_ins, np.nan, series)
    lowest = np.fmin.reduce(marked)
    highest = np.fmax.reduce(marked)
    with np.errstate(invalid="ignore"):
        is_near = (series >= 2 * lowest - highest) & (series <= 2 * highest - lowest)
    return np.where(is_near, series, marked)


def require_filterable(cleaning: Cleaning, tr: float | None) -> None:
    """Refuse a filter that cannot be made for this repetition time."""
    if not cleaning.filters:
        return
    remedy = "Give the repetition time in seconds with --tr, and the cut-offs in Hz."
    if not tr:
        raise InputError("Filtering needs the repetition time", remedy)
    highest = max(cleaning.high_pass or 0, cleaning.low_pass or 0)
    if highest >= 0.5 / tr:
        raise InputError(
            f"{highest:g} Hz is past the Nyquist frequency of a {tr:g} s repetition time", remedy
        )


def degrees_of_freedom(cleaning: Cleaning, kept: Array, regressors: Array | None, tr: float | None) -> float:
    """What is left of the frames after censoring, the filter, detrending and regression."""
    freedom = float(kept.sum())
    if cleaning.filters and tr:
        nyquist = 0.5 / tr
        freedom *= ((cleaning.low_pass or nyquist) - (cleaning.high_pass or 0)) / nyquist
    if not cleaning.high_pass:
        freedom -= 2
    if regressors is not None:
        freedom -= varying_regions(regressors[kept]).sum()
    return freedom


def _bridged(values: Array, kept: Array) -> Array:
    """Frames x columns, with a spline through the kept frames in place of the others."""
    if kept.all():
        return values
    from scipy.interpolate import CubicSpline

    bridged = values.copy()
    bridged[~kept] = CubicSpline(np.flatnonzero(kept), values[kept])(np.flatnonzero(~kept))
    return bridged


def _detrended(values: Array) -> Array:
    ramp = np.arange(len(values)) - (len(values) - 1) / 2
    centred = values - values.mean(0)
    return np.asarray(centred - np.outer(ramp, ramp @ centred / (ramp @ ramp)))


@cache
def _butterworth(high_pass: float | None, low_pass: float | None, tr: float) -> Array:
    from scipy.signal import butter

    if high_pass and low_pass:
        return np.asarray(butter(FILTER_ORDER, [high_pass, low_pass], "band", output="sos", fs=1 / tr))
    kind = "high" if high_pass else "low"
    return np.asarray(butter(FILTER_ORDER, high_pass or low_pass, kind, output="sos", fs=1 / tr))


def _filtered(values: Array, cleaning: Cleaning, tr: float) -> Array:
    from scipy.signal import sosfiltfilt

    try:
        return np.asarray(
            sosfiltfilt(_butterworth(cleaning.high_pass, cleaning.low_pass, tr), values, axis=0)
        )
    except ValueError as error:
        cause = f"The {len(values)} frames cannot be filtered ({error})"
        raise InputError(cause, "Filters need longer scans.") from None


def _residuals(series: Array, regressors: Array) -> Array:
    from scipy.linalg import qr

    centred = regressors - regressors.mean(0)
    spread = centred.std(0, ddof=1)
    basis, triangle, _ = qr(centred / np.where(spread < _EPSILON, 1, spread), mode="economic", pivoting=True)
    basis = basis[:, np.abs(np.diagonal(triangle)) > 100 * _EPSILON]
    return np.asarray(series - basis @ (basis.T @ series))


def clean_series(
    series: Array, kept: Array, regressors: Array | None, cleaning: Cleaning, tr: float | None
) -> Array:
    """The ``kept`` frames of a frames x regions series, cleaned. The values of the others change nothing.

    Regressors are detrended and filtered with the series, so that regression brings nothing back.
    """
    n_regions = series.shape[1]
    values = series
    if regressors is not None:
        values = np.hstack([series, regressors[:, varying_regions(regressors[kept])]])
    if cleaning.filters and tr:
        # Frames censored at either end are cut, because a filter can only bridge between frames.
        span = slice(int(kept.argmax()), len(kept) - int(kept[::-1].argmax()))
        values = _filtered(_detrended(_bridged(values[span], kept[span])), cleaning, tr)[kept[span]]
    else:
        values = _detrended(values[kept])
    if values.shape[1] == n_regions:
        return values
    return _residuals(values[:, :n_regions], values[:, n_regions:])
