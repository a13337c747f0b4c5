"""Held-out scores and tuning on the inner folds, for learners that have no closed-form leave-one-out."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from eigenbrain.arrays import Array, is_complete
from eigenbrain.errors import InputError, require_number
from eigenbrain.models.bases import Basis
from eigenbrain.models.factored import Factored
from eigenbrain.models.heads.classes import align
from eigenbrain.models.members import Fit
from eigenbrain.models.targets import ClassTargets, Targets

#: Coordinates x classes weights, and intercepts.
Discriminant = tuple[Array, Array]
#: From coordinates, targets and some settings, a discriminant for each setting.
Solver = Callable[[Array, ClassTargets, Sequence[Any]], list[Discriminant]]
#: The same on each of several sets of training rows, for a learner that is faster on them all at once.
FoldSolver = Callable[[Array, ClassTargets, Sequence[Any], Sequence[Array]], list[list[Discriminant]]]


def cross_fitted(
    targets: Targets, score: Callable[[Array, Array], Array], leading: tuple[int, ...] = ()
) -> Array:
    """``(*leading, rows, width)`` scores, from ``score(training rows, held-out rows)`` on each inner fold.

    A row that no fold holds out is NaN.
    """
    scores = np.full((*leading, len(targets.values), targets.width), np.nan)
    for train, test in targets.splits:
        scores[..., test, :] = score(train, test)
    return scores


def _best_setting(held_out: Array, targets: ClassTargets) -> int:
    """From settings x rows x classes scores. The first of equals wins."""
    known = is_complete(held_out[0], axis=1)
    errors = [align(scores[known], targets.take(known)).error for scores in held_out]
    return int(np.argmin(np.round(errors, 9)))


def _no_discriminants(
    coordinates: Array, targets: ClassTargets, settings: Sequence[Any]
) -> list[Discriminant]:
    return [(np.zeros((0, targets.n_classes)), np.zeros(targets.n_classes)) for _ in settings]


def _fold_by_fold(
    solver: Solver,
    coordinates: Array,
    targets: ClassTargets,
    settings: Sequence[Any],
    subsets: Sequence[Array],
) -> list[list[Discriminant]]:
    return [solver(coordinates[rows], targets.take(rows), settings) for rows in subsets]


def tuned_at_once(
    basis: Basis | Factored, solver: FoldSolver, settings: Sequence[Any]
) -> Callable[[ClassTargets], Fit]:
    """A member that takes the setting with the least held-out error on the inner folds."""
    if not basis.train.size:  # No feature varies.
        solver = partial(_fold_by_fold, _no_discriminants)

    def learn(targets: ClassTargets) -> Fit:
        @cache
        def held_out() -> Array:
            by_fold = iter(solver(basis.train, targets, settings, [train for train, _ in targets.splits]))

            def score(_: Array, test: Array) -> Array:
                coordinates = basis.train[test]
                return np.stack([coordinates @ weights + offsets for weights, offsets in next(by_fold)])

            return cross_fitted(targets, score, leading=(len(settings),))

        best = 0
        if len(settings) > 1 and targets.splits:
            best = _best_setting(held_out(), targets)
        [[(weights, intercepts)]] = solver(
            basis.train, targets, [settings[best]], [np.arange(len(basis.train))]
        )
        return Fit(
            test=basis.test_scores(weights) + intercepts,
            held_out=lambda: held_out()[best],
            scorer=lambda: basis.collapse(weights, intercepts),
        )

    return learn


def tuned(basis: Basis | Factored, solver: Solver, settings: Sequence[Any]) -> Callable[[ClassTargets], Fit]:
    """``tuned_at_once``, for a solver that takes one training set at a time."""
    return tuned_at_once(basis, partial(_fold_by_fold, solver), settings)


def several(setting: Any) -> list[Any]:
    """A setting that is one value or several to choose from, as a list."""
    if isinstance(setting, list | tuple | np.ndarray):
        return list(setting)
    return [setting]


def require_each(name: str, setting: Any, whole: bool = False) -> None:
    """Refuse a setting that is not one positive number, or several."""
    values = several(setting)
    if not values:
        raise InputError(f"{name} is empty", "Give one number, or several to choose from.")
    for value in values:
        require_number(name, value, whole=whole)
