"""A parcellation or a mask, and the voxels at which scans are sampled."""

from functools import cached_property

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.digests import fingerprint
from eigenbrain.storage.records import record


@record("atlas")
class Atlas:
    """``volume`` holds 0 for background and k for the k-th of the rising label ``values``."""

    volume: Array
    affine: Array
    values: tuple[int, ...]
    names: tuple[str, ...]

    @cached_property
    def digest(self) -> str:
        """A fingerprint of the labels and their place in space."""
        return fingerprint(self.volume, self.affine)

    @cached_property
    def centres(self) -> Array:
        """Each region's centre of mass in millimetres: ``(regions, 3)``."""
        voxels = np.nonzero(self.volume)
        labels = self.volume[voxels]
        sums = np.array([np.bincount(labels, axis)[1:] for axis in voxels])
        means = sums / np.bincount(labels)[1:]
        return np.asarray((self.affine[:3, :3] @ means).T + self.affine[:3, 3])

    def is_like(self, other: "Atlas") -> bool:
        """Whether both are one parcellation, though perhaps on different grids."""
        if self.values != other.values:
            return False
        step = max(np.abs(atlas.affine[:3, :3]).max() for atlas in (self, other))
        return bool(np.linalg.norm(self.centres - other.centres, axis=1).mean() < step)


@record("voxel-grid")
class VoxelGrid:
    """Points of a regular grid inside an atlas. Values follow the order of ``volume[mask]``."""

    mask: Array
    #: From the indices of ``mask`` to millimetres.
    affine: Array

    @cached_property
    def points(self) -> Array:
        """Each point in millimetres: ``(voxels, 3)``."""
        return np.asarray(np.argwhere(self.mask) @ self.affine[:3, :3].T + self.affine[:3, 3])
