"""Areas under the ROC curve. Each is the mean over the folds that hold both of its sides."""

import numpy as np
from scipy.special import log_expit

from eigenbrain.arrays import Array, divide, mean_present
from eigenbrain.study.metrics.held_out import HeldOut

_TIE_DIGITS = 10  # Round-off must not break ties.


def _weighted_auc(scores: Array, positives: Array, negatives: Array, weights: Array) -> Array:
    """The share of pairs in which the positive row scores higher, under each weighting. A tie counts half."""
    negatives = negatives[np.argsort(scores[negatives])]
    weight_below = np.zeros((len(negatives) + 1, weights.shape[1]))
    np.cumsum(weights[negatives], axis=0, out=weight_below[1:])
    n_lower = np.searchsorted(scores[negatives], scores[positives], side="left")
    n_not_higher = np.searchsorted(scores[negatives], scores[positives], side="right")
    twice_beaten = weight_below[n_lower] + weight_below[n_not_higher]
    positive_weights = weights[positives]
    twice_won = np.einsum("rw,rw->w", positive_weights, twice_beaten)
    return divide(twice_won, 2 * positive_weights.sum(0) * weight_below[-1], np.nan)


def _mean_auc(held_out: HeldOut, scores: Array, is_positive: Array, is_negative: Array) -> Array:
    """The draws of the AUC of repeats x rows scores."""
    draws = []
    all_groups = np.where(held_out.is_tested, held_out.groups, -1)
    for repeat_scores, groups in zip(scores.round(_TIE_DIGITS), all_groups):
        by_group = [np.full(held_out.weights.shape[1], np.nan)]
        for group in np.intersect1d(groups[is_positive & (groups >= 0)], groups[is_negative]):
            positives = np.flatnonzero(is_positive & (groups == group))
            negatives = np.flatnonzero(is_negative & (groups == group))
            by_group.append(_weighted_auc(repeat_scores, positives, negatives, held_out.weights))
        draws.append(mean_present(np.array(by_group), otherwise=np.nan))
    return np.array(draws)


def class_auc(held_out: HeldOut, label: int) -> Array:
    """The draws of one class's AUC against the rest."""
    is_member = held_out.observed == label
    return _mean_auc(held_out, held_out.scores[..., label], is_member, ~is_member)


def pair_auc(held_out: HeldOut, first: int, second: int) -> Array:
    """The draws of the AUC among the subjects of two classes, who are ranked by the odds between the two."""
    log_odds = log_expit(held_out.scores[..., first]) - log_expit(held_out.scores[..., second])
    return _mean_auc(held_out, log_odds, held_out.observed == first, held_out.observed == second)


def auc_draws(held_out: HeldOut) -> Array:
    """The draws of the AUC; with three classes or more, of its macro average."""
    n_classes = held_out.scores.shape[2]
    if n_classes == 2:
        return class_auc(held_out, 1)
    by_class = [class_auc(held_out, label) for label in range(n_classes)]
    return mean_present(np.array(by_class), otherwise=np.nan)
