"""Each scan as a few hundred numbers, so that scans can be compared quickly."""

import numpy as np

from eigenbrain.arrays import Array


def sample_values(values: Array, most: int) -> Array:
    """At most ``most`` of each scan's values, the same ones for all: shape (n_scans, n_sampled)."""
    flat = values.reshape(len(values), -1)
    if flat.shape[1] <= most:
        return flat
    columns = np.random.default_rng(0).choice(flat.shape[1], most, replace=False)
    return flat[:, np.sort(columns)]


def informative_columns(sample: Array) -> Array:
    """The columns that vary, and in which most scans have a value other than 0."""
    is_filled = np.nan_to_num(sample) != 0
    varies = np.fmax.reduce(sample, axis=0) > np.fmin.reduce(sample, axis=0)
    return sample[:, varies & (is_filled.mean(0) > 0.5)]
