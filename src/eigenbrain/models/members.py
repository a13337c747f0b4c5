"""What passes between the three stages: an embedding, a split, and the members with their fits."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

from eigenbrain.arrays import Array
from eigenbrain.data.description import Description
from eigenbrain.features.conditioning import Confounds

#: Named arrays with a row for each subject.
Views = dict[str, Any]


class Scorer(Protocol):
    """A fitted member, reduced to what new subjects need. Records can be saved."""

    def __call__(self, views: Views, confounds: Confounds) -> Array:
        """Rows x width scores."""


@dataclass(frozen=True)
class Fit:
    """What a member has learnt. Scores are rows x width, and hold no class prior or outcome mean."""

    test: Array
    #: Scores of the training rows from fits without their person; NaN for a row that has none.
    held_out: Callable[[], Array]
    scorer: Callable[[], Scorer]
    #: Whether the scores estimate the centred targets. Otherwise they are like log likelihoods.
    estimates_targets: bool = False
    notes: tuple[str, ...] = ()


#: One part of a model, prepared for a fold. Calling it with the training ``Targets`` is the learn stage.
#: It gives None if it has nothing to offer for these targets.
Member = Callable[[Any], Fit | None]


@dataclass(frozen=True)
class Embedding:
    """All that a model knows of a cohort before any split."""

    description: Description
    views: Views
    pairs: dict[str, Any]
    n_subjects: int
    #: The length of each row's scan, where known.
    frames: Array | None = None

    def split(self, *, train: Array, test: Array, persons: Array, confounds: Confounds) -> "Split":
        """One fold of these subjects. ``persons`` are those of the training rows."""
        return Split(train, test, persons, confounds, self.frames)


@dataclass(frozen=True)
class Split:
    """The rows of one fold, with the persons of the training rows."""

    train: Array
    test: Array
    persons: Array
    confounds: Confounds = field(default_factory=Confounds)
    frames: Array | None = None
