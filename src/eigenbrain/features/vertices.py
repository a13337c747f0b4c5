"""A compiled pass over the vertices of labelled regions."""

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.compiled import compiled


@compiled
def region_means(series: Array, rows: Array, regions: Array, n_regions: int) -> tuple[Array, Array]:
    """Each region's mean in each frame, as regions x frames; and how many of its vertices have signal.

    ``series`` is vertices x frames, and ``rows`` and ``regions`` say which vertices belong where. A vertex
    that is zero or NaN throughout is background. One that is NaN at times is left out of those frames.
    """
    n_frames = series.shape[1]
    sums = np.zeros((n_regions, n_frames))
    counts = np.zeros((n_regions, n_frames))
    signal_counts = np.zeros(n_regions)
    for index in range(len(rows)):
        values = series[rows[index]]
        region = regions[index]
        for value in values:
            if value != 0 and np.isfinite(value):
                break
        else:
            continue
        signal_counts[region] += 1
        for frame in range(n_frames):
            is_measured = np.isfinite(values[frame])
            sums[region, frame] += values[frame] if is_measured else 0.0
            counts[region, frame] += is_measured
    return sums / counts, signal_counts
