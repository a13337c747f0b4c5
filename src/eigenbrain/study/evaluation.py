"""Running a study: every model on the same folds, with sites held out and with permutations."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from eigenbrain.arrays import Array, natural_key
from eigenbrain.errors import listing
from eigenbrain.models.fusion import Scored
from eigenbrain.study.candidates import Candidate, study_candidates
from eigenbrain.study.crossval import Runner
from eigenbrain.study.design import Design
from eigenbrain.study.folding import make_folds
from eigenbrain.study.metrics.held_out import HeldOut
from eigenbrain.study.metrics.intervals import estimate_of
from eigenbrain.study.metrics.tables import metric_table
from eigenbrain.study.splits import Folds, Scheme, parse_cv
from eigenbrain.study.units import bootstrap_weights, permutations

#: The runs: the folds that were asked for, each site held out, and the folds on which stacks are compared.
MAIN = "main"
SITES = "sites"
STACKED = "stacked"


@dataclass(frozen=True)
class Run:
    """Every model's work on one set of folds."""

    folds: Folds
    scored: dict[str, list[Scored]] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Study:
    """The raw material of a result."""

    design: Design
    candidates: dict[str, Candidate]
    runs: dict[str, Run]
    notes: list[str]
    #: Each row's weight in the estimate, and then in each bootstrap sample.
    weights: Array
    #: Each tested model's main metric under every permutation of the outcome.
    null_values: dict[str, Array] = field(default_factory=dict)

    @property
    def headline(self) -> str:
        """The model named first, so never the best in hindsight."""
        return next(iter(self.candidates))

    @property
    def baseline(self) -> str | None:
        """The model that reads no imaging, if one ran."""
        return next((name for name, each in self.candidates.items() if not each.reads_imaging), None)

    def held_out(self, model: str, run: str = MAIN) -> HeldOut:
        """A model's predictions in a run."""
        return self.collect(self.runs[run].scored[model], run)

    def collect(self, scored: Sequence[Scored], run: str) -> HeldOut:
        """Any work on the folds of a run, as predictions for each row."""
        folds = self.runs[run].folds
        return HeldOut(
            scores=folds.gather([each.scores for each in scored]),
            estimates=folds.gather([each.estimates for each in scored]),
            observed=self.design.targets.values,
            groups=folds.groups,
            weights=self.weights,
            n_folds=folds.n_folds,
            groups_are_sites=folds.scheme.kind == "site",
        )


def _site_run(design: Design, sites: Array, main: Run, notes: list[str]) -> Run | None:
    names = sorted(set(sites.tolist()), key=natural_key)
    folds = make_folds(design, Scheme("site", column=design.adjustment.site), skip_untrainable=True)
    kept_in = [name for name in names if name not in {fold.name for fold in folds.folds}]
    if kept_in:
        notes.append(
            f"These sites are not held out, because too few would be left to train: {listing(kept_in)}."
        )
    uniform = [name for name in names if np.ptp(design.targets.values[sites == name]) == 0]
    if uniform and design.counts:
        notes.append(
            f"These sites have one class, so they have no AUC and count in accuracy only: {listing(uniform)}."
        )
    if not folds.folds:
        return None
    return main if main.folds.scheme.kind == "site" else Run(folds)


def _stacked_run(design: Design, main: Run, notes: list[str]) -> Run:
    if not main.folds.pooled:
        return main
    # Pooled, the rate of a site or a sex always leans against the subject who was left out of it.
    n_folds = min([5, *design.counts.values()])
    notes.append(
        f"What an input adds is measured on 5x{n_folds} folds, because pooling understates covariates."
    )
    return Run(make_folds(design, Scheme("stratified", n_repeats=5, n_folds=n_folds)))


def plan_runs(design: Design, candidates: dict[str, Candidate], notes: list[str]) -> dict[str, Run]:
    """The folds of every run, which are checked before any model is fitted."""
    main = Run(make_folds(design, parse_cv(design.plan.cv, design.adjustment.site)))
    runs = {MAIN: main}
    if main.folds.pooled:
        notes.append(metric_table(design.outcome).pooling_note)
    if design.sites is not None:
        site_run = _site_run(design, design.sites, main, notes)
        if site_run is not None:
            runs[SITES] = site_run
    has_baseline = len({each.reads_imaging for each in candidates.values()}) > 1
    if has_baseline or any(len(each.inputs) > 1 for each in candidates.values()):
        runs[STACKED] = _stacked_run(design, main, notes)
    return runs


def _null_values(study: Study, runner: Runner, shuffles: Array) -> Array:
    table = metric_table(study.design.outcome)
    unshuffled = replace(study.held_out(runner.name), weights=study.weights[:, :1])
    values = []
    for scores, observed in zip(runner.permute(study.runs[MAIN].folds, shuffles), shuffles):
        shuffled = replace(unshuffled, scores=scores, observed=observed)
        values.append(estimate_of(table.main_draws(shuffled)))
    return np.nan_to_num(values, nan=table.chance)


def run_study(design: Design) -> Study:
    """Fit every model on every fold. The models are embedded one at a time, to spare memory."""
    plan = design.plan
    notes = list(design.cohort.notes)
    candidates = study_candidates(design, notes)
    runs = plan_runs(design, candidates, notes)
    study = Study(
        design=design, candidates=candidates, runs=runs, notes=notes, weights=bootstrap_weights(design)
    )
    shuffles = permutations(design)
    for name, candidate in candidates.items():
        runner = Runner(design, candidate)
        for run in runs.values():
            if name not in run.scored:  # Two runs may be one and the same.
                run.scored[name] = runner.run(run.folds)
        notes += dict.fromkeys(
            f"{name}: {note}" for scored in runs[MAIN].scored[name] for note in scored.notes
        )
        if plan.permutations and name in (plan.named_models or [study.headline]):
            study.null_values[name] = _null_values(study, runner, shuffles)
        del runner
    return study
