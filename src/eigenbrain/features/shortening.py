"""What a connectome would have been, had its scan been shorter."""

import numpy as np

from eigenbrain.arrays import Array, upper_triangle, with_diagonal
from eigenbrain.features.connectivity import PARTIAL_RIDGE, as_strengths, connectivity, present_regions

_MOST_SAMPLED = 200


def frames_per_sample(matrices: Array, frames: Array, kind: str) -> float:
    """How many frames are worth one independent sample, from how much noisier the short scans are.

    Fisher's z varies between subjects by a constant plus this number over the scan's length. The result is
    rounded up to a power of √2, so that it hardly depends on any one subject.
    """
    rows = np.argsort(frames, kind="stable")[:: max(1, len(frames) // _MOST_SAMPLED)]
    z = np.arctanh(upper_triangle(as_strengths(matrices[rows], kind)).clip(-0.999, 0.999))
    variances = ((z - z.mean(0)) ** 2).mean(1)
    noise = 1 / frames[rows]
    slope = np.cov(noise, variances)[0, 1] / max(noise.var(ddof=1), 1e-300)
    most = variances.mean() / noise.mean()  # If subjects differed by nothing but noise.
    return float(2 ** (np.ceil(2 * np.log2(max(1.0, min(slope, most)))) / 2))


def _covariance(matrix: Array, measure: str) -> Array:
    """The matrix that a connectome of this measure was made from, up to each region's scale."""
    if measure != "partial":
        return matrix
    shrunk = np.linalg.inv(with_diagonal(-matrix, 1))
    correlations = with_diagonal(as_strengths(shrunk, "covariance"), 1)
    return np.asarray((1 + PARTIAL_RIDGE) * correlations - PARTIAL_RIDGE * np.eye(len(matrix)))


def _time_courses(n_frames: int, n_courses: int, per_sample: float, generator: np.random.Generator) -> Array:
    """Orthonormal frames x courses, from noise whose frames are as dependent as the scans', slowest first."""
    persistence = np.sqrt((per_sample - 1) / (per_sample + 1))
    noise = generator.normal(size=(n_frames, n_courses))
    for frame in range(1, n_frames):
        noise[frame] = persistence * noise[frame - 1] + np.sqrt(1 - persistence**2) * noise[frame]
    return np.linalg.svd(noise - noise.mean(0), full_matrices=False)[0]


def shortened(
    matrix: Array, measure: str, *, n_frames: int, n_kept: int, per_sample: float, seed: int
) -> Array:
    """The connectome of the first frames of a simulated series whose whole length gives exactly ``matrix``.

    For independent Gaussian frames, this has the distribution of shortening the real series.
    """
    present = present_regions(matrix)
    values, axes = np.linalg.eigh(_covariance(matrix[np.ix_(present, present)], measure))
    rank = min(len(values), n_frames - 1)
    loadings = (axes * np.sqrt((n_frames - 1) * values.clip(0)))[:, ::-1][:, :rank]
    series = np.zeros((n_frames, len(matrix)))
    series[:, present] = _time_courses(n_frames, rank, per_sample, np.random.default_rng(seed)) @ loadings.T
    return connectivity(series[:n_kept], measure)
