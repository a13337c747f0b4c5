"""Estimators of several inputs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from eigenbrain.arrays import Array
from eigenbrain.data.inputs import Input
from eigenbrain.errors import InputError, listing
from eigenbrain.features.conditioning import Confounds
from eigenbrain.models.coercion import new_input, training_input
from eigenbrain.models.faces import ClassifierFace, Face, Finish, RegressorFace
from eigenbrain.models.fusion import InputSet, evidence_itself, fit_stack, input_sets, through_stacks
from eigenbrain.models.heads.linear import Head
from eigenbrain.models.outcomes import Outcome
from eigenbrain.models.stages import StagedEstimator
from eigenbrain.models.targets import Targets


@dataclass(frozen=True)
class StackLearnt:
    """Each input's held-out evidence on the rows that have it, and what its fit noted."""

    held_out: dict[str, Array]
    notes: tuple[str, ...]


def _by_input(X: Any) -> dict[str, tuple[Any, Array]]:
    """For each input, the values of the subjects who are given, and which of all subjects those are."""
    if isinstance(X, Mapping):
        return {name: (values, np.ones(len(values), dtype=bool)) for name, values in X.items()}
    if not all(isinstance(subject, Mapping) for subject in X):
        raise InputError("X does not name its inputs", "Give a dict of arrays, or a dict for each subject.")
    names = dict.fromkeys(name for subject in X for name in subject if subject[name] is not None)
    by_input = {}
    for name in names:
        given = np.array([subject.get(name) is not None for subject in X])
        by_input[name] = ([subject[name] for subject, has in zip(X, given) if has], given)
    return by_input


def _available(measured: Input, given: Array) -> tuple[Input, Array]:
    """The subjects who have any value, and their rows among all subjects."""
    kept = np.flatnonzero(measured.available)
    return measured.take(kept), np.flatnonzero(given)[kept]


class StackedEstimator(Face, BaseEstimator):  # type: ignore[misc]
    """One staged model for each input, stacked on held-out evidence."""

    priors: Any = "training"

    def __init__(self, estimators: Mapping[str, StagedEstimator]) -> None:
        self.estimators = estimators

    def fit_outcome(self, X: Any, outcome: Outcome, targets: Targets, confounds: Confounds) -> StackLearnt:
        by_input = _by_input(X)
        if set(by_input) != set(self.estimators):
            cause = (
                f"X has the inputs {listing(by_input)}, and the estimators are for {listing(self.estimators)}"
            )
            raise InputError(cause, "Give one estimator for each input.")
        sets = input_sets(len(self.estimators))
        fitted = {name: clone(estimator) for name, estimator in self.estimators.items()}
        held_out = np.full((len(targets.values), len(fitted), targets.width), np.nan)
        learnt = {}
        for position, (name, estimator) in enumerate(fitted.items()):
            values, given = by_input[name]
            if len(given) != len(targets.values):
                raise InputError(
                    f"The input {name} and y differ in length", "Give NaN where a subject lacks it."
                )
            measured, rows = _available(training_input(values, estimator), given)
            if not targets.take(rows).is_learnable:
                cause = f"Of those who have the input {name}, {outcome.shortfall(targets.take(rows))}"
                raise InputError(cause, "Leave that input out.")
            adjusted = confounds.for_input(measured.is_imaging, rows)
            learnt[name] = estimator.fit_outcome(measured, outcome, targets.take(rows), adjusted)
            held_out[rows, position] = learnt[name].held_out
        stacks = {inputs: fit_stack(held_out, inputs, outcome, targets, self.priors) for inputs in sets}
        self.restore(fitted, stacks, outcome)
        return StackLearnt(
            held_out={name: each.held_out for name, each in learnt.items()},
            notes=tuple(f"{name}: {note}" for name, each in learnt.items() for note in each.notes),
        )

    def restore(
        self, fitted: Mapping[str, StagedEstimator], stacks: Mapping[InputSet, Head], outcome: Outcome
    ) -> Self:
        """Become the fitted stack of these estimators."""
        self.estimators_ = dict(fitted)
        self.stacks_ = dict(stacks)
        self.outcome_ = outcome
        self.input_weights_ = dict(zip(fitted, stacks[tuple(range(len(fitted)))].weights.tolist()))
        return self

    def finish(self, X: Any, finish: Finish, confounds: Confounds | None = None) -> Array:
        check_is_fitted(self, "stacks_")
        by_input = _by_input(X)
        if not by_input or set(by_input) - set(self.estimators_):
            cause = (
                f"X has the inputs {listing(by_input) or 'none'}, and the model {listing(self.estimators_)}"
            )
            raise InputError(cause, "Give some or all of the model's inputs, under their names.")
        n_subjects = len(next(iter(by_input.values()))[1])
        width = len(self.stacks_[()].offsets)
        evidence = np.full((n_subjects, len(self.estimators_), width), np.nan)
        for position, (name, estimator) in enumerate(self.estimators_.items()):
            if name not in by_input:
                continue
            values, given = by_input[name]
            measured, rows = _available(new_input(values, estimator.rule_.description, estimator), given)
            if rows.size:
                adjusted = (confounds or Confounds()).for_input(measured.is_imaging, rows)
                evidence[rows, position] = estimator.finish(measured, evidence_itself, adjusted)
        return through_stacks(evidence, self.stacks_.__getitem__, finish)


class StackedClassifier(ClassifierFace, StackedEstimator):
    """Classes from several inputs: a model for each, stacked with non-negative weights on held-out evidence.

    ``X`` is a dict from input name to values, such as ``cohort.inputs``, where a row of NaN is a subject who
    lacks that input. For scikit-learn's splitters, give a list with such a dict for each subject instead.

    Parameters
    ----------
    estimators : dict of str to estimator
        An eigenbrain classifier for each input.
    priors : "training", "equal", or a number for each class

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    estimators_ : dict of str to estimator
        The fitted models.
    input_weights_ : dict of str to float
        The weights for a subject who has every input.
    """

    def __init__(self, estimators: Mapping[str, StagedEstimator], priors: Any = "training") -> None:
        super().__init__(estimators)
        self.priors = priors


class StackedRegressor(RegressorFace, StackedEstimator):
    """A number from several inputs: a model for each, stacked with non-negative weights on held-out evidence.

    ``X`` is as for ``StackedClassifier``.

    Parameters
    ----------
    estimators : dict of str to estimator
        An eigenbrain regressor for each input.

    Attributes
    ----------
    estimators_ : dict of str to estimator
        The fitted models.
    input_weights_ : dict of str to float
        The weights for a subject who has every input.
    """
