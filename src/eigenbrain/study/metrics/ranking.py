"""Areas under the ROC curve. Each is the mean over the folds that hold both of its sides."""

import numpy as np
from scipy.special import log_expit

from eigenbrain.arrays import Array, divide, mean_present
from eigenbrain.study.metrics.held_out import HeldOut

_TIE_DIGITS = 10  # Round-off must not break ties.


def _weight_below(cells: Array, scores: Array, weights: Array) -> Array:
    """Sides x entries: each side's weight below an entry in its cell, with half of the weight that ties."""
    order = np.argsort(scores)
    # Small integers are sorted by radix, which makes this several times faster than lexsort.
    order = order[np.argsort(cells.astype(np.min_scalar_type(cells.max()))[order], kind="stable")]
    is_new = (np.diff(cells[order]) != 0) | (np.diff(scores[order]) != 0)
    levels = np.empty(len(order), dtype=np.intp)
    levels[order] = np.concatenate([[0], is_new.cumsum()])
    at_level = np.array([np.bincount(levels, side) for side in weights])
    in_cell = np.array([np.bincount(cells, side) for side in weights])
    before_cell = in_cell.cumsum(1) - in_cell
    return np.asarray((at_level.cumsum(1) - at_level / 2)[:, levels] - before_cell[:, cells])


def _mean_auc(held_out: HeldOut, scores: Array, is_positive: Array, is_negative: Array) -> Array:
    """The draws of the AUC of repeats x rows scores.

    A row's placement is the share of its fold's other side that it is ranked right against. The AUC is the
    mean placement, and a weighting changes it by those that it repeats or drops (DeLong et al. 1988).
    """
    n_repeats = len(scores)
    groups = held_out.groups.clip(0)
    cells = (groups + (groups.max() + 1) * np.arange(n_repeats)[:, None]).ravel()
    sides = np.array([is_positive, is_negative])[:, None] & held_out.is_tested
    weights = (sides * held_out.weights[:, 0]).reshape(2, -1)
    positives, negatives = (np.bincount(cells, side)[cells] for side in weights)
    below = _weight_below(cells, np.nan_to_num(scores).round(_TIE_DIGITS).ravel(), weights)
    placements = np.where(sides[0].ravel(), divide(below[1], negatives), 1 - divide(below[0], positives))
    # What a unit of a row's weight counts for in its fold; nothing where the fold lacks a side.
    shares = divide(sides[0].ravel() * negatives + sides[1].ravel() * positives, positives * negatives)
    shares = shares.reshape(scores.shape)
    placements = placements.reshape(scores.shape)
    # Each side of each fold now weighs 1, and the two sides have the same mean placement.
    n_sides = shares @ held_out.weights[:, :1]
    aucs = divide((shares * placements) @ held_out.weights[:, :1], n_sides, np.nan).clip(0, 1)
    influences = divide(2 * shares * (placements - aucs), n_sides)
    return np.asarray(aucs + influences @ held_out.weights)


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
