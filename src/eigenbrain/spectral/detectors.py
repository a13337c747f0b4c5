"""How badly a signal fits a graph under three signal models. Smaller fits better.

``frequencies`` are Laplacian eigenvalues, and ``coefficients`` of shape ``(..., frequencies)`` come from
``fourier_transform``.
"""

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.spectral.fourier import TIE


def residual_energy(signals: Array, basis: Array, weights: Array) -> Array:
    """Band-limited model: the energy outside each band, ``|y|² - Σ w_k z_k²``, as ``(..., bands)``."""
    return np.asarray(np.vecdot(signals, signals)[..., None] - (signals @ basis) ** 2 @ weights.T)


def variation_gains(frequencies: Array, gamma: float | None = None) -> Array:
    """Bounded-variation model: ``λ``, or ``(γ λ / (1 + γ λ))²`` for the residual of a smoothed signal."""
    rates = frequencies.clip(0)
    return rates if gamma is None else np.square(gamma * rates / (1 + gamma * rates))


def variation_energy(coefficients: Array, frequencies: Array, gamma: float | None = None) -> Array:
    """``Σ g_k z_k²`` with ``variation_gains``. Without ``gamma`` this is ``yᵀ L y``."""
    return np.asarray(coefficients**2 @ variation_gains(frequencies, gamma))


def gaussian_variances(frequencies: Array, noise: float) -> Array:
    """Gaussian model: ``1/λ + σ²``. The null space varies as much as the lowest other frequency."""
    moving = frequencies[frequencies > TIE * max(frequencies[-1], 0)]
    return np.asarray(1 / frequencies.clip(moving.min() if moving.size else 1) + noise)


def gaussian_energy(coefficients: Array, frequencies: Array, noise: float = 0.1) -> Array:
    """``Σ z_k² / v_k + log v_k`` with ``gaussian_variances``: -2 log density, plus a constant."""
    variances = gaussian_variances(frequencies, noise)
    return np.asarray((coefficients**2 / variances + np.log(variances)).sum(-1))
