"""Regional time series to connectivity, and matrices of any origin to a common scale.

A missing region has NaN in its whole row and column.
"""

import numpy as np
from numpy.typing import ArrayLike

from eigenbrain.arrays import Array, divide, upper_triangle, with_diagonal
from eigenbrain.errors import InputError, require_choice
from eigenbrain.features.gaps import usable_parts
from eigenbrain.features.symmetry import ROUNDING
from eigenbrain.options.inputs import CONNECTIVITIES, MATRIX_KINDS

#: Fixed, unlike Ledoit-Wolf shrinkage, so that scan length does not set the size of the values.
PARTIAL_RIDGE = 0.1
LARGEST_Z = 8.0
#: A value past this stands for infinity, and its square would overflow.
LARGEST_VALUE = 1e100
_LEAST_FRAMES = 3
#: Sampling noise carries correlations this small below zero.
_NEAR_ZERO = 0.05


def connectivity(series: ArrayLike, kind: str = "correlation") -> Array:
    """The connectivity between the regions of one scan.

    Parameters
    ----------
    series : array-like of shape (n_frames, n_regions)
        NaN marks a gap. A frame with a gap is left out. A region that lacks over a fifth of the frames, or
        that is constant, is missing instead.
    kind : {"correlation", "partial", "covariance"}
        Pearson's correlation; partial correlation, from the inverse of ``C + 0.1 I`` for the correlation
        matrix ``C``; or the covariance with ``n_frames - 1`` degrees of freedom.

    Returns
    -------
    ndarray of shape (n_regions, n_regions)
        Symmetric. A missing region has NaN in its row and its column.

    Raises
    ------
    InputError
        If ``series`` is not a two-dimensional array of real numbers, holds infinite values, or has under
        three usable frames or two usable regions.

    Examples
    --------
    >>> connectivity([[1, 2], [2, 4], [3, 6], [np.nan, 0]]).round(6).tolist()
    [[1.0, 1.0], [1.0, 1.0]]
    """
    require_choice("connectivity", kind, CONNECTIVITIES)
    values = _as_series(series)
    frames, regions = usable_parts(values)
    if frames.sum() < _LEAST_FRAMES or regions.sum() < 2:
        cause = f"The series has {frames.sum()} usable frames, and {regions.sum()} regions that vary"
        raise InputError(cause, f"Give {_LEAST_FRAMES} frames or more of two regions or more.")
    return connectivity_of(values[frames].compress(regions, axis=1), regions, kind)


def _as_series(series: ArrayLike) -> Array:
    remedy = "Give frames x regions of numbers, for one scan."
    try:
        values = np.asarray(series)
        if values.dtype.kind not in "biufO":
            raise InputError(f"The series holds {values.dtype}, not real numbers", remedy)
        values = values.astype(np.float64, copy=False)
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(f"The series is not an array of numbers ({error})", remedy) from None
    if values.ndim != 2:
        raise InputError(f"The series has shape {values.shape}", remedy)
    if (np.abs(values) > LARGEST_VALUE).any():
        raise InputError("The series holds infinite values", "Mark what is missing with NaN.")
    return values


def connectivity_of(complete: Array, present: Array, kind: str) -> Array:
    """Regions x regions, from the frames x regions series of the ``present`` regions, which has no gap."""
    centred = complete - complete.mean(0)
    if kind == "covariance":
        centred /= np.sqrt(len(centred) - 1)
    else:
        centred *= divide(1.0, np.sqrt(np.einsum("fr,fr->r", centred, centred)))
    values = centred.T @ centred
    if kind != "covariance":
        np.fill_diagonal(values, 1)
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


def as_strengths(matrices: Array, kind: str) -> Array:
    """Correlations, or weights as they are, with a zero diagonal and zeros for missing regions."""
    if kind == "covariance":
        matrices = _unit_diagonal(np.nan_to_num(matrices))
    elif kind == "fisher-z":
        matrices = np.tanh(matrices)
    values = with_diagonal(matrices, 0)
    values[np.isnan(values)] = 0
    return values


def is_nearly_definite(matrix: Array) -> bool:
    """Whether a symmetric matrix has no negative eigenvalue but for rounding."""
    eigenvalues = np.linalg.eigvalsh(matrix)
    return bool(eigenvalues[0] > -ROUNDING * eigenvalues[-1])


