"""Pure array maths: Laplacians, Fourier bases, detectors, entropies and divergences.

The functions here raise ``InputError`` for what they cannot take, such as NaN, or a graph that is directed
or has negative weights. Those in the submodules skip the checks, for arrays known to be valid.
"""

from eigenbrain.spectral import detectors, entropies, fourier, laplacians, thermodynamics
from eigenbrain.spectral.checks import checked

laplacian = checked(laplacians.laplacian)
normalised_laplacian = checked(laplacians.normalised_laplacian)
hamiltonian = checked(laplacians.hamiltonian)
laplacian_spectrum = checked(laplacians.laplacian_spectrum)

fourier_basis = checked(fourier.fourier_basis)
fourier_transform = checked(fourier.fourier_transform)
inverse_fourier_transform = checked(fourier.inverse_fourier_transform)
band_weights = checked(fourier.band_weights)

residual_energy = checked(detectors.residual_energy)
variation_energy = checked(detectors.variation_energy)
gaussian_energy = checked(detectors.gaussian_energy)

chemical_potential = checked(thermodynamics.chemical_potential)
occupations = checked(thermodynamics.occupations)
thermal_entropy = checked(thermodynamics.thermal_entropy)
energy = checked(thermodynamics.energy)
free_energy = checked(thermodynamics.free_energy)
log_partition_function = checked(thermodynamics.log_partition_function)
partition_function = checked(thermodynamics.partition_function)

spectral_entropy = checked(entropies.spectral_entropy)
von_neumann_entropy = checked(entropies.von_neumann_entropy)
han_entropy = checked(entropies.han_entropy)
jensen_shannon_divergence = checked(entropies.jensen_shannon_divergence)

__all__ = [
    "band_weights",
    "chemical_potential",
    "energy",
    "fourier_basis",
    "fourier_transform",
    "free_energy",
    "gaussian_energy",
    "hamiltonian",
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
