"""ComBat harmonisation (Johnson, Li and Rabinovic 2007), fitted on some subjects and applied to any."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from eigenbrain.arrays import Array, divide
from eigenbrain.errors import InputError
from eigenbrain.spectral.checks import finite_array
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


def _site_names(sites: ArrayLike, n_subjects: int) -> Array:
    import pandas as pd

    given = np.asarray(sites, dtype=object)
    if given.shape != (n_subjects,):
        cause = f"sites has shape {given.shape}, and X has {n_subjects} rows"
        raise InputError(cause, "Give one site for each subject.")
    if pd.isna(given).any():
        raise InputError("A subject's site is missing", "Fill it in, or leave the subject out.")
    # The sites 1 and 1.0 are one, as after a column with gaps was read and filtered.
    whole = [int(site) if isinstance(site, float) and site.is_integer() else site for site in given]
    return np.array([str(site) for site in whole])


def _covariate_columns(covariates: ArrayLike | None, n_subjects: int) -> Array:
    if covariates is None:
        return np.empty((n_subjects, 0))
    columns = finite_array("covariates", covariates, least_axes=0)
    if columns.ndim not in (1, 2) or len(columns) != n_subjects:
        cause = f"covariates has shape {columns.shape}, and X has {n_subjects} rows"
        raise InputError(cause, "Give one row for each subject.")
    return columns[:, None] if columns.ndim == 1 else columns


class ComBat(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Remove each site's shift and scale from feature vectors. It never sees the diagnosis.

    A subject from a site that was not in training, or that had only one subject there, is returned unchanged.

    Attributes
    ----------
    effects_ : SiteEffects
        Its ``shifts`` and ``scales`` have shape (n_sites, n_features), in the order of its ``sites``.
    n_features_in_ : int

    References
    ----------
    Johnson WE, Li C, Rabinovic A (2007). Biostatistics 8(1), 118-127.

    Examples
    --------
    >>> X = np.array([[0.0], [2], [10], [12]])
    >>> combat = ComBat().fit(X, sites=["a", "a", "b", "b"])
    >>> combat.transform([[11], [11]], sites=["b", "new"]).round(9)
    array([[ 6.],
           [11.]])
    """

    def fit(
        self, X: ArrayLike, y: Any = None, *, sites: ArrayLike, covariates: ArrayLike | None = None
    ) -> Self:
        """Learn the site effects.

        Parameters
        ----------
        X : array_like of shape (n_subjects, n_features)
            Without NaN.
        y : ignored
        sites : array_like of shape (n_subjects,)
            Each subject's site.
        covariates : array_like of shape (n_subjects,) or (n_subjects, n_covariates), optional
            Numbers, such as age, whose effects are kept.

        Returns
        -------
        self
        """
        vectors = self._vectors(X, reset=True)
        self.effects_ = fit_site_effects(
            vectors,
            sites=_site_names(sites, len(vectors)),
            covariates=_covariate_columns(covariates, len(vectors)),
        )
        return self

    def transform(self, X: ArrayLike, *, sites: ArrayLike, covariates: ArrayLike | None = None) -> Array:
        """Harmonise any number of subjects, one included.

        Parameters
        ----------
        X, sites, covariates
            As in ``fit``, with the same columns.

        Returns
        -------
        ndarray of shape (n_subjects, n_features)
        """
        check_is_fitted(self)
        vectors = self._vectors(X, reset=False)
        columns = _covariate_columns(covariates, len(vectors))
        if columns.shape[1] != len(self.effects_.slopes):
            raise InputError("The covariates differ from those given to fit", "Give the same columns.")
        return self.effects_.remove(vectors, sites=_site_names(sites, len(vectors)), covariates=columns)

    def fit_transform(
        self, X: ArrayLike, y: Any = None, *, sites: ArrayLike, covariates: ArrayLike | None = None
    ) -> Array:
        """``fit``, then ``transform`` of the same subjects.

        Parameters
        ----------
        X, y, sites, covariates
            As in ``fit``.

        Returns
        -------
        ndarray of shape (n_subjects, n_features)
        """
        self.fit(X, sites=sites, covariates=covariates)
        return self.transform(X, sites=sites, covariates=covariates)

    def _vectors(self, X: ArrayLike, reset: bool) -> Array:
        finite_array("X", X)
        try:
            return np.asarray(validate_data(self, X, dtype=np.float64, reset=reset))
        except ValueError as error:
            cause = str(error).splitlines()[0].rstrip(":")
            raise InputError(cause, "Give subjects x features, with the same features throughout.") from None
