"""A simulated atlas, and simulated scans that have given regional values."""

from math import prod

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.spatial.distance import cdist

from eigenbrain.arrays import Array
from eigenbrain.errors import InputError, require_number
from eigenbrain.limits import require_within
from eigenbrain.simulate.cohorts import seeded
from eigenbrain.spectral.checks import finite_array

# An ellipsoid that fits inside the brain of MNI space, in millimetres.
_CENTRE = np.array([0, -18, 18])
_RADII = np.array([64, 82, 52])
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


def _region_centres(n_regions: int) -> Array:
    """Points that a spiral spreads evenly, from back to front."""
    depth = np.linspace(-1, 1, 2 * n_regions + 1)[1::2]
    angle = np.arange(n_regions) * _GOLDEN_ANGLE
    ring = np.sqrt(1 - depth**2)
    directions = np.column_stack([ring * np.cos(angle), depth, ring * np.sin(angle)])
    return np.asarray(_CENTRE + 0.7 * _RADII * directions)


def simulate_atlas(regions: int = 30, voxel_size: float = 4.0) -> tuple[Array, Array]:
    """Simulate an atlas: an ellipsoid in MNI space, cut into regions.

    Parameters
    ----------
    regions : int
        How many. They are numbered from back to front.
    voxel_size : float
        In millimetres.

    Returns
    -------
    volume : ndarray of shape (nx, ny, nz)
        Labels from 1, and 0 for background.
    affine : ndarray of shape (4, 4)
    """
    require_number("regions", regions, whole=True)
    require_number("voxel_size", voxel_size)
    require_within("voxels in a volume", prod(2 * _RADII / voxel_size))
    affine = np.diag([voxel_size, voxel_size, voxel_size, 1.0])
    affine[:3, 3] = _CENTRE - _RADII - voxel_size
    shape = (2 * _RADII / voxel_size).astype(int) + 3
    points = np.indices(shape).reshape(3, -1).T * voxel_size + affine[:3, 3]
    inside = (((points - _CENTRE) / _RADII) ** 2).sum(1) <= 1
    labels = np.zeros(len(points), dtype=np.int16)
    labels[inside] = cdist(points[inside], _region_centres(regions)).argmin(1) + 1
    if len(np.unique(labels[inside])) < regions:
        cause = f"Voxels of {voxel_size:g} mm leave some of the {regions} regions empty"
        raise InputError(cause, "Give a smaller voxel_size, or fewer regions.")
    return labels.reshape(shape), affine


def simulate_scan(atlas: Array, uptake: Array, seed: int = 0) -> Array:
    """Simulate a noisy 3D scan, with a global intensity that differs from scan to scan.

    Parameters
    ----------
    atlas : ndarray of shape (nx, ny, nz)
        The volume from ``simulate_atlas``.
    uptake : ndarray of shape (n_regions,) or (n_regions, 1)
        Each region's level, near 1.
    seed : int
        It sets the noise and the global intensity.

    Returns
    -------
    ndarray of shape (nx, ny, nz)
        In single precision, with 0 for background.
    """
    if np.ndim(finite_array("atlas", atlas)) != 3 or (np.mod(atlas, 1) != 0).any() or np.min(atlas) < 0:
        raise InputError("atlas is not a 3D volume of labels", "Give the first result of simulate_atlas.")
    labels = np.asarray(atlas, dtype=np.intp)
    levels = finite_array("uptake", uptake)
    if levels.size != len(levels) or len(levels) < labels.max():
        cause = f"uptake has shape {levels.shape}, and the atlas has {labels.max()} regions"
        raise InputError(cause, "Give one value for each region.")
    generator = seeded(seed, stream=3)
    noise = gaussian_filter(generator.normal(size=labels.shape), 1)
    volume = np.append(0, levels)[labels] + 0.05 * noise / noise.std() * (labels > 0)
    return np.asarray(volume * generator.lognormal(8, 0.5), dtype=np.float32)
