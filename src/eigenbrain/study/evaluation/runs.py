"""Running a study: every model on the same folds, with sites held out and with permutations."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from eigenbrain.arrays import Array, natural_key
from eigenbrain.errors import listing
from eigenbrain.models.fusion import Scored
from eigenbrain.study.design.candidates import Candidate, study_candidates
from eigenbrain.study.design.design import Design
from eigenbrain.study.design.units import bootstrap_weights, permutations
from eigenbrain.study.evaluation.crossval import Runner
from eigenbrain.study.evaluation.folding import folds_for_permutations, make_folds, unmixed, varies_within
from eigenbrain.study.evaluation.learning_curve import N_PARTS, smaller_folds
from eigenbrain.study.evaluation.splits import Folds, Scheme, parse_cv
from eigenbrain.study.metrics.held_out import HeldOut
from eigenbrain.study.metrics.intervals import estimate_of
from eigenbrain.study.metrics.tables import metric_table
from eigenbrain.study.metrics.weightings import Weightings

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
    weights: Weightings
    #: Each tested model's statistic for the true outcome, and under every permutation of it.
    true_values: dict[str, float] = field(default_factory=dict)
    null_values: dict[str, Array] = field(default_factory=dict)
    #: The headline model's learning curve, by how many parts of each training set were used.
    curve: dict[int, Run] = field(default_factory=dict)

    @property
    def examined(self) -> tuple[str, ...]:
        """The models that get permutations and subgroups: those that were named, or else the headline."""
        return self.design.plan.named_models or (self.headline,)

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
        return self.collect(self.runs[run].scored[model], self.runs[run].folds)

    def collect(self, scored: Sequence[Scored], folds: Folds) -> HeldOut:
        """Any work on some folds, as predictions for each row."""
        held_out = HeldOut(
            scores=folds.gather([each.scores for each in scored]),
            estimates=folds.gather([each.estimates for each in scored]),
            guesses=folds.gather([each.guesses for each in scored]),
            observed=self.design.targets.values,
            groups=folds.groups,
            weights=self.weights,
            n_folds=folds.n_folds,
            groups_are_sites=folds.scheme.kind == "site",
        )
        return held_out.at_prevalence(self.design.outcome.population)


def _site_run(design: Design, sites: Array, main: Run, notes: list[str]) -> Run | None:
    if main.folds.scheme.kind == "test set":
        notes.append("No site is held out, because that would train on the test set.")
        return None
    if not varies_within(sites, design.targets.values):
        notes.append(f"No site is held out. {unmixed(design, 'site')}.")
        return None
    names = sorted(set(sites.tolist()), key=natural_key)
    folds = make_folds(design, Scheme("site", column=design.adjustment.site), optional=True)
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


def _unpooled(design: Design, folds: Folds) -> Folds:
    """Folds that can each be scored alone: these, or else stratified ones."""
    if not folds.pooled:
        return folds
    return make_folds(design, Scheme("stratified", n_repeats=5, n_folds=min(5, design.fewest_persons)))


def _stacked_run(design: Design, main: Run, notes: list[str]) -> Run:
    if not main.folds.pooled:
        return main
    # Pooled, the rate of a site or a sex always leans against the subject who was left out of it.
    folds = _unpooled(design, main.folds)
    notes.append(
        f"What an input adds is measured on 5x{folds.n_folds} folds, because pooling understates covariates."
    )
    return Run(folds)


def _plan_curve(design: Design, main: Run, notes: list[str]) -> dict[int, Run]:
    if not design.plan.learning_curve:
        return {}
    whole = Run(_unpooled(design, main.folds)) if main.folds.pooled else main
    curve = {n_parts: Run(folds) for n_parts, folds in smaller_folds(design, whole.folds).items()}
    if not curve:
        notes.append("There is no learning curve, because half of a training set is too few to train on.")
        return {}
    return curve | {N_PARTS: whole}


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


def _permuted_values(study: Study, runner: Runner) -> Array:
    """The test statistic of the true outcome, and then of each permutation."""
    design = study.design
    table = metric_table(design.outcome)
    folds = folds_for_permutations(design, study.runs[MAIN].folds)
    shuffles = permutations(design)
    unshuffled = replace(
        study.held_out(runner.name), groups=folds.groups, weights=study.weights[:, :1], class_weights=None
    )
    is_tested = folds.assignment[..., None] >= 0
    values = []
    for scores, observed in zip(runner.permute(folds, shuffles), shuffles):
        shuffled = replace(unshuffled, scores=np.where(is_tested, scores, np.nan), observed=observed)
        values.append(estimate_of(table.tested_draws(shuffled)))
    return np.nan_to_num(values, nan=table.chance)


def run_study(design: Design) -> Study:
    """Fit every model on every fold. The models are embedded one at a time, to spare memory."""
    notes = list(design.cohort.notes)
    candidates = study_candidates(design, notes)
    runs = plan_runs(design, candidates, notes)
    study = Study(
        design=design,
        candidates=candidates,
        runs=runs,
        notes=notes,
        weights=bootstrap_weights(design),
        curve=_plan_curve(design, runs[MAIN], notes),
    )
    for name, candidate in candidates.items():
        runner = Runner(design, candidate)
        wanted = list(runs.values())
        if name == study.headline:
            wanted += study.curve.values()
        for run in wanted:
            if name not in run.scored:  # Two runs may be one and the same.
                run.scored[name] = runner.run(run.folds)
        notes += dict.fromkeys(
            f"{name}: {note}" for scored in runs[MAIN].scored[name] for note in scored.notes
        )
        if design.plan.permutations and name in study.examined:
            values = _permuted_values(study, runner)
            study.true_values[name] = float(values[0])
            study.null_values[name] = values[1:]
        del runner
    return study
