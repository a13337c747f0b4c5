"""The one way that values are standardised."""

from typing import NamedTuple

import numpy as np

from eigenbrain.arrays import Array, divide

_ROUND_OFF = 1e-10


class Standardised(NamedTuple):
    """Each column's mean and standard deviation, and the values in those units."""

    mean: Array
    spread: Array
    values: Array


def real_spread(spread: Array, mean: Array) -> Array:
    """Standard deviations, with 0 where they are only the round-off of a constant."""
    return np.where(spread > _ROUND_OFF * np.abs(mean), spread, 0.0)


def standardised(vectors: Array) -> Standardised:
    """Standardise the columns of subjects x features. A missing value or a constant column becomes 0."""
    missing = np.isnan(vectors)
    values = np.array(vectors, dtype=np.float64)
    np.copyto(values, 0, where=missing)
    mean = divide(values.sum(0), len(values) - missing.sum(0, dtype=np.int32))
    values -= mean
    np.copyto(values, 0, where=missing)
    spread = real_spread(np.sqrt(np.einsum("ij,ij->j", values, values) / len(values)), mean)
    values *= divide(1.0, spread)
    return Standardised(mean, spread, values)
