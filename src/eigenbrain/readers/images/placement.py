"""Where an atlas's regions fall on a scan's grid."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from math import prod

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.atlas import Atlas
from eigenbrain.formats.nifti import Image
from eigenbrain.limits import require_within


@dataclass(frozen=True)
class Placement:
    """An atlas on one grid. ``sizes`` counts each region's voxels, those outside the scan included."""

    voxels: Array
    regions: Array
    sizes: Array


def place(atlas: Atlas, image: Image) -> Placement:
    """Nearest-neighbour labels for a scan's voxels, whose indices are into its flat Fortran order."""
    return _place(atlas, image.shape, image.affine.tobytes())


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
