"""A model that is ready for new subjects."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from eigenbrain.arrays import Array, chunks
from eigenbrain.cohort.cohort import Cohort
from eigenbrain.data.alignment import pair_inputs
from eigenbrain.data.description import Description
from eigenbrain.data.inputs import Input
from eigenbrain.errors import InputError, listing
from eigenbrain.maps.norms import Norms
from eigenbrain.maps.profile import Profile
from eigenbrain.models.catalogue import BY_TAG
from eigenbrain.models.estimators.stacked import StackedClassifier, StackedRegressor
from eigenbrain.models.faces import Finish
from eigenbrain.models.fusion import InputSet
from eigenbrain.models.heads.linear import Head
from eigenbrain.models.outcomes import Classes, Outcome
from eigenbrain.models.stages import Rule
from eigenbrain.storage.records import record
from eigenbrain.study.design.covariates import Adjustment, read_columns
from eigenbrain.study.trained.demographics import Terms
from eigenbrain.study.trained.standing import Standing
from eigenbrain.study.trained.training_set import TrainingSet

#: Subjects are scored in batches of about this many values, so that memory does not grow with a cohort.
_VALUES_A_BATCH = 2**21


def batches(cohort: Cohort) -> Iterator[Cohort]:
    """A cohort in parts that each take little memory to score."""
    n_values = sum(measured.n_values for measured in cohort.inputs.values())
    for rows in chunks(len(cohort), _VALUES_A_BATCH // max(1, n_values)):
        yield cohort.take(np.arange(rows.start, rows.stop))


@record("part")
class TrainedPart:
    """One input's fitted estimator. ``estimator`` is the tag of its class."""

    estimator: str
    parameters: dict[str, Any]
    rule: Rule
    profile: Profile | None = None
    norms: Norms | None = None


