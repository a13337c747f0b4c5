"""Compiled passes over the voxels of labelled regions."""

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.compiled import compiled

BINS = 32


@compiled
def region_statistics(values: Array, regions: Array, count: int) -> Array:
    """Mean, variance, skewness, excess kurtosis and entropy of each region: ``(count, 5)``.

    Moments are the biased ones. Entropy is in bits, over 32 equal bins of the region's own range.
    """
    sizes, means = np.zeros(count), np.zeros(count)
    lows, highs = np.full(count, np.inf), np.full(count, -np.inf)
    for voxel in range(len(values)):
        value, region = values[voxel], regions[voxel]
        sizes[region] += 1
        means[region] += value
        lows[region], highs[region] = min(lows[region], value), max(highs[region], value)
    means /= sizes
    steps = (highs - lows) / BINS
    moments, histograms = np.zeros((count, 3)), np.zeros((count, BINS))
    for voxel in range(len(values)):
        value, region = values[voxel], regions[voxel]
        low, step = lows[region], steps[region]
        if step > 0:
            deviation = value - means[region]
            square = deviation * deviation
            moments[region, 0] += square
            moments[region, 1] += square * deviation
            moments[region, 2] += square * square
            # As in numpy.histogram, the edges themselves decide for a value that sits on one.
            cell = min(int((value - low) / step), BINS - 1)
            if value < cell * step + low:
                cell -= 1
            elif cell < BINS - 1 and value >= (cell + 1) * step + low:
                cell += 1
            histograms[region, cell] += 1
    statistics = np.zeros((count, 5))
    for region in range(count):
        size = sizes[region]
        variance = moments[region, 0] / size
        statistics[region, 0], statistics[region, 1] = means[region], variance
        if variance > 0:
            statistics[region, 2] = moments[region, 1] / size / variance**1.5
            statistics[region, 3] = moments[region, 2] / size / variance**2 - 3
            for cell in range(BINS):
                if histograms[region, cell] > 0:
                    share = histograms[region, cell] / size
                    statistics[region, 4] -= share * np.log2(share)
    return statistics


@compiled
def add_frame(values: Array, bounds: Array, has_signal: Array, sums: Array, gaps: Array) -> None:
    """Sum one frame by region, count its NaN voxels, and mark the voxels that are not background.

    ``values`` are sorted by region, and region r spans ``bounds[r]`` to ``bounds[r + 1]``.
    """
    for region in range(len(sums)):
        total, missing = 0.0, 0
        for voxel in range(bounds[region], bounds[region + 1]):
            value = values[voxel]
            if np.isfinite(value):
                total += value
                has_signal[voxel] |= value != 0
            else:
                missing += 1
        sums[region], gaps[region] = total, missing
