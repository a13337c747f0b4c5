"""One linear model for every feature, each fitted on the units that have that feature."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import fdtrc

from eigenbrain.arrays import Array, chunks, divide
from eigenbrain.maps.units import Units

LEAST_DEGREES = 2
#: A sum of squares that is under this share of what it was is round-off.
_NEGLIGIBLE = 1e-10
_FEATURES_AT_ONCE = 2048


@dataclass(frozen=True, kw_only=True)
class Model:
    """``columns`` has a row for each unit: the covariates, and then ``n_tested`` columns of the outcome."""

    units: Units
    columns: Array
    n_tested: int
    #: What each tested column was divided by.
    scales: Array


@dataclass(frozen=True, kw_only=True)
class Subset:
    """Features that the same units have, and the model on those units."""

    features: Array
    rows: Array
    #: Makes the centred columns orthonormal on these rows, with the tested ones last.
    transform: Array
    degrees: int


@dataclass(frozen=True, kw_only=True)
class Fit:
    """The arrays have an entry for each feature, which is NaN where it could not be tested."""

    model: Model
    subsets: list[Subset]
    #: Units x the features of each subset in turn: what the covariates leave, at unit length.
    residuals: Array
    #: Features x tested columns: the coefficients.
    estimates: Array
    #: The standard errors of the estimates.
    errors: Array
    #: The share of what the covariates leave that the outcome explains: the partial R squared.
    shares: Array
    #: The standard deviation that is left by the whole model.
    spreads: Array
    #: What the variance of an estimate grows by, because some persons have fewer scans than others.
    widenings: Array
    degrees: Array
    n_persons: Array
    #: Where most values are zero, as for weak tracts. The t and F distributions do not hold there.
    is_sparse: Array

    @cached_property
    def f(self) -> Array:
        """The F statistic of the tested columns."""
        ratios = self.shares / (1 - self.shares)
        return np.asarray(ratios * self.degrees / self.model.n_tested / self.widenings)

    @cached_property
    def t(self) -> Array:
        """The t statistic. Several tested columns have none."""
        if self.model.n_tested > 1:
            return np.full(len(self.f), np.nan)
        return np.asarray(np.sign(self.estimates[:, 0]) * np.sqrt(self.f))

    @cached_property
    def p(self) -> Array:
        """The two-sided p value from the t or F distribution."""
        return np.asarray(fdtrc(self.model.n_tested, self.degrees, self.f))


def _whitening(products: Array) -> Array:
    """``W`` with ``Wᵀ products W = I``, but for a column of zeros for each direction that is empty."""
    sizes, directions = np.linalg.eigh(products)
    return np.asarray(directions * divide(1.0, np.sqrt(np.where(sizes > _NEGLIGIBLE, sizes, 0))))


def _unit_columns(units: Units, values: Array, rows: Array) -> tuple[Array, Array]:
    """Some scans' columns by unit, centred and of length 1 or 0, and what they were divided by."""
    lengths_before = np.sqrt(np.nansum((values - np.nanmean(values, axis=0)) ** 2, axis=0))
    columns = np.zeros((len(units), values.shape[1]))
    columns[rows] = units.centred(units.of(values)[rows], rows)
    lengths = np.linalg.norm(columns, axis=0)
    lengths[lengths**2 <= _NEGLIGIBLE * lengths_before**2] = 0
    return divide(columns, lengths), lengths


def make_model(units: Units, tested: Array, covariates: Array, has_input: Array) -> Model:
    """The model for one input, from scans x columns and from which scans have that input."""
    values = np.column_stack([covariates, tested]).astype(np.float64)
    values -= values[has_input][0]  # A constant then gives exact zeros.
    values[~has_input] = np.nan
    rows = np.flatnonzero(~np.isnan(units.of(values[:, -1:])))
    columns, lengths = _unit_columns(units, values, rows)
    n_tested = tested.shape[1]
    of_covariates, of_outcome = np.hsplit(columns, [-n_tested])
    # Every column costs a product in each shuffle, so those that add nothing go.
    whitening = _whitening(of_covariates.T @ of_covariates)
    columns = np.column_stack([of_covariates @ whitening[:, whitening.any(0)], of_outcome])
    return Model(units=units, columns=columns, n_tested=n_tested, scales=lengths[-n_tested:])


def _orthonormal(model: Model, rows: Array) -> tuple[Array, Array, int] | None:
    """On some units: an orthonormal basis of the columns, its transform, and the degrees of freedom.

    None if the outcome cannot be told from the covariates there, or if too few degrees are left.
    """
    if len(rows) <= LEAST_DEGREES:
        return None
    columns = model.units.centred(model.columns[rows], rows)
    products = columns.T @ columns
    n_covariates = len(products) - model.n_tested
    transform = np.eye(len(products))
    of_covariates = transform[:, :n_covariates] @ _whitening(products[:n_covariates, :n_covariates])
    left_over = transform[:, n_covariates:] - of_covariates @ (of_covariates.T @ products[:, n_covariates:])
    of_outcome = left_over @ _whitening(left_over.T @ products @ left_over)
    transform = np.column_stack([of_covariates, of_outcome])
    degrees = len(rows) - model.units.count_blocks(rows) - int(transform.any(0).sum())
    if degrees < LEAST_DEGREES or not of_outcome.any(0).all():
        return None
    return columns @ transform, transform, degrees


