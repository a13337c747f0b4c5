"""The reader of ``--images``: volumes with an atlas of voxels, or dense CIFTI with a dlabel atlas."""

from collections.abc import Mapping, Sequence
from typing import Any

from eigenbrain.data.description import Description
from eigenbrain.errors import InputError
from eigenbrain.readers.atlas.catalogue import ATLAS_NAMES
from eigenbrain.readers.atlas.reader import model_atlas, stated_atlas
from eigenbrain.readers.images.sources import image_sources
from eigenbrain.readers.images.surfaces import read_surfaces
from eigenbrain.readers.images.volumes import read_volumes
from eigenbrain.readers.reading import Loaded, Reading, Scan


def _regions(reading: Reading) -> Description:
    """Those of the atlas that was given, else of the model's."""
    if reading.options.atlas is not None:
        return stated_atlas(reading)
    regions = model_atlas(reading)
    if regions is None:
        raise InputError("--images needs an atlas", f"Give --atlas: a label image, or {ATLAS_NAMES}.")
    return regions


def _read(reading: Reading, regions: Description, sources: Mapping[Scan, Any]) -> Loaded:
    if regions.surface:
        return read_surfaces(reading, sources, regions.surface, regions)
    assert regions.atlas
    return read_volumes(reading, sources, regions.atlas, regions)


def read_scans(reading: Reading, scans: Sequence[Scan]) -> Loaded:
    """Read the image at the place of each scan."""
    return _read(reading, _regions(reading), {scan: scan.place for scan in scans})


def read_images(reading: Reading) -> Loaded:
    """Find each row's image, and read it."""
    regions = _regions(reading)
    if regions.surface and reading.options.frames == "subjects":
        raise InputError(
            "`--frames subjects` is for a stack of volumes", "Give a CIFTI file for each subject."
        )
    return _read(reading, regions, image_sources(reading))
