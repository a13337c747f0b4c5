"""Some of a cohort's scans, as ``cohort[...]`` selects them."""

from typing import Any

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.errors import InputError

_REMEDY = 'Give a mask, positions or a slice, as in cohort[cohort.column("site") == "A"].'


def selected_rows(key: Any, n_scans: int) -> Array:
    """The positions that a boolean mask, one position or several, or a slice stands for."""
    if isinstance(key, slice):
        key = np.arange(n_scans)[key]
    chosen = np.atleast_1d(key)
    if chosen.dtype.kind == "b" and chosen.shape != (n_scans,):
        raise InputError(f"The mask has shape {chosen.shape}, and the cohort {n_scans} scans", _REMEDY)
    if chosen.dtype.kind == "b":
        chosen = np.flatnonzero(chosen)
    if not chosen.size:
        raise InputError("No scan is selected", "Check the mask.")
    if chosen.dtype.kind not in "iu" or chosen.ndim != 1:
        raise InputError(f"A cohort cannot be indexed by this {type(key).__name__}", _REMEDY)
    return np.asarray(np.arange(n_scans)[chosen])
