"""Products and Cholesky factors of symmetric matrices, in calls that let other threads run.

SciPy's wrappers of these routines hold the interpreter lock, so folds could not run side by side on them,
and NumPy has none that exploits a triangle. These are SciPy's own routines, called through ctypes.
A matrix in C order is its transpose to LAPACK, so our lower triangle is its upper one.
"""

import ctypes
from functools import cache
from typing import Any

import numpy as np
from scipy.linalg import cython_blas, cython_lapack

from eigenbrain.arrays import Array, chunks

_Argument = Array | bytes | int | float
#: By the first letter of a routine's name.
_PRECISIONS = {"s": "float32", "d": "float64"}
_ROWS_AT_ONCE = 128


@cache
def _routine(library: Any, name: str) -> Any:
    capsule = library.__pyx_capi__[name]
    get_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
    get_address = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    return ctypes.CFUNCTYPE(None)(get_address(capsule, get_name(capsule)))


def _pointer(argument: _Argument, precision: str) -> Any:
    if isinstance(argument, bytes):
        return argument
    if isinstance(argument, int):
        return ctypes.byref(ctypes.c_int(argument))
    if isinstance(argument, float):
        return ctypes.byref(ctypes.c_double(argument))  # No routine here takes a single-precision number.
    if not (argument.flags.carray and argument.dtype in (precision, np.intc)):
        raise TypeError(f"LAPACK needs writable, contiguous arrays of {precision}.")
    return ctypes.c_void_p(argument.ctypes.data)


def _call(library: Any, name: str, *arguments: _Argument) -> None:
    precision = _PRECISIONS[name[0]]
    _routine(library, name)(*(_pointer(argument, precision) for argument in arguments))


def _lapack(name: str, *arguments: _Argument) -> int:
    """Call a routine, and return its status."""
    status = np.zeros(1, dtype=np.intc)
    _call(cython_lapack, name, *arguments, status)
    return int(status[0])


def symmetric_product(matrix: Array, vector: Array) -> Array:
    """``matrix @ vector``, which reads one triangle only."""
    size = len(matrix)
    product = np.zeros(size)
    _call(
        cython_blas, "dsymv", b"U", size, 1.0, matrix, size, vector.reshape(size).copy(), 1, 0.0, product, 1
    )
    return product


def is_definite(matrix: Array) -> bool:
    """Whether a symmetric matrix in single precision is positive definite. It is overwritten."""
    return not _lapack("spotrf", b"U", len(matrix), matrix, len(matrix))


def factorise(matrix: Array) -> Array:
    """Overwrite the lower triangle of a positive definite matrix with L, where ``matrix = L Lᵀ``."""
    if _lapack("dpotrf", b"U", len(matrix), matrix, len(matrix)):
        raise np.linalg.LinAlgError("The matrix is not positive definite.")
    return matrix


def invert(matrix: Array) -> Array:
    """Overwrite a positive definite matrix with its inverse."""
    _lapack("dpotri", b"U", len(matrix), factorise(matrix), len(matrix))
    for rows in chunks(len(matrix), _ROWS_AT_ONCE):
        matrix[: rows.start, rows] = matrix[rows, : rows.start].T
        corner = matrix[rows, rows]
        corner[:] = np.tril(corner) + np.tril(corner, -1).T
    return matrix


def solve_factored(factor: Array, rows: Array) -> Array:
    """Overwrite each row x with ``(L Lᵀ)⁻¹ x``, for the L of ``factorise``."""
    size = len(factor)
    _lapack("dpotrs", b"U", size, rows.size // size, factor, size, rows, size)
    return rows


def solve_lower(factor: Array, columns: Array) -> Array:
    """Overwrite each column x with ``L⁻¹ x``, for the L of ``factorise``."""
    size, n_columns = columns.shape
    arguments = (b"R", b"U", b"N", b"N", n_columns, size, 1.0, factor, size, columns, n_columns)
    _call(cython_blas, "dtrsm", *arguments)
    return columns


def pivoted_factor(matrix: Array, tolerance: float = -1.0) -> tuple[Array, Array]:
    """A size x rank factor F of a semi-definite ``matrix = F Fᵀ``, and the rows where F is lower triangular.

    It stops where no diagonal entry above ``tolerance`` is left, which by default is round-off.
    """
    size = len(matrix)
    factor = np.array(matrix, dtype=np.float64, order="C")
    pivots = np.zeros(size, dtype=np.intc)
    rank = np.zeros(1, dtype=np.intc)
    _lapack("dpstrf", b"U", size, factor, size, pivots, rank, float(tolerance), np.empty(2 * size))
    return np.tril(factor[:, : rank[0]])[np.argsort(pivots)], pivots[: rank[0]] - 1
