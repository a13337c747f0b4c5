"""Several inputs: one staged model each, stacked on their held-out evidence.

A subject may lack an input. Each model is fitted on the subjects who have its input, and the stack's weights
are fitted for each set of inputs that a subject can have.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import combinations

import numpy as np

from eigenbrain.arrays import Array, is_complete
from eigenbrain.data.inputs import Input
from eigenbrain.errors import InputError
from eigenbrain.features.conditioning import Confounds
from eigenbrain.models.heads.linear import Head, HeadSettings
from eigenbrain.models.members import Embedding, Member, Outcomes, Solved, Split
from eigenbrain.models.outcomes import Outcome
from eigenbrain.models.stages import StagedEstimator
from eigenbrain.models.targets import Targets

#: A saved model holds weights for every set of its inputs.
MOST_INPUTS = 10
#: With fewer training persons who have a whole set of inputs, its weights come from all who have any of it.
_LEAST_COMPLETE = 20
#: The positions of some inputs, rising.
InputSet = tuple[int, ...]


@dataclass(frozen=True)
class Scored:
    """A model's work on one fold. A row that it could not score is NaN."""

    #: Test rows x width.
    evidence: Array
    #: What metrics rank the test rows by: rows x width.
    scores: Array
    #: Test rows x class probabilities, or x (prediction, lower end, upper end).
    estimates: Array
    #: Test rows x 1: the class that is called, or the predicted number.
    guesses: Array
    #: Training rows x width evidence, from fits without each row's person.
    held_out: Array
    notes: tuple[str, ...] = ()
    #: For a stack, each input's own work.
    parts: Mapping[str, "Scored"] = field(default_factory=dict)


def _scores(head: Head, evidence: Array, held_out: Array, pooled: bool, rescale: bool = True) -> Array:
    if not pooled:
        return head.scores(evidence)
    # A fold's calibration is steeper when the subject left out is a hard one, which would magnify errors.
    spread = float(np.sqrt(2 * np.nanvar(held_out, axis=0).sum())) if rescale else 1.0
    return head.pooled_scores(evidence / (spread or 1.0))


def _spread_out(values: Array, present: Array) -> Array:
    """Values for the rows that are present, with NaN for the others."""
    if present.all():
        return values
    whole = np.full((len(present), values.shape[1]), np.nan)
    whole[present] = values
    return whole


@dataclass(frozen=True)
class Part:
    """One input of a cohort with its model, embedded once for any number of folds."""

    estimator: StagedEstimator
    embedding: Embedding
    #: For each row of the cohort, whether it has this input.
    available: Array
    #: Of the rows that have it.
    confounds: Confounds

    def split(self, train: Array, test: Array, targets: Targets) -> Split:
        """Rows of the cohort as a fold of this input. ``targets`` are those of the training rows."""
        positions = np.cumsum(self.available) - 1
        in_train = self.available[train]
        return self.embedding.split(
            train=positions[train[in_train]],
            test=positions[test[self.available[test]]],
            persons=targets.persons[in_train],
            confounds=self.confounds,
        )

    def _can_learn(self, train: Array, targets: Targets) -> bool:
        return targets.take(self.available[train]).is_learnable

    def solve_folds(
        self, folds: Sequence[tuple[Array, Array]], targets: Targets, outcomes: Sequence[Targets]
    ) -> list[Mapping[str, Solved]]:
        """The members of each (training, test) fold, for each outcome, if the model can solve them together.

        ``targets`` and ``outcomes`` are of the whole cohort. A fold that is left to ``prepare`` has none.
        """
        if not self.estimator.solves_folds:
            return [{} for _ in folds]
        splits = {
            number: self.split(train, test, targets.take(train))
            for number, (train, test) in enumerate(folds)
            if self._can_learn(train, targets.take(train))
        }
        solved = {}
        if splits:
            columns = Outcomes.of([each.take(self.available) for each in outcomes])
            members = self.estimator.solve_folds(self.embedding, list(splits.values()), columns)
            solved = dict(zip(splits, members))
        return [solved.get(number, {}) for number in range(len(folds))]

    def prepare(
        self, train: Array, test: Array, targets: Targets, solved: Mapping[str, Solved]
    ) -> "PreparedPart":
        """The prepare stage, unless ``solve_folds`` has done its work. The rest is as for ``split``."""
        split = self.split(train, test, targets)
        members: Mapping[str, Member] = {}
        if not solved and self._can_learn(train, targets):
            members = self.estimator.prepare(self.embedding, split)
        return PreparedPart(
            self.estimator, members, solved, split, self.available[train], self.available[test]
        )


def embed_part(estimator: StagedEstimator, measured: Input, confounds: Confounds, probes: bool) -> Part:
    """The embed stage, on the subjects who have an input."""
    rows = np.flatnonzero(measured.available)
    embedding = estimator.embed(measured.take(rows), probes)
    return Part(estimator, embedding, measured.available, confounds.for_input(measured.is_imaging, rows))