@record("model")
class TrainedModel:
    """What ``train`` returns and ``load_model`` opens.

    Its methods take a ``Cohort`` or a DataFrame, which are aligned by name, or an array laid out like the
    training data. A model of several inputs takes a dict of such arrays.

    Attributes
    ----------
    name : str
        As for ``--model``.
    outcome : Outcome
        What it predicts.
    imaging : dict of str to Description
        The regions and preprocessing of each imaging input.
    counts : dict of str to int
        Training persons in each class.
    notes : tuple of str
        What training noted.
    cohort_notes : tuple of str
        What reading the training cohort noted. These may name subjects, so a model file leaves them out.
    """

    name: str
    outcome: Outcome
    imaging: dict[str, Description]
    parts: dict[str, TrainedPart]
    #: With several parts, the head for each set of them that a subject can have.
    stacks: dict[InputSet, Head] | None = None
    adjustment: Adjustment | None = None
    counts: dict[str, int] | None = None
    n_persons: int | None = None
    notes: tuple[str, ...] = ()
    cohort_notes: tuple[str, ...] = ()
    standing: Standing | None = None
    #: The columns of age and sex that the parts' norms allow for.
    terms: Terms | None = None
    #: The training range of each numeric column that the model or its norms read.
    ranges: dict[str, tuple[float, float]] | None = None
    #: The largest mean framewise displacement in training, in millimetres, where confounds gave it.
    most_motion: float | None = None
    training_set: TrainingSet | None = None

    @cached_property
    def estimator(self) -> Any:
        """The fitted scikit-learn estimator inside."""
        fitted = {
            name: BY_TAG[part.estimator](**part.parameters).restore(part.rule, self.outcome)
            for name, part in self.parts.items()
        }
        if self.stacks is None:
            return next(iter(fitted.values()))
        stacked = StackedClassifier if isinstance(self.outcome, Classes) else StackedRegressor
        return stacked(fitted).restore(fitted, self.stacks, self.outcome)

    @property
    def classes_(self) -> Array:
        """The classes, in the order of ``predict_proba``: shape (n_classes,)."""
        return np.asarray(self.estimator.classes_)

    @property
    def head(self) -> Head:
        """The last step, from evidence to estimates, for a subject who has every input."""
        if self.stacks:
            return self.stacks[tuple(range(len(self.parts)))]
        return next(iter(self.parts.values())).rule.head

    def describe_use(self) -> list[str]:
        """Sentences on a stated prevalence and threshold."""
        sentences = self.outcome.describe_use(self.head)
        if self.stacks and sentences != self.outcome.describe_use():
            sentences.append("A subject who lacks an input has another threshold, with the same aim.")
        return sentences

    @property
    def width(self) -> int:
        """How many numbers of evidence a subject gets: one for each class, or one for a number."""
        return len(self.head.offsets)

    @property
    def kept_subjects(self) -> int:
        """How many training subjects' features the model holds. Only kernel models hold any."""
        rules = [rule for part in self.parts.values() for rule in (part.rule, part.rule.regional) if rule]
        return max(len(getattr(scorer, "subjects", ())) for rule in rules for scorer in rule.scorers.values())

    def prefix(self, name: str) -> str:
        """What a text about an input begins with: its name, if the model has several of imaging."""
        if name in self.imaging and len(self.imaging) > 1:
            return f"{name}: "
        return ""

    def inputs_of(self, cohort: Cohort, notes: list[str]) -> dict[str, Input]:
        """A cohort's inputs, under the model's names and laid out like its training data."""
        pairs = pair_inputs({name: each.kinds for name, each in cohort.inputs.items()}, self.imaging)
        aligned = {
            pairs[name]: measured.aligned_to(self.imaging[pairs[name]], notes)
            for name, measured in cohort.inputs.items()
        }
        inputs: dict[str, Input] = {}
        for name, part in self.parts.items():
            if name not in self.imaging:
                inputs[name] = read_columns(cohort, part.rule.description, absent_ok=self.stacks is not None)
            elif name in aligned:
                inputs[name] = aligned[name]
        return inputs

    def finish_inputs(self, inputs: Mapping[str, Input], cohort: Cohort, finish: Finish) -> Array:
        """``finish`` of each subject's head and evidence, for the result of ``inputs_of``."""
        confounds = None
        if self.adjustment and any(each.is_imaging for each in inputs.values()):
            confounds = self.adjustment.confounds(cohort)
        X = inputs if self.stacks else next(iter(inputs.values()))
        return np.asarray(self.estimator.finish(X, finish, confounds))

    def _require_no_columns(self) -> None:
        needed = list(self.adjustment.needed_columns) if self.adjustment else []
        if not self.stacks:
            needed += [
                column
                for name, part in self.parts.items()
                if name not in self.imaging
                for column in part.rule.description.regions
            ]
        if needed:
            raise InputError(
                f"This model needs the columns {listing(dict.fromkeys(needed))}", "Give it a Cohort."
            )

    def _finish(self, subjects: Any, finish: Finish) -> Array:
        if not isinstance(subjects, Cohort):
            self._require_no_columns()
            is_named = all(description.named for description in self.imaging.values())
            if not (hasattr(subjects, "columns") and is_named):
                return np.asarray(self.estimator.finish(subjects, finish))
            subjects = Cohort.from_arrays(subjects, like=self)
        return np.concatenate(
            [
                self.finish_inputs(self.inputs_of(batch, notes=[]), batch, finish)
                for batch in batches(subjects)
            ]
        )

    def _estimates(self, subjects: Any) -> Array:
        return self._finish(subjects, lambda head, evidence: head.estimates(evidence))

    def _require_classes(self, wanted: bool, method: str) -> None:
        if isinstance(self.outcome, Classes) != wanted:
            raise InputError(
                f"{method} does not apply to a model of {self.outcome.describe()}", "Use predict."
            )

    def predict(self, subjects: Any) -> Array:
        """The class that is called, or the expected value of a number.

        Parameters
        ----------
        subjects : Cohort, DataFrame or array of shape (n_subjects, ...)

        Returns
        -------
        ndarray of shape (n_subjects,)
        """
        return self.outcome.named(self._finish(subjects, lambda head, evidence: head.guesses(evidence)))

    def predict_proba(self, subjects: Any) -> Array:
        """Calibrated probabilities.

        Parameters
        ----------
        subjects : Cohort, DataFrame or array of shape (n_subjects, ...)

        Returns
        -------
        ndarray of shape (n_subjects, n_classes)
            In the order of ``classes_``.
        """
        self._require_classes(True, "predict_proba")
        return self._estimates(subjects)

    def decision_function(self, subjects: Any) -> Array:
        """Log odds, with priors.

        Parameters
        ----------
        subjects : Cohort, DataFrame or array of shape (n_subjects, ...)

        Returns
        -------
        ndarray of shape (n_subjects,) or (n_subjects, n_classes)
            For two classes, those of ``classes_[1]``.
        """
        self._require_classes(True, "decision_function")
        return self._finish(subjects, lambda head, evidence: head.decision_function(evidence))

    def predict_interval(self, subjects: Any) -> Array:
        """For a number, the range that holds the true value of 95% of new subjects.

        Parameters
        ----------
        subjects : Cohort, DataFrame or array of shape (n_subjects, ...)

        Returns
        -------
        ndarray of shape (n_subjects, 2)
            The lower and upper ends.
        """
        self._require_classes(False, "predict_interval")
        return self._estimates(subjects)[:, 1:]

    def __repr__(self) -> str:
        return f"<TrainedModel {self.name}: {self.outcome.describe()}, from {listing(self.parts)}>"
