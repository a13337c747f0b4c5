"""What is done to feature vectors inside a fold: imputation, adjustment and scaling. No label is seen."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from eigenbrain.arrays import Array, divide, mean_present
from eigenbrain.features.combat import SiteEffects, fit_site_effects
from eigenbrain.features.standardising import standardised
from eigenbrain.storage.records import record


@dataclass(frozen=True)
class Confounds:
    """What is known of each subject besides imaging, and which of it to take out of the features."""

    sites: Array | None = None
    covariates: Array | None = None
    harmonise: bool = False
    regress: bool = False

    @property
    def adjusts(self) -> bool:
        return self.harmonise or self.regress

    def take(self, rows: Array) -> Self:
        """Those of some subjects."""
        sites = None if self.sites is None else self.sites[rows]
        covariates = None if self.covariates is None else self.covariates[rows]
        return replace(self, sites=sites, covariates=covariates)

    def for_input(self, is_imaging: bool, rows: Array) -> "Confounds":
        """What the model of one input is told of the subjects who have it. Only imaging is adjusted."""
        return self.take(rows) if is_imaging else Confounds()

    def covariate_matrix(self, count: int) -> Array:
        return np.empty((count, 0)) if self.covariates is None else self.covariates


@record("conditioner")
class Conditioner:
    """The steps that were fitted on training subjects. A step that is not needed is None."""

    fill: Array
    covariate_means: Array | None = None
    site_effects: SiteEffects | None = None
    slopes: Array | None = None
    scale: Array | None = None

    def __call__(self, vectors: Array, confounds: Confounds) -> Array:
        missing = np.isnan(vectors)
        if self.covariate_means is not None:
            covariates = np.nan_to_num(confounds.covariate_matrix(len(vectors)) - self.covariate_means)
            if self.site_effects is not None:
                vectors = self.site_effects.remove(vectors, np.asarray(confounds.sites), covariates)
            if self.slopes is not None:
                vectors = vectors - covariates @ self.slopes
        # Filled last, so that a missing value takes on no site or covariate effect.
        if missing.any():
            vectors = np.where(missing, self.fill, vectors)
        return vectors if self.scale is None else np.multiply(vectors - self.fill, self.scale)


def fit_conditioner(vectors: Array, confounds: Confounds, standardise: bool = False) -> Conditioner:
    """Fit on the subjects x features of a training set."""
    fill = vectors.mean(0)
    if np.isnan(fill).any():
        fill = mean_present(vectors)
    conditioner = Conditioner(fill)
    if confounds.adjusts:
        covariates = confounds.covariate_matrix(len(vectors))
        conditioner = replace(conditioner, covariate_means=mean_present(covariates))
        covariates = np.nan_to_num(covariates - conditioner.covariate_means)
        if confounds.harmonise:
            effects = fit_site_effects(
                conditioner(vectors, confounds), np.asarray(confounds.sites), covariates
            )
            conditioner = replace(conditioner, site_effects=effects)
        if confounds.regress:
            slopes = np.linalg.pinv(covariates) @ conditioner(vectors, confounds)
            conditioner = replace(conditioner, slopes=slopes)
    if standardise:
        spread = standardised(conditioner(vectors, confounds)).spread
        conditioner = replace(conditioner, scale=divide(1.0, spread))
    return conditioner
