"""Regional values as the signals and vectors that the regional models read."""

from dataclasses import replace
from functools import partial

from eigenbrain.arrays import Array
from eigenbrain.features.signals import RegionUnits, fit_region_units, z_score_regions
from eigenbrain.models.bases import linear_basis
from eigenbrain.models.members import Embedding, Fit, Member, Split, Views
from eigenbrain.models.ridge import Ridge
from eigenbrain.models.scorers import DerivedScorer
from eigenbrain.models.targets import Targets
from eigenbrain.storage.records import record

#: Subjects x regions x features.
VALUES = "regional values"
#: The same, with one vector a subject; and that after z-scoring across each subject's regions.
RAW = "raw values"
Z_SCORES = "z-scores"
#: The weighted sum of the z-scored features.
SIGNAL = "signal"


def value_views(values: Array) -> Views:
    """Subjects x regions x features values, as they are."""
    return {VALUES: values, RAW: values.reshape(len(values), -1)}


def signal_names(n_features: int, alpha: Array | None) -> list[str]:
    """The subjects x regions views among ``z_score_views``."""
    if alpha is not None:
        return [SIGNAL]
    return [f"feature {index}" for index in range(n_features)]


def z_score_views(values: Array, alpha: Array | None) -> Views:
    """The features z-scored across each subject's regions: all as a vector, and each or their sum by α."""
    scores = z_score_regions(values)
    views = {Z_SCORES: scores.reshape(len(values), -1)}
    if alpha is not None:
        used = alpha != 0  # A gap in an unused feature is no gap in the signal.
        return views | {SIGNAL: scores[..., used] @ alpha[used]}
    names = signal_names(values.shape[2], alpha)
    return views | {name: scores[..., index] for index, name in enumerate(names)}


@record("rescaled-views")
class RescaledViews:
    """``z_score_views`` of values that are first rid of their regions' units."""

    units: RegionUnits
    alpha: Array | None = None

    def __call__(self, views: Views) -> Views:
        return z_score_views(self.units(views[VALUES]), self.alpha)

    def added_to(self, embedding: Embedding) -> Embedding:
        """The embedding with these views too."""
        return replace(embedding, views=embedding.views | self(embedding.views))

    def serving(self, member: Member) -> Member:
        """A member on one of these views, whose scorer makes that view for new subjects."""
        return partial(self._learn, member)

    def _learn(self, member: Member, targets: Targets) -> Fit | None:
        fit = member(targets)
        if fit is None:
            return None
        return replace(fit, scorer=lambda: DerivedScorer(self, fit.scorer()))


def fit_rescaled_views(embedding: Embedding, split: Split, alpha: Array | None = None) -> RescaledViews:
    """With the units of a fold's training rows."""
    return RescaledViews(fit_region_units(embedding.views[VALUES][split.train]), alpha)


def standardised_ridge(embedding: Embedding, view: str, split: Split) -> Member:
    """Ridge on a view whose features are given unit variance."""
    return Ridge(linear_basis(embedding, view, split, standardise=True), split.persons)


def ridge_members(embedding: Embedding, split: Split) -> dict[str, Member]:
    """Ridge on the values, and on their z-scores across regions. Neither depends on any region's unit."""
    rescaled = fit_rescaled_views(embedding, split)
    on_z_scores = standardised_ridge(rescaled.added_to(embedding), Z_SCORES, split)
    return {RAW: standardised_ridge(embedding, RAW, split), Z_SCORES: rescaled.serving(on_z_scores)}
