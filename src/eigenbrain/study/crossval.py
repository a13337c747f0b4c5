"""The evaluation loop: embed once, prepare once a fold, and learn once a fold and permutation."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np

from eigenbrain.arrays import Array, chunks
from eigenbrain.errors import InputError
from eigenbrain.models.calibration import fit_log_odds
from eigenbrain.models.stages import LARGE_COHORT, Embedding, Learnt, Split, StagedClassifier
from eigenbrain.models.targets import Targets
from eigenbrain.runtime import parallel_map, worker_count
from eigenbrain.study.design import Candidate, Design
from eigenbrain.study.splits import Fold, Folds


def one_against_rest(evidence: Array) -> Array:
    """Each class's log odds against all the others."""
    others = np.where(np.eye(evidence.shape[-1], dtype=bool), -np.inf, evidence[..., None, :])
    return np.subtract(evidence, np.logaddexp.reduce(others, axis=-1))


@dataclass(frozen=True)
class Outcome:
    """One model on one fold. ``scores`` are what AUC ranks, and ``held_out`` is for the training rows."""

    evidence: Array
    scores: Array
    probabilities: Array
    held_out: Array
    notes: tuple[str, ...] = ()


def _scores(learnt: Learnt, pooled: bool) -> Array:
    # A fold's prior reveals which class was held out. Its calibration is steeper when that subject is a
    # hard one, which would magnify the errors. Neither may reach scores that are pooled.
    if pooled or learnt.evidence.shape[1] == 2:
        return one_against_rest(learnt.evidence / (learnt.spread if pooled else 1))
    return one_against_rest(learnt.head.temperature * (learnt.evidence + learnt.head.log_priors))


def _run_fold(
    model: StagedClassifier, embedding: Embedding, split: Split, targets: Targets, pooled: bool
) -> Outcome:
    learnt = model.learn(model.prepare(embedding, split), targets, split)
    probabilities = learnt.head.probabilities(learnt.evidence)
    return Outcome(
        learnt.evidence, _scores(learnt, pooled), probabilities, np.asarray(learnt.held_out), learnt.notes
    )


def _permute_fold(
    model: StagedClassifier, embedding: Embedding, split: Split, labellings: Array, classes: int, pooled: bool
) -> Array:
    members, scores = model.prepare(embedding, split), np.zeros((len(labellings), len(split.test), classes))
    for index, labels in enumerate(labellings):
        targets = Targets(labels.astype(np.intp), split.persons, classes)
        try:
            if targets.counts.all():
                scores[index] = _scores(model.learn(members, targets, split, calibrate=classes > 2), pooled)
        except InputError:  # Too few of a class fell in this training set: the fold stays at chance.
            continue
    return scores


class Runner:
    """One model, embedded once for any number of splits and permutations."""

    def __init__(self, design: Design, candidate: Candidate) -> None:
        self.design, self.candidate = design, candidate
        self.embedding = candidate.estimator.embed(candidate.data)
        # Folds of few features are small, and faster side by side, until the cohort is twice as large.
        narrow = 0 < np.prod(self.embedding.layout.shape or 0) < LARGE_COHORT
        self.large = len(design.labels) >= LARGE_COHORT * (2 if narrow else 1)

    def _task(self, fold: Fold) -> tuple[StagedClassifier, Embedding, Split]:
        split = Split(fold.train, fold.test, self.design.persons[fold.train], self.candidate.confounds)
        return self.candidate.estimator, self.embedding, split

    def run(self, folds: Folds) -> list[Outcome]:
        tasks = [
            (*self._task(fold), training_targets(self.design, fold), folds.pooled) for fold in folds.folds
        ]
        return list(
            parallel_map(_run_fold, tasks, f"Folds of {self.candidate.name}", one_at_a_time=self.large)
        )

    def permute(self, folds: Folds, labellings: Array) -> Array:
        """Labellings x repeats x rows x classes scores, each from the whole procedure on those labels."""
        classes, count = len(self.design.classes), len(labellings)
        parts = chunks(count, ceil(count / ceil(worker_count() / len(folds.folds))))
        cells = [(fold, part) for fold in folds.folds for part in parts]
        tasks = [
            (*self._task(fold), labellings[part][:, fold.train], classes, folds.pooled)
            for fold, part in cells
        ]
        # Learning is many small steps, which threads would take in turns. Processes pay off on long runs.
        title, long = f"Permutations of {self.candidate.name}", count * len(folds.folds) >= 1500
        results = parallel_map(_permute_fold, tasks, title, one_at_a_time=self.large, processes=long)
        scores = np.empty((count, folds.scheme.repeats, folds.rows, classes))
        for result, (fold, part) in zip(results, cells, strict=True):
            scores[part, fold.repeat, fold.test] = result
        return scores


def training_targets(design: Design, fold: Fold) -> Targets:
    return Targets(design.labels[fold.train], design.persons[fold.train], len(design.classes))


def gather(folds: Folds, values: Sequence[Array]) -> Array:
    """Each fold's test rows x classes as repeats x rows x classes, with NaN for a row that is not tested."""
    whole = np.full((folds.scheme.repeats, folds.rows, values[0].shape[1]), np.nan)
    for fold, part in zip(folds.folds, values):
        whole[fold.repeat, fold.test] = part
    return whole


def stack(design: Design, folds: Folds, *models: Sequence[Outcome]) -> Array:
    """Scores of several models combined, with weights from each fold's held-out training evidence."""
    scores = []
    for fold, *outcomes in zip(folds.folds, *models):
        held_out = np.stack([outcome.held_out for outcome in outcomes], axis=2)
        known = ~np.isnan(held_out).any((1, 2))
        slopes, offsets = fit_log_odds(held_out[known], training_targets(design, fold).take(known))
        scores.append(one_against_rest(np.stack([o.evidence for o in outcomes], axis=2) @ slopes + offsets))
    return gather(folds, scores)
