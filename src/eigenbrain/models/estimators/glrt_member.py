"""One likelihood ratio test as a member: on one signal, and cross-fitted on the inner folds."""

from functools import cache

import numpy as np

from eigenbrain.arrays import Array, divide, is_complete
from eigenbrain.features.conditioning import Conditioner, Confounds, fit_conditioner
from eigenbrain.models.estimators.glrt_classes import ClassModel, Detector
from eigenbrain.models.members import Embedding, Fit, Member, Split, Views
from eigenbrain.models.targets import ClassTargets
from eigenbrain.models.tuning import cross_fitted
from eigenbrain.storage.records import record

TIED_NOTE = (
    "A class graph has tied eigenvalues at the cut-off, so its low frequencies are not well defined and the "
    "scores are unreliable. Leave bandwidth unset, so that it scales with the data."
)


def _log_likelihoods(models: tuple[ClassModel, ...], signals: Array) -> Array:
    return np.stack([model.log_likelihood(signals) for model in models], axis=1)


def _coverage(signals: Array) -> Array:
    return np.asarray((~np.isnan(signals)).mean(1))


def _discounted(scores: Array, signals: Array, neutral: Array | None) -> Array:
    """Scores drawn toward those that favour no class, by the share of each signal that is missing."""
    if neutral is None:
        return scores
    return np.asarray(neutral + _coverage(signals)[:, None] * (scores - neutral))


def _neutral_scores(held_out: Array, signals: Array, targets: ClassTargets) -> Array:
    """Midway between the classes' held-out scores. Equal likelihoods are not: a larger class fits better."""
    known = is_complete(held_out, axis=1)
    in_class = targets.values[known] == np.arange(targets.n_classes)[:, None]
    weights = in_class * (targets.weights * _coverage(signals))[known]
    class_means = divide(weights @ held_out[known], weights.sum(1, keepdims=True))
    return np.asarray(class_means[weights.any(1)].sum(0) / max(1, weights.any(1).sum()))


def _signals(
    conditioner: Conditioner, values: Array, confounds: Confounds, regions: Array | None, keep_gaps: bool
) -> Array:
    signals = conditioner.adjusted(values, confounds) if keep_gaps else conditioner(values, confounds)
    if regions is None:
        return signals
    return signals[:, regions]


@record("likelihood-scorer")
class GraphScorer:
    """The class models of one signal."""

    view: str
    conditioner: Conditioner
    classes: tuple[ClassModel, ...]
    #: The regions that the graphs have, if not all.
    regions: Array | None = None
    #: The scores of a subject without any value. If None, gaps are filled with the training mean instead.
    neutral: Array | None = None

    def __call__(self, views: Views, confounds: Confounds) -> Array:
        keep_gaps = self.neutral is not None
        signals = _signals(self.conditioner, views[self.view], confounds, self.regions, keep_gaps)
        return _discounted(_log_likelihoods(self.classes, signals), signals, self.neutral)


def glrt_member(
    detector: Detector, embedding: Embedding, view: str, split: Split, keep_gaps: bool
) -> Member | None:
    """The test on a subjects x regions view, or None if too few regions have values.

    With ``keep_gaps``, a missing value gives no evidence. Otherwise it takes the training mean.
    """
    values = embedding.views[view]
    regions = np.flatnonzero(~np.isnan(values[split.train]).all(0))
    if not detector.can_test(len(regions)):
        return None
    if len(regions) < values.shape[1]:
        detector = detector.on_regions(regions)
    conditioner = fit_conditioner(values[split.train], split.confounds.take(split.train))
    train, test = (
        _signals(conditioner, values[rows], split.confounds.take(rows), regions, keep_gaps)
        for rows in (split.train, split.test)
    )

    def learn(targets: ClassTargets) -> Fit:
        def score(inner: Array, held_out: Array) -> Array:
            return _log_likelihoods(detector.fit(train[inner], targets.take(inner)), train[held_out])

        @cache
        def held_out() -> Array:
            return cross_fitted(targets, score)

        models = detector.fit(train, targets)
        neutral = _neutral_scores(held_out(), train, targets) if keep_gaps else None
        return Fit(
            test=_discounted(_log_likelihoods(models, test), test, neutral),
            held_out=lambda: _discounted(held_out(), train, neutral),
            scorer=lambda: GraphScorer(view, conditioner, models, regions, neutral),
            notes=(TIED_NOTE,) if any(model.has_tied_cut for model in models) else (),
        )

    return learn
