"""A small picture of each scan, and from those the mean scan and the worst-fitting one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from eigenbrain.arrays import Array, divide
from eigenbrain.data.atlas import Atlas, transformed, within
from eigenbrain.data.registration import Registration
from eigenbrain.formats.images.nifti import Image
from eigenbrain.readers.images.placement import flat_indices

#: The box reaches this share of the atlas's length past each of its sides.
_MARGIN = 0.06
#: Steps along the longest side of the box. That is 4 mm for a human brain, and at most 140 kB a scan.
_LONGEST_SIDE = 52
#: A sketch holds bytes, and this one stands for the scan's mean inside the atlas.
_UNIT = 64


@lru_cache(maxsize=8)
def _box(atlas: Atlas) -> tuple[tuple[int, ...], Array]:
    """The shape and the affine of every sketch on an atlas."""
    lowest = atlas.corners.min(0)
    highest = atlas.corners.max(0)
    lengths = highest - lowest
    lengths += 2 * _MARGIN * lengths.max()
    step = lengths.max() / (_LONGEST_SIDE - 1)
    shape = np.rint(lengths / step).astype(int) + 1
    affine = np.diag([step, step, step, 1.0])
    affine[:3, 3] = (lowest + highest - step * (shape - 1)) / 2
    return tuple(shape.tolist()), affine


@dataclass(frozen=True)
class Sketcher:
    """The nearest of a scan's ``voxels`` to each of the points of the box that lie ``inside`` the scan."""

    inside: Array
    voxels: Array

    def sketch(self, values: Array, level: float) -> Array:
        """From the values of ``voxels``, and their mean magnitude in the atlas."""
        magnitudes = np.abs(values) * (_UNIT / level) + 0.5
        sketch = np.zeros(self.inside.size, dtype=np.uint8)
        # Unlike clip, fmax makes NaN background.
        sketch[self.inside] = np.minimum(np.fmax(magnitudes, 0), 255)
        return sketch


def sketcher(atlas: Atlas, image: Image) -> Sketcher:
    """How to sketch the scans on one grid."""
    return _sketcher(atlas, image.shape, image.affine.tobytes())


@lru_cache(maxsize=8)
def _sketcher(atlas: Atlas, shape: tuple[int, ...], affine: bytes) -> Sketcher:
    box_shape, box_affine = _box(atlas)
    to_scan = np.linalg.solve(np.frombuffer(affine).reshape(4, 4), box_affine)
    # In Fortran order, like the scan, so that its memory is read from start to end.
    points = np.indices(box_shape).reshape(3, -1, order="F").T
    indices = np.rint(transformed(points, to_scan)).astype(np.intp)
    inside = within(indices, shape)
    return Sketcher(inside, flat_indices(indices[inside], shape))


def _correlations(sketches: Sequence[Array], mean: Array) -> Array:
    """Of each sketch with the mean; 0 where either is flat."""
    centred_mean = mean - mean.mean()
    products = np.empty(len(sketches))
    lengths = np.empty(len(sketches))
    for index, sketch in enumerate(sketches):
        centred = sketch.astype(np.float32)
        centred -= centred.mean()
        products[index] = centred @ centred_mean
        lengths[index] = np.linalg.norm(centred)
    return divide(products, lengths * np.linalg.norm(centred_mean))


def registration_of(ids: Sequence[str], sketches: Sequence[Array], atlas: Atlas) -> Registration:
    """From the sketch of each scan."""
    shape, affine = _box(atlas)
    total = np.zeros(len(sketches[0]), dtype=np.uint32)
    for sketch in sketches:
        total += sketch
    mean = (total / len(sketches)).astype(np.float32)
    fits = _correlations(sketches, mean)
    worst = int(fits.argmin())
    return Registration(
        mean=mean.reshape(shape, order="F") / _UNIT,
        worst=sketches[worst].astype(np.float32).reshape(shape, order="F") / _UNIT,
        affine=affine.copy(),
        worst_id=str(ids[worst]),
        worst_fit=float(fits[worst]),
        usual_fit=float(np.median(fits)),
        n_scans=len(sketches),
    )
