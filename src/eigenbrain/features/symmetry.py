"""The one test of whether a matrix is undirected, and making such a matrix whole."""

import numpy as np

from eigenbrain.arrays import Array, is_symmetric, with_diagonal
from eigenbrain.errors import InputError

#: Saving to text changes a value by less than this share of the largest.
ROUNDING = 1e-3


def _off_diagonal(matrix: Array) -> Array:
    return with_diagonal(np.nan_to_num(matrix, posinf=0, neginf=0), 0)


def is_undirected(matrix: Array) -> bool:
    """Whether a square matrix is symmetric but for rounding, or has only one triangle filled."""
    values = _off_diagonal(matrix)
    if not np.tril(values).any() or not np.triu(values).any():
        return True
    return is_symmetric(values, ROUNDING)


def symmetrised(matrix: Array) -> Array:
    """The mean of a square matrix and its transpose. A lone triangle is mirrored, not halved."""
    values = _off_diagonal(matrix)
    above = ~np.tri(len(matrix), dtype=bool)
    if not np.triu(values).any():
        return np.where(above, matrix.T, matrix)
    if not np.tril(values).any():
        return np.where(above, matrix, matrix.T)
    return np.asarray((matrix + matrix.T) / 2)


def symmetric(matrix: Array, remedy: str = "Give undirected connectivity, or one triangle of it.") -> Array:
    """One square matrix made whole: a lone triangle is mirrored, and real asymmetry is refused."""
    if np.array_equal(matrix, matrix.T, equal_nan=True):
        return matrix
    if is_undirected(matrix):
        return symmetrised(matrix)
    values = _off_diagonal(matrix)
    row, column = np.unravel_index(np.abs(values - values.T).argmax(), values.shape)
    cause = (
        f"The matrix is not symmetric: row {row + 1}, column {column + 1} holds {matrix[row, column]:g} "
        f"and its mirror holds {matrix[column, row]:g}"
    )
    raise InputError(cause, remedy)
