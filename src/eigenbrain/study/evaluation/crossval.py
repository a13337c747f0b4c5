"""The evaluation loop: embed once, prepare once a fold, and learn once a fold and permutation.

A model of plain ridge members solves its folds and permutations together first, and only its head is left.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from eigenbrain.arrays import Array, chunks
from eigenbrain.errors import InputError
from eigenbrain.models.fusion import Part, PreparedPart, Scored, embed_part, learn_parts
from eigenbrain.models.members import Solved
from eigenbrain.models.outcomes import Outcome
from eigenbrain.models.probes import needs_probes
from eigenbrain.models.ranking import ranking_scores
from eigenbrain.models.stages import LARGE_COHORT
from eigenbrain.models.targets import LEAST_A_CLASS, Targets
from eigenbrain.runtime import parallel_map, shared, worker_count
from eigenbrain.runtime.sharing import Shared
from eigenbrain.study.design.candidates import Candidate
from eigenbrain.study.design.design import Design
from eigenbrain.study.evaluation.splits import Fold, Folds

#: Learning is many small steps, which threads take in turns. Processes pay off from this many fits.
_FITS_FOR_PROCESSES = 1500
#: The scores that one task may hold for each member, over its folds and permutations.
_SCORES_AT_ONCE = 12_000_000
#: Below this many permutations, a task would spend its time on what does not depend on them.
_LEAST_SHUFFLES = 100
#: For each input, its members that are solved already.
_SolvedParts = Mapping[str, Mapping[str, Solved]]


@dataclass(frozen=True)
class _Model:
    """All that the work on any fold needs. ``targets`` are those of the whole cohort."""

    parts: Mapping[str, Part]
    outcome: Outcome
    targets: Targets

    def solve(self, folds: Sequence[Fold], outcomes: Sequence[Targets]) -> list[_SolvedParts]:
        rows = [(fold.train, fold.test) for fold in folds]
        by_part = [part.solve_folds(rows, self.targets, outcomes) for part in self.parts.values()]
        return [dict(zip(self.parts, of_fold)) for of_fold in zip(*by_part)]

    def prepare(self, fold: Fold, solved: _SolvedParts) -> dict[str, PreparedPart]:
        targets = self.targets.take(fold.train)
        return {
            name: part.prepare(fold.train, fold.test, targets, solved[name])
            for name, part in self.parts.items()
        }

    def learn(
        self,
        prepared: Mapping[str, PreparedPart],
        position: int,
        targets: Targets,
        pooled: bool,
        calibrate: bool,
    ) -> Scored:
        ready = {name: part.for_outcome(position) for name, part in prepared.items()}
        return learn_parts(ready, self.outcome, targets, pooled=pooled, calibrate=calibrate)

    def ranks_at_once(self, pooled: bool) -> bool:
        """Whether permutations only need two classes ranked within each fold, by solved members."""
        first, *others = self.parts.values()
        is_whole = not others and bool(first.available.all())
        return is_whole and first.estimator.solves_folds and self.targets.width == 2 and not pooled


def _run_fold(model: _Model, fold: Fold, solved: _SolvedParts, pooled: bool) -> Scored:
    return model.learn(model.prepare(fold, solved), 0, model.targets.take(fold.train), pooled, calibrate=True)


def _surely_learnable(labels: Array, targets: Targets) -> bool:
    """Whether both classes have enough persons under each of some shuffles x rows labels."""
    in_second = labels @ targets.weights
    return bool(min(in_second.min(), targets.n_persons - in_second.max()) >= LEAST_A_CLASS)


def _permute_fold(model: _Model, fold: Fold, solved: _SolvedParts, pooled: bool, shuffles: Array) -> Array:
    """Shuffles x test rows x width scores, for shuffles x training rows of outcome values."""
    prepared = model.prepare(fold, solved)
    targets = model.targets.take(fold.train)
    if model.ranks_at_once(pooled) and _surely_learnable(shuffles, targets):
        [part] = prepared.values()
        weighting = part.estimator.head_settings().weighting
        return ranking_scores(part.solved, part.split, targets, shuffles, weighting)
    scores = np.zeros((len(shuffles), len(fold.test), targets.width))
    for position, values in enumerate(shuffles):
        shuffled = replace(targets, values=values)
        try:
            scored = model.learn(prepared, position, shuffled, pooled, calibrate=targets.width > 2)
        except InputError:  # Too few of a class fell in this training set: the fold stays at chance.
            continue
        scores[position] = scored.scores
    return scores


def _permute_folds(model: _Model, folds: Sequence[Fold], pooled: bool, shuffles: Array) -> list[Array]:
    """``_permute_fold`` for some folds, with shuffles x rows of the whole cohort."""
    shuffles = shuffles.astype(model.targets.values.dtype)
    solved = model.solve(folds, [replace(model.targets, values=values) for values in shuffles])
    return [
        _permute_fold(model, fold, of_fold, pooled, shuffles[:, fold.train])
        for fold, of_fold in zip(folds, solved)
    ]


class Runner:
    """One model, embedded once for any number of splits and permutations."""

    def __init__(self, design: Design, candidate: Candidate) -> None:
        self.name = candidate.name
        self.design = design
        self.candidate = candidate
        self._shared: Shared | None = None
        self._has_probes = False
        # Folds of few features are small, and faster side by side, until the cohort is twice as large.
        is_narrow = all(0 < each.n_values < LARGE_COHORT for each in candidate.inputs.values())
        self.is_large = len(design.cohort) >= (2 * LARGE_COHORT if is_narrow else LARGE_COHORT)

    def _embedded(self, probes: bool) -> Shared:
        """The model, as tasks get it. It is embedded again only if it lacks probes that are now needed."""
        if self._shared is None or (probes and not self._has_probes):
            self._shared = None
            candidate = self.candidate
            parts = {
                name: embed_part(candidate.estimators[name], measured, candidate.confounds, probes)
                for name, measured in candidate.inputs.items()
            }
            self._shared = shared(_Model(parts, self.design.outcome, self.design.targets))
            self._has_probes = probes
        return self._shared

    def _needs_probes(self, folds: Folds) -> bool:
        if self.design.plan.permutations:  # Scan length goes with some of them by chance.
            return True
        return any(
            needs_probes(measured, fold.train, self.design.targets.take(fold.train))
            for measured in self.candidate.inputs.values()
            for fold in folds.folds
        )

    def run(self, folds: Folds) -> list[Scored]:
        """The model's work on each fold."""
        model = self._embedded(self._needs_probes(folds))
        solved = model.value.solve(folds.folds, [self.design.targets])
        tasks = [(model, fold, of_fold, folds.pooled) for fold, of_fold in zip(folds.folds, solved)]
        return list(parallel_map(_run_fold, tasks, f"Folds of {self.name}", one_at_a_time=self.is_large))

    def _cells(self, folds: Folds, n_shuffles: int) -> list[tuple[Sequence[Fold], slice]]:
        """Tasks of some folds and some shuffles: as large as memory allows, and enough for every worker."""
        n_folds = 1
        most_shuffles = n_shuffles
        if any(estimator.solves_folds for estimator in self.candidate.estimators.values()):
            n_columns = len(self.design.targets.completion)
            most_fits = max(1, _SCORES_AT_ONCE // (folds.n_rows * n_columns))
            n_folds = max(1, min(len(folds.folds), most_fits // min(n_shuffles, _LEAST_SHUFFLES)))
            most_shuffles = most_fits // n_folds
        groups = [folds.folds[some] for some in chunks(len(folds.folds), n_folds)]
        n_batches = max(ceil(worker_count() / len(groups)), ceil(n_shuffles / most_shuffles))
        return [
            (group, batch) for group in groups for batch in chunks(n_shuffles, ceil(n_shuffles / n_batches))
        ]

    def permute(self, folds: Folds, shuffles: Array) -> Array:
        """Shuffles x repeats x rows x width scores, each from the whole procedure on that outcome.

        Where two classes are compared within folds only, the scores may just have the right order there.
        """
        model = self._embedded(probes=True)
        cells = self._cells(folds, len(shuffles))
        is_long = len(shuffles) * len(folds.folds) >= _FITS_FOR_PROCESSES
        results = parallel_map(
            _permute_folds,
            [(model, group, folds.pooled, shuffles[batch]) for group, batch in cells],
            f"Permutations of {self.name}",
            one_at_a_time=self.is_large,
            processes=is_long and not model.value.ranks_at_once(folds.pooled),
        )
        shape = (len(shuffles), folds.scheme.n_repeats, folds.n_rows, self.design.targets.width)
        scores = np.full(shape, np.nan)
        for of_folds, (group, batch) in zip(results, cells, strict=True):
            for fold, of_fold in zip(group, of_folds):
                scores[batch, fold.repeat, fold.test] = of_fold
        return scores
