"""Fisher's linear discriminant with equal priors and a shrunk covariance."""

from collections.abc import Sequence

import numpy as np

from eigenbrain.arrays import Array, divide
from eigenbrain.models.targets import ClassTargets


def _ledoit_wolf(standard: Array) -> float:
    """The share of the identity to mix into the correlation matrix of unit-variance columns."""
    count = len(standard)
    power = ((standard.T @ standard / count) ** 2).sum()
    noise = ((np.vecdot(standard, standard) ** 2).mean() - power) / count
    return float(np.clip(divide(noise, power - standard.shape[1], 1), 0, 1))


def fisher_discriminant(
    coordinates: Array, targets: ClassTargets, counts: Sequence[int], shrinkage: str | float
) -> list[tuple[Array, Array]]:
    """Weights and intercepts on the first ``count`` coordinates, for each count."""
    means = np.stack([coordinates[targets.values == label].mean(0) for label in range(targets.n_classes)])
    within = coordinates - means[targets.values]
    spread = np.sqrt((within**2).mean(0) + 1e-12 * (coordinates**2).mean(0))
    standard, centres = divide(within, spread), divide(means, spread)
    solutions = []
    for count in counts:
        part = standard[:, :count]
        share = max(_ledoit_wolf(part) if shrinkage == "auto" else float(shrinkage), 1e-10)
        covariance = (1 - share) * part.T @ part / len(part) + share * np.eye(part.shape[1])
        weights = np.zeros((coordinates.shape[1], targets.n_classes))
        weights[:count] = divide(np.linalg.solve(covariance, centres[:, :count].T), spread[:count, None])
        solutions.append((weights, -np.vecdot(means, weights.T) / 2))
    return solutions
