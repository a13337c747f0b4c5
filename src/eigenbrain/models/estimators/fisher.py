"""Fisher's linear discriminant with equal priors and a shrunk covariance."""

from collections.abc import Sequence

import numpy as np
from sklearn import config_context
from sklearn.covariance import ledoit_wolf_shrinkage

from eigenbrain.arrays import Array, divide
from eigenbrain.models.targets import ClassTargets
from eigenbrain.models.tuning import Discriminant

_LEAST_SHRINKAGE = 1e-10


def _shrunk_correlations(standard: Array, shrinkage: str | float) -> Array:
    """Of subjects x coordinates with unit variance, mixed with the identity."""
    if shrinkage == "auto":
        with config_context(assume_finite=True, skip_parameter_validation=True):
            shrinkage = ledoit_wolf_shrinkage(standard, assume_centered=True)
    share = max(float(shrinkage), _LEAST_SHRINKAGE)
    correlations = standard.T @ standard / len(standard)
    return np.asarray((1 - share) * correlations + share * np.eye(len(correlations)))


def fisher_discriminant(
    coordinates: Array, targets: ClassTargets, counts: Sequence[int], shrinkage: str | float
) -> list[Discriminant]:
    """Weights and intercepts on the first ``count`` coordinates, for each count."""
    means = np.stack([coordinates[targets.values == label].mean(0) for label in range(targets.n_classes)])
    within = coordinates - means[targets.values]
    spread = np.sqrt((within**2).mean(0) + 1e-12 * (coordinates**2).mean(0))
    standard = divide(within, spread)
    standard_means = divide(means, spread)
    discriminants = []
    for count in counts:
        correlations = _shrunk_correlations(standard[:, :count], shrinkage)
        standard_weights = np.linalg.solve(correlations, standard_means[:, :count].T)
        weights = np.zeros((coordinates.shape[1], targets.n_classes))
        weights[:count] = divide(standard_weights, spread[:count, None])
        discriminants.append((weights, -np.vecdot(means, weights.T) / 2))
    return discriminants
