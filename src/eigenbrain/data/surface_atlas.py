"""A parcellation of surface meshes, and of any voxels below them, as a CIFTI dlabel file holds it."""

from collections.abc import Mapping
from functools import cached_property

from eigenbrain.arrays import Array
from eigenbrain.digests import fingerprint
from eigenbrain.storage.records import record


@record("surface-atlas")
class SurfaceAtlas:
    """Labels are 0 for background and k for the k-th of the rising label ``values``."""

    #: For each brain structure with a label, that of every vertex of its mesh.
    surfaces: Mapping[str, Array]
    #: The labels of subcortical voxels, and their place in space; None where no voxel has one.
    volume: Array | None
    affine: Array | None
    values: tuple[int, ...]
    names: tuple[str, ...]
    #: The template of the meshes, by its BIDS name, where that is known.
    space: str | None = None

    @cached_property
    def digest(self) -> str:
        """A fingerprint of the labels and their places."""
        structures = sorted(self.surfaces)
        return fingerprint(
            structures, *(self.surfaces[name] for name in structures), self.volume, self.affine
        )

    def is_like(self, other: object) -> bool:
        """Whether both give the same vertices the same label values."""
        return isinstance(other, SurfaceAtlas) and self.values == other.values and self.digest == other.digest
