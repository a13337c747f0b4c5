"""Covariances and correlations of predictions with the truth, as draws."""

import numpy as np

from eigenbrain.arrays import Array, codes, divide
from eigenbrain.study.metrics.held_out import HeldOut

#: A spread below this share of the values' size is round-off.
_FLAT = 1e-10


def _centred(values: Array, groups: Array, weights: Array) -> Array:
    """Repeats x rows values, less the mean of each row's group."""
    shares = np.eye(groups.max() + 1)[groups] * weights[:, None]
    means = values @ divide(shares, shares.sum(0))
    centred = values - means[:, groups]
    return np.where(np.abs(centred) > _FLAT * np.abs(values).max(), centred, 0.0)


def deviations(held_out: HeldOut, values: Array, within_sites: bool = False) -> Array:
    """Rows or repeats x rows values, as repeats x rows deviations from their mean or from their site's."""
    groups = np.zeros(len(held_out.observed), dtype=np.intp)
    if within_sites:
        groups = codes(held_out.groups[0])
    by_repeat = np.broadcast_to(values, held_out.groups.shape)
    return _centred(by_repeat, groups, held_out.weights[:, 0])


def covariance(held_out: HeldOut, first: Array, second: Array) -> Array:
    """The draws of the covariance of two sets of ``deviations``."""
    return np.asarray(held_out.mean(first * second) - held_out.mean(first) * held_out.mean(second))


def correlation(held_out: HeldOut, predicted: Array, observed: Array) -> Array:
    """The draws of Pearson's r.

    Where sites are held out it is taken within them: the other sites' mean leans against a site's own.
    """
    predicted = deviations(held_out, predicted, within_sites=held_out.groups_are_sites)
    observed = deviations(held_out, observed, within_sites=held_out.groups_are_sites)
    variances = covariance(held_out, predicted, predicted) * covariance(held_out, observed, observed)
    return divide(covariance(held_out, predicted, observed), np.sqrt(variances.clip(0)), np.nan).clip(-1, 1)


def _ranks(values: Array, weights: Array) -> Array:
    """The weight that lies below each value, with half of the weight that ties with it."""
    levels = codes(values)
    at_level = np.bincount(levels, weights)
    return np.asarray((at_level.cumsum() - at_level / 2)[levels])


def rank_correlation(held_out: HeldOut, predicted: Array, observed: Array) -> Array:
    """The draws of Spearman's ρ, for repeats x rows predictions."""
    weights = held_out.weights[:, 0]
    predicted_ranks = np.array([_ranks(values, weights) for values in predicted])
    return correlation(held_out, predicted_ranks, _ranks(observed, weights))
