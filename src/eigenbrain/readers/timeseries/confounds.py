"""One table of confounds: what is regressed out, which frames are censored, and how much the head moved."""

import re
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.cleaning import COSINES, EVERY_COLUMN, Cleaning, Displacement
from eigenbrain.data.names import numbered
from eigenbrain.errors import InputError, listing
from eigenbrain.formats.files import opening
from eigenbrain.formats.headings.confound_names import DISPLACEMENT, MOTION, SETTLING, modern_names
from eigenbrain.formats.headings.titles import INDEX_WORDS
from eigenbrain.formats.tables.table import name_key
from eigenbrain.options.in_memory import is_path
from eigenbrain.readers.timeseries.files import read_series_file
from eigenbrain.readers.timeseries.in_memory import as_stored
from eigenbrain.readers.timeseries.indices import ramp_columns

#: What is taken from an fMRIPrep table by default. The cosines are its high-pass filter.
DEFAULT_COLUMNS = (*MOTION, "csf", "white_matter", COSINES)
#: Rotations count as arcs on a sphere of this radius (Power et al. 2012).
HEAD_RADIUS_MM = 50
#: No head turns further in a scanner, so larger values are not radians.
_LARGEST_ROTATION = 0.5


@dataclass(frozen=True)
class Confounds:
    """One scan's frames x regressors, the patterns that chose them, and the frames to censor, by cause."""

    regressors: Array
    patterns: tuple[str, ...]
    displacement: Displacement
    moved: Array
    settling: Array
    #: The mean displacement over all frames but the first; NaN if the file does not give it.
    mean_fd: float

    @property
    def kept(self) -> Array:
        return np.asarray(~(self.moved | self.settling))


@lru_cache(maxsize=256)
def _fitting_names(names: tuple[str, ...], pattern: str) -> frozenset[int]:
    return frozenset(
        column for column, name in enumerate(names) if name == pattern or fnmatchcase(name, pattern)
    )


@dataclass(frozen=True)
class _Columns:
    """A confound table. Each column answers to its own name and to today's name for it."""

    values: Array
    own_names: tuple[str, ...]
    names: tuple[str, ...]

    def fitting(self, *patterns: str) -> list[int]:
        columns = []
        for pattern in patterns:
            columns += sorted(_fitting_names(self.own_names, pattern) | _fitting_names(self.names, pattern))
        return list(dict.fromkeys(columns))


def confound_pattern(typed: str) -> str:
    """A pattern in the spelling of column names. A range such as ``[0-5]`` keeps its hyphen."""
    parts = re.split(r"(\[[^\]]*\])", typed)
    return "".join(part.casefold() if part.startswith("[") else name_key(part) for part in parts)


def _unheaded_names(file_name: str, width: int) -> Sequence[str]:
    """SPM writes translations first, and FSL rotations; both use millimetres and radians."""
    if width == len(MOTION) and file_name.startswith("rp_"):
        return MOTION
    if width == len(MOTION) and file_name.endswith(".par"):
        return MOTION[3:] + MOTION[:3]
    return numbered(width)


def _read_columns(given: Any) -> _Columns:
    """From a file, an array or a DataFrame."""
    if is_path(given):
        stored = read_series_file(given)
        file_name = Path(given).name
    else:
        stored = as_stored(given)
        file_name = ""
    values = np.asarray(stored.values, dtype=np.float64).reshape(len(stored.values), -1)
    titles = [name_key(title) for title in stored.columns or numbered(values.shape[1])]
    names = _unheaded_names(file_name, len(titles))
    if stored.columns:
        names = modern_names(stored.columns)
    # A row number is the linear trend, which is removed anyway.
    indices = {column for column in ramp_columns(values) if column == 0 or titles[column] in INDEX_WORDS}
    kept = sorted(set(range(len(titles))) - indices - set(stored.text_columns))
    return _Columns(
        values[:, kept],
        own_names=tuple(titles[column] for column in kept),
        names=tuple(names[column] for column in kept),
    )


