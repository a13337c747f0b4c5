"""Where an atlas's regions, and the points of a voxel grid, fall on a scan's own grid."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np

from eigenbrain.arrays import Array, divide
from eigenbrain.data.atlas import Atlas, VoxelGrid, transformed, within
from eigenbrain.errors import InputError
from eigenbrain.formats.images.nifti import Image

#: A region with signal in less than this share of its voxels is missing.
LEAST_COVERAGE = 0.5
#: A scan with signal in less than this share of the atlas is refused.
LEAST_OVERLAP = 0.25


@dataclass(frozen=True)
class Placement:
    """An atlas on one grid. ``voxels`` are indices into a scan's flat Fortran order."""

    voxels: Array
    #: The region of each of those voxels, from 0.
    regions: Array
    #: How many voxels each region has, those outside the scan included.
    sizes: Array


@dataclass(frozen=True)
class Interpolation:
    """Trilinear weights: a sparse matrix of points x ``voxels``, which index a scan's flat Fortran order."""

    voxels: Array
    weights: Any

    def apply(self, values: Array, has_signal: Array) -> Array:
        """The value at each point, from those of ``voxels``. NaN where it is mostly background."""
        totals = self.weights @ np.where(has_signal, values, 0)
        signal_shares = self.weights @ has_signal
        signal_shares[signal_shares < 0.499] = 0
        return divide(totals, signal_shares, otherwise=np.nan)


def region_coverage(signal_counts: Array, placement: Placement) -> Array:
    """The share of each region that has signal. A scan with hardly any is refused."""
    overlap = float(divide(signal_counts.sum(), placement.sizes.sum()))
    if overlap < LEAST_OVERLAP:
        raise InputError(
            f"The scan barely overlaps the atlas: it has signal in {overlap:.0%} of it",
            "Register the scan to the atlas's space, and check that it is not empty.",
        )
    return divide(signal_counts, placement.sizes)


def flat_indices(indices: Array, shape: tuple[int, ...]) -> Array:
    """Where ``(n, 3)`` voxels lie in a scan's flat Fortran order."""
    return np.asarray(np.ravel_multi_index(tuple(indices.T), shape, order="F"))


def place(atlas: Atlas, image: Image) -> Placement:
    """Nearest-neighbour labels for a scan's voxels."""
    return _place(atlas, image.shape, image.affine.tobytes())


@lru_cache(maxsize=8)
def _place(atlas: Atlas, shape: tuple[int, ...], affine: bytes) -> Placement:
    # The scan's grid is continued over the whole atlas, to learn how much of each region it misses.
    labels, first = atlas.labels_on(np.frombuffer(affine).reshape(4, 4), atlas.corners)
    labelled = np.nonzero(labels)
    regions = labels[labelled].astype(np.intp) - 1
    indices = np.transpose(labelled) + first
    inside = within(indices, shape)
    return Placement(
        voxels=flat_indices(indices[inside], shape),
        regions=regions[inside],
        sizes=np.bincount(regions, minlength=len(atlas.values)),
    )


def interpolation(grid: VoxelGrid, image: Image) -> Interpolation:
    """How to get a scan's values at the points of a grid."""
    return _interpolation(grid, image.shape, image.affine.tobytes())


@lru_cache(maxsize=8)
def _interpolation(grid: VoxelGrid, shape: tuple[int, ...], affine: bytes) -> Interpolation:
    from scipy.sparse import csr_array

    to_scan = np.linalg.inv(np.frombuffer(affine).reshape(4, 4))
    # Rounding lets a point that sits on a voxel's centre take that voxel alone.
    positions = transformed(grid.points, to_scan).round(4)
    below = np.floor(positions).astype(np.intp)
    points = []
    voxels = []
    weights = []
    for corner in product((0, 1), repeat=3):
        indices = below + corner
        nearness = (1 - np.abs(positions - indices)).prod(1)
        used = (nearness > 0) & within(indices, shape)
        points.append(np.flatnonzero(used))
        voxels.append(flat_indices(indices[used], shape))
        weights.append(nearness[used])
    needed, columns = np.unique(np.concatenate(voxels), return_inverse=True)
    entries = (np.concatenate(weights), (np.concatenate(points), columns))
    return Interpolation(needed, csr_array(entries, shape=(len(positions), len(needed))))
