"""Pure array maths: Laplacians, Fourier bases, detectors, entropies and divergences."""

from eigenbrain.spectral.detectors import gaussian_energy, residual_energy, variation_energy
from eigenbrain.spectral.entropies import (
    han_entropy,
    jensen_shannon_divergence,
    spectral_entropy,
    von_neumann_entropy,
)
from eigenbrain.spectral.fourier import (
    band_weights,
    fourier_basis,
    fourier_transform,
    inverse_fourier_transform,
)
from eigenbrain.spectral.laplacians import laplacian, laplacian_spectrum, normalised_laplacian
from eigenbrain.spectral.thermodynamics import (
    chemical_potential,
    energy,
    free_energy,
    log_partition_function,
    occupations,
    partition_function,
    thermal_entropy,
)

__all__ = [
    "band_weights",
    "chemical_potential",
    "energy",
    "fourier_basis",
    "fourier_transform",
    "free_energy",
    "gaussian_energy",
    "han_entropy",
    "inverse_fourier_transform",
    "jensen_shannon_divergence",
    "laplacian",
    "laplacian_spectrum",
    "log_partition_function",
    "normalised_laplacian",
    "occupations",
    "partition_function",
    "residual_energy",
    "spectral_entropy",
    "thermal_entropy",
    "variation_energy",
    "von_neumann_entropy",
]
