"""The graph Fourier transform, and frequency bands that do not depend on the order of the nodes."""

import numpy as np
from numpy.typing import ArrayLike

from eigenbrain.arrays import Array
from eigenbrain.errors import InputError
from eigenbrain.spectral.checks import ROUND_OFF
from eigenbrain.spectral.low_modes import eigenvalue_ceiling, lowest_modes

#: Neighbouring eigenvalues at most this fraction of the largest apart are one frequency.
TIE = 1e-10


def fix_signs(vectors: Array) -> Array:
    """Columns turned so that each one's largest entry is positive."""
    peak_rows = np.abs(vectors).argmax(-2, keepdims=True)
    peaks = np.take_along_axis(vectors, peak_rows, -2)
    return np.multiply(vectors, np.where(peaks < 0, -1.0, 1.0))


def fourier_basis(laplacian: ArrayLike) -> tuple[Array, Array]:
    """The frequencies and modes of a graph: ``L = F Λ Fᵀ``.

    Parameters
    ----------
    laplacian : array_like of shape (..., n_nodes, n_nodes)
        From ``laplacian`` or ``normalised_laplacian``.

    Returns
    -------
    frequencies : ndarray of shape (..., n_nodes)
        ``Λ``, rising from 0.
    basis : ndarray of shape (..., n_nodes, n_nodes)
        ``F``, with an orthonormal column for each frequency. Each column's largest entry is positive.
    """
    frequencies, basis = np.linalg.eigh(np.asarray(laplacian, dtype=np.float64))
    if (frequencies[..., 0] < -10 * ROUND_OFF * np.abs(frequencies[..., -1])).any():
        raise InputError(
            f"This matrix has the eigenvalue {frequencies.min():.3g}, so it is no graph's Laplacian",
            "Give laplacian(W) or normalised_laplacian(W), for weights W that are not negative.",
        )
    return frequencies, fix_signs(basis)


def fourier_transform(signals: ArrayLike, basis: Array) -> Array:
    """``z = Fᵀ y``.

    Parameters
    ----------
    signals : array_like of shape (..., n_nodes)
    basis : ndarray of shape (n_nodes, n_frequencies)
        From ``fourier_basis``, or some of its columns.

    Returns
    -------
    ndarray of shape (..., n_frequencies)

    Examples
    --------
    A constant signal is all at frequency zero:

    >>> _, basis = fourier_basis([[1, -1], [-1, 1]])
    >>> (fourier_transform([1, 1], basis) ** 2).round(12)
    array([2., 0.])
    """
    return np.asarray(np.asarray(signals) @ basis)


def inverse_fourier_transform(coefficients: ArrayLike, basis: Array) -> Array:
    """``y = F z``.

    Parameters
    ----------
    coefficients : array_like of shape (..., n_frequencies)
    basis : ndarray of shape (n_nodes, n_frequencies)
        From ``fourier_basis``, or some of its columns.

    Returns
    -------
    ndarray of shape (..., n_nodes)
    """
    return np.asarray(np.asarray(coefficients) @ basis.mT)


def band_weights(frequencies: Array, cutoffs: ArrayLike) -> Array:
    """How much of each frequency lies among the K lowest, for each K.

    Tied frequencies share the places that are left, because their eigenvectors are arbitrary.

    Parameters
    ----------
    frequencies : ndarray of shape (n_frequencies,)
        From ``fourier_basis``.
    cutoffs : array_like of shape (n_bands,)
        Each band's K.

    Returns
    -------
    ndarray of shape (n_bands, n_frequencies)
        Weights from 0 to 1.

    Examples
    --------
    >>> import numpy as np
    >>> band_weights(np.array([0.0, 1, 1, 2]), [2])
    array([[1. , 0.5, 0.5, 0. ]])
    """
    gaps = np.diff(frequencies, prepend=-np.inf)
    group_starts = np.flatnonzero(gaps > TIE * frequencies[-1])
    group_sizes = np.diff(group_starts, append=len(frequencies))
    shares = (np.asarray(cutoffs)[:, None] - group_starts) / group_sizes
    return np.repeat(shares.clip(0, 1), group_sizes, axis=1)


def low_band(laplacian: Array, cutoffs: Array) -> tuple[Array, Array]:
    """The eigenvectors that the bands touch, as nodes x modes, and their ``band_weights``."""
    n_modes = int(cutoffs.max())
    modes = lowest_modes(laplacian, n_modes + 1) if 8 * n_modes < len(laplacian) else None
    if modes is not None:
        values, vectors = modes
        gaps_at_cuts = np.diff(values)[cutoffs - 1]
        if (gaps_at_cuts > TIE * eigenvalue_ceiling(laplacian)).all():  # No tie spans a cut.
            in_band = np.arange(n_modes) < cutoffs[:, None]
            return vectors[:, :n_modes], in_band.astype(np.float64)
    frequencies, basis = np.linalg.eigh(laplacian)
    weights = band_weights(frequencies, cutoffs)
    touched = weights.any(0)
    return basis[:, touched], weights[:, touched]
