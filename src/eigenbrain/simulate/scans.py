"""A simulated atlas, and simulated scans that have given regional values."""

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.spatial.distance import cdist

from eigenbrain.arrays import Array

# An ellipsoid that fits inside the brain of MNI space, in millimetres.
_CENTRE, _RADII = np.array([0, -18, 18]), np.array([64, 82, 52])


def simulate_atlas(regions: int = 30, voxel_size: float = 4.0) -> tuple[Array, Array]:
    """A volume of labels from 1, numbered from back to front, and its affine."""
    affine = np.diag([voxel_size] * 3 + [1])
    affine[:3, 3] = _CENTRE - _RADII - voxel_size
    shape = (2 * _RADII / voxel_size).astype(int) + 3
    points = np.indices(shape).reshape(3, -1).T * voxel_size + affine[:3, 3]
    inside = (((points - _CENTRE) / _RADII) ** 2).sum(1) <= 1
    # A golden-angle spiral spreads the regions' centres evenly.
    depth, angle = np.linspace(-1, 1, 2 * regions + 1)[1::2], np.arange(regions) * np.pi * (3 - np.sqrt(5))
    ring = np.sqrt(1 - depth**2)
    centres = _CENTRE + 0.7 * _RADII * np.column_stack([ring * np.cos(angle), depth, ring * np.sin(angle)])
    labels = np.zeros(len(points), dtype=np.int16)
    labels[inside] = cdist(points[inside], centres).argmin(1) + 1
    return labels.reshape(shape), affine


def simulate_scan(atlas: Array, uptake: Array, seed: int = 0) -> Array:
    """A noisy volume with each region's ``uptake``, times a global intensity that differs between scans."""
    generator = np.random.default_rng([seed, 3])
    noise = gaussian_filter(generator.normal(size=atlas.shape), 1)
    volume = np.append(0, uptake)[atlas] + 0.05 * noise / noise.std() * (atlas > 0)
    return np.asarray(volume * generator.lognormal(8, 0.5), dtype=np.float32)
