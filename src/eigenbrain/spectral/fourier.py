"""The graph Fourier transform, and frequency bands that do not depend on the order of the nodes."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import lapack

from eigenbrain.arrays import Array

#: Neighbouring eigenvalues at most this fraction of the largest apart are one frequency.
TIE = 1e-10


def fix_signs(vectors: Array) -> Array:
    """Columns turned so that each one's largest entry is positive."""
    peaks = np.take_along_axis(vectors, np.abs(vectors).argmax(-2)[..., None, :], -2)
    return np.multiply(vectors, np.where(peaks < 0, -1.0, 1.0))


def fourier_basis(laplacian: ArrayLike) -> tuple[Array, Array]:
    """Rising frequencies ``Λ`` and the orthonormal columns ``F`` of ``L = F Λ Fᵀ``."""
    frequencies, basis = np.linalg.eigh(np.asarray(laplacian, dtype=np.float64))
    return frequencies, fix_signs(basis)


def fourier_transform(signals: ArrayLike, basis: Array) -> Array:
    """``z = Fᵀ y`` for signals of shape ``(..., nodes)``.

    A constant signal is all at frequency zero:

    >>> _, basis = fourier_basis([[1, -1], [-1, 1]])
    >>> (fourier_transform([1, 1], basis) ** 2).round(12)
    array([2., 0.])
    """
    return np.asarray(np.asarray(signals) @ basis)


def inverse_fourier_transform(coefficients: ArrayLike, basis: Array) -> Array:
    """``y = F z`` for coefficients of shape ``(..., frequencies)``."""
    return np.asarray(np.asarray(coefficients) @ basis.T)


def band_weights(frequencies: Array, cutoffs: ArrayLike) -> Array:
    """How much of each frequency lies among the K lowest, for each K: ``(cutoffs, frequencies)``.

    Tied frequencies share the places that are left, because their eigenvectors are arbitrary.

    >>> band_weights(np.array([0.0, 1, 1, 2]), [2])
    array([[1. , 0.5, 0.5, 0. ]])
    """
    starts = np.flatnonzero(np.diff(frequencies, prepend=-np.inf) > TIE * frequencies[-1])
    sizes = np.diff(starts, append=len(frequencies))
    shares = (np.asarray(cutoffs)[:, None] - starts) / sizes
    return np.repeat(shares.clip(0, 1), sizes, axis=1)


def low_band(laplacian: Array, cutoffs: Array) -> tuple[Array, Array]:
    """The eigenvectors that the bands touch, and their ``band_weights``."""
    count = int(cutoffs.max())
    if 8 * count < len(laplacian):
        # A few eigenvectors cost a third of all. Twice the largest degree bounds the largest eigenvalue.
        values, vectors, _, _, failed = lapack.dsyevx(laplacian.T, range="I", iu=count + 1, lower=True)
        if not failed and (np.diff(values[: count + 1])[cutoffs - 1] > 2 * TIE * laplacian.max()).all():
            return vectors[:, :count], (np.arange(count) < cutoffs[:, None]).astype(np.float64)
    frequencies, basis = np.linalg.eigh(laplacian)
    weights = band_weights(frequencies, cutoffs)
    touched = weights.any(0)
    return basis[:, touched], weights[:, touched]
