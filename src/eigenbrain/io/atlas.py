"""Label atlases, and where their regions fall on a scan's grid."""

from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from itertools import product
from math import prod
from pathlib import Path

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.errors import InputError, listing
from eigenbrain.io.atlas_names import read_names
from eigenbrain.io.files import PathLike
from eigenbrain.io.source import names_of
from eigenbrain.io.volumes import Image, open_image
from eigenbrain.limits import require_within
from eigenbrain.records import record
from eigenbrain.runtime import fingerprint

_LABEL_TOLERANCE = 1e-3
_NAME_SUFFIXES = (".tsv", ".txt", ".xml", ".csv")


@dataclass(frozen=True)
class Placement:
    """An atlas on one grid. ``sizes`` counts each region's voxels, those outside the scan included."""

    voxels: Array
    regions: Array
    sizes: Array


@record
class Atlas:
    """``volume`` holds 0 for background and k for the k-th of the rising label ``values``."""

    volume: Array
    affine: Array
    values: tuple[int, ...]
    names: tuple[str, ...]

    @cached_property
    def digest(self) -> str:
        return fingerprint(self.volume, self.affine)

    @cached_property
    def centres(self) -> Array:
        """Each region's centre of mass, in millimetres."""
        voxels = np.nonzero(self.volume)
        labels = self.volume[voxels]
        means = np.array([np.bincount(labels, axis)[1:] for axis in voxels]) / np.bincount(labels)[1:]
        return np.asarray((self.affine[:3, :3] @ means).T + self.affine[:3, 3])

    def is_like(self, other: "Atlas") -> bool:
        """Whether both are one parcellation, though perhaps on different grids."""
        if self.values != other.values:
            return False
        step = max(np.abs(atlas.affine[:3, :3]).max() for atlas in (self, other))
        return bool(np.linalg.norm(self.centres - other.centres, axis=1).mean() < step)

    def place(self, image: Image) -> Placement:
        """Nearest-neighbour labels for a scan's voxels, whose indices are into its flat Fortran order."""
        return _place(self, image.shape, image.affine.tobytes())


@lru_cache(maxsize=8)
def _place(atlas: Atlas, shape: tuple[int, ...], affine: bytes) -> Placement:
    from scipy.ndimage import affine_transform

    to_atlas = np.linalg.solve(atlas.affine, np.frombuffer(affine).reshape(4, 4))
    # The scan's grid is continued over the whole atlas, to learn how much of each region it misses.
    spans = [
        np.flatnonzero(atlas.volume.any(others))[[0, -1]] + [-1, 1] for others in ((1, 2), (0, 2), (0, 1))
    ]
    corners = np.linalg.solve(to_atlas, np.array([[*corner, 1] for corner in product(*spans)]).T)[:3]
    low, high = np.floor(corners.min(1)), np.ceil(corners.max(1)) + 1
    require_within("voxels in a volume", prod(high - low))
    # The nudge settles voxels that lie midway between two of the atlas's, whatever the round-off.
    offset = to_atlas[:3, :3] @ low + to_atlas[:3, 3] + 1e-6
    box = tuple((high - low).astype(int))
    labels = affine_transform(atlas.volume, to_atlas[:3, :3], offset, box, order=0, mode="grid-constant")
    voxels = np.nonzero(labels)
    regions, points = labels[voxels].astype(np.intp) - 1, np.add(voxels, low.astype(int)[:, None])
    inside = ((points >= 0) & (points < np.array(shape)[:, None])).all(0)
    indices = np.ravel_multi_index(tuple(points[:, inside]), shape, order="F")
    return Placement(np.asarray(indices), regions[inside], np.bincount(regions, minlength=len(atlas.values)))


def _volume(path: PathLike) -> tuple[Array, Array]:
    image = open_image(path)
    if image.frames > 1:
        raise InputError("This image is 4D, like a probabilistic atlas", "Give a 3D image of labels.", path)
    [values] = [image.scaled(volume) for volume in image.volumes()]
    return np.nan_to_num(values, copy=False, posinf=0, neginf=0).reshape(image.shape, order="F"), image.affine


def names_beside(path: PathLike) -> list[Path]:
    """Files that share an atlas's name, and so may hold its region names."""
    stem = str(path).removesuffix(".gz").rpartition(".")[0]
    return [file for suffix in _NAME_SUFFIXES if (file := Path(stem + suffix)).is_file()]


def read_atlas(path: PathLike, labels: PathLike | None = None) -> Atlas:
    """Read a label image. Without ``labels``, names come from a list beside it, else from the values."""
    volume, affine = _volume(path)
    inside = volume >= 1 - _LABEL_TOLERANCE
    stored = volume[np.abs(volume) > _LABEL_TOLERANCE]
    if (
        bad := stored[(np.abs(stored - stored.round()) > _LABEL_TOLERANCE) | (stored < 0)]
    ).size or not stored.size:
        cause = f"The atlas holds {bad[0]:g}, which is not a label" if bad.size else "The atlas is empty"
        raise InputError(cause, "Give whole labels from 1; resample atlases by nearest neighbour.", path)
    values = np.unique(stored.round())
    require_within("regions", len(values), path)
    compact = np.zeros(volume.shape, dtype=np.int16)
    compact[inside] = np.searchsorted(values, volume[inside].round()) + 1
    numbers = tuple(int(value) for value in values)
    atlas = Atlas(compact, affine, numbers, tuple(map(str, numbers)))
    for file in [labels] if labels else names_beside(path):
        try:
            return replace(atlas, names=read_names(file, numbers))
        except InputError:
            if labels:
                raise
    return atlas


def read_reference(reference: PathLike, atlas: Atlas) -> Atlas:
    """A mask, from an image or from the atlas's region names or values, which may hold wildcards."""
    if Path(reference).is_file() or str(reference).endswith((".nii", ".gz", ".hdr", ".img")):
        volume, affine = _volume(reference)
        mask = volume > min(0.5, volume.max() / 2)
    else:
        chosen, affine = np.zeros(len(atlas.values) + 1, dtype=bool), atlas.affine
        for wanted in names_of(str(reference)):
            found = [
                wanted in (name, str(value)) or fnmatchcase(name.casefold(), wanted.casefold())
                for name, value in zip(atlas.names, atlas.values)
            ]
            if not any(found):
                cause = f"The reference {wanted!r} is neither a file nor a region"
                raise InputError(cause, f"The regions are {listing(atlas.names)}.")
            chosen[1:] |= found
        mask = chosen[atlas.volume]
    if not mask.any():
        raise InputError("The reference mask is empty", "Give a mask with ones in the region.", reference)
    return Atlas(mask.astype(np.int16), affine, (1,), ("reference",))
