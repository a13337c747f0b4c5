"""Series and confounds that are arrays or DataFrames in memory."""

from typing import Any

import numpy as np

from eigenbrain.errors import InputError
from eigenbrain.formats.stored import Stored

_REMEDY = "Give an array or a DataFrame of numbers, with a row for each frame."


def _from_frame(frame: Any) -> Stored:
    """Columns of text are NaN, as in a file. An index of text may name the regions."""
    import pandas as pd

    frame = frame.infer_objects()
    is_text = [not pd.api.types.is_numeric_dtype(dtype) for dtype in frame.dtypes]
    values = np.full(frame.shape, np.nan)
    numeric = np.flatnonzero(np.logical_not(is_text))
    values[:, numeric] = frame.iloc[:, numeric].to_numpy(dtype=np.float64, na_value=np.nan)
    rows = None
    if pd.api.types.is_string_dtype(frame.index):
        rows = tuple(frame.index)
    columns = None
    if not isinstance(frame.columns, pd.RangeIndex):
        columns = tuple(map(str, frame.columns))
    return Stored(values, rows=rows, columns=columns, text_columns=tuple(np.flatnonzero(is_text).tolist()))


def as_stored(entry: Any) -> Stored:
    """One scan's array or DataFrame, as if a file had held it."""
    if hasattr(entry, "columns") and hasattr(entry, "infer_objects"):
        return _from_frame(entry)
    try:
        values = np.ma.asarray(entry)
    except ValueError as error:
        raise InputError(f"This is no array ({error})", _REMEDY) from None
    if values.dtype.kind not in "biuf" or not values.ndim:
        raise InputError(f"This {type(entry).__name__} is no array of real numbers", _REMEDY)
    return Stored(np.ma.filled(values.astype(np.float64), np.nan))
