"""Vectors of edges without names, as matrices. Only their values can show which triangle they list."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isqrt

import numpy as np

from eigenbrain.arrays import Array, with_diagonal
from eigenbrain.errors import InputError
from eigenbrain.features.connectivity import is_nearly_definite

_LEAST_EDGES = 6
_SAMPLE = 20


def _side(length: int) -> int:
    return (isqrt(8 * length + 1) - 1) // 2


def is_triangular(length: int) -> bool:
    """Whether a triangle of some matrix has so many entries."""
    side = _side(length)
    return length >= _LEAST_EDGES and side * (side + 1) // 2 == length


@dataclass(frozen=True)
class Triangle:
    """The order of a vector's entries: row by row, through one triangle."""

    is_upper: bool
    has_diagonal: bool

    def __str__(self) -> str:
        half = "upper" if self.is_upper else "lower"
        diagonal = "with" if self.has_diagonal else "without"
        return f"the {half} triangle row by row, {diagonal} the diagonal"

    def unfold(self, vector: Array) -> Array:
        """The symmetric matrix."""
        offset = 0 if self.has_diagonal else 1
        size = _side(len(vector)) + offset
        if self.is_upper:
            rows, columns = np.triu_indices(size, offset)
        else:
            rows, columns = np.tril_indices(size, -offset)
        matrix = np.zeros((size, size))
        matrix[rows, columns] = vector
        matrix[columns, rows] = vector
        if np.allclose(np.diagonal(matrix), np.sqrt(0.5), atol=1e-3):  # nilearn divides it by the root of 2.
            np.fill_diagonal(matrix, 1)
        return matrix


def _has_constant_diagonal(matrices: Array) -> bool:
    diagonals = np.diagonal(matrices, axis1=1, axis2=2)
    return np.allclose(diagonals, diagonals[0, 0], equal_nan=True) and diagonals[0, 0] != 0


def _could_be_correlations(matrices: Array) -> bool:
    """Whether they are definite, as they are or as Fisher's z."""
    finite = np.nan_to_num(matrices, posinf=0, neginf=0)
    return any(all(map(is_nearly_definite, with_diagonal(form, 1))) for form in (finite, np.tanh(finite)))


def find_triangle(vectors: Sequence[Array]) -> Triangle:
    """The one order under which the vectors are correlation matrices."""
    sample = [vector for vector in vectors[:_SAMPLE] if len(vector) == len(vectors[0])]
    for has_diagonal, fits in ((True, _has_constant_diagonal), (False, _could_be_correlations)):
        triangles = [Triangle(is_upper, has_diagonal) for is_upper in (True, False)]
        fitting = [each for each in triangles if fits(np.array([each.unfold(vector) for vector in sample]))]
        if len(fitting) == 1:
            return fitting[0]
    length = len(vectors[0])
    raise InputError(
        f"Each scan seems to be a vector of the {length} edges between {_side(length) + 1} regions, "
        "and nothing shows which triangle it lists",
        "Save square matrices, or a table whose headings name both regions, such as A-B. "
        "Series go with --timeseries.",
    )