def _linked_part(matrix: Array) -> Array:
    """A matrix without its missing regions, which are often stored as rows of zeros."""
    linked = np.nan_to_num(with_diagonal(matrix, 0)).any(1)
    return matrix[np.ix_(linked, linked)]


def _edge_values(matrix: Array) -> Array:
    return np.nan_to_num(upper_triangle(matrix), posinf=0, neginf=0)


def _is_one(diagonal: Array) -> bool:
    return bool((np.abs(diagonal - 1) < ROUNDING).all())


def _is_arctanh_of_one(diagonal: Array) -> bool:
    """Clipping at 0.99 or more gives one large constant, and round-off about 18 or infinity."""
    is_clipped = 2.5 < diagonal.min() <= diagonal.max() < min(20, diagonal.min() + 1e-4)
    is_round_off = ((np.abs(diagonal - 18) < 1) | np.isposinf(diagonal)).all()
    return bool(is_clipped or is_round_off)


def has_streamline_profile(matrix: Array) -> bool:
    """Whether no value is negative, and a few strong ones dwarf the rest."""
    values = _edge_values(matrix)
    positive = values[values > 0]
    if len(positive) < 10 or values.min() < 0:
        return False
    return bool(np.median(positive) < 0.6 * positive.mean())


def _stops_at_zero(matrix: Array) -> bool:
    """Whether the values crowd down to zero and never pass it, as no correlations do."""
    matrix = _linked_part(matrix)
    if len(matrix) < 3:
        return False
    diagonal = np.diagonal(matrix)
    if _is_one(diagonal) or _is_arctanh_of_one(diagonal):
        return has_streamline_profile(matrix)
    if (diagonal > 0).all() and np.isfinite(diagonal).all():
        matrix = _unit_diagonal(matrix)
    values = _edge_values(matrix)
    is_scaled_to_one = values.max() == 1
    return bool(is_scaled_to_one or np.mean(values < _NEAR_ZERO) >= 0.1 or has_streamline_profile(matrix))


def _kind_of_one(matrix: Array) -> str:
    present = present_regions(matrix)
    matrix = matrix[np.ix_(present, present)]
    values = _edge_values(matrix)
    if np.isin(values, (0, 1)).all():
        return "weights"
    peak = np.abs(values).max()
    are_whole = bool((values == values.round()).all())
    are_counts = are_whole or peak > LARGEST_Z
    diagonal = np.diagonal(matrix)[np.nan_to_num(matrix).any(1)]
    finite = np.nan_to_num(matrix, posinf=0, neginf=0)

    if np.isinf(diagonal).all():
        return "weights" if are_counts else "fisher-z"
    if _is_one(diagonal) and peak <= 1 + ROUNDING:
        return "correlation"
    if _is_arctanh_of_one(diagonal) and peak < diagonal.min() and not are_whole:
        return "fisher-z"
    if (diagonal > 0).all() and not are_whole and is_nearly_definite(finite):
        return "covariance"
    if are_counts:
        return "weights"
    kind = "correlation" if peak <= 1 + ROUNDING else "fisher-z"
    if values.min() < 0 or is_nearly_definite(with_diagonal(as_strengths(finite, kind), 1)):
        return kind
    return "weights"


def _evenly(matrices: Array, count: int) -> Array:
    return matrices[:: max(1, len(matrices) // count)]


def matrix_kind(matrices: Array) -> str:
    """Which of ``MATRIX_KINDS`` a ``(subjects, regions, regions)`` stack holds, by the vote of a sample."""
    sample = _evenly(matrices, 25)
    has_negatives = (upper_triangle(sample) < 0).any()
    if not has_negatives and 2 * sum(map(_stops_at_zero, sample)) > len(sample):
        return "weights"
    votes = [_kind_of_one(matrix) for matrix in sample]
    kind = max(MATRIX_KINDS, key=votes.count)
    if kind == "fisher-z":
        # Many values just under 1, and none above, are no z values whatever the diagonal.
        sizes = np.abs(upper_triangle(_evenly(matrices, 200)))
        if not (sizes > 1 + ROUNDING).any() and (sizes > 0.8).sum() >= 30:
            return "correlation"
    if kind == "correlation":
        # Small z values look like correlations, but a correlation never passes 1.
        doubtful = (matrix for matrix in matrices if not (np.diagonal(matrix) == 1).any())
        if any(_kind_of_one(matrix) == "fisher-z" for matrix in doubtful):
            return "fisher-z"
    return kind
