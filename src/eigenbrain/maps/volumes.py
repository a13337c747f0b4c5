"""Values by region as NIfTI images on the atlas's grid."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.atlas import Atlas

_LONGEST_STEM = 80


def region_image(atlas: Atlas, regions: Iterable[str], values: Array) -> Any:
    """A NIfTI image with each region's value. Background, and a region without a value, is 0."""
    import nibabel  # Slow to import.

    by_name = dict(zip(regions, np.nan_to_num(values)))
    by_label = np.array([0, *(by_name.get(name, 0) for name in atlas.names)], dtype=np.float32)
    image = nibabel.Nifti1Image(by_label[atlas.volume], atlas.affine)
    image.header.set_xyzt_units("mm")
    return image


def file_stems(titles: Iterable[str]) -> list[str]:
    """Users' names as the start of file names that are safe, and distinct in any case of letters.

    >>> file_stems(["pet_mean", "../a b", "PET_mean"])
    ['pet_mean', '-a-b', 'PET_mean-2']
    """
    stems: dict[str, str] = {}
    for title in titles:
        plain = re.sub(r"[^A-Za-z0-9_]+", "-", title)[:_LONGEST_STEM]
        stem = plain
        number = 1
        while stem.lower() in stems:
            number += 1
            stem = f"{plain}-{number}"
        stems[stem.lower()] = stem
    return list(stems.values())
