"""Label images, of voxels or of vertices, as atlases whose regions go by their label values."""

from typing import Any

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.atlas import Atlas
from eigenbrain.data.surface_atlas import SurfaceAtlas
from eigenbrain.errors import InputError
from eigenbrain.formats.images.cifti import DenseLabels
from eigenbrain.formats.images.nifti import Image, open_image
from eigenbrain.limits import require_within

_LABEL_TOLERANCE = 1e-3
#: With a coarser scale factor than this, a stored value could stand for either of two labels.
_COARSEST_STEP = 0.95


def read_volume(source: Any) -> tuple[Array, Image]:
    """A 3D image's values, with 0 for NaN, and its header."""
    image = open_image(source)
    if image.frames > 1:
        raise InputError("This image is 4D, like a probabilistic atlas", "Give a 3D image of labels.")
    [values] = [image.scaled(volume) for volume in image.volumes()]
    np.nan_to_num(values, copy=False, posinf=0, neginf=0)
    return values.reshape(image.shape, order="F"), image


def _require_labels(stored: Array, storage_step: float, slope: float) -> None:
    """Refuse values that are not whole, but for round-off and for the steps of a scale factor."""
    tolerance = _LABEL_TOLERANCE
    if storage_step < _COARSEST_STEP:
        tolerance += 0.501 * storage_step
    strays = stored[(np.abs(stored - stored.round()) > tolerance) | (stored < -tolerance)]
    if not strays.size:
        return
    cause = f"The atlas holds {round(float(strays[0]), 4):.12g}, which is not a label"
    if storage_step >= _COARSEST_STEP and slope != 1:
        cause += f": its scale factor of {slope:.4g} is too coarse to keep labels apart"
        raise InputError(cause, "Use the original atlas, or save that with no scale factor.")
    raise InputError(cause, "Give whole labels from 1; resample atlases by nearest neighbour.")


def _compact(stored: Array, storage_step: float = 0, slope: float = 1) -> tuple[Array, tuple[int, ...]]:
    """Labels numbered from 1 without gaps, and the value that each had."""
    _require_labels(stored[stored != 0], storage_step, slope)
    inside = stored > 0.5
    if not inside.any():
        raise InputError("The atlas is empty", "Give whole labels from 1.")
    labels = stored[inside].round()
    values = np.unique(labels)
    require_within("regions", len(values))
    compact = np.zeros(stored.shape, dtype=np.int16)
    compact[inside] = np.searchsorted(values, labels) + 1
    return compact, tuple(int(value) for value in values)


def volume_atlas(source: Any) -> Atlas:
    """From a 3D image."""
    volume, image = read_volume(source)
    labels, values = _compact(volume, image.storage_step, image.slope)
    return Atlas(labels, image.affine, values, tuple(map(str, values)))


def surface_atlas(dense: DenseLabels) -> SurfaceAtlas:
    """From a dlabel file."""
    labels, values = _compact(dense.labels)
    surfaces = {}
    for mesh in dense.places.meshes:
        if labels[mesh.columns].any():
            surfaces[mesh.structure] = np.zeros(mesh.size, dtype=labels.dtype)
            surfaces[mesh.structure][mesh.vertices] = labels[mesh.columns]
    volume = None
    affine = None
    voxels = dense.places.voxels
    if voxels and labels[voxels.columns].any():
        volume = np.zeros(voxels.shape, dtype=labels.dtype)
        volume[tuple(voxels.indices.T)] = labels[voxels.columns]
        affine = voxels.affine
    return SurfaceAtlas(surfaces, volume, affine, values, tuple(map(str, values)))
