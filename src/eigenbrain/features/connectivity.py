"""Regional time series to connectivity, and matrices of any origin to a common scale.

A missing region has NaN in its whole row and column.
"""

import numpy as np
from numpy.typing import ArrayLike

from eigenbrain.arrays import Array, divide, upper_triangle, with_diagonal
from eigenbrain.errors import InputError, require_choice
from eigenbrain.features.symmetry import ROUNDING
from eigenbrain.options.inputs import CONNECTIVITIES, MATRIX_KINDS

#: Fixed, unlike Ledoit-Wolf shrinkage, so that scan length does not set the size of the values.
PARTIAL_RIDGE = 0.1
LARGEST_Z = 8.0


def connectivity(series: ArrayLike, kind: str = "correlation") -> Array:
    """The ``correlation``, ``partial`` correlation or ``covariance`` of a frames x regions array.

    A region that is constant, or that has a gap, is missing. Frames that are empty everywhere are dropped.
    """
    require_choice("connectivity", kind, CONNECTIVITIES)
    frames = np.asarray(series, dtype=np.float64)
    if frames.ndim != 2:
        raise InputError(f"The series has shape {frames.shape}", "Give frames x regions for one subject.")
    frames = frames[~np.isnan(frames).all(1)]
    low, high = frames.min(0), frames.max(0)
    present = high - low > 1e-12 * np.maximum(-low, high)  # False for NaN, too.
    centred = frames.compress(present, axis=1)
    centred -= centred.mean(0)
    values = centred.T @ centred / (len(frames) - 1)
    if kind != "covariance":
        values = _unit_diagonal(values)
    if kind == "partial":
        precision = np.linalg.inv(values + PARTIAL_RIDGE * np.eye(len(values)))
        values = with_diagonal(-_unit_diagonal((precision + precision.T) / 2), 1)
    if present.all():
        return np.asarray(values)
    matrix = np.full((len(present), len(present)), np.nan)
    matrix[np.ix_(present, present)] = values
    return matrix


def _unit_diagonal(covariances: Array) -> Array:
    scale = divide(1.0, np.sqrt(np.diagonal(covariances, axis1=-2, axis2=-1).clip(0)))
    return with_diagonal(covariances * (scale[..., :, None] * scale[..., None, :]), 1)


def present_regions(matrices: Array) -> Array:
    """Which regions have any value off the diagonal: ``(..., regions)``."""
    known = ~np.isnan(matrices)
    return np.asarray(np.greater(known.sum(-1), np.diagonal(known, axis1=-2, axis2=-1)))


def _matrix_kind(matrix: Array) -> str:
    present = present_regions(matrix)
    matrix = matrix[np.ix_(present, present)]
    diagonal, values = np.diagonal(matrix), np.nan_to_num(upper_triangle(matrix), posinf=0, neginf=0)
    if np.isin(values, (0, 1)).all():
        return "weights"
    peak, whole = np.abs(values).max(), (values == values.round()).all()
    diagonal = diagonal[np.nan_to_num(matrix).any(1)]  # An empty region is often a row of zeros.
    if np.isinf(diagonal).all():
        return "weights" if whole or peak > LARGEST_Z else "fisher-z"
    if (np.abs(diagonal - 1) < ROUNDING).all() and peak <= 1 + ROUNDING:
        return "correlation"
    filled = np.nan_to_num(matrix, posinf=0, neginf=0)
    if _is_arctanh_of_one(diagonal) and peak < diagonal.min() and not whole:
        return "fisher-z"
    if (diagonal > 0).all() and not whole and _nearly_definite(filled):
        return "covariance"
    if whole or peak > LARGEST_Z:
        return "weights"
    kind, correlations = ("correlation", filled) if peak <= 1 + ROUNDING else ("fisher-z", np.tanh(filled))
    signed = values.min() < 0
    return kind if signed or _nearly_definite(with_diagonal(correlations, 1)) else "weights"


def _is_arctanh_of_one(diagonal: Array) -> bool:
    """Clipping at 0.99 or more gives one large constant, and round-off about 18 or infinity."""
    clipped = 2.5 < diagonal.min() <= diagonal.max() < min(20, diagonal.min() + 1e-4)
    return bool(clipped or ((np.abs(diagonal - 18) < 1) | np.isposinf(diagonal)).all())


def _nearly_definite(matrix: Array) -> bool:
    eigenvalues = np.linalg.eigvalsh(matrix)
    return bool(eigenvalues[0] > -ROUNDING * eigenvalues[-1])


def matrix_kind(matrices: Array) -> str:
    """Which of ``MATRIX_KINDS`` a stack holds, by the vote of up to 51 of its matrices."""
    votes = [_matrix_kind(matrix) for matrix in matrices[:: max(1, len(matrices) // 25)]]
    kind = max(MATRIX_KINDS, key=votes.count)
    if kind == "fisher-z":  # Many values just under 1, and none above, are no z values whatever the diagonal.
        sizes = np.abs(upper_triangle(matrices[:: max(1, len(matrices) // 200)]))
        if not (sizes > 1 + ROUNDING).any() and (sizes > 0.8).sum() >= 30:
            return "correlation"
    # Small z values look like correlations, but a correlation never passes 1.
    if kind == "correlation" and any(
        _matrix_kind(matrix) == "fisher-z" for matrix in matrices if not (np.diagonal(matrix) == 1).any()
    ):
        return "fisher-z"
    return kind


def as_strengths(matrices: Array, kind: str) -> Array:
    """Correlations, or weights as they are, with a zero diagonal and zeros for missing regions."""
    if kind == "covariance":
        matrices = _unit_diagonal(np.nan_to_num(matrices))
    values = with_diagonal(np.tanh(matrices) if kind == "fisher-z" else matrices, 0)
    values[np.isnan(values)] = 0
    return values
