"""Normative values of each region, and a subject's deviations from them."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from eigenbrain.arrays import Array, chunks, divide, mean_present
from eigenbrain.data.inputs import Input
from eigenbrain.features.signals import class_graph
from eigenbrain.features.standardising import real_spread, standardised
from eigenbrain.maps.profile import Profile
from eigenbrain.maps.reference import level_feature
from eigenbrain.models.folds import assign_folds
from eigenbrain.spectral.fourier import low_band
from eigenbrain.spectral.laplacians import normalised_laplacian
from eigenbrain.storage.records import record

_N_FOLDS = 5
#: The graph and its band are those of ``glrt``.
_BANDWIDTH_QUANTILE = 0.1
_MOST_FREQUENCIES = 30
_FEWEST_FOR_A_GRAPH = 4
#: A region has a norm where this many controls have a value.
FEWEST_CONTROLS = 8
_VALUES_A_CHUNK = 2**21


def has_regions(measured: Input) -> bool:
    """Whether an input has values in, or between, regions that all subjects share."""
    return "regional" in measured.kinds or "connectomes" in measured.kinds


def measure_names(measured: Input) -> tuple[str, ...]:
    """What ``regional_measures`` gives of each region."""
    description = measured.description
    if "regional" not in measured.kinds:
        return ("mean connectivity",)
    feature = level_feature(description)
    if feature is None:
        return description.features
    return (description.features[feature],)


def _connection_means(measured: Input, usual: Array) -> Array:
    """Subjects x regions. Connections count less their ``usual`` values, so a gap shifts nothing."""
    n_regions = len(measured.description.regions)
    ends = measured.feature_regions().T
    means = []
    for rows in chunks(len(measured), _VALUES_A_CHUNK // len(usual)):
        for gaps in measured[rows].vectors() - usual:
            sums = sum(np.bincount(end, np.nan_to_num(gaps), n_regions) for end in ends)
            counts = sum(np.bincount(end, ~np.isnan(gaps), n_regions) for end in ends)
            means.append(divide(sums, counts, np.nan))
    return np.array(means)


def regional_measures(measured: Input, profile: Profile) -> Array:
    """What norms are kept of: ``(subjects, regions, measures)``."""
    if "regional" not in measured.kinds:
        return _connection_means(measured, profile.mean)[..., None]
    features = [measured.description.features.index(name) for name in measure_names(measured)]
    if profile.referenced:
        measured = profile.referenced.broad.applied(measured)
    return np.asarray(measured.values[..., features])


@record("trend")
class Trend:
    """The controls' values as a linear function of some terms, such as age and sex."""

    #: Of each term. The line is held flat past the range, where the controls say nothing of it.
    centres: Array
    lows: Array
    highs: Array
    #: Regions x measures, and terms x regions x measures.
    mean: Array
    slopes: Array

    def residuals(self, values: Array, terms: Array) -> Array:
        """Values less what is expected of them. An unknown term is taken as average."""
        centred = np.nan_to_num(terms.clip(self.lows, self.highs) - self.centres)
        return np.asarray(values - self.mean - np.tensordot(centred, self.slopes, 1))


def _fit_trend(values: Array, terms: Array) -> Trend:
    centres = mean_present(terms)
    centred = np.nan_to_num(terms - centres)
    mean = mean_present(values, otherwise=np.nan)
    return Trend(
        centres=centres,
        lows=centres + centred.min(0),
        highs=centres + centred.max(0),
        mean=mean,
        slopes=np.tensordot(np.linalg.pinv(centred), np.nan_to_num(values - mean), 1),
    )


@record("low-pass")
class LowPass:
    """The low frequencies of the controls' graph of one measure."""

    #: One over each region's spread, so that no result depends on a region's units.
    factors: Array
    #: Regions x frequencies, and the weight of each frequency.
    basis: Array
    weights: Array

    def unexplained(self, residuals: Array) -> Array:
        """What these frequencies leave of subjects x regions residuals."""
        signals = residuals * self.factors
        return np.asarray(signals - (np.nan_to_num(signals) @ self.basis * self.weights) @ self.basis.T)


