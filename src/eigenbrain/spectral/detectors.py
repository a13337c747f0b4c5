"""How badly a signal fits a graph under three signal models. Smaller fits better."""

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.spectral.fourier import TIE, fourier_transform


def residual_energy(signals: Array, basis: Array, weights: Array) -> Array:
    """The band-limited model's misfit: the energy outside each band, ``|y|² - Σ w_k z_k²``.

    Parameters
    ----------
    signals : array_like of shape (..., n_nodes)
    basis : ndarray of shape (n_nodes, n_frequencies)
        From ``fourier_basis``, or some of its columns.
    weights : ndarray of shape (n_bands, n_frequencies)
        From ``band_weights``.

    Returns
    -------
    ndarray of shape (..., n_bands)
    """
    in_band = fourier_transform(signals, basis) ** 2 @ weights.T
    return np.asarray(np.vecdot(signals, signals)[..., None] - in_band)


def variation_gains(frequencies: Array, gamma: float | None = None) -> Array:
    """What ``variation_energy`` weights each frequency by."""
    rates = frequencies.clip(0)
    if gamma is None:
        return rates
    return np.asarray((gamma * rates / (1 + gamma * rates)) ** 2)


def variation_energy(coefficients: Array, frequencies: Array, gamma: float | None = None) -> Array:
    """The bounded-variation model's misfit: ``Σ λ_k z_k²``, which is ``yᵀ L y``.

    Parameters
    ----------
    coefficients : array_like of shape (..., n_frequencies)
        From ``fourier_transform``.
    frequencies : ndarray of shape (n_frequencies,)
        From ``fourier_basis``.
    gamma : float, optional
        Gives ``Σ (γ λ_k / (1 + γ λ_k))² z_k²`` instead: the energy that smoothing by γ removes.

    Returns
    -------
    ndarray of shape (...)
    """
    return np.asarray(coefficients**2 @ variation_gains(frequencies, gamma))


def gaussian_variances(frequencies: Array, noise: float) -> Array:
    """``1/λ + σ²``. The null space varies as much as the lowest other frequency."""
    positive = frequencies[frequencies > TIE * max(frequencies[-1], 0)]
    lowest = positive.min() if positive.size else 1
    return np.asarray(1 / frequencies.clip(lowest) + noise)


def gaussian_energy(coefficients: Array, frequencies: Array, noise: float = 0.1) -> Array:
    """The Gaussian model's misfit: ``Σ z_k² / v_k + log v_k``, which is -2 log density plus a constant.

    Parameters
    ----------
    coefficients : array_like of shape (..., n_frequencies)
        From ``fourier_transform``.
    frequencies : ndarray of shape (n_frequencies,)
        From ``fourier_basis``.
    noise : float
        σ² in ``v_k = 1 / λ_k + σ²``. The null space varies as much as the lowest other frequency.

    Returns
    -------
    ndarray of shape (...)
    """
    variances = gaussian_variances(frequencies, noise)
    return np.asarray(coefficients**2 @ (1 / variances) + np.log(variances).sum())
