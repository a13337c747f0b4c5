"""The member that reads how far a subject lies to one side of the training controls."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.linalg import solve

from eigenbrain.arrays import Array, divide, mean_present
from eigenbrain.features.conditioning import Conditioner, Confounds, fit_conditioner
from eigenbrain.features.standardising import standardised
from eigenbrain.models.bases import Basis, vector_basis
from eigenbrain.models.members import Embedding, Fit, Member, Split, Views
from eigenbrain.models.ridge import Ridge
from eigenbrain.models.targets import ClassTargets
from eigenbrain.models.tuning import cross_fitted
from eigenbrain.storage.records import record

#: Below and above the controls.
_SIDES = (-1, 1)
#: Each inner fold then has enough of them for a spread.
LEAST_CONTROLS = 4


@record("one-side")
class OneSide:
    """``max(z, 0)`` for z-scores against the controls, whose sign is turned for the side below them."""

    mean: Array
    factors: Array
    #: What a missing value becomes: the training mean. At z = 0 it would look like a control.
    fill: Array

    def __call__(self, vectors: Array) -> Array:
        deviations = vectors - self.mean
        deviations *= self.factors
        np.maximum(deviations, 0, out=deviations)
        np.copyto(deviations, self.fill, where=np.isnan(deviations))
        return np.asarray(deviations)


@record("deviation-scorer")
class DeviationScorer:
    """Features x classes weights on the one-sided deviations of a view."""

    view: str
    conditioner: Conditioner
    one_side: OneSide
    weights: Array
    intercepts: Array

    def __call__(self, views: Views, confounds: Confounds) -> Array:
        deviations = self.one_side(self.conditioner.adjusted(views[self.view], confounds))
        return np.asarray(deviations @ self.weights + self.intercepts)


def has_norm(targets: ClassTargets) -> bool:
    """Whether the controls are known, and enough to compare with."""
    return targets.controls is not None and targets.persons_by_class[targets.controls] >= LEAST_CONTROLS


def _fit_one_side(vectors: Array, targets: ClassTargets, side: int) -> OneSide:
    controls = standardised(vectors[targets.values == targets.controls])
    factors = divide(side, controls.spread)
    fill = mean_present(np.maximum((vectors - controls.mean) * factors, 0))
    return OneSide(mean=controls.mean, factors=factors, fill=fill)


def _ridge_scores(train: Array, test: Array, targets: ClassTargets, penalty: float) -> Array:
    """The scores of ``Ridge`` at a known penalty, which need no decomposition."""
    mean = train.mean(0)
    centred = train - mean
    gram = centred @ centred.T
    mean_square = gram.trace() / len(gram) or 1.0
    gram[np.diag_indices_from(gram)] += penalty * mean_square
    dual = solve(gram, targets.centred, assume_a="pos", overwrite_a=True, check_finite=False)
    return np.asarray((test - mean) @ (centred.T @ dual))


@dataclass(frozen=True)
class _Deviations:
    view: str
    conditioner: Conditioner
    train: Array
    test: Array

    def _basis(self, targets: ClassTargets, side: int) -> Basis:
        one_side = _fit_one_side(self.train, targets, side)

        def collapse(weights: Array, intercepts: Array) -> DeviationScorer:
            return DeviationScorer(self.view, self.conditioner, one_side, weights, intercepts)

        return vector_basis(one_side(self.train), one_side(self.test), collapse)

    def __call__(self, targets: ClassTargets) -> Fit | None:
        if not has_norm(targets):
            return None
        ridges = [Ridge(self._basis(targets, side), targets.persons) for side in _SIDES]
        solutions = [ridge.solve(targets) for ridge in ridges]
        best = np.argmin([targets.error(solution.held_out) for solution in solutions])

        # Ridge's own held-out scores would flatter the controls, since each helped to set the norm.
        def score(inner: Array, held_out: Array) -> Array:
            inner_targets = targets.take(inner)
            one_side = _fit_one_side(self.train[inner], inner_targets, _SIDES[best])
            deviations = one_side(self.train)
            penalty = solutions[best].penalty
            return _ridge_scores(deviations[inner], deviations[held_out], inner_targets, penalty)

        fit = ridges[best].fit_of(solutions[best])
        return replace(fit, held_out=cache(lambda: cross_fitted(targets, score)))


def deviation_member(embedding: Embedding, view: str, split: Split) -> Member:
    """Ridge on the z-scores below the controls or on those above, whichever has the lower held-out error.

    It declines where the controls are unknown, or too few.
    """
    vectors = embedding.views[view]
    train = vectors[split.train].astype(np.float64)
    train_confounds = split.confounds.take(split.train)
    conditioner = fit_conditioner(train, train_confounds)
    return _Deviations(
        view=view,
        conditioner=conditioner,
        train=conditioner.adjusted(train, train_confounds),
        test=conditioner.adjusted(vectors[split.test], split.confounds.take(split.test)),
    )
