"""One dense CIFTI file to the means of its parcels."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.surface_atlas import SurfaceAtlas
from eigenbrain.digests import fingerprint
from eigenbrain.errors import InputError
from eigenbrain.formats.images.cifti import Cifti, Dense, Mesh, Places, VoxelBlock, read_dense
from eigenbrain.formats.images.loading import loaded
from eigenbrain.options.in_memory import is_path
from eigenbrain.readers.images.batch import Digest
from eigenbrain.readers.images.placement import LEAST_COVERAGE, Placement, region_coverage
from eigenbrain.runtime import Arrays

_RESAMPLE = "Give the atlas on the scans' mesh, or resample one of them with wb_command -cifti-resample."


def _require_same_mesh(mesh: Mesh, labels: Array) -> None:
    if mesh.size != len(labels):
        cause = f"The mesh of {mesh.structure} has {mesh.size:,} vertices, and the atlas's {len(labels):,}"
        raise InputError(cause, _RESAMPLE)


def _require_same_grid(voxels: VoxelBlock, volume: Array, affine: Any) -> None:
    if voxels.shape != volume.shape or not np.allclose(voxels.affine, affine, atol=1e-3):
        raise InputError("The scan's subcortical voxels lie on another grid than the atlas's", _RESAMPLE)


def place_on_surfaces(atlas: SurfaceAtlas, places: Places, n_columns: int) -> Placement:
    """The region of each column of a dense file, matched by brain structure and vertex, or by voxel.

    Files leave out the medial wall, so vertices that they do not list are no loss of coverage. Those of a
    structure that a file lacks are.
    """
    labels = np.zeros(n_columns, dtype=np.intp)
    absent = dict(atlas.surfaces)
    for mesh in places.meshes:
        if mesh.structure in atlas.surfaces:
            _require_same_mesh(mesh, atlas.surfaces[mesh.structure])
            labels[mesh.columns] = absent.pop(mesh.structure)[mesh.vertices]
    parts = [labels, *absent.values()]
    if atlas.volume is not None:
        unlisted = atlas.volume.copy()
        if places.voxels:
            _require_same_grid(places.voxels, atlas.volume, atlas.affine)
            labels[places.voxels.columns] = atlas.volume[tuple(places.voxels.indices.T)]
            unlisted[tuple(places.voxels.indices.T)] = 0
        parts.append(unlisted[unlisted > 0])
    sizes = np.bincount(np.concatenate(parts), minlength=len(atlas.values) + 1)[1:]
    columns = np.flatnonzero(labels)
    return Placement(voxels=columns, regions=labels[columns] - 1, sizes=sizes)


def _means(values: Array, placement: Placement) -> Array:
    """Frames x regions, from frames x columns."""
    from eigenbrain.features.vertices import region_means

    # Files hold each vertex's frames side by side, so the usual one is not copied.
    dtype = np.float32 if values.dtype == np.float32 else np.float64
    series = np.ascontiguousarray(values.T, dtype=dtype)
    means, signal_counts = region_means(series, placement.voxels, placement.regions, len(placement.sizes))
    means[region_coverage(signal_counts, placement) < LEAST_COVERAGE] = np.nan
    return np.asarray(means.T)


@dataclass(frozen=True, kw_only=True)
class DenseScan:
    """The measuring of a dtseries or a dscalar, given as a path or as a nibabel image."""

    source: Any
    atlas: SurfaceAtlas
    #: Whether a dscalar's maps were stated to be the frames of one scan.
    maps_are_frames: bool = False

    @property
    def files(self) -> tuple[str, ...]:
        """Those that it reads."""
        return (str(self.source),) if is_path(self.source) else ()

    def key(self, digest: Digest) -> str:
        """A fingerprint of all that decides the result."""
        return fingerprint("dense", digest(self.source), self.atlas.digest, self.maps_are_frames)

    def measure(self) -> Arrays:
        """``values`` as frames or maps x regions; the names of any ``maps``; and ``tr``, or 0."""
        with loaded(self.source) as image:
            if not isinstance(image, Cifti):
                cause = "This is a volume, but the atlas is of surfaces"
                raise InputError(cause, "Give dense CIFTI files, or an atlas of voxels.")
            dense = read_dense(image)
            values = self._values(dense)
        return {
            "values": values,
            "maps": np.array(dense.maps, str),
            "tr": np.array(dense.tr or 0),
        }

    def _values(self, dense: Dense) -> Array:
        placement = place_on_surfaces(self.atlas, dense.places, n_columns=dense.values.shape[1])
        if self.maps_are_frames or not dense.maps:
            return _means(dense.values, placement)
        # Each map has a background of its own.
        return np.vstack([_means(values[None], placement) for values in dense.values])
