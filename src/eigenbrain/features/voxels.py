"""Compiled passes over the voxels of labelled regions."""

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.compiled import compiled

BINS = 32


@compiled
def _sizes_and_ranges(values: Array, regions: Array, n_regions: int) -> tuple[Array, Array, Array, Array]:
    """Each region's number of voxels, mean, lowest value and highest."""
    sizes = np.zeros(n_regions)
    sums = np.zeros(n_regions)
    lows = np.full(n_regions, np.inf)
    highs = np.full(n_regions, -np.inf)
    for voxel in range(len(values)):
        value = values[voxel]
        region = regions[voxel]
        sizes[region] += 1
        sums[region] += value
        lows[region] = min(lows[region], value)
        highs[region] = max(highs[region], value)
    return sizes, sums / sizes, lows, highs


@compiled
def _bin_of(value: float, low: float, width: float) -> int:
    """As in ``numpy.histogram``, the edges themselves decide for a value that sits on one."""
    index = min(int((value - low) / width), BINS - 1)
    if value < index * width + low:
        return index - 1
    if index < BINS - 1 and value >= (index + 1) * width + low:
        return index + 1
    return index


@compiled
def _entropy(histogram: Array, total: float) -> float:
    bits = 0.0
    for count in histogram:
        if count > 0:
            share = count / total
            bits -= share * np.log2(share)
    return bits


@compiled
def region_statistics(values: Array, regions: Array, n_regions: int) -> Array:
    """Mean, variance, skewness, excess kurtosis and entropy of each region: ``(n_regions, 5)``.

    ``values`` and ``regions`` have an entry for each voxel. Moments are the biased ones. Entropy is in bits,
    over 32 equal bins of the region's own range.
    """
    sizes, means, lows, highs = _sizes_and_ranges(values, regions, n_regions)
    bin_widths = (highs - lows) / BINS
    squares = np.zeros(n_regions)
    cubes = np.zeros(n_regions)
    fourth_powers = np.zeros(n_regions)
    histograms = np.zeros((n_regions, BINS))
    for voxel in range(len(values)):
        value = values[voxel]
        region = regions[voxel]
        if bin_widths[region] > 0:
            deviation = value - means[region]
            square = deviation * deviation
            squares[region] += square
            cubes[region] += square * deviation
            fourth_powers[region] += square * square
            histograms[region, _bin_of(value, lows[region], bin_widths[region])] += 1

    statistics = np.zeros((n_regions, 5))
    for region in range(n_regions):
        size = sizes[region]
        variance = squares[region] / size
        statistics[region, 0] = means[region]
        statistics[region, 1] = variance
        if variance > 0:
            statistics[region, 2] = cubes[region] / size / variance**1.5
            statistics[region, 3] = fourth_powers[region] / size / variance**2 - 3
            statistics[region, 4] = _entropy(histograms[region], size)
    return statistics


@compiled
def add_frame(values: Array, bounds: Array, has_signal: Array, sums: Array, gaps: Array) -> None:
    """Sum one frame by region, count its NaN voxels, and mark the voxels that are not background.

    ``values`` are sorted by region, and region r spans ``bounds[r]`` to ``bounds[r + 1]``.
    """
    for region in range(len(sums)):
        total = 0.0
        missing = 0
        for voxel in range(bounds[region], bounds[region + 1]):
            value = values[voxel]
            if np.isfinite(value):
                total += value
                has_signal[voxel] |= value != 0
            else:
                missing += 1
        sums[region] = total
        gaps[region] = missing
