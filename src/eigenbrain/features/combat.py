"""ComBat harmonisation (Johnson, Li and Rabinovic 2007), fitted on some subjects and applied to any."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from eigenbrain.arrays import Array, divide
from eigenbrain.errors import InputError
from eigenbrain.storage.records import record

_CONVERGED = 1e-4  # The relative change at which neuroCombat stops.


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


def _shrink(standard: Array) -> tuple[Array, Array]:
    """Empirical Bayes location and variance of one site's standardised subjects x features."""
    count, means, variances = len(standard), standard.mean(0), standard.var(0, ddof=1)
    variances[variances == 0] = 1
    if len(means) < 2 or variances.var() < 1e-20:
        return means, variances
    centre, spread, level = means.mean(), means.var(ddof=1), variances.mean()
    shape = 2 + level**2 / variances.var(ddof=1)
    scatter = count * standard.var(0)
    shift, variance = means, variances
    for _ in range(1000):
        old_shift, old_variance = shift, variance
        shift = (spread * count * means + variance * centre) / (spread * count + variance)
        variance = ((scatter + count * (means - shift) ** 2) / 2 + level * (shape - 1)) / (
            count / 2 + shape - 1
        )
        change = divide(abs(shift - old_shift), old_shift).max()
        if max(change, (abs(variance - old_variance) / old_variance).max()) <= _CONVERGED:
            break
    return shift, variance


def fit_site_effects(vectors: Array, sites: Array, covariates: Array) -> SiteEffects:
    """Fit parametric ComBat. A site with one subject has no spread to measure, and counts as unseen."""
    names, counts = np.unique(sites, return_counts=True)
    design = np.hstack([sites[:, None] == names, covariates])
    coefficients = np.linalg.pinv(design) @ vectors
    mean, slopes = counts / len(sites) @ coefficients[: len(names)], coefficients[len(names) :]
    spread = np.sqrt(((vectors - design @ coefficients) ** 2).mean(0))
    varying = spread > 1e-10 * np.abs(vectors).max(0)
    standard = divide(vectors - mean - covariates @ slopes, spread)[:, varying]
    names = names[counts > 1]
    shifts, variances = np.zeros((len(names), len(mean))), np.ones((len(names), len(mean)))
    for index, name in enumerate(names):
        shifts[index, varying], variances[index, varying] = _shrink(standard[sites == name])
    return SiteEffects(tuple(map(str, names)), mean, slopes, spread, shifts, np.sqrt(variances))


class ComBat(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Remove each site's shift and scale from feature vectors. It never sees the diagnosis.

    ``sites`` names each subject's site. ``covariates`` are numeric columns whose effects are kept.
    A subject from a site that was not in training is returned unchanged.

    >>> X, sites = np.array([[0.0], [2], [10], [12]]), ["a", "a", "b", "b"]
    >>> ComBat().fit(X, sites=sites).transform([[11], [11]], sites=["b", "new"]).round(9)
    array([[ 6.],
           [11.]])
    """

    def fit(
        self, X: ArrayLike, y: Any = None, *, sites: ArrayLike, covariates: ArrayLike | None = None
    ) -> Self:
        """Learn the site effects of subjects x features ``X``. ``y`` is ignored."""
        self.effects_ = fit_site_effects(*self._checked(X, sites, covariates, reset=True))
        return self

    def transform(self, X: ArrayLike, *, sites: ArrayLike, covariates: ArrayLike | None = None) -> Array:
        """Harmonise any number of subjects, one included."""
        check_is_fitted(self)
        return self.effects_.remove(*self._checked(X, sites, covariates, reset=False))

    def fit_transform(
        self, X: ArrayLike, y: Any = None, *, sites: ArrayLike, covariates: ArrayLike | None = None
    ) -> Array:
        """``fit``, then ``transform`` of the same subjects."""
        return self.fit(X, sites=sites, covariates=covariates).transform(
            X, sites=sites, covariates=covariates
        )

    def _checked(self, X: Any, sites: Any, covariates: Any, reset: bool) -> tuple[Array, Array, Array]:
        vectors = validate_data(self, X, dtype=np.float64, reset=reset)
        kept = np.empty((len(vectors), 0)) if covariates is None else np.asarray(covariates, np.float64)
        if not len(vectors) == len(sites) == len(kept):
            raise InputError("X, sites and covariates differ in length", "Give one row for each subject.")
        kept = kept[:, None] if kept.ndim == 1 else kept
        if not reset and kept.shape[1] != len(self.effects_.slopes):
            raise InputError("The covariates differ from those given to fit", "Give the same columns.")
        return vectors, np.asarray(sites).astype(str), kept
