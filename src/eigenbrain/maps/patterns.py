"""Activation patterns (Haufe et al. 2014): how each feature moves with a model's held-out score."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigenbrain.arrays import Array, divide, is_complete, mean_present
from eigenbrain.data.inputs import Input
from eigenbrain.features.standardising import Standardised, standardised

#: A feature's stability is the share of folds that put it among this many strongest of its direction.
TOP = 10
FALL = -1
RISE = 1


@dataclass(frozen=True)
class Signals:
    """Held-out scores of shape ``(rows, signals)``, for some ``rows`` of an input. NaN marks no score."""

    rows: Array
    values: Array


@dataclass(frozen=True, kw_only=True)
class Pattern:
    """The activation pattern of one input. Its arrays have shape ``(signals, features)``."""

    measured: Input
    #: The change in a feature, in its own standard deviations, for one standard deviation of the score.
    standardised: Array
    #: The same in the feature's own units.
    change: Array
    stability: Array

    def strongest(self, signal: int, direction: int) -> list[int]:
        """Of all features, those that ``FALL`` or ``RISE`` most as a score rises."""
        strengths = direction * self.standardised[signal]
        ranked = np.argsort(-strengths, kind="stable")[:TOP]
        return [int(feature) for feature in ranked if strengths[feature] > 0]


def standardised_present(vectors: Array) -> Standardised:
    """Standardise subjects x features, each by the subjects who have it. A missing value becomes 0."""
    mean, spread, values = standardised(vectors)
    root_share = np.sqrt(mean_present(~np.isnan(vectors)))
    values *= root_share
    return Standardised(mean, divide(spread, root_share), values)


def correlations(standard: Array, folds: Sequence[Signals]) -> Array:
    """Folds x signals x features: the correlation of each standardised feature with each signal.

    A missing value counts as average, so a feature that few subjects have cannot come first by chance.
    """
    n_signals = folds[0].values.shape[1]
    weights = np.zeros((len(folds), n_signals, len(standard)))
    for fold_weights, fold in zip(weights, folds):
        is_scored = is_complete(fold.values, axis=1)
        scores = standardised(fold.values[is_scored]).values
        fold_weights[:, fold.rows[is_scored]] = scores.T / is_scored.sum()
    products = weights.reshape(-1, len(standard)) @ standard
    return np.reshape(products, (len(folds), n_signals, -1))


def _stability(by_fold: Array) -> Array:
    """The share of folds that rank each feature among the strongest of its overall direction."""
    overall = by_fold.mean(0)
    n_ranked = min(TOP, overall.shape[1])
    stability = np.zeros_like(overall)
    for direction in (FALL, RISE):
        strengths = direction * by_fold
        cut = np.partition(strengths, -n_ranked, axis=2)[..., -n_ranked, None]
        is_ranked = (strengths >= cut) & (strengths > 0)
        stability += is_ranked.mean(0) * (direction * overall > 0)
    return np.asarray(stability)


def activation_pattern(measured: Input, folds: Sequence[Signals]) -> Pattern:
    """The mean pattern of some folds. Every subject of ``measured`` must have the input."""
    _, spread, standard = standardised_present(measured.vectors())
    by_fold = correlations(standard, folds)
    overall = by_fold.mean(0)
    return Pattern(
        measured=measured, standardised=overall, change=spread * overall, stability=_stability(by_fold)
    )
