"""What ready-made matrices hold, and their conversion to the form that series would have given."""

from dataclasses import replace

import numpy as np

from eigenbrain.arrays import Array, with_diagonal
from eigenbrain.errors import InputError
from eigenbrain.features.connectivity import LARGEST_Z, matrix_kind, present_regions
from eigenbrain.features.symmetry import ROUNDING
from eigenbrain.readers.reading import Loaded, Reading, Scan


def _has_unit_diagonal(matrix: Array) -> bool:
    diagonal = np.diagonal(matrix)[present_regions(matrix) & (np.nan_to_num(matrix) != 0).any(1)]
    return bool((np.abs(diagonal - 1) < ROUNDING).all())


def _peak(matrix: Array) -> float:
    return float(np.fmax.reduce(np.abs(with_diagonal(matrix, 0)), axis=None))


def _kind(reading: Reading, loaded: Loaded) -> tuple[str, str | None]:
    """What the matrices hold once converted, and the diagonal of those that are Fisher's z."""
    like, data = reading.like, loaded.data
    stated = reading.options.matrices
    if like is not None and not stated:  # One subject's values may not show it, and others' must not decide.
        return str(like.matrices), like.z_diagonal
    kind = stated or matrix_kind(data)
    if kind != "fisher-z":
        known = kind == "correlation" and (stated or np.isinf(data).any())
        return kind, "never" if known else None
    ones = [_peak(matrix) for matrix in data if _has_unit_diagonal(matrix)]
    return "correlation", "any" if ones and (stated or max(ones) > 1 + ROUNDING) else "not-one"


def settle_values(reading: Reading, loaded: Loaded) -> Loaded:
    """Turn Fisher's z into correlations, mark empty regions as missing, and refuse impossible values."""
    if loaded.description.matrices:  # From extract, which settled them.
        return loaded
    kind, z_diagonal = _kind(reading, loaded)
    matrices, converted = dict(zip(loaded.scans, loaded.data)), []

    def settle(scan: Scan) -> bool | None:
        matrix = matrices[scan]
        peak, unit = _peak(matrix), _has_unit_diagonal(matrix)
        if reading.like and not reading.options.matrices:
            _require_kind(matrix, kind, unit, peak)
        if kind == "correlation":
            signs = (
                bool(z_diagonal) or np.isinf(np.diagonal(matrix)).any() or 1 + ROUNDING < peak <= LARGEST_Z
            )
            is_z = z_diagonal == "any" or (z_diagonal != "never" and not unit and bool(signs))
            if peak > (LARGEST_Z if is_z else 1 + ROUNDING):
                cause = f"The matrix holds {peak:g}, which is not a correlation like the rest"
                raise InputError(cause, "Give one kind of matrix, and name it with --matrices.")
            matrix[:] = with_diagonal(np.tanh(matrix) if is_z else matrix, 1)
            converted.append(is_z)
        elif peak > 1e100:
            raise InputError("The matrix holds infinite values", "Export it again.")
        elif kind == "weights":
            np.fill_diagonal(matrix, 0)
        linked = np.nan_to_num(with_diagonal(matrix, 0)).any(1)
        absent = ~np.asarray(present_regions(matrix) if kind == "weights" else linked)
        matrix[absent], matrix[:, absent] = np.nan, np.nan
        for row, column in np.argwhere(np.isnan(matrix) & ~absent & ~absent[:, None])[:1]:
            cause = f"Row {row + 1}, column {column + 1} has no value, though both regions have others"
            raise InputError(cause, "Fill it in, with 0 for no connection.")
        if absent.all():
            reading.lacks(scan.id, "The matrix is empty", "Check the file", scan.place)
            return None
        return True

    kept = reading.each(loaded.scans, settle)
    if any(converted):
        reading.findings.notes.append(
            f"{sum(converted)} matrices hold Fisher's z, and were read as correlations."
        )
    data = loaded.data if len(kept) == len(matrices) else np.array([matrices[scan] for scan in kept])
    return Loaded(list(kept), data, replace(loaded.description, matrices=kind, z_diagonal=z_diagonal))


def _require_kind(matrix: Array, kind: str, unit: bool, peak: float) -> None:
    """Refuse a matrix that plainly is not what the model was trained on."""
    own = matrix_kind(matrix[None])
    whole = np.array_equal(matrix, matrix.round(), equal_nan=True)
    unlike = {
        "correlation": (whole and peak > 0) or own == "covariance",
        "covariance": (unit and peak <= 1) or not np.nan_to_num(np.diagonal(matrix), posinf=0).any(),
        "weights": own != "weights" and np.nanmin(matrix) < 0 and unit,
    }
    if unlike[kind]:
        raise InputError(
            f"This matrix holds {own}, and the model was trained on {kind}", "Give the same kind."
        )
