"""What the models of 3D scans make of each scan's voxels. NaN is background, and stays so."""

import numpy as np
from scipy.ndimage import gaussian_filter

from eigenbrain.arrays import Array, chunks, divide
from eigenbrain.data.atlas import VoxelGrid
from eigenbrain.models.members import Views
from eigenbrain.runtime import parallel_map

SMOOTHED = "smoothed"
ASYMMETRY = "asymmetry"
#: Means over cubes of two voxels a side.
CUBES = "cubes"
#: In millimetres.
FWHM = 8.0
#: In a standard space, at least this share of an atlas's voxels have their mirror image in the atlas too.
_LEAST_MIRRORED = 0.75
_SCANS_AT_ONCE = 32


def mirror_pairs(grid: VoxelGrid) -> Array | None:
    """2 x pairs: the voxels that mirror each other in x = 0. None if the grid is in no standard space."""
    is_paired = grid.mask & grid.mask[::-1]
    if not grid.is_mirrored or is_paired.sum() < _LEAST_MIRRORED * grid.mask.sum():
        return None
    positions = np.zeros(grid.mask.shape, dtype=np.intp)
    positions[grid.mask] = np.arange(len(grid.points))
    pairs = np.stack([positions[is_paired], positions[::-1][is_paired]])
    left_first = pairs[:, pairs[0] < pairs[1]]
    return left_first if left_first.size else None


def _blurred(values: Array, grid: VoxelGrid) -> Array:
    volume = np.zeros(grid.mask.shape)
    volume[grid.mask] = values
    sigma = FWHM / np.sqrt(8 * np.log(2)) / grid.step
    return np.asarray(gaussian_filter(volume, sigma, mode="constant")[grid.mask])


def smoothed(voxels: Array, grid: VoxelGrid) -> Array:
    """Scans x voxels, each the Gaussian-weighted mean of the voxels around it that have values."""
    full_weights = _blurred(np.ones(voxels.shape[1]), grid)
    result = np.empty(voxels.shape)
    for row, scan in enumerate(voxels):
        known = ~np.isnan(scan)
        weights = full_weights if known.all() else _blurred(known, grid)
        result[row] = divide(_blurred(np.where(known, scan, 0), grid), known * weights, np.nan)
    return result


def cube_means(voxels: Array, grid: VoxelGrid) -> Array:
    """Scans x cubes."""
    corners = np.argwhere(grid.mask) // 2
    _, cube_of_voxel = np.unique(np.ravel_multi_index(tuple(corners.T), grid.mask.shape), return_inverse=True)
    means = []
    for scan in voxels:
        known = ~np.isnan(scan)
        totals = np.bincount(cube_of_voxel, np.where(known, scan, 0))
        means.append(divide(totals, np.bincount(cube_of_voxel, known), np.nan))
    return np.array(means)


def _block_views(voxels: Array, grid: VoxelGrid, pairs: Array | None) -> Views:
    views = {SMOOTHED: smoothed(voxels, grid), CUBES: cube_means(voxels, grid)}
    if pairs is not None:
        left, right = pairs
        views[ASYMMETRY] = np.abs(views[SMOOTHED][:, left] - views[SMOOTHED][:, right])
    return views


def voxel_views(voxels: Array, grid: VoxelGrid) -> Views:
    """From scans x voxels. They are in single precision, like the voxels, which halves their memory."""
    pairs = mirror_pairs(grid)
    blocks = chunks(len(voxels), _SCANS_AT_ONCE)
    results = parallel_map(_block_views, [(voxels[rows], grid, pairs) for rows in blocks], "Smoothing scans")
    views: Views = {}
    for result, rows in zip(results, blocks, strict=True):
        for name, values in result.items():
            if name not in views:
                views[name] = np.empty((len(voxels), values.shape[1]), dtype=np.float32)
            views[name][rows] = values
    return views
