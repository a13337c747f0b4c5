"""The evaluation loop: embed once, prepare once a fold, and learn once a fold and permutation."""

from collections.abc import Mapping
from dataclasses import replace
from math import ceil

import numpy as np

from eigenbrain.arrays import Array, chunks
from eigenbrain.errors import InputError
from eigenbrain.models.fusion import Part, Scored, embed_part, learn_parts
from eigenbrain.models.outcomes import Outcome
from eigenbrain.models.stages import LARGE_COHORT
from eigenbrain.models.targets import Targets
from eigenbrain.runtime import parallel_map, shared, worker_count
from eigenbrain.study.candidates import Candidate
from eigenbrain.study.design import Design
from eigenbrain.study.splits import Fold, Folds

#: Learning is many small steps, which threads take in turns. Processes pay off from this many fits.
_FITS_FOR_PROCESSES = 1500


def _run_fold(
    parts: Mapping[str, Part], fold: Fold, outcome: Outcome, targets: Targets, pooled: bool
) -> Scored:
    prepared = {name: part.prepare(fold.train, fold.test, targets) for name, part in parts.items()}
    return learn_parts(prepared, outcome, targets, pooled=pooled, calibrate=True)


def _permute_fold(
    parts: Mapping[str, Part], fold: Fold, outcome: Outcome, targets: Targets, pooled: bool, shuffles: Array
) -> Array:
    """Shuffles x test rows x width scores, for shuffles x training rows of outcome values."""
    prepared = {name: part.prepare(fold.train, fold.test, targets) for name, part in parts.items()}
    scores = np.zeros((len(shuffles), len(fold.test), targets.width))
    for index, values in enumerate(shuffles):
        shuffled = replace(targets, values=values.astype(targets.values.dtype))
        try:
            scored = learn_parts(prepared, outcome, shuffled, pooled=pooled, calibrate=targets.width > 2)
        except InputError:  # Too few of a class fell in this training set: the fold stays at chance.
            continue
        scores[index] = scored.scores
    return scores


class Runner:
    """One model, embedded once for any number of splits and permutations."""

    def __init__(self, design: Design, candidate: Candidate) -> None:
        self.design = design
        self.name = candidate.name
        parts = {
            name: embed_part(candidate.estimators[name], measured, candidate.confounds)
            for name, measured in candidate.inputs.items()
        }
        self.parts = shared(parts)
        # Folds of few features are small, and faster side by side, until the cohort is twice as large.
        is_narrow = all(0 < each.n_values < LARGE_COHORT for each in candidate.inputs.values())
        self.is_large = len(design.cohort) >= (2 * LARGE_COHORT if is_narrow else LARGE_COHORT)

    def _task(self, fold: Fold, folds: Folds) -> tuple[object, ...]:
        return self.parts, fold, self.design.outcome, self.design.targets.take(fold.train), folds.pooled

    def run(self, folds: Folds) -> list[Scored]:
        """The model's work on each fold."""
        tasks = [self._task(fold, folds) for fold in folds.folds]
        return list(parallel_map(_run_fold, tasks, f"Folds of {self.name}", one_at_a_time=self.is_large))

    def permute(self, folds: Folds, shuffles: Array) -> Array:
        """Shuffles x repeats x rows x width scores, each from the whole procedure on that outcome."""
        n_batches = ceil(worker_count() / len(folds.folds))
        batches = chunks(len(shuffles), ceil(len(shuffles) / n_batches))
        cells = [(fold, batch) for fold in folds.folds for batch in batches]
        results = parallel_map(
            _permute_fold,
            [(*self._task(fold, folds), shuffles[batch][:, fold.train]) for fold, batch in cells],
            f"Permutations of {self.name}",
            one_at_a_time=self.is_large,
            processes=len(shuffles) * len(folds.folds) >= _FITS_FOR_PROCESSES,
        )
        shape = (len(shuffles), folds.scheme.n_repeats, folds.n_rows, self.design.targets.width)
        scores = np.full(shape, np.nan)
        for result, (fold, batch) in zip(results, cells, strict=True):
            scores[batch, fold.repeat, fold.test] = result
        return scores
