"""Label atlases and reference masks, from their files."""

from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.atlas import Atlas
from eigenbrain.errors import InputError, listing
from eigenbrain.formats.nifti import open_image
from eigenbrain.formats.region_names import read_names
from eigenbrain.limits import require_within
from eigenbrain.options.declaration import PathLike, names_of

_LABEL_TOLERANCE = 1e-3
_NAME_SUFFIXES = (".tsv", ".txt", ".xml", ".csv")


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
