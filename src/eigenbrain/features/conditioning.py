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
    """What is known of each subject besides imaging, and which of it to take out of the features.

    Attributes
    ----------
    sites : ndarray of shape (n_subjects,), optional
    covariates : ndarray of shape (n_subjects, n_columns), optional
    harmonise : bool
        Remove the sites' effects by ComBat, which keeps those of the covariates.
    regress : bool
        Remove the covariates' linear effects.
    """

    sites: Array | None = None
    covariates: Array | None = None
    harmonise: bool = False
    regress: bool = False

    @property
    def adjusts(self) -> bool:
        """Whether anything is taken out of the features."""
        return self.harmonise or self.regress

    def take(self, rows: Array) -> Self:
        """Those of some subjects."""
        sites = None if self.sites is None else self.sites[rows]
        covariates = None if self.covariates is None else self.covariates[rows]
        return replace(self, sites=sites, covariates=covariates)

    def for_input(self, is_imaging: bool, rows: Array) -> "Confounds":
        """What the model of one input is told of the subjects who have it. Only imaging is adjusted."""
        if not is_imaging:
            return Confounds()
        return self.take(rows)

    def covariate_matrix(self, n_subjects: int) -> Array:
        """Subjects x covariates, with no columns if there are none."""
        if self.covariates is None:
            return np.empty((n_subjects, 0))
        return self.covariates


@record("conditioner")
class Conditioner:
    """The steps that were fitted on training subjects. A step that is not needed is None."""

    #: Each feature's training mean.
    fill: Array
    covariate_means: Array | None = None
    site_effects: SiteEffects | None = None
    #: Covariates x features.
    slopes: Array | None = None
    scale: Array | None = None

    def centred_covariates(self, confounds: Confounds, n_subjects: int) -> Array:
        """Covariates less their training means, which a missing one takes."""
        return np.asarray(np.nan_to_num(confounds.covariate_matrix(n_subjects) - self.covariate_means))

    def adjusted(self, vectors: Array, confounds: Confounds) -> Array:
        """Subjects x features without the effects of sites and covariates. Missing values stay missing."""
        vectors = vectors.astype(np.float64, copy=False)
        if self.covariate_means is None:
            return vectors
        covariates = self.centred_covariates(confounds, len(vectors))
        if self.site_effects is not None:
            vectors = self.site_effects.remove(vectors, np.asarray(confounds.sites), covariates)
        if self.slopes is not None:
            vectors = np.asarray(vectors - covariates @ self.slopes)
        return vectors

    def __call__(self, vectors: Array, confounds: Confounds) -> Array:
        missing = np.isnan(vectors)
        vectors = self.adjusted(vectors, confounds)
        # Filled last, so that a missing value takes on no site or covariate effect.
        if missing.any():
            vectors = np.where(missing, self.fill, vectors)
        if self.scale is None:
            return vectors
        centred = vectors - self.fill
        centred *= self.scale
        return np.asarray(centred)


def _with_adjustment(conditioner: Conditioner, vectors: Array, confounds: Confounds) -> Conditioner:
    covariate_means = mean_present(confounds.covariate_matrix(len(vectors)))
    conditioner = replace(conditioner, covariate_means=covariate_means)
    covariates = conditioner.centred_covariates(confounds, len(vectors))
    if confounds.harmonise:
        effects = fit_site_effects(conditioner(vectors, confounds), np.asarray(confounds.sites), covariates)
        conditioner = replace(conditioner, site_effects=effects)
    if confounds.regress:
        slopes = np.linalg.pinv(covariates) @ conditioner(vectors, confounds)
        conditioner = replace(conditioner, slopes=slopes)
    return conditioner


def fit_conditioner(vectors: Array, confounds: Confounds, standardise: bool = False) -> Conditioner:
    """Fit on the subjects x features of a training set."""
    fill = vectors.mean(0)
    if np.isnan(fill).any():
        fill = mean_present(vectors)
    conditioner = Conditioner(fill)
    if confounds.adjusts:
        conditioner = _with_adjustment(conditioner, vectors, confounds)
    if standardise:
        spread = standardised(conditioner(vectors, confounds)).spread
        conditioner = replace(conditioner, scale=divide(1.0, spread))
    return conditioner
