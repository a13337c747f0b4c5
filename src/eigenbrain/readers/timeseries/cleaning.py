"""Confound regression, filtering and motion censoring of regional series, through nilearn."""

import warnings
from dataclasses import replace
from fnmatch import filter as matching

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.cleaning import Cleaning
from eigenbrain.errors import InputError, listing
from eigenbrain.formats.files import opening
from eigenbrain.formats.tables import name_key, read_table
from eigenbrain.formats.text_arrays import read_text_array
from eigenbrain.options.declaration import PathLike, names_of
from eigenbrain.options.inputs import InputOptions
from eigenbrain.spelling import flag

_MOTION = tuple(f"{kind}_{axis}" for kind in ("trans", "rot") for axis in "xyz")
#: What is taken from an fMRIPrep table by default. The cosines are its high-pass filter.
DEFAULT_COLUMNS = (*_MOTION, "csf", "white_matter", "cosine*")
_DISPLACEMENT = "framewise_displacement"


def cleaning_for(options: InputOptions, trained: Cleaning | None) -> Cleaning:
    """The options that were given, and otherwise those of the training data."""
    if not options.confounds and (idle := options.given(["confound_columns", "fd_limit"])):
        raise InputError(f"{flag(idle[0])} needs --confounds", "Give the pattern of the confound files.")
    stated = {name: getattr(options, name) for name in options.given(["fd_limit", "high_pass", "low_pass"])}
    cleaning = replace(trained or Cleaning(), confounds=bool(options.confounds), **stated)
    if cleaning.high_pass and cleaning.low_pass and cleaning.high_pass >= cleaning.low_pass:
        raise InputError(
            "--high-pass is not below --low-pass", "A usual band is --high-pass 0.01 --low-pass 0.1."
        )
    return replace(
        cleaning, columns=tuple(map(name_key, names_of(options.confound_columns))) or cleaning.columns
    )


def read_confounds(path: PathLike, cleaning: Cleaning) -> tuple[Array, Array]:
    """Frames x regressors, and which frames to keep."""
    with opening(path, "confounds"):
        if not cleaning.columns and (plain := read_text_array(path)).columns is None:
            names, values = [f"{n + 1}" for n in range(plain.values.shape[1])], plain.values
            kept = np.ones(len(values), dtype=bool)
        else:
            table = read_table(path, _MOTION)
            header = [name_key(name) for name in table.header]
            if absent := [name for name in cleaning.columns if not matching(header, name)]:
                raise InputError(
                    f"There is no confound {listing(absent)}", f"The columns are {listing(header)}."
                )
            wanted = cleaning.columns or (DEFAULT_COLUMNS if _MOTION[0] in header else ("*",))
            names = list(dict.fromkeys(name for pattern in wanted for name in matching(header, pattern)))
            values = table.numbers([header.index(name) for name in names])
            settling = table.numbers([header.index(name) for name in matching(header, "non_steady_state*")])
            motion = table.numbers([header.index(name) for name in matching(header, _DISPLACEMENT)])
            kept = np.asarray(~np.hstack([settling > 0, motion > cleaning.fd_limit]).any(1))
        # Differences between frames have no first value.
        values[0] = np.where(np.isnan(values[0]), values[min(1, len(values) - 1)], values[0])
        for frame, column in np.argwhere(~np.isfinite(values))[:1]:
            cause = f"The confound {names[column]} has no value in frame {max(frame, 1) + 1}"
            raise InputError(cause, "Only the first row may be n/a. Choose others with --confound-columns.")
        return values, kept


def clean_series(
    series: Array, cleaning: Cleaning, confounds: tuple[Array, Array] | None, tr: float | None
) -> Array:
    """The frames that are kept, cleaned. Regions that are missing stay so."""
    cuts = [cut for cut in (cleaning.high_pass, cleaning.low_pass) if cut]
    if confounds is None and not cuts:
        return series
    if cuts and (tr is None or max(cuts) >= 0.5 / tr):
        cause = (
            f"{max(cuts):g} Hz is past the Nyquist frequency" if tr else "Filtering needs the repetition time"
        )
        raise InputError(cause, "Give the repetition time in seconds with --tr, and the cut-offs in Hz.")
    regressors, kept = confounds or (None, np.ones(len(series), dtype=bool))
    if len(kept) != len(series):
        raise InputError(
            f"The series has {len(series)} frames, and its confounds {len(kept)}", "Give matching files."
        )
    kept = kept & ~np.isnan(series).all(1)
    if kept.sum() <= (0 if regressors is None else regressors.shape[1]) + 4:
        return series[:0]
    from nilearn.signal import clean

    usable = np.isfinite(series[kept]).all(0) & (np.ptp(series[kept], axis=0) > 0)
    cleaned = np.full((kept.sum(), series.shape[1]), np.nan)
    # Frames censored at either end are cut first, because the filter can only interpolate between frames.
    span = slice(int(kept.argmax()), len(kept) - int(kept[::-1].argmax()))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Notices about defaults that are all set here.
            cleaned[:, usable] = clean(
                np.nan_to_num(series[span, usable].astype(np.float64)),
                confounds=None if regressors is None else regressors[span],
                sample_mask=None if kept[span].all() else np.flatnonzero(kept[span]),
                detrend=True,
                standardize=None,
                filter="butterworth" if cuts else False,
                high_pass=cleaning.high_pass,
                low_pass=cleaning.low_pass,
                t_r=tr,
            )
    except ValueError as error:
        raise InputError(
            f"The {len(series)} frames cannot be cleaned ({error})", "Filters need longer scans."
        ) from None
    return cleaned
