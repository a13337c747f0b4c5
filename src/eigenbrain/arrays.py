"""Names for array types, and the few array helpers that every layer needs."""

from typing import Any, Literal

import numpy as np
from natsort import natsort_keygen, ns
from numpy.typing import NDArray

Array = NDArray[Any]
Kind = Literal["regional", "voxels", "connectomes", "graphs", "columns"]
_NATURAL_ORDER = natsort_keygen(alg=ns.IGNORECASE)


def divide(numerator: Any, denominator: Any, otherwise: float = 0.0) -> Array:
    """The quotient where the denominator is positive, and ``otherwise`` elsewhere."""
    out = np.full(np.broadcast_shapes(np.shape(numerator), np.shape(denominator)), otherwise, np.float64)
    np.divide(numerator, denominator, out=out, where=np.greater(denominator, 0))
    return out


def mean_present(values: Array, axis: int = 0, otherwise: float = 0.0) -> Array:
    """The mean of the values that are not NaN, and ``otherwise`` where there is none."""
    present = ~np.isnan(values)
    return divide(values.sum(axis, where=present), present.sum(axis), otherwise)


def codes(values: Any) -> Array:
    """Each value's position among the sorted distinct values."""
    return np.unique(np.asarray(values), return_inverse=True)[1].ravel()


def upper_triangle(matrices: Array) -> Array:
    """The entries above the diagonal, row by row: ``(..., n, n)`` to ``(..., n (n - 1) / 2)``."""
    size = matrices.shape[-1]
    above = np.flatnonzero(~np.tri(size, dtype=bool))
    return matrices.reshape(*matrices.shape[:-2], size * size).take(above, axis=-1)


def with_diagonal(matrices: Array, values: Any) -> Array:
    """A float64 copy of the matrices with another diagonal."""
    result = np.array(matrices, dtype=np.float64)
    nodes = np.arange(result.shape[-1])
    result[..., nodes, nodes] = values
    return result


def chunks(count: int, size: int) -> list[slice]:
    """Slices of at most ``size`` that cover ``count`` items."""
    size = max(1, size)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def natural_key(text: str) -> tuple[Any, str]:
    """Sorts sub-2 before sub-10, whatever the case."""
    return _NATURAL_ORDER(text), text


def is_complete(values: Array, axis: int | tuple[int, ...]) -> Array:
    """Where no value along some axes is NaN."""
    return np.asarray(~np.isnan(values).any(axis))


def is_symmetric(matrices: Array, tolerance: float) -> bool:
    """Whether each matrix is its own transpose, to within a share of its largest value."""
    gaps = np.abs(matrices - matrices.mT).max((-2, -1))
    return bool((gaps <= tolerance * np.abs(matrices).max((-2, -1))).all())