def _fit_low_pass(residuals: Array) -> LowPass:
    _, spread, signals = standardised(residuals)
    regions = np.flatnonzero(spread)
    if len(regions) < _FEWEST_FOR_A_GRAPH:
        return LowPass(np.full(len(spread), np.nan), np.zeros((len(spread), 0)), np.zeros(0))
    graph = class_graph(signals[:, regions], "gaussian", None, _BANDWIDTH_QUANTILE, 0)
    cutoffs = np.arange(min(_MOST_FREQUENCIES, len(regions) // 2)) + 1
    modes, in_band = low_band(normalised_laplacian(graph), cutoffs)
    basis = np.zeros((len(spread), modes.shape[1]))
    basis[regions] = modes
    return LowPass(divide(1.0, spread, np.nan), basis, in_band.mean(0))


@dataclass(frozen=True)
class Deviations:
    """Two arrays of shape ``(subjects, regions, measures)``. NaN marks no value or no norm."""

    z: Array
    graph_z: Array


@record("norms")
class Norms:
    """What is usual in each region among controls. No subject's own values are kept."""

    trend: Trend
    #: One for each measure.
    low_passes: tuple[LowPass, ...]
    n_persons: int
    #: For each pattern of known terms, the root mean square of both residuals in held-out controls.
    spreads: dict[tuple[bool, ...], Array]

    def residuals(self, values: Array, terms: Array) -> Array:
        """Subjects x (from the trend, from the graph) x regions x measures."""
        plain = self.trend.residuals(values, terms)
        rough = [each.unexplained(plain[..., measure]) for measure, each in enumerate(self.low_passes)]
        return np.stack([plain, np.stack(rough, axis=-1)], axis=1)

    def deviations(self, values: Array, terms: Array) -> Deviations:
        """From subjects x regions x measures values, and subjects x terms with NaN where unknown."""
        spreads = np.array([self.spreads[tuple(known)] for known in (~np.isnan(terms)).tolist()])
        scores = divide(self.residuals(values, terms), spreads, np.nan)
        return Deviations(z=scores[:, 0], graph_z=scores[:, 1])


def _fit(values: Array, terms: Array, persons: Array) -> Norms:
    trend = _fit_trend(values, terms)
    residuals = np.moveaxis(trend.residuals(values, terms), -1, 0)
    return Norms(trend, tuple(map(_fit_low_pass, residuals)), len(np.unique(persons)), spreads={})


def fit_norms(values: Array, terms: Array, persons: Array) -> Norms:
    """Learn norms from controls.

    Parameters
    ----------
    values : ndarray of shape (n_controls, n_regions, n_measures)
    terms : ndarray of shape (n_controls, n_terms)
        A few numbers, such as age and sex. NaN is unknown.
    persons : ndarray of shape (n_controls,)
        Rows of one person are held out together.

    Returns
    -------
    Norms
    """
    patterns = list(product((False, True), repeat=terms.shape[1]))
    squares = np.zeros((len(patterns), 2, *values.shape[1:]))
    counts = np.zeros(squares.shape)
    folds = assign_folds(np.zeros(len(values), dtype=np.intp), persons, _N_FOLDS)
    for fold in np.unique(folds):
        is_out = folds == fold
        fitted = _fit(values[~is_out], terms[~is_out], persons[~is_out])
        for number, known in enumerate(patterns):
            residuals = fitted.residuals(values[is_out], np.where(known, terms[is_out], np.nan))
            squares[number] += np.nansum(residuals**2, axis=0)
            counts[number] += (~np.isnan(residuals)).sum(0)
    norms = _fit(values, terms, persons)
    spreads = np.where(counts >= FEWEST_CONTROLS, np.sqrt(divide(squares, counts)), 0)
    spreads[:, 0] = real_spread(spreads[:, 0], norms.trend.mean)
    return replace(norms, spreads=dict(zip(patterns, spreads)))
