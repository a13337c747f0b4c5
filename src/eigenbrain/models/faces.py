"""Scikit-learn's methods, for any estimator that can fit an outcome and give evidence of it."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d

from eigenbrain.arrays import Array, codes
from eigenbrain.errors import EigenbrainWarning, InputError, listing
from eigenbrain.features.conditioning import Confounds
from eigenbrain.models.outcomes import Classes, Continuous, OrderedClasses, Outcome, OutcomeKind
from eigenbrain.models.targets import Targets

#: What to make of a head and its evidence, such as probabilities.
Finish = Callable[[Any, Array], Array]


class Face:
    """What both faces ask of the estimator behind them."""

    #: The kinds of outcome that the estimator takes.
    outcomes: ClassVar[tuple[OutcomeKind, ...]]
    outcome_: Outcome

    def fit_outcome(self, X: Any, outcome: Outcome, targets: Targets, confounds: Confounds) -> Any:
        """Fit, and return what was learnt, with its ``notes``."""
        raise NotImplementedError

    def finish(self, X: Any, finish: Finish, confounds: Confounds | None = None) -> Array:
        """``finish`` of the head and the evidence of some new subjects."""
        raise NotImplementedError

    def _estimates(self, X: Any) -> Array:
        return self.finish(X, lambda head, evidence: head.estimates(evidence))

    def _column(self, y: Any) -> Array:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        return np.asarray(column_or_1d(y, warn=True))

    def _fit_values(
        self, X: Any, outcome: Outcome, values: Array, groups: Any, confounds: Confounds | None
    ) -> None:
        persons = np.arange(len(values)) if groups is None else codes(groups)
        if len(persons) != len(values):
            raise InputError("y and groups differ in length", "Give one of each for every subject.")
        learnt = self.fit_outcome(X, outcome, outcome.targets(values, persons), confounds or Confounds())
        for note in learnt.notes:
            warnings.warn(note, EigenbrainWarning, stacklevel=3)


def _stated_order(y: Any, order: Sequence[Any] | None) -> list[Any] | None:
    if order is not None:
        return list(order)
    dtype = getattr(y, "dtype", None)
    if dtype is not None and getattr(dtype, "ordered", False):
        return list(dtype.categories)
    return None


def _classes(labels: Array, order: list[Any] | None) -> Classes:
    """The outcome of some labels. Of two classes the second is positive, as in scikit-learn."""
    names = np.unique(labels).tolist()
    if len(names) < 2:
        raise InputError(f"There is only one class ({listing(names)})", "Give two or more.")
    positive = 1 if len(names) == 2 else None
    if order is None:
        return Classes(tuple(names), positive=positive, controls=0 if positive else None)
    unplaced = [name for name in names if name not in order]
    if unplaced:
        raise InputError(
            f"order lacks the classes {listing(unplaced)}", "List every class, the mildest first."
        )
    return OrderedClasses(tuple(sorted(names, key=order.index)), positive=positive, controls=0)


class ClassifierFace(ClassifierMixin, Face):  # type: ignore[misc]
    """``fit`` and ``predict`` for classes, with or without an order."""

    outcomes: ClassVar[tuple[OutcomeKind, ...]] = ("classes", "ordered")
    outcome_: Classes

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        confounds: Confounds | None = None,
        order: Sequence[Any] | None = None,
    ) -> Self:
        """Learn the classes, with all tuning and calibration inside the training set.

        Parameters
        ----------
        X : array of shape (n_subjects, ...), list of graphs, or Input
            As the class's docstring describes. NaN marks a missing region.
        y : array of shape (n_subjects,)
            The classes. An ordered pandas categorical gives ``order`` too.
        groups : array of shape (n_subjects,), optional
            Rows with one value are one person, and stay together in all tuning.
        confounds : Confounds, optional
            Sites and covariates to take out of the features.
        order : sequence, optional
            The classes as stages, the mildest first. ``classes_`` then keeps this order.

        Returns
        -------
        self
        """
        labels = self._column(y)
        check_classification_targets(labels)
        outcome = self._with_controls(_classes(labels, _stated_order(y, order)))
        positions = {name: position for position, name in enumerate(outcome.names)}
        values = np.array([positions[label] for label in labels.tolist()])
        self._fit_values(X, outcome, values, groups, confounds)
        return self

    def _with_controls(self, outcome: Classes) -> Classes:
        """A model that compares subjects with controls may let its user name them."""
        return outcome

    @property
    def classes_(self) -> Array:
        """The classes: sorted, or in their stated order."""
        return np.array(self.outcome_.names)

    def decision_function(self, X: Any) -> Array:
        """Log odds, with priors.

        Parameters
        ----------
        X : as in ``fit``

        Returns
        -------
        ndarray of shape (n_subjects,) or (n_subjects, n_classes)
            For two classes, those of ``classes_[1]``.
        """
        return self.finish(X, lambda head, evidence: head.decision_function(evidence))

    def predict_proba(self, X: Any) -> Array:
        """Probabilities, calibrated on held-out training scores.

        Parameters
        ----------
        X : as in ``fit``

        Returns
        -------
        ndarray of shape (n_subjects, n_classes)
            In the order of ``classes_``.
        """
        return self._estimates(X)

    def predict(self, X: Any) -> Array:
        """The most probable class.

        Parameters
        ----------
        X : as in ``fit``

        Returns
        -------
        ndarray of shape (n_subjects,)
        """
        guesses = self.finish(X, lambda head, evidence: head.guesses(evidence))
        return self.outcome_.named(guesses)


class RegressorFace(RegressorMixin, Face):  # type: ignore[misc]
    """``fit`` and ``predict`` for a number."""

    outcomes: ClassVar[tuple[OutcomeKind, ...]] = ("continuous",)

    def fit(
        self, X: Any, y: ArrayLike, groups: ArrayLike | None = None, confounds: Confounds | None = None
    ) -> Self:
        """Learn a number, with all tuning inside the training set.

        Parameters
        ----------
        X : array of shape (n_subjects, ...), list of graphs, or Input
            As the class's docstring describes. NaN marks a missing region.
        y : array of shape (n_subjects,)
            The number, such as age.
        groups : array of shape (n_subjects,), optional
            Rows with one value are one person, and stay together in all tuning.
        confounds : Confounds, optional
            Sites and covariates to take out of the features.

        Returns
        -------
        self
        """
        values = check_array(self._column(y), ensure_2d=False, dtype=np.float64, input_name="y")
        if not np.ptp(values) > 0:
            raise InputError(
                f"y has one value only, in {len(values)} samples", "Give an outcome that varies."
            )
        self._fit_values(X, Continuous(), values, groups, confounds)
        return self

    def predict(self, X: Any) -> Array:
        """The expected value.

        Parameters
        ----------
        X : as in ``fit``

        Returns
        -------
        ndarray of shape (n_subjects,)
        """
        return self._estimates(X)[:, 0]

    def predict_interval(self, X: Any) -> Array:
        """The range that holds the true value of 95% of new subjects, from held-out training errors.

        Parameters
        ----------
        X : as in ``fit``

        Returns
        -------
        ndarray of shape (n_subjects, 2)
            The lower and upper ends.
        """
        return self._estimates(X)[:, 1:]
