"""Covariances and correlations of predictions with the truth, as draws."""

import numpy as np

from eigenbrain.arrays import Array, codes, divide
from eigenbrain.study.metrics.held_out import HeldOut

#: A spread below this share of the values' size is round-off.
_FLAT = 1e-10


def _group_means(held_out: HeldOut, values: Array, groups: Array) -> Array:
    """For each repeat and row, the mean of the tested rows in its group."""
    cells = codes(groups * len(groups) + np.arange(len(groups))[:, None])
    weights = (held_out.is_tested * held_out.weights[:, 0]).ravel()
    means = divide(np.bincount(cells, weights * values.ravel()), np.bincount(cells, weights))
    return means[cells].reshape(groups.shape)


def deviations(held_out: HeldOut, values: Array, within_groups: bool = False) -> Array:
    """Rows or repeats x rows values, as repeats x rows deviations from their mean or from their group's."""
    values = np.where(held_out.is_tested, values, 0.0)
    centred = values - _group_means(held_out, values, held_out.groups * within_groups)
    return np.where(np.abs(centred) > _FLAT * np.abs(values).max(), centred, 0.0)


def standardised_in_groups(held_out: HeldOut, values: Array) -> Array:
    """Repeats x rows values, with a mean of 0 and a variance of 1 in each fold."""
    centred = deviations(held_out, values, within_groups=True)
    return divide(centred, np.sqrt(_group_means(held_out, centred**2, held_out.groups)))


def covariance(held_out: HeldOut, first: Array, second: Array) -> Array:
    """The draws of the covariance of two sets of ``deviations``."""
    return np.asarray(held_out.mean(first * second) - held_out.mean(first) * held_out.mean(second))


def correlation(held_out: HeldOut, predicted: Array, observed: Array) -> Array:
    """The draws of Pearson's r.

    Where sites are held out it is taken within them: the other sites' mean leans against a site's own.
    """
    predicted = deviations(held_out, predicted, within_groups=held_out.groups_are_sites)
    observed = deviations(held_out, observed, within_groups=held_out.groups_are_sites)
    variances = covariance(held_out, predicted, predicted) * covariance(held_out, observed, observed)
    return divide(covariance(held_out, predicted, observed), np.sqrt(variances.clip(0)), np.nan).clip(-1, 1)


def _ranks(values: Array, weights: Array) -> Array:
    """The weight that lies below each value, with half of the weight that ties with it."""
    levels = codes(values)
    at_level = np.bincount(levels, weights)
    return np.asarray((at_level.cumsum() - at_level / 2)[levels])


def rank_correlation(held_out: HeldOut, predicted: Array, observed: Array) -> Array:
    """The draws of Spearman's ρ, for repeats x rows predictions."""
    weights = held_out.is_tested * held_out.weights[:, 0]
    predicted_ranks = np.array([_ranks(*repeat) for repeat in zip(predicted, weights)])
    observed_ranks = np.array([_ranks(observed, repeat_weights) for repeat_weights in weights])
    return correlation(held_out, predicted_ranks, observed_ranks)
