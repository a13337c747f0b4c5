"""Gaps in regional time series. A few cost frames; many cost the region.

Were one empty cell to cost its whole region, a trace of how the files were made would outweigh any effect.
"""

import numpy as np

from eigenbrain.arrays import Array

#: A region that lacks more than this share of the frames is missing.
MOST_GAPS = 0.2


def varying_regions(series: Array) -> Array:
    """Which columns of a frames x regions array are not constant, ignoring NaN."""
    if not len(series):
        return np.zeros(series.shape[1], dtype=bool)
    lowest = np.fmin.reduce(series)
    highest = np.fmax.reduce(series)
    return np.asarray(highest - lowest > 1e-12 * np.maximum(-lowest, highest))


def usable_parts(series: Array, kept: Array | None = None) -> tuple[Array, Array]:
    """Which frames and which regions of a frames x regions array to use, so that no gap is left.

    ``kept`` marks the frames that are not already censored. The values of the others count for nothing.
    """
    frames = np.ones(len(series), dtype=bool) if kept is None else kept.copy()
    gaps = np.isnan(series)
    if gaps.any():
        regions = varying_regions(series[frames])
        frames &= ~gaps[:, regions].all(1)
        regions &= gaps[frames].sum(0) <= max(1, MOST_GAPS * frames.sum())
        frames &= ~gaps[:, regions].any(1)
        return frames, regions & varying_regions(series[frames])
    if frames.all():
        return frames, varying_regions(series)
    return frames, varying_regions(series[frames])
