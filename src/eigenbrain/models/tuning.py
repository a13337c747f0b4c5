"""The member for linear learners that have no closed-form leave-one-out."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.models.bases import Basis
from eigenbrain.models.heads.classes import align
from eigenbrain.models.members import Fit
from eigenbrain.models.targets import ClassTargets

#: From coordinates, targets and settings: coordinates x classes coefficients and intercepts for each setting.
Solver = Callable[[Array, ClassTargets, Sequence[Any]], list[tuple[Array, Array]]]


def tuned(basis: Basis, solver: Solver, settings: Sequence[Any]) -> Callable[[ClassTargets], Fit]:
    """A member that takes the setting with the least held-out error on the inner folds."""

    def learn(targets: ClassTargets) -> Fit:
        @cache
        def held_out() -> Array:
            scores = np.full((len(settings), len(targets.values), targets.n_classes), np.nan)
            for train, test in targets.splits:
                solutions = solver(basis.train[train], targets.take(train), settings)
                scores[:, test] = [basis.train[test] @ weights + offsets for weights, offsets in solutions]
            return scores

        best = 0
        if len(settings) > 1 and targets.splits:
            known = ~np.isnan(held_out()[0, :, 0])
            errors = [align(scores[known], targets.take(known)).error for scores in held_out()]
            best = int(np.argmin(np.round(errors, 9)))
        [(weights, offsets)] = solver(basis.train, targets, [settings[best]])
        return Fit(
            basis.test @ weights + offsets, lambda: held_out()[best], lambda: basis.collapse(weights, offsets)
        )

    return learn