def _patterns(table: _Columns, cleaning: Cleaning) -> tuple[str, ...]:
    """The patterns of the columns to regress out."""
    absent = [pattern for pattern in cleaning.columns if not table.fitting(pattern)]
    if absent:
        raise InputError(
            f"There is no confound {listing(absent)}", f"The columns are {listing(table.names, 20)}."
        )
    if cleaning.columns:
        return cleaning.columns
    if MOTION[0] in table.names:
        return tuple(pattern for pattern in DEFAULT_COLUMNS if table.fitting(pattern))
    return (EVERY_COLUMN,)


def _require_values(values: Array, names: Sequence[str], frames: Array, remedy: str) -> None:
    gaps = np.argwhere(~np.isfinite(values) & frames[:, None])
    if len(gaps):
        frame, column = gaps[0]
        cause = f"The confound {names[column]} has no value in frame {frame + 1}"
        raise InputError(cause, f"Only the first row may be n/a. {remedy}")


def _displacement(table: _Columns) -> tuple[Array, Displacement]:
    """Each frame's displacement in millimetres, and where it came from. NaN if the table has none."""
    if DISPLACEMENT in table.names:
        return table.values[:, table.names.index(DISPLACEMENT)], "column"
    if set(MOTION) <= set(table.names):
        motion = table.values[:, [table.names.index(name) for name in MOTION]]
        if np.abs(motion[:, 3:]).max() < _LARGEST_ROTATION:
            motion[:, 3:] *= HEAD_RADIUS_MM
            return np.abs(np.diff(motion, axis=0, prepend=motion[:1])).sum(1), "motion"
    return np.full(len(table.values), np.nan), "none"


def _mean_of(displacement: Array) -> float:
    """The mean over the frames that have a displacement, which the first has not."""
    later = displacement[1:]
    known = later[np.isfinite(later)]
    if not known.size:
        return np.nan
    return float(known.mean())


def _censored_by(offered: Displacement, cleaning: Cleaning, is_required: bool) -> Displacement:
    """The displacement that frames are held to. One from motion parameters counts only on request."""
    if cleaning.displacement == "none" or np.isinf(cleaning.fd_limit):
        return "none"
    if not is_required and offered != "column":
        return "none"
    if offered != "none":
        return offered
    cause = (
        "There is no displacement column, nor six motion parameters of known order and units, "
        "so no frame can be censored"
    )
    remedy = f"Add a column {DISPLACEMENT}, or give SPM's rp_*.txt or FSL's .par under such a name."
    raise InputError(cause, f"{remedy} Without --fd-limit, a new study runs uncensored.")


def read_confounds(given: Any, cleaning: Cleaning, must_censor: bool = False) -> Confounds:
    """One confound file or table. With ``must_censor``, one that gives no displacement is refused."""
    with opening(given, "confounds") if is_path(given) else nullcontext():
        table = _read_columns(given)
        patterns = _patterns(table, cleaning)
        displacement, offered = _displacement(table)
        source = _censored_by(offered, cleaning, must_censor)
        moved = np.zeros(len(displacement), dtype=bool)
        if source != "none":
            _require_values(displacement[:, None], [DISPLACEMENT], np.arange(len(moved)) > 0, "Fill it in.")
            moved = displacement > cleaning.fd_limit
        settling = np.any(table.values[:, table.fitting(SETTLING)] > 0, axis=1)

        columns = table.fitting(*patterns)
        regressors = table.values[:, columns]
        later = ~(moved | settling)
        later[0] = False
        names = [table.names[column] for column in columns]
        _require_values(regressors, names, later, "Choose others with --confound-columns.")
        # Differences between frames have no first value.
        regressors[0] = np.where(np.isfinite(regressors[0]), regressors[0], regressors[later.argmax()])
        return Confounds(
            regressors=regressors,
            patterns=patterns,
            displacement=source,
            moved=moved,
            settling=settling,
            mean_fd=_mean_of(displacement),
        )


def read_mean_fd(path: str) -> float:
    """The mean framewise displacement that a table of confounds or of motion gives; NaN if it gives none."""
    with opening(path, "head motion"):
        displacement, _ = _displacement(_read_columns(path))
    return _mean_of(displacement)
