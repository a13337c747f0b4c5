"""What ready-made matrices hold, and their conversion to the form that series would have given."""

from dataclasses import replace

import numpy as np

from eigenbrain.arrays import Array, with_diagonal
from eigenbrain.data.choices import Basis
from eigenbrain.data.description import Description
from eigenbrain.errors import InputError
from eigenbrain.features.connectivity import (
    LARGEST_VALUE,
    LARGEST_Z,
    has_streamline_profile,
    matrix_kind,
    present_regions,
)
from eigenbrain.features.symmetry import ROUNDING
from eigenbrain.readers.reading import Loaded, Reading, Scan
from eigenbrain.readers.regions import regions_phrase
from eigenbrain.readers.timeseries.record import record_making

_IN_WORDS = {"correlation": "correlations", "covariance": "covariances", "weights": "connection weights"}


def _has_unit_diagonal(matrix: Array) -> bool:
    filled = present_regions(matrix) & np.nan_to_num(matrix).any(1)
    return bool((np.abs(np.diagonal(matrix)[filled] - 1) < ROUNDING).all())


def _peak(matrix: Array) -> float:
    return float(np.fmax.reduce(np.abs(with_diagonal(matrix, 0)), axis=None))


def _kind_and_z_diagonal(matrices: Array, stated: str | None) -> tuple[str, str | None]:
    """What the matrices hold once converted, and with which diagonal they are Fisher's z."""
    kind = stated or matrix_kind(matrices)
    if kind == "correlation" and (stated or np.isinf(matrices).any()):
        return kind, "never"
    if kind != "fisher-z":
        return kind, None
    peaks = [_peak(matrix) for matrix in matrices if _has_unit_diagonal(matrix)]
    if peaks and (stated or max(peaks) > 1 + ROUNDING):
        return "correlation", "any"
    return "correlation", "not-one"


def _require_like(matrix: Array, trained: Description) -> None:
    """Refuse a matrix that plainly is not what the model was trained on."""
    own_kind = matrix_kind(matrix[None])
    peak = _peak(matrix)
    is_unit = _has_unit_diagonal(matrix)
    if trained.matrices == "correlation":
        are_counts = peak > 0 and np.array_equal(matrix, matrix.round(), equal_nan=True)
        are_scaled_counts = trained.z_diagonal != "never" and not is_unit and has_streamline_profile(matrix)
        is_unlike = are_counts or are_scaled_counts or own_kind == "covariance"
    elif trained.matrices == "covariance":
        has_variances = np.nan_to_num(np.diagonal(matrix), posinf=0).any()
        is_unlike = (is_unit and peak <= 1) or not has_variances
    else:
        is_unlike = own_kind != "weights" and is_unit and np.nanmin(matrix) < 0
    if is_unlike:
        cause = f"This matrix holds {own_kind}, and the model was trained on {trained.matrices}"
        raise InputError(cause, "Give the same kind.")


def _is_fisher_z(matrix: Array, peak: float, z_diagonal: str | None) -> bool:
    if z_diagonal in ("any", "never"):
        return z_diagonal == "any"
    if _has_unit_diagonal(matrix):
        return False
    return bool(z_diagonal or np.isinf(np.diagonal(matrix)).any() or 1 + ROUNDING < peak <= LARGEST_Z)


def _convert(matrix: Array, kind: str, z_diagonal: str | None) -> bool:
    """Bring one matrix to its kind's form, in place. Returns whether it held Fisher's z."""
    peak = _peak(matrix)
    if kind != "correlation":
        if peak > LARGEST_VALUE:
            raise InputError("The matrix holds infinite values", "Export it again.")
        if kind == "weights":
            np.fill_diagonal(matrix, 0)
        return False
    is_z = _is_fisher_z(matrix, peak, z_diagonal)
    largest = LARGEST_Z if is_z else 1 + ROUNDING
    if peak > largest:
        cause = f"The matrix holds {peak:g}, which is not a correlation like the rest"
        raise InputError(cause, "Give one kind of matrix, and name it with --matrices.")
    if is_z:
        np.tanh(matrix, out=matrix)
    np.fill_diagonal(matrix, 1)
    return is_z


def _mark_missing(matrix: Array, kind: str) -> bool:
    """Fill the rows and columns of regions without a connection with NaN. Returns whether any is left."""
    if kind == "weights":
        absent = ~present_regions(matrix)
    else:
        absent = ~np.any(np.nan_to_num(with_diagonal(matrix, 0)), axis=1)
    holes = np.argwhere(np.isnan(matrix) & ~absent & ~absent[:, None])
    if len(holes):
        row, column = holes[0] + 1
        cause = f"Row {row}, column {column} has no value, though both regions have others"
        raise InputError(cause, "Fill it in, with 0 for no connection.")
    matrix[absent] = np.nan
    matrix[:, absent] = np.nan
    return not absent.all()


def _record(reading: Reading, description: Description, basis: Basis, held_z: bool) -> None:
    held = _IN_WORDS[str(description.matrices)]
    if held_z:
        held = "Fisher's z values, converted to correlations"
    method = f"Connectivity between {regions_phrase(description)} was supplied as {held}."
    reading.record("Matrices", held, basis, method)
    if description.symmetrised:
        method = "Directed matrices were averaged with their transposes."
        reading.record("Asymmetry", "averaged with the transpose", reading.basis("symmetrise"), method)


def _as_extracted(reading: Reading, loaded: Loaded) -> Loaded:
    """Matrices from ``extract``, which settled them. Its sidecar says how they were made."""
    description = loaded.description
    stated = reading.options.matrices
    if stated not in (None, description.matrices):
        cause = f"These matrices were extracted as {description.matrices}, not {stated}"
        raise InputError(cause, "Leave out --matrices.", loaded.scans[0].place)
    if description.connectivity:
        record_making(reading, description)
    else:
        _record(reading, description, "recognised", held_z=description.z_diagonal in ("any", "not-one"))
    return loaded


def settle_values(reading: Reading, loaded: Loaded, layout_kind: str | None = None) -> Loaded:
    """Turn Fisher's z into correlations, mark empty regions as missing, and refuse impossible values.

    ``layout_kind`` is what the tool that wrote the files is known to write.
    """
    if loaded.description.matrices:
        return _as_extracted(reading, loaded)
    stated = reading.options.matrices or layout_kind
    # One subject's values may not show what they are, and other subjects' must not decide it.
    trained = None if stated else reading.like
    if trained:
        kind = str(trained.matrices)
        z_diagonal = trained.z_diagonal
    else:
        kind, z_diagonal = _kind_and_z_diagonal(loaded.data, stated)
    matrices = dict(zip(loaded.scans, loaded.data))

    def settle(scan: Scan) -> bool | None:
        if trained:
            _require_like(matrices[scan], trained)
        held_z = _convert(matrices[scan], kind, z_diagonal)
        if _mark_missing(matrices[scan], kind):
            return held_z
        reading.lacks(scan.id, "The matrix is empty", "Check the file", scan.place)
        return None

    held_z = reading.each(loaded.scans, settle)
    n_converted = sum(held_z.values())
    if n_converted:
        reading.findings.notes.append(
            f"{n_converted} matrices hold Fisher's z, and were read as correlations."
        )
    description = replace(loaded.description, matrices=kind, z_diagonal=z_diagonal)
    _record(reading, description, reading.basis("matrices"), held_z=bool(n_converted))
    data = loaded.data
    if len(held_z) < len(matrices):
        data = np.array([matrices[scan] for scan in held_z])
    return Loaded(list(held_z), data, description)
