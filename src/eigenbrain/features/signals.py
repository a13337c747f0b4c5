"""Regional features as signals on a graph, and the graph that a class of signals defines."""

import numpy as np
from scipy.spatial.distance import squareform

from eigenbrain.arrays import Array, divide
from eigenbrain.features.graphs import nearest_neighbours
from eigenbrain.features.standardising import real_spread, standardised
from eigenbrain.storage.records import record

GRAPHS = ("gaussian", "correlation", "knn")
#: Weights below exp of this matter to nothing, and products of them would be slow subnormal numbers.
_LEAST_EXPONENT = -300


@record("region-units")
class RegionUnits:
    """What makes regions comparable, whatever their units. Both fields are regions x features."""

    means: Array
    #: NaN for a value that no training subject has, or that never varied. It then counts as missing.
    factors: Array

    def __call__(self, values: Array) -> Array:
        return np.asarray((values - self.means) * self.factors)


def fit_region_units(values: Array) -> RegionUnits:
    """From training subjects x regions x features.

    A positive measure becomes its change relative to its mean. Any other is scaled by its spread, to vary as
    much as the typical positive measure of that feature does.
    """
    n_subjects, *shape = values.shape
    standard = standardised(values.reshape(n_subjects, -1))
    means = standard.mean.reshape(shape)
    spreads = standard.spread.reshape(shape)
    varies = spreads > 0
    is_positive = varies & ~(values <= 0).any(0)
    factors = divide(1.0, spreads, otherwise=np.nan)
    for feature in np.flatnonzero(is_positive.any(0)):
        regions = is_positive[:, feature]
        factors[:, feature] *= np.median(spreads[regions, feature] / means[regions, feature])
    factors[is_positive] = 1 / means[is_positive]
    return RegionUnits(means=means, factors=factors)


def z_score_regions(features: Array) -> Array:
    """Each subject's features standardised across its regions (axis 1). Missing values stay missing."""
    counts = (~np.isnan(features)).sum(1, keepdims=True)
    centre = divide(np.nansum(features, 1, keepdims=True), counts)
    centred = features - centre
    spread = np.sqrt(divide(np.nansum(centred**2, 1, keepdims=True), counts - 1))
    return np.asarray(centred * divide(1.0, real_spread(spread, centre)))


def _squared_distances(signals: Array) -> Array:
    """Between the columns, for each pair once."""
    lengths = np.vecdot(signals.T, signals.T)
    ones = np.ones_like(lengths)
    # One product gives |a|² + |b|² - 2 a·b, with no further pass over regions x regions values.
    squares = np.vstack([-2 * signals, lengths, ones]).T @ np.vstack([signals, ones, lengths])
    pairs = squareform(squares, checks=False)
    return np.asarray(np.maximum(pairs, 0, out=pairs))


def _quantile_above(values: Array, quantile: float, least: float) -> float:
    """A quantile of the values above ``least``, or 1 if there are none. One partition is enough for it."""
    n_above = np.count_nonzero(values > least)
    if not n_above:
        return 1.0
    offset, fraction = divmod(quantile * (n_above - 1), 1)
    place = len(values) - n_above + int(offset)
    from_place = np.partition(values, place)[place:]
    following = from_place[1:].min(initial=from_place[-1])
    return float(from_place[0] + fraction * (following - from_place[0]))


def class_graph(
    signals: Array,
    kind: str = "gaussian",
    bandwidth: float | None = None,
    quantile: float = 0.1,
    neighbours: int = 10,
) -> Array:
    """Similarity between regions over subjects x regions ``signals``: regions x regions.

    ``gaussian`` is ``exp(-d² / h)``. Without a ``bandwidth``, h is a quantile of the squared distances,
    so that neither the units nor the size of the class sets the graph's scale.
    """
    if kind == "correlation":
        centred = signals - signals.mean(0)
        scaled = divide(centred, np.linalg.norm(centred, axis=0))
        return np.asarray(np.maximum(scaled.T @ scaled, 0))
    squares = _squared_distances(signals)
    if kind == "knn":
        return nearest_neighbours(squareform(divide(squares, squares.max(initial=0))), neighbours).astype(
            np.float64
        )
    if bandwidth is None:
        round_off = 1e-12 * np.vecdot(signals.T, signals.T).max()
        bandwidth = _quantile_above(squares, quantile, round_off)
    exponents = np.multiply(squares, -1 / bandwidth, out=squares)
    np.maximum(exponents, _LEAST_EXPONENT, out=exponents)
    return np.asarray(squareform(np.exp(exponents, out=exponents)))
