"""What is predicted: classes, ordered classes, or a number. Code asks the outcome, and does not test it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Literal

import numpy as np
from scipy.special import expit

from eigenbrain.arrays import Array
from eigenbrain.data.participants import Sheet
from eigenbrain.errors import listing
from eigenbrain.models.heads.classes import ClassHead, fit_class_head, plain_class_head, stack_classes
from eigenbrain.models.heads.continuous import fit_continuous_head, plain_continuous_head, stack_continuous
from eigenbrain.models.heads.linear import Head, HeadSettings
from eigenbrain.models.heads.ordered import fit_ordered_head
from eigenbrain.models.heads.thresholds import (
    Threshold,
    at_aim,
    at_prevalence,
    calling_from,
    describe_threshold,
)
from eigenbrain.models.targets import (
    LEAST_A_CLASS,
    LEAST_FOR_SCORES,
    ClassTargets,
    ContinuousTargets,
    Targets,
)
from eigenbrain.storage.records import record

OutcomeKind = Literal["classes", "ordered", "continuous"]


class Outcome(ABC):
    """The column to predict, and all that depends on its kind."""

    kind: ClassVar[OutcomeKind]
    #: Its heading in the sheet; None for an estimator that was fitted on arrays.
    column: str | None

    @property
    def population(self) -> Array | None:
        """The share of each class where the model is to be used, if that was stated."""
        return None

    @abstractmethod
    def values(self, sheet: Sheet) -> Array:
        """Each row's class (from 0) or number. Every row must have one."""

    @abstractmethod
    def targets(self, values: Array, persons: Array) -> Targets:
        """What members learn from."""

    @abstractmethod
    def shortfall(self, targets: Any) -> str:
        """Why some targets are not learnable, as the end of a sentence."""

    @abstractmethod
    def plain_head(self, targets: Any, settings: HeadSettings) -> Head:
        """The head that takes one member's scores as they are."""

    @abstractmethod
    def fit_head(
        self,
        plain: Any,
        held_out: Array,
        estimates_targets: Sequence[bool],
        targets: Any,
        settings: HeadSettings,
    ) -> Head:
        """Weight and calibrate a model's members, on their rows x members x width held-out scores."""

    @abstractmethod
    def stack(self, plain: Any, held_out: Array, targets: Any) -> Head:
        """Weight several inputs, on their rows x inputs x width held-out evidence."""

    @abstractmethod
    def observed_columns(self, values: Array) -> dict[str, Any]:
        """The truth, as a column of a table of predictions."""

    @abstractmethod
    def predicted_columns(self, scores: Array, estimates: Array, guesses: Array) -> dict[str, Any]:
        """A head's outputs, as the columns that a table of predictions ends with."""

    @abstractmethod
    def named(self, guesses: Array) -> Array:
        """A head's rows x 1 ``guesses``, as each row's class name or number."""

    @abstractmethod
    def counts(self, targets: Any) -> dict[str, int]:
        """Persons in each class, if there are classes."""

    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """What ``metrics.json`` says of the outcome."""

    @abstractmethod
    def describe(self) -> str:
        """What is predicted, in a few words."""

    def describe_use(self, head: Any = None) -> list[str]:
        """Sentences on a stated prevalence and threshold; with a fitted head, on its own threshold."""
        return []


