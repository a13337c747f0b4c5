"""ComBat harmonisation (Johnson, Li and Rabinovic 2007), fitted on some subjects and applied to any."""

import numpy as np

from eigenbrain.arrays import Array, divide
from eigenbrain.storage.records import record

_CONVERGED = 1e-4  # The relative change at which neuroCombat stops.
_MOST_STEPS = 1000


@record("site-effects")
class SiteEffects:
    """A fitted ComBat model. ``shifts`` and ``scales`` are sites x features, in units of ``spread``."""

    sites: tuple[str, ...]
    mean: Array
    slopes: Array
    spread: Array
    shifts: Array
    scales: Array

    def remove(self, vectors: Array, sites: Array, covariates: Array) -> Array:
        """Harmonised vectors. A subject from a site that was not in training is left as it is."""
        result = vectors.copy()
        for site, shift, scale in zip(self.sites, self.shifts, self.scales):
            rows = sites == site
            expected = self.mean + covariates[rows] @ self.slopes
            result[rows] = expected + (vectors[rows] - expected - shift * self.spread) / scale
        return result


def _shrink(standardised: Array) -> tuple[Array, Array]:
    """Empirical Bayes location and variance of one site's standardised subjects x features."""
    n_subjects, n_features = standardised.shape
    means = standardised.mean(0)
    variances = standardised.var(0, ddof=1)
    variances[variances == 0] = 1
    if n_features < 2 or variances.var() < 1e-20:
        return means, variances

    # The priors are a normal on the shifts and an inverse gamma on the variances, fitted across features.
    prior_mean = means.mean()
    prior_weight = n_subjects * means.var(ddof=1)
    prior_shape = 2 + variances.mean() ** 2 / variances.var(ddof=1)
    prior_scale = variances.mean() * (prior_shape - 1)
    scatter = n_subjects * standardised.var(0)
    shift = means
    variance = variances
    for _ in range(_MOST_STEPS):
        new_shift = (prior_weight * means + variance * prior_mean) / (prior_weight + variance)
        squared_error = scatter + n_subjects * (means - new_shift) ** 2
        new_variance = (squared_error / 2 + prior_scale) / (n_subjects / 2 + prior_shape - 1)
        shift_change = divide(abs(new_shift - shift), shift).max()
        variance_change = (abs(new_variance - variance) / variance).max()
        shift = new_shift
        variance = new_variance
        if max(shift_change, variance_change) <= _CONVERGED:
            break
    return shift, variance


def fit_site_effects(vectors: Array, sites: Array, covariates: Array) -> SiteEffects:
    """Fit parametric ComBat. A site with one subject has no spread to measure, and counts as unseen."""
    names, counts = np.unique(sites, return_counts=True)
    design = np.hstack([sites[:, None] == names, covariates])
    coefficients = np.linalg.pinv(design) @ vectors
    site_means, slopes = np.split(coefficients, [len(names)])
    mean = counts / len(sites) @ site_means
    residuals = vectors - design @ coefficients
    spread = np.sqrt((residuals**2).mean(0))
    varying = spread > 1e-10 * np.abs(vectors).max(0)
    standardised = divide(vectors - mean - covariates @ slopes, spread)[:, varying]

    measurable = names[counts > 1]
    shifts = np.zeros((len(measurable), len(mean)))
    variances = np.ones_like(shifts)
    for index, name in enumerate(measurable):
        shifts[index, varying], variances[index, varying] = _shrink(standardised[sites == name])
    return SiteEffects(
        sites=tuple(map(str, measurable)),
        mean=mean,
        slopes=slopes,
        spread=spread,
        shifts=shifts,
        scales=np.sqrt(variances),
    )