def _alike_in_gaps(is_known: Array) -> list[Array]:
    """The features, in groups that the same units have."""
    if is_known.all():
        return [np.arange(is_known.shape[1])]
    packed = np.ascontiguousarray(np.packbits(is_known, axis=0).T)
    _, groups, sizes = np.unique(packed.view(f"V{packed.shape[1]}"), return_inverse=True, return_counts=True)
    return np.split(np.argsort(groups.ravel(), kind="stable"), np.cumsum(sizes)[:-1])


def _widenings(tested_basis: Array, n_scans: Array, scan_variances: Array, spreads: Array) -> Array:
    """A mean of few scans is noisier. Where such persons weigh most, the pooled variance is too small."""
    noisiness = 1 / n_scans
    weighted = tested_basis.T @ (noisiness[:, None] * tested_basis)
    excess = max(np.linalg.eigvalsh(weighted)[-1] - noisiness.mean(), 0)
    return np.asarray(1 + excess * np.minimum(divide(scan_variances, spreads**2), 1 / noisiness.mean()))


class _Fitting:
    """A ``Fit`` as it is filled, one subset after another."""

    def __init__(self, model: Model, vectors: Array) -> None:
        self.model = model
        self.values = model.units.of(vectors)
        self.noise = model.units.scan_noise(vectors)
        n_features = vectors.shape[1]
        self.n_filled = 0
        self.fit = Fit(
            model=model,
            subsets=[],
            residuals=np.zeros(self.values.shape, dtype=np.float32),
            estimates=np.full((n_features, model.n_tested), np.nan),
            errors=np.full((n_features, model.n_tested), np.nan),
            shares=np.full(n_features, np.nan),
            spreads=np.full(n_features, np.nan),
            widenings=np.ones(n_features),
            degrees=np.full(n_features, np.nan),
            n_persons=np.zeros(n_features, dtype=int),
            is_sparse=2 * (vectors == 0).sum(0) > (~np.isnan(vectors)).sum(0),
        )

    def add(self, features: Array) -> None:
        """Fit features that the same units have."""
        rows = np.flatnonzero(~np.isnan(self.values[:, features[0]]))
        self.fit.n_persons[features] = self.model.units.count_persons(rows)
        solved = _orthonormal(self.model, rows)
        if solved is None:
            return
        basis, transform, degrees = solved
        subset = Subset(features=features, rows=rows, transform=transform, degrees=degrees)
        for chunk in chunks(len(features), _FEATURES_AT_ONCE):
            self._solve(subset, basis, features[chunk])
        self.fit.subsets.append(subset)

    def _solve(self, subset: Subset, basis: Array, features: Array) -> None:
        fit = self.fit
        n_tested = self.model.n_tested
        of_covariates, of_outcome = np.hsplit(basis, [-n_tested])
        values = self.values[np.ix_(subset.rows, features)]
        raw_totals = np.einsum("ij,ij->j", values, values)
        residuals = self.model.units.centred(values, subset.rows)
        residuals -= of_covariates @ (of_covariates.T @ residuals)
        totals = np.einsum("ij,ij->j", residuals, residuals)
        totals[totals <= _NEGLIGIBLE**2 * raw_totals] = 0
        projections = of_outcome.T @ residuals
        shares = np.minimum(divide((projections**2).sum(0), totals, np.nan), 1 - _NEGLIGIBLE)
        to_estimates = subset.transform[-n_tested:, -n_tested:].T / self.model.scales
        fit.estimates[features] = np.where(totals[:, None] > 0, projections.T @ to_estimates, np.nan)
        fit.shares[features] = shares
        fit.spreads[features] = np.sqrt(totals * (1 - shares) / subset.degrees)
        fit.degrees[features] = subset.degrees
        if self.noise is not None:
            n_scans, scan_variances = self.noise
            fit.widenings[features] = _widenings(
                of_outcome, n_scans[subset.rows], scan_variances[features], fit.spreads[features]
            )
        noise = fit.spreads[features] * np.sqrt(fit.widenings[features])
        fit.errors[features] = np.outer(noise, np.linalg.norm(to_estimates, axis=0))
        places = slice(self.n_filled, self.n_filled + len(features))
        fit.residuals[subset.rows, places] = residuals * divide(1.0, np.sqrt(totals))
        self.n_filled = places.stop


def fit_features(model: Model, vectors: Array) -> Fit:
    """Fit every column of scans x features. Nothing is imputed."""
    fitting = _Fitting(model, vectors)
    for features in _alike_in_gaps(~np.isnan(fitting.values)):
        fitting.add(features)
    return fitting.fit
