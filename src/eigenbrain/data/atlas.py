"""A parcellation or a mask, and the voxels at which scans are sampled."""

from functools import cached_property
from itertools import product
from math import prod

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.digests import fingerprint
from eigenbrain.limits import require_within
from eigenbrain.storage.records import record

#: The share of voxels in which two copies of one atlas may differ, as after cropping.
_MOST_DIFFERENT = 0.05


def transformed(points: Array, affine: Array) -> Array:
    """Points of shape ``(n, 3)``, mapped by a 4 x 4 affine."""
    return np.asarray(points @ affine[:3, :3].T + affine[:3, 3])


def voxel_sizes(affine: Array) -> Array:
    """The lengths of a voxel's three edges."""
    return np.asarray(np.linalg.norm(affine[:3, :3], axis=0))


def within(indices: Array, shape: tuple[int, ...]) -> Array:
    """Which of ``(n, 3)`` voxel indices lie inside a volume."""
    return np.asarray(((indices >= 0) & (indices < shape)).all(1))


@record("atlas")
class Atlas:
    """``volume`` holds 0 for background and k for the k-th of the rising label ``values``."""

    volume: Array
    affine: Array
    values: tuple[int, ...]
    names: tuple[str, ...]
    #: The template that it was drawn on, by its BIDS name, where that is known.
    space: str | None = None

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
        return transformed(means.T, self.affine)

    @cached_property
    def corners(self) -> Array:
        """The corners, in millimetres, of a box with a voxel to spare around every region: ``(8, 3)``."""
        spans = []
        for other_axes in ((1, 2), (0, 2), (0, 1)):
            occupied = np.flatnonzero(self.volume.any(other_axes))
            spans.append((occupied[0] - 1, occupied[-1] + 1))
        return transformed(np.array(list(product(*spans))), self.affine)

    @property
    def voxel_volume(self) -> float:
        """In cubic millimetres."""
        return float(abs(np.linalg.det(self.affine[:3, :3])))

    def labels_on(self, affine: Array, corners: Array) -> tuple[Array, Array]:
        """Nearest-neighbour labels on another grid, which is continued as far as ``corners``.

        Returns the labels of that box, and the grid's index of the box's first voxel.
        """
        from scipy.ndimage import affine_transform

        reach = transformed(corners, np.linalg.inv(affine))
        first = np.floor(reach.min(0))
        shape = np.ceil(reach.max(0)) + 1 - first
        require_within("voxels in a volume", prod(shape))
        to_atlas = np.linalg.solve(self.affine, affine)
        # The nudge settles voxels that lie midway between two of the atlas's, whatever the round-off.
        offset = transformed(first, to_atlas) + 1e-6
        labels = affine_transform(
            self.volume,
            to_atlas[:3, :3],
            offset,
            output_shape=tuple(shape.astype(int)),
            order=0,
            mode="grid-constant",
        )
        return labels, first.astype(int)

    def is_like(self, other: object, most_different: float = _MOST_DIFFERENT) -> bool:
        """Whether both give their voxels the same label values, though perhaps on different grids."""
        if not isinstance(other, Atlas) or self.values != other.values:
            return False
        if self.digest == other.digest:
            return True
        fine, coarse = sorted((self, other), key=lambda atlas: atlas.voxel_volume)
        corners = np.vstack([fine.corners, coarse.corners])
        labels, first = coarse.labels_on(coarse.affine, corners)
        fine_labels, _ = fine.labels_on(coarse.affine, corners)
        differs = labels != fine_labels
        points = transformed(np.argwhere(differs) + first, coarse.affine)
        differs[differs] = ~fine._borders(points, labels[differs])

        n_labels = len(self.values) + 1
        sizes = np.bincount(labels.ravel(), minlength=n_labels)[1:]
        losses = np.bincount(labels[differs], minlength=n_labels)[1:]
        if (losses == sizes).any():  # However small it is, a region that lies elsewhere is another region.
            return False
        return bool(differs.sum() <= most_different * sizes.sum())

    def _borders(self, points: Array, labels: Array) -> Array:
        """Which points have their label less than half a voxel away, where resampling could go either way."""
        indices = transformed(points, np.linalg.inv(self.affine))
        touching = np.zeros(len(points), dtype=bool)
        for nudge in product((-0.49, 0.49), repeat=3):
            nearest = np.rint(indices + nudge).astype(int)
            inside = within(nearest, self.volume.shape)
            nearby_labels = np.zeros_like(labels)
            nearby_labels[inside] = self.volume[tuple(nearest[inside].T)]
            touching |= nearby_labels == labels
        return touching


@record("voxel-grid")
class VoxelGrid:
    """Points of a regular grid inside an atlas. Values follow the order of ``volume[mask]``.

    The grid's axes are x, y and z. Where the atlas straddles x = 0, so does the box of ``mask``, and evenly:
    ``volume[::-1]`` is then a mirror image.
    """

    mask: Array
    #: From the indices of ``mask`` to millimetres.
    affine: Array

    @cached_property
    def points(self) -> Array:
        """Each point in millimetres: ``(voxels, 3)``."""
        return transformed(np.argwhere(self.mask), self.affine)

    @cached_property
    def digest(self) -> str:
        """A fingerprint of the points."""
        return fingerprint(self.mask, self.affine)

    def holds(self, other: "VoxelGrid") -> bool:
        """Whether another grid's points are all among these."""
        same_box = self.mask.shape == other.mask.shape and np.allclose(self.affine, other.affine)
        return bool(same_box and self.mask[other.mask].all())

    @property
    def step(self) -> float:
        """The distance between neighbouring points, in millimetres."""
        return float(self.affine[0, 0])

    @property
    def is_mirrored(self) -> bool:
        """Whether flipping the first axis mirrors the box in x = 0."""
        middle = self.affine[0, 3] + self.step * (len(self.mask) - 1) / 2
        return bool(abs(middle) < 1e-6 * self.step)