@dataclass(frozen=True)
class PreparedPart:
    """One input's members for a fold. It has none if too few training subjects have the input."""

    estimator: StagedEstimator
    members: Mapping[str, Member]
    #: Members that have learnt several outcomes already.
    solved: Mapping[str, Solved]
    split: Split
    in_train: Array
    in_test: Array

    def for_outcome(self, position: int) -> "PreparedPart":
        """The part with the members for one of the outcomes that were solved."""
        if not self.solved:
            return self
        return replace(
            self, members={name: partial(each.fit, position) for name, each in self.solved.items()}
        )

    def learn(self, outcome: Outcome, targets: Targets, *, pooled: bool, calibrate: bool) -> Scored | None:
        """The learn stage. None if the training subjects with this input are too few."""
        targets = targets.take(self.in_train)
        if not (self.members and targets.is_learnable):
            return None
        is_rescaled = self.estimator.head_settings().weighting != "raw"
        calibrate = calibrate or (pooled and is_rescaled)
        learnt = self.estimator.learn(
            self.members, outcome=outcome, targets=targets, split=self.split, calibrate=calibrate
        )
        scores = _scores(learnt.head, learnt.evidence, learnt.held_out, pooled, is_rescaled)
        return Scored(
            evidence=_spread_out(learnt.evidence, self.in_test),
            scores=_spread_out(scores, self.in_test),
            estimates=_spread_out(learnt.head.estimates(learnt.evidence), self.in_test),
            guesses=_spread_out(learnt.head.guesses(learnt.evidence), self.in_test),
            held_out=_spread_out(learnt.held_out, self.in_train),
            notes=learnt.notes,
        )


def fit_stack(held_out: Array, inputs: InputSet, outcome: Outcome, targets: Targets, priors: object) -> Head:
    """The head for subjects who have just these inputs, from rows x all inputs x width held-out evidence."""
    plain = outcome.plain_head(targets, HeadSettings(priors=priors))
    if not inputs:
        return plain.of_members(np.array([], dtype=np.intp))
    evidence = held_out[:, inputs]
    rows = is_complete(evidence, axis=(1, 2))
    complete = targets.take(rows)
    if not (rows.any() and complete.n_persons >= _LEAST_COMPLETE and complete.is_learnable):
        rows = np.asarray(is_complete(evidence, axis=2).any(1))
    return outcome.stack(plain, np.nan_to_num(evidence[rows]), targets.take(rows))


def input_sets(n_inputs: int) -> list[InputSet]:
    """Every set of inputs that a subject can have, the empty one included."""
    if n_inputs > MOST_INPUTS:
        raise InputError(
            f"{n_inputs} inputs is past the limit of {MOST_INPUTS}", "Join some, or leave some out."
        )
    return [inputs for size in range(n_inputs + 1) for inputs in combinations(range(n_inputs), size)]


def evidence_itself(head: Head, evidence: Array) -> Array:
    """The ``finish`` that leaves evidence as it is."""
    return evidence


def through_stacks(
    evidence: Array, head_for: Callable[[InputSet], Head], finish: Callable[[Head, Array], Array]
) -> Array:
    """Stack rows x inputs x width evidence, each row by the head for the inputs that it has.

    ``finish`` turns a head and its evidence into what is wanted of those rows, such as probabilities.
    """
    known = is_complete(evidence, axis=2)
    if known.all():
        head = head_for(tuple(range(known.shape[1])))
        return finish(head, head.evidence(evidence))
    patterns, pattern_of_row = np.unique(known, axis=0, return_inverse=True)
    pieces = []
    for number, pattern in enumerate(patterns):
        head = head_for(tuple(np.flatnonzero(pattern).tolist()))
        pieces.append(finish(head, head.evidence(evidence[pattern_of_row.ravel() == number][:, pattern])))
    return np.concatenate(pieces)[np.argsort(np.argsort(pattern_of_row.ravel(), kind="stable"))]


def stack(
    parts: Sequence[Scored], *, outcome: Outcome, targets: Targets, pooled: bool, priors: object = "training"
) -> Scored:
    """Several inputs' work on one fold, combined. ``targets`` are those of the training rows."""
    held_out = np.stack([part.held_out for part in parts], axis=1)
    evidence = np.stack([part.evidence for part in parts], axis=1)

    @cache
    def head_for(inputs: InputSet) -> Head:
        return fit_stack(held_out, inputs, outcome, targets, priors)

    stacked_held_out = through_stacks(held_out, head_for, evidence_itself)
    return Scored(
        evidence=through_stacks(evidence, head_for, evidence_itself),
        scores=through_stacks(
            evidence, head_for, lambda head, values: _scores(head, values, stacked_held_out, pooled)
        ),
        estimates=through_stacks(evidence, head_for, lambda head, values: head.estimates(values)),
        guesses=through_stacks(evidence, head_for, lambda head, values: head.guesses(values)),
        held_out=stacked_held_out,
    )


def learn_parts(
    prepared: Mapping[str, PreparedPart], outcome: Outcome, targets: Targets, *, pooled: bool, calibrate: bool
) -> Scored:
    """The learn stage of a model on one input, or of a stack of several."""
    first = next(iter(prepared.values()))
    is_stacked = len(prepared) > 1 or not first.in_test.all()
    learnt = {
        name: part.learn(outcome, targets, pooled=pooled, calibrate=calibrate or is_stacked)
        for name, part in prepared.items()
    }
    parts = {name: scored for name, scored in learnt.items() if scored is not None}
    if not parts:
        raise InputError(
            "Too few training subjects have any input that this model takes", "Choose another --cv."
        )
    if not is_stacked:
        return next(iter(parts.values()))
    notes = [f"{name}: {note}" for name, scored in parts.items() for note in scored.notes]
    notes += [
        f"In some folds, too few training subjects have {name}." for name in prepared if name not in parts
    ]
    stacked = stack(
        list(parts.values()), outcome=outcome, targets=targets, pooled=pooled, priors=first.estimator.priors
    )
    return replace(stacked, notes=tuple(notes), parts=parts)
