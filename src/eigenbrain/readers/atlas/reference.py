"""The region that ``--reference`` names."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.atlas import Atlas
from eigenbrain.errors import InputError, listing
from eigenbrain.formats.images.loading import file_of, loaded
from eigenbrain.options.declaration import names_of
from eigenbrain.options.in_memory import is_path
from eigenbrain.readers.atlas.labels import read_volume

_IMAGE_SUFFIXES = (".nii", ".gz", ".hdr", ".img", ".mgz")


def region_patterns(reference: Any) -> tuple[str, ...]:
    """The region names or label values of a reference; none if it is a mask."""
    if is_path(reference):
        is_file = Path(reference).is_file() or str(reference).endswith(_IMAGE_SUFFIXES)
        return () if is_file else names_of(str(reference))
    if isinstance(reference, list | tuple) and all(isinstance(each, str | int) for each in reference):
        return names_of(reference)
    return ()


def reference_name(reference: Any) -> str:
    """A reference as a Methods text can name it."""
    patterns = region_patterns(reference)
    if patterns:
        return ",".join(patterns)
    file = file_of(reference)
    return file.name if file else "the reference mask"


def _mask_of_regions(patterns: Sequence[str], atlas: Atlas) -> Array:
    chosen = np.zeros(len(atlas.values) + 1, dtype=bool)
    for pattern in patterns:
        matches = [
            pattern in (name, str(value)) or fnmatchcase(name.casefold(), pattern.casefold())
            for name, value in zip(atlas.names, atlas.values)
        ]
        if not any(matches):
            cause = f"The reference {pattern!r} is neither a file nor a region"
            raise InputError(cause, f"The regions are {listing(atlas.names)}.")
        chosen[1:] |= matches
    return np.asarray(chosen[atlas.volume])


def read_reference(reference: Any, atlas: Atlas) -> Atlas:
    """A mask, from an image or from the atlas's region names or values, which may hold wildcards."""
    patterns = region_patterns(reference)
    if patterns:
        mask = _mask_of_regions(patterns, atlas)
        affine = atlas.affine
    else:
        with loaded(reference) as image:
            volume, header = read_volume(image)
        mask = volume > min(0.5, volume.max() / 2)
        affine = header.affine
    if not mask.any():
        remedy = "Give a mask with ones in the region."
        raise InputError("The reference mask is empty", remedy, file_of(reference))
    return Atlas(mask.astype(np.int16), affine, (1,), ("reference",))
