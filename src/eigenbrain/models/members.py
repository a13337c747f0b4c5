"""What passes between the three stages: an embedding, a split, and the members with their fits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.description import Description
from eigenbrain.features.conditioning import Confounds
from eigenbrain.models.targets import Targets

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
class Outcomes:
    """Many outcomes of the same rows, such as permutations, as the columns that least squares needs."""

    #: Outcomes x columns x rows, with a mean of zero over the rows.
    centred: Array
    #: As for ``Targets``: columns x width.
    completion: Array

    @classmethod
    def of(cls, targets: Sequence[Targets]) -> "Outcomes":
        """From targets of one kind."""
        completion = targets[0].completion
        return cls(np.array([each.centred[:, : len(completion)].T for each in targets]), completion)

    def take(self, rows: Array) -> "Outcomes":
        """Those of some rows, centred anew."""
        values = self.centred.take(rows, axis=-1)
        values -= values.mean(-1, keepdims=True)
        return Outcomes(values, self.completion)


def _no_scorer() -> Scorer:
    raise NotImplementedError("A member that was solved along with other folds only scores its own fold.")


@dataclass(frozen=True)
class Solved:
    """A least-squares member's scores in one fold for several ``Outcomes``: outcomes x columns x rows."""

    test: Array
    held_out: Array

    def fit(self, position: int, targets: Targets) -> Fit:
        """What the member has learnt of one of the outcomes, whose ``targets`` these are."""
        return Fit(
            test=self.test[position].T @ targets.completion,
            held_out=lambda: self.held_out[position].T @ targets.completion,
            scorer=_no_scorer,
            estimates_targets=True,
        )


@dataclass(frozen=True)
class Embedding:
    """All that a model knows of a cohort before any split."""

    description: Description
    views: Views
    pairs: dict[str, Any]
    n_subjects: int
    #: The length of each row's scan, where known.
    frames: Array | None = None
    #: Rows past the subjects' are probes of scan length. These are the subjects that they are copies of.
    originals: Array = field(default_factory=lambda: np.array([], dtype=np.intp))

    def split(self, *, train: Array, test: Array, persons: Array, confounds: Confounds) -> "Split":
        """One fold of these subjects. ``persons`` are those of the training rows."""
        probes = np.flatnonzero(np.isin(self.originals, train))
        return Split(
            train=train,
            test=np.concatenate([test, self.originals[probes], self.n_subjects + probes]),
            persons=persons,
            confounds=confounds.take(np.append(np.arange(self.n_subjects), self.originals)),
            frames=self.frames,
            n_probes=len(probes),
        )


@dataclass(frozen=True)
class Split:
    """The rows of one fold, with the persons of the training rows."""

    train: Array
    test: Array
    persons: Array
    confounds: Confounds = field(default_factory=Confounds)
    frames: Array | None = None
    #: ``test`` ends with this many training subjects, and then their shortened copies.
    n_probes: int = 0

    @property
    def n_tested(self) -> int:
        """How many of the rows in ``test`` are real test subjects."""
        return len(self.test) - 2 * self.n_probes
