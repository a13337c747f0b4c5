"""Axial slices side by side, as one picture whose pixels say which region or voxel they show."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.atlas import Atlas, VoxelGrid, transformed, within
from eigenbrain.data.description import Description

N_SLICES = 8
#: Pixels across one slice: for a figure, and for one of very many small pictures.
FINE = 150
COARSE = 76
#: How many heights are tried for each slice.
_N_TRIALS = 5
_TRIAL_ACROSS = 50
#: The label of an atlas's region that an input lacks.
ABSENT = -1


@dataclass(frozen=True, kw_only=True)
class Slices:
    """Slices from the lowest to the highest. The front is at the top, and the subject's left on the left.

    Attributes
    ----------
    points : ndarray of shape (height, width, 3)
        Each pixel's place in millimetres.
    labels : ndarray of shape (height, width)
        0 for background, k for the k-th region or voxel, or ``ABSENT``.
    levels : ndarray of shape (n_slices,)
        The z of each slice.
    has_borders : bool
        Whether a line parts neighbouring labels.
    """

    points: Array
    labels: Array
    levels: Array
    has_borders: bool

    @cached_property
    def outlines(self) -> Array:
        """Which pixels lie on the brain's edge, or on a border: ``(height, width)``."""
        parts = self.labels if self.has_borders else self.labels != 0
        outlines = np.zeros(parts.shape, dtype=bool)
        outlines[:-1] = parts[:-1] != parts[1:]
        outlines[:, :-1] |= parts[:, :-1] != parts[:, 1:]
        return outlines


def values_at(points: Array, volume: Array, affine: Array) -> Array:
    """A volume's nearest values to ``(..., 3)`` points in millimetres, and 0 outside it."""
    # The nudge settles points that lie midway between two voxels, whatever the round-off.
    indices = np.floor(transformed(points.reshape(-1, 3), np.linalg.inv(affine)) + 0.5001).astype(int)
    is_inside = within(indices, volume.shape)
    values = np.zeros(len(indices), dtype=volume.dtype)
    values[is_inside] = volume[tuple(indices[is_inside].T)]
    return values.reshape(points.shape[:-1])


def _planes(corners: Array, levels: Array, n_across: int) -> Array:
    """The points of some axial planes, side by side: ``(height, levels * n_across, 3)``."""
    left, back, _ = corners.min(0)
    right, front, _ = corners.max(0)
    step = max(right - left, (front - back) / 1.5) / (n_across - 4)
    across = (left + right) / 2 + step * (np.arange(n_across) - (n_across - 1) / 2)
    down = np.arange(front + step, back - 2 * step, -step)
    points = np.empty((len(down), len(levels) * n_across, 3))
    points[..., 0] = np.tile(across, len(levels))
    points[..., 1] = down[:, None]
    points[..., 2] = np.repeat(levels, n_across)
    return points


def _levels(atlas: Atlas) -> Array:
    """One height in each of some even bands: the one that shows the most regions that were not yet shown."""
    heights = atlas.corners[:, 2]
    n_heights = N_SLICES * _N_TRIALS
    trials = np.linspace(heights.min(), heights.max(), n_heights + 6)[3:-3]
    if np.ptp(heights) > n_heights:
        trials = trials.round()
    labels = values_at(_planes(atlas.corners, trials, _TRIAL_ACROSS), atlas.volume, atlas.affine)
    shown = [set(np.unique(plane).tolist()) for plane in np.hsplit(labels, n_heights)]
    seen: set[int] = set()
    chosen = []
    for band in np.arange(n_heights).reshape(N_SLICES, _N_TRIALS):
        middle_first = band[np.argsort(np.abs(band - band.mean()), kind="stable")]
        best = max(middle_first, key=lambda trial: len(shown[trial] - seen))
        seen |= shown[best]
        chosen.append(best)
    return np.asarray(trials[chosen])


def atlas_slices(atlas: Atlas, n_across: int = FINE) -> Slices:
    """Slices of an atlas's regions."""
    levels = _levels(atlas)
    points = _planes(atlas.corners, levels, n_across)
    labels = values_at(points, atlas.volume, atlas.affine)
    return Slices(points=points, labels=labels, levels=levels, has_borders=n_across > COARSE)


def voxel_slices(atlas: Atlas, grid: VoxelGrid, n_across: int = FINE) -> Slices:
    """The slices of ``atlas_slices``, for values at the points of a grid."""
    levels = _levels(atlas)
    points = _planes(atlas.corners, levels, n_across)
    numbers = np.zeros(grid.mask.shape, dtype=np.int32)
    numbers[grid.mask] = np.arange(len(grid.points)) + 1
    return Slices(
        points=points, labels=values_at(points, numbers, grid.affine), levels=levels, has_borders=False
    )


def region_slices(description: Description, n_across: int = FINE) -> Slices | None:
    """Slices for one value in each of an input's regions, in the input's order. None without an atlas."""
    atlas = description.atlas
    if atlas is None:
        return None
    slices = atlas_slices(atlas, n_across)
    numbers = {name: number for number, name in enumerate(description.regions, start=1)}
    renumbered = np.array([0, *(numbers.get(name, ABSENT) for name in atlas.names)])
    return replace(slices, labels=renumbered[slices.labels])