@record("classes")
class Classes(Outcome):
    """Classes without an order. ``positive`` and ``controls`` are positions among ``names``."""

    names: tuple[Any, ...]
    positive: int | None = None
    controls: int | None = None
    column: str | None = None
    #: The labels of the sheet that each merged class stands for.
    merged: dict[str, tuple[str, ...]] | None = None
    #: Of two classes: the share of the positive one in the population, and when it is called.
    prevalence: float | None = None
    threshold: Threshold | None = None

    kind: ClassVar[OutcomeKind] = "classes"

    @property
    def positions(self) -> dict[Any, int]:
        """The class (from 0) of each label that a sheet may hold."""
        positions = {name: position for position, name in enumerate(self.names)}
        for name, labels in (self.merged or {}).items():
            positions |= dict.fromkeys(labels, positions[name])
        return positions

    @property
    def population(self) -> Array | None:
        if self.prevalence is None:
            return None
        return np.where(np.arange(2) == self.positive, self.prevalence, 1 - self.prevalence)

    def values(self, sheet: Sheet) -> Array:
        positions = self.positions
        return np.array([positions[name] for name in sheet.levels_as(str(self.column), list(positions))])

    def targets(self, values: Array, persons: Array) -> ClassTargets:
        return ClassTargets(values, persons, n_classes=len(self.names), controls=self.controls)

    def shortfall(self, targets: ClassTargets) -> str:
        sizes = targets.persons_by_class
        name = self.names[sizes.argmin()]
        return f"the class {name} has {sizes.min()} persons to train on, too few (it needs {LEAST_A_CLASS})"

    def _for_use(self, head: ClassHead, held_out: Array | None, targets: ClassTargets) -> ClassHead:
        """A head at the stated prevalence and threshold. An aim needs the scores that it was fitted on."""
        if self.population is not None:
            head = at_prevalence(head, self.population)
        if self.threshold is None or self.positive is None:
            return head
        if self.threshold.aim == "probability":
            return calling_from(head, self.positive, self.threshold.value)
        if held_out is None:
            return head
        return at_aim(head, self.threshold, self.positive, held_out, targets)

    def _fit_members(
        self,
        plain: ClassHead,
        held_out: Array,
        estimates_targets: Sequence[bool],
        targets: ClassTargets,
        settings: HeadSettings,
    ) -> ClassHead:
        return fit_class_head(plain, held_out, estimates_targets, targets, settings)

    def plain_head(self, targets: Any, settings: HeadSettings) -> Head:
        return self._for_use(plain_class_head(targets, settings), None, targets)

    def fit_head(
        self,
        plain: Any,
        held_out: Array,
        estimates_targets: Sequence[bool],
        targets: Any,
        settings: HeadSettings,
    ) -> Head:
        head = self._fit_members(plain, held_out, estimates_targets, targets, settings)
        return self._for_use(head, held_out, targets)

    def stack(self, plain: Any, held_out: Array, targets: Any) -> Head:
        return self._for_use(stack_classes(plain, held_out, targets), held_out, targets)

    def observed_columns(self, values: Array) -> dict[str, Any]:
        return {"label": np.take(self.names, values)}

    def _score(self, scores: Array) -> Array | None:
        """One number that rises toward the positive class, if there is one."""
        if self.positive is None:
            return None
        return scores[..., self.positive]

    def predicted_columns(self, scores: Array, estimates: Array, guesses: Array) -> dict[str, Any]:
        columns: dict[str, Any] = {"predicted": self.named(guesses)}
        score = self._score(scores)
        if score is not None:
            columns["score"] = score
        for name, probabilities in zip(self.names, estimates.T):
            columns[f"probability_{name}"] = probabilities
        return columns

    def named(self, guesses: Array) -> Array:
        return np.asarray(np.array(self.names)[guesses[:, 0].astype(np.intp)])

    def counts(self, targets: ClassTargets) -> dict[str, int]:
        return dict(zip(self.names, targets.persons_by_class.tolist()))

    def summary(self) -> dict[str, Any]:
        summary: dict[str, Any] = {"outcome": self.kind, "classes": list(self.names)}
        if self.positive is not None:
            summary["positive"] = self.names[self.positive]
        if self.prevalence is not None:
            summary["prevalence"] = self.prevalence
        if self.threshold is not None:
            summary["threshold"] = {"aim": self.threshold.aim, "value": self.threshold.value}
        return summary

    def describe_use(self, head: Any = None) -> list[str]:
        if self.positive is None:
            return []
        name = self.names[self.positive]
        sentences = []
        if self.prevalence is not None:
            sentences.append(f"Probabilities are for a population with {100 * self.prevalence:g}% {name}.")
        if self.threshold is not None:
            sentences.append(describe_threshold(self.threshold, head, self.positive, name))
        elif self.prevalence is not None:
            sentences.append("A subject is called the more probable class there.")
        return sentences

    def describe(self) -> str:
        return listing(self.names)


def expected_stage(scores: Array) -> Array:
    """From each class's log odds against the rest, ``(..., classes)``, the mean stage counted from 0."""
    return np.asarray(expit(scores) @ np.arange(scores.shape[-1]))


@record("ordered-classes")
class OrderedClasses(Classes):
    """Stages, with the mildest first."""

    kind: ClassVar[OutcomeKind] = "ordered"

    def _fit_members(
        self,
        plain: ClassHead,
        held_out: Array,
        estimates_targets: Sequence[bool],
        targets: ClassTargets,
        settings: HeadSettings,
    ) -> ClassHead:
        return fit_ordered_head(plain, held_out, estimates_targets, targets, settings)

    def _score(self, scores: Array) -> Array:
        return expected_stage(scores)

    def describe(self) -> str:
        return " < ".join(map(str, self.names))


@record("continuous")
class Continuous(Outcome):
    """A number, such as age or a test score."""

    column: str | None = None

    kind: ClassVar[OutcomeKind] = "continuous"

    def values(self, sheet: Sheet) -> Array:
        return np.asarray(sheet.numbers(str(self.column)))

    def targets(self, values: Array, persons: Array) -> ContinuousTargets:
        return ContinuousTargets(values, persons)

    def shortfall(self, targets: Targets) -> str:
        n_persons = round(targets.n_persons)
        if n_persons >= LEAST_FOR_SCORES:
            return "every person to train on has the same value"
        return f"there are {n_persons} persons to train on, too few (it needs {LEAST_FOR_SCORES})"

    def plain_head(self, targets: Any, settings: HeadSettings) -> Head:
        return plain_continuous_head(targets)

    def fit_head(
        self,
        plain: Any,
        held_out: Array,
        estimates_targets: Sequence[bool],
        targets: Any,
        settings: HeadSettings,
    ) -> Head:
        return fit_continuous_head(plain, held_out, targets, settings)

    def stack(self, plain: Any, held_out: Array, targets: Any) -> Head:
        return stack_continuous(plain, held_out, targets)

    def observed_columns(self, values: Array) -> dict[str, Any]:
        return {"observed": values}

    def predicted_columns(self, scores: Array, estimates: Array, guesses: Array) -> dict[str, Any]:
        return dict(zip(("predicted", "lower", "upper"), estimates.T))

    def named(self, guesses: Array) -> Array:
        return guesses[:, 0]

    def counts(self, targets: Any) -> dict[str, int]:
        return {}

    def summary(self) -> dict[str, Any]:
        return {"outcome": self.kind, "target": self.column}

    def describe(self) -> str:
        return self.column or "a number"
