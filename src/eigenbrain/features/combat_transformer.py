"""ComBat as a scikit-learn transformer."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from eigenbrain.arrays import Array
from eigenbrain.errors import InputError, listing
from eigenbrain.features.combat import fit_site_effects
from eigenbrain.spectral.checks import finite_array


def _site_names(sites: ArrayLike, n_subjects: int) -> Array:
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


def _column_label(table: Any, column: str | int) -> Any:
    """The label of a DataFrame's column, from its name or its position."""
    n_columns = len(table.columns)
    if isinstance(column, int | np.integer) and -n_columns <= column < n_columns:
        return table.columns[column]
    if column not in table.columns:
        raise InputError(f"X has no column {column!r}", f"Its columns are {listing(table.columns)}.")
    return column


class ComBat(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Remove each site's shift and scale from feature vectors. It never sees the diagnosis.

    A subject from a site that was not in training, or that had only one subject there, is returned unchanged.

    In a pipeline, keep the sites in a column of ``X``. Scikit-learn's scorers call a pipeline with ``X``
    alone, so sites that are routed as metadata do not arrive, and the score becomes NaN.

    Parameters
    ----------
    site_column : str or int, optional
        The name or position of the column of ``X`` that holds the sites. Without it, give ``sites`` to each
        method.
    covariate_columns : sequence of str or int
        Likewise, columns of numbers whose effects are kept. None of these columns is in the output.

    Attributes
    ----------
    effects_ : SiteEffects
        Its ``shifts`` and ``scales`` have shape (n_sites, n_features), in the order of its ``sites``.
    n_features_in_ : int
        Without the columns of sites and covariates.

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

    def __init__(
        self, site_column: str | int | None = None, covariate_columns: Sequence[str | int] = ()
    ) -> None:
        self.site_column = site_column
        self.covariate_columns = covariate_columns

    def fit(
        self,
        X: ArrayLike,
        y: Any = None,
        *,
        sites: ArrayLike | None = None,
        covariates: ArrayLike | None = None,
    ) -> Self:
        """Learn the site effects.

        Parameters
        ----------
        X : array_like of shape (n_subjects, n_columns)
            Without NaN.
        y : ignored
        sites : array_like of shape (n_subjects,), optional
            Each subject's site, unless ``X`` holds them.
        covariates : array_like of shape (n_subjects,) or (n_subjects, n_covariates), optional
            Numbers, such as age, whose effects are kept.

        Returns
        -------
        self
        """
        self.effects_ = fit_site_effects(*self._parts(X, sites, covariates, reset=True))
        return self

    def transform(
        self, X: ArrayLike, *, sites: ArrayLike | None = None, covariates: ArrayLike | None = None
    ) -> Array:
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
        vectors, site_names, columns = self._parts(X, sites, covariates, reset=False)
        if columns.shape[1] != len(self.effects_.slopes):
            raise InputError("The covariates differ from those given to fit", "Give the same columns.")
        return self.effects_.remove(vectors, sites=site_names, covariates=columns)

    def fit_transform(
        self,
        X: ArrayLike,
        y: Any = None,
        *,
        sites: ArrayLike | None = None,
        covariates: ArrayLike | None = None,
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

    def _parts(self, X: Any, sites: Any, covariates: Any, reset: bool) -> tuple[Array, Array, Array]:
        """The features, the sites and the covariates, from ``X`` or from the arguments."""
        if self.site_column is not None or len(self.covariate_columns):
            if self.site_column is None or sites is not None or covariates is not None:
                remedy = "Give site_column, with any covariate_columns; or give sites, with any covariates."
                raise InputError("The sites and covariates must all be in X, or all beside it", remedy)
            X, sites, covariates = self._taken_apart(pd.DataFrame(X), self.site_column)
        if sites is None:
            remedy = (
                "Give sites=. In a pipeline, put them in a column of X and name it with site_column=, "
                "because scorers pass on nothing but X. In evaluate, give harmonise=True instead."
            )
            raise InputError("ComBat was not given the sites", remedy)
        vectors = self._vectors(X, reset)
        return vectors, _site_names(sites, len(vectors)), _covariate_columns(covariates, len(vectors))

    def _taken_apart(self, table: Any, site_column: str | int) -> tuple[Any, Any, Any]:
        site = _column_label(table, site_column)
        covariates = [_column_label(table, column) for column in self.covariate_columns]
        features = table.drop(columns=[site, *covariates])
        if not covariates:
            return features, table[site], None
        return features, table[site], table[covariates]

    def _vectors(self, X: ArrayLike, reset: bool) -> Array:
        finite_array("X", X)
        try:
            return np.asarray(validate_data(self, X, dtype=np.float64, reset=reset))
        except ValueError as error:
            cause = str(error).splitlines()[0].rstrip(":")
            raise InputError(cause, "Give subjects x features, with the same features throughout.") from None
