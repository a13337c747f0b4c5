"""The points at which 3D scans are sampled. They depend on the atlas alone, so that cohorts share them."""

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.atlas import Atlas, VoxelGrid, voxel_sizes

#: In millimetres.
USUAL_STEP = 4.0
LEAST_POINTS = 1_000
#: This bounds a scan's share of memory, at 256 kB. A whole brain has about 25,000 points.
MOST_POINTS = 2**16


def _expected_points(atlas: Atlas, step: float) -> float:
    return float(np.count_nonzero(atlas.volume) * atlas.voxel_volume / step**3)


def _grid(atlas: Atlas, step: float, origin: Array) -> tuple[VoxelGrid, int]:
    """The atlas's points among ``origin`` plus whole steps, and how many regions they reach."""
    affine = np.diag([step, step, step, 1.0])
    affine[:3, 3] = origin
    labels, first = atlas.labels_on(affine, atlas.corners)
    indices = np.argwhere(labels) + first
    if not len(indices):
        return VoxelGrid(labels > 0, affine), 0
    lowest = indices.min(0)
    highest = indices.max(0)
    left = origin[0] + step * lowest[0]
    right = origin[0] + step * highest[0]
    if left < 0 < right:
        reach = max(-left, right)
        lowest[0] = round((-reach - origin[0]) / step)
        highest[0] = round((reach - origin[0]) / step)
    mask = np.zeros(highest - lowest + 1, dtype=bool)
    mask[tuple((indices - lowest).T)] = True
    affine[:3, 3] = origin + step * lowest
    return VoxelGrid(mask, affine), len(np.unique(labels[labels > 0]))


def _own_origin(atlas: Atlas, step: float) -> Array:
    """The centre of an atlas voxel; moved a little, if need be, for a grid that can be mirrored in x = 0."""
    origin = atlas.affine[:3, 3].copy()
    if atlas.corners[:, 0].min() < 0 < atlas.corners[:, 0].max():
        origin[0] = round(2 * origin[0] / step) * step / 2
    return origin


def voxel_grid(atlas: Atlas) -> VoxelGrid:
    """The atlas's voxels every 4 mm; or more finely, where that gives few points or misses a region."""
    step = USUAL_STEP
    while _expected_points(atlas, step) > MOST_POINTS:
        step *= 2
    own_step = float(voxel_sizes(atlas.affine).min())
    origin = np.full(3, step / 2)
    while True:
        grid, n_regions = _grid(atlas, step, origin)
        if len(grid.points) >= LEAST_POINTS and n_regions == len(atlas.values):
            return grid
        finer = max(step / 2, own_step)
        if finer >= step or _expected_points(atlas, finer) > MOST_POINTS:
            return grid
        step = finer
        origin = np.full(3, step / 2)
        if step == own_step:
            origin = _own_origin(atlas, step)
