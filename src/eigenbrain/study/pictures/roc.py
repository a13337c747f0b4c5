"""ROC curves, averaged over the same folds as the AUC, with a band."""

import numpy as np

from eigenbrain.arrays import Array, chunks, mean_present
from eigenbrain.study.metrics.held_out import HeldOut
from eigenbrain.study.metrics.intervals import Bounded, interval

FALSE_RATES = np.linspace(0, 1, 101)
#: Enough bootstrap samples for the eye.
_N_SAMPLES = 200
_VALUES_AT_ONCE = 2**20


def _sensitivities(scores: Array, is_member: Array, weights: Array) -> Array:
    """One fold's curve under each weighting: ``(false rates, weightings)``. NaN where it lacks a side."""
    order = np.argsort(-scores)
    # Tied scores make one step, which is then a slope.
    ends_tie = np.append(np.diff(scores[order]) != 0, True)
    found = np.cumsum(weights[order] * is_member[order, None], axis=0)[ends_tie]
    mistaken = np.cumsum(weights[order] * ~is_member[order, None], axis=0)[ends_tie]
    found = np.pad(found, ((1, 0), (0, 0)))
    mistaken = np.pad(mistaken, ((1, 0), (0, 0)))
    curves = np.full((len(FALSE_RATES), weights.shape[1]), np.nan)
    for column in np.flatnonzero(found[-1] * mistaken[-1]):
        allowed = FALSE_RATES * mistaken[-1, column]
        curves[:, column] = np.interp(allowed, mistaken[:, column], found[:, column]) / found[-1, column]
    return curves


def _draws(held_out: HeldOut, label: int, weightings: slice) -> Array:
    """False rates x repeats x weightings: the mean sensitivity of the folds."""
    is_member = held_out.observed == label
    weights = held_out.weights[:, weightings]
    by_repeat = []
    for scores, groups in zip(held_out.scores[..., label].round(10), held_out.groups):
        is_scored = ~np.isnan(scores)
        folds = [is_scored & (groups == group) for group in np.unique(groups[is_scored])]
        curves = [_sensitivities(scores[rows], is_member[rows], weights[rows]) for rows in folds]
        by_repeat.append(mean_present(np.array(curves), otherwise=np.nan))
    return np.stack(by_repeat, axis=1)


def roc_curve(held_out: HeldOut, label: int) -> Array:
    """The sensitivity to a class at each of ``FALSE_RATES``. NaN if no fold holds both sides."""
    return mean_present(_draws(held_out, label, slice(1))[..., 0], axis=1, otherwise=np.nan)


def roc_band(held_out: HeldOut, label: int) -> Array:
    """The 95% interval of each point of ``roc_curve``: ``(false rates, 2)``."""
    n_members = held_out.weights[held_out.is_scored & (held_out.observed == label), 0].sum()
    scale = Bounded(n_members)
    n_rows, n_weightings = held_out.weights.shape
    batches = chunks(min(n_weightings, 1 + _N_SAMPLES), _VALUES_AT_ONCE // n_rows)
    by_rate = np.concatenate([_draws(held_out, label, batch) for batch in batches], axis=2)
    low, high = np.transpose([interval(draws, scale, held_out) for draws in by_rate])
    # The true curve never falls, so the band is widened until its edges do not.
    return np.column_stack([np.minimum.accumulate(low[::-1])[::-1], np.maximum.accumulate(high)])
