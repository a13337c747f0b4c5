"""Activation patterns (Haufe et al. 2014): how each feature moves with a model's held-out score."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigenbrain.arrays import Array, chunks, divide, is_complete, mean_present
from eigenbrain.data.inputs import Input, Voxels
from eigenbrain.features.standardising import Standardised, standardised
from eigenbrain.maps.reference import find_reference

#: A feature's stability is the share of folds that put it among this many strongest of its direction.
TOP = 10
FALL = -1
RISE = 1
_VOXELS_AT_ONCE = 2048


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
    #: For 3D scans, ``standardised`` at each point of the grid: ``(signals, voxels)``.
    voxels: Array | None = None
    #: In words, the regions that values were divided by for this pattern alone.
    relative_to: str | None = None

    def strongest(self, signal: int, direction: int) -> list[int]:
        """Of all features, those that ``FALL`` or ``RISE`` most as a score rises."""
        strengths = direction * self.standardised[signal]
        ranked = np.argsort(-strengths, kind="stable")[:TOP]
        return [int(feature) for feature in ranked if strengths[feature] > 0]

    def ranked(self, signal: int) -> Array:
        """Every feature, with the one that moves most in either direction first."""
        return np.argsort(-np.abs(self.standardised[signal]), kind="stable")

    def by_region(self, signal: int, features: Array) -> Array:
        """Each region's strongest value among some features. NaN where none lies in it."""
        weakest_first = features[np.argsort(np.abs(self.standardised[signal, features]))]
        regions = self.measured.feature_regions()[weakest_first]
        values = np.full(len(self.measured.description.regions), np.nan)
        # Of several values for one place, the last one stays.
        values[regions.ravel()] = self.standardised[signal, weakest_first].repeat(regions.shape[1])
        return values


def standardised_present(vectors: Array) -> Standardised:
    """Standardise subjects x features, each by the subjects who have it. A missing value becomes 0."""
    mean, spread, values = standardised(vectors)
    root_share = np.sqrt(mean_present(~np.isnan(vectors)))
    values *= root_share
    return Standardised(mean, divide(spread, root_share), values)


def _score_weights(folds: Sequence[Signals], n_rows: int) -> Array:
    """Folds x signals x rows: what a standardised feature is multiplied by to give its correlation."""
    weights = np.zeros((len(folds), folds[0].values.shape[1], n_rows))
    for fold_weights, fold in zip(weights, folds):
        is_scored = is_complete(fold.values, axis=1)
        scores = standardised(fold.values[is_scored]).values
        fold_weights[:, fold.rows[is_scored]] = scores.T / is_scored.sum()
    return weights


def correlations(standard: Array, folds: Sequence[Signals]) -> Array:
    """Folds x signals x features: the correlation of each standardised feature with each signal.

    A missing value counts as average, so a feature that few subjects have cannot come first by chance.
    """
    weights = _score_weights(folds, len(standard))
    products = weights.reshape(-1, len(standard)) @ standard
    return np.reshape(products, (*weights.shape[:2], -1))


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


def _mean_scores(folds: Sequence[Signals], n_rows: int) -> Array:
    """Each row's first signal, averaged over the folds that scored it."""
    scores = np.full((len(folds), n_rows), np.nan)
    for fold_scores, fold in zip(scores, folds):
        fold_scores[fold.rows] = fold.values[:, 0]
    return mean_present(scores, otherwise=np.nan)


def _voxel_pattern(measured: Input, folds: Sequence[Signals]) -> Array | None:
    if not isinstance(measured, Voxels):
        return None
    weights = _score_weights(folds, len(measured)).mean(0)
    blocks = [
        weights @ standardised_present(measured.voxels[:, block].astype(np.float64)).values
        for block in chunks(measured.n_values, _VOXELS_AT_ONCE)
    ]
    return np.hstack(blocks)


def activation_pattern(measured: Input, folds: Sequence[Signals]) -> Pattern:
    """The mean pattern of some folds. Every subject of ``measured`` must have the input."""
    relative_to = None
    reference = find_reference(measured, _mean_scores(folds, len(measured)))
    if reference is not None:
        relative_to = reference.in_words(measured)
        measured = reference.applied(measured)
    _, spread, standard = standardised_present(measured.vectors())
    by_fold = correlations(standard, folds)
    overall = by_fold.mean(0)
    return Pattern(
        measured=measured,
        standardised=overall,
        change=spread * overall,
        stability=_stability(by_fold),
        voxels=_voxel_pattern(measured, folds),
        relative_to=relative_to,
    )
