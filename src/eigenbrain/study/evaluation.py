"""A whole evaluation: every model on the same folds, with comparisons, confounds and permutations."""

from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np

from eigenbrain.arrays import Array, natural_key
from eigenbrain.errors import listing
from eigenbrain.models.layout import describe
from eigenbrain.study.crossval import Outcome, Runner, gather, stack
from eigenbrain.study.design import COVARIATES, Candidate, Design, require_settings_used
from eigenbrain.study.metrics import Tested, class_aucs, difference, measure
from eigenbrain.study.patterns import Explanation, explain
from eigenbrain.study.splits import Folds, Scheme, parse_cv
from eigenbrain.study.units import Units

MAIN, SITES, STACKED = "main", "sites", "stacked"


@dataclass(frozen=True)
class Run:
    """Every model's outcomes on one set of folds."""

    folds: Folds
    outcomes: dict[str, list[Outcome]] = field(default_factory=dict)

    def gathered(self, model: str, what: str) -> Array:
        """Repeats x rows x classes ``scores`` or ``probabilities``."""
        return gather(self.folds, [getattr(outcome, what) for outcome in self.outcomes[model]])


@dataclass(frozen=True)
class Study:
    """The raw material of a result. ``runs`` holds the main folds, and held-out sites if there are sites."""

    design: Design
    candidates: dict[str, Candidate]
    runs: dict[str, Run]
    #: Each tested model's AUC under every permutation of the labels.
    null_aucs: dict[str, Array]
    notes: list[str]
    #: Each row's weight in the estimate, and then in each bootstrap sample.
    weights: Array

    @property
    def headline(self) -> str:
        """The model named first, so never the best in hindsight."""
        return next(iter(self.candidates))

    def tested(self, model: str, run: str = MAIN, scores: Array | None = None) -> Tested:
        own = self.runs[run]
        scores = own.gathered(model, "scores") if scores is None else scores
        return Tested(
            scores, own.gathered(model, "probabilities"), self.design.labels, own.folds.groups, self.weights
        )

    def explanation(self) -> Explanation | None:
        """The activation pattern of the headline model, if it reads imaging."""
        if self.headline == COVARIATES:
            return None
        cohort, run = self.design.cohort, self.runs[MAIN]
        data, layout = describe(
            cohort.data, (cohort.description.without_voxels().kind,), self.candidates[self.headline].estimator
        )
        held_out = [outcome.held_out for outcome in run.outcomes[self.headline]]
        return explain(data, cohort.description, layout, [fold.train for fold in run.folds.folds], held_out)


def plan_runs(design: Design, with_covariates: bool, notes: list[str]) -> dict[str, Run]:
    """The folds of every run, which are checked before any model is fitted."""
    plan = design.plan
    runs = {MAIN: Run(design.folds(scheme := parse_cv(plan.cv, plan.site)))}
    if runs[MAIN].folds.pooled:
        notes.append("The folds lack classes, so AUC pools their scores, which hold no class prior.")
    if design.sites is not None:
        names = sorted(set(design.sites.tolist()), key=natural_key)
        folds = design.folds(Scheme("site", column=plan.site), skip_untrainable=True)
        if folds.folds:
            runs[SITES] = runs[MAIN] if scheme.kind == "site" else Run(folds)
        if kept := [name for name in names if name not in {fold.name for fold in folds.folds}]:
            notes.append(
                "These sites are not held out, because too few persons would "
                f"be left to train: {listing(kept)}."
            )
        if single := [name for name in names if np.ptp(design.labels[design.sites == name]) == 0]:
            notes.append(
                "These sites have one class, so they have no AUC and "
                f"count in accuracy only: {listing(single)}."
            )
    if with_covariates:
        runs[STACKED] = runs[MAIN]
        # Pooled, the rate of a site or a sex always leans against the subject who was left out of it.
        if runs[MAIN].folds.pooled:
            count = min(5, *design.counts.values())
            runs[STACKED] = Run(design.folds(Scheme("stratified", 5, count)))
            notes.append(
                f"What imaging adds is measured on 5x{count} folds, "
                "because pooling understates the covariates."
            )
    return runs


def run_study(design: Design) -> Study:
    """Fit every model on every fold. The models are embedded one at a time, to spare memory."""
    plan, notes, units = design.plan, list(design.cohort.notes), Units(design.labels, design.persons)
    names = design.model_names(notes)
    require_settings_used(plan.settings, names)
    candidates = {name: design.candidate(name) for name in names}
    runs = plan_runs(design, COVARIATES in names and len(names) > 1, notes)
    study = Study(design, candidates, runs, {}, notes, units.bootstrap(plan.seed))
    shuffled = units.permutations(plan.permutations, design.sites, plan.seed)
    for name, candidate in candidates.items():
        runner = Runner(design, candidate)
        for run in runs.values():
            if name not in run.outcomes:
                run.outcomes[name] = runner.run(run.folds)
        notes += dict.fromkeys(
            f"{name}: {note}" for outcome in runs[MAIN].outcomes[name] for note in outcome.notes
        )
        if plan.permutations and name in (plan.named_models or names[:1]):
            scores = runner.permute(runs[MAIN].folds, shuffled)
            groups, once = runs[MAIN].folds.groups, study.weights[:, :1]
            aucs = [class_aucs(own, labels, groups, once) for own, labels in zip(scores, shuffled)]
            study.null_aucs[name] = np.nan_to_num(aucs, nan=0.5).mean((1, 2))
        del runner
    return study


def _by_group(study: Study, tested: Tested, values: Array) -> dict[str, Any]:
    design = study.design
    scored = ~np.isnan(tested.scores[0, :, 0])
    names = sorted(set(values[scored].tolist()) - {""}, key=natural_key)
    return {name: measure(tested.take(values == name), design.classes, design.positive)[0] for name in names}


def _added(study: Study, name: str) -> dict[str, Any]:
    run = study.runs[STACKED]
    alone = study.tested(COVARIATES, STACKED).auc()
    scores = stack(study.design, run.folds, run.outcomes[name], run.outcomes[COVARIATES])
    together = study.tested(name, STACKED, scores).auc()
    gap = difference(together, alone, min(study.design.counts.values()))
    return gap | {"covariates_auc": float(alone[0]), "stacked_auc": float(together[0])}


def _model_metrics(study: Study, name: str) -> tuple[dict[str, Any], dict[str, Array]]:
    design, tested = study.design, study.tested(name)
    metrics, draws = measure(tested, design.classes, design.positive)
    if name in study.null_aucs:
        null = study.null_aucs[name]
        metrics["p_value"] = (1 + int((null >= metrics["auc"] - 1e-9).sum())) / (1 + len(null))
    if STACKED in study.runs and name != COVARIATES:
        added = _added(study, name)
        metrics["added_auc"], metrics["intervals"]["added_auc"] = (
            added.pop("difference"),
            added.pop("interval"),
        )
        metrics |= added | {"imaging_adds": bool(metrics["intervals"]["added_auc"][0] > 0)}
    if design.sites is not None:
        metrics["by_site"] = _by_group(study, tested, design.sites)
    if sex := design.cohort.sheet.first_named("sex", "gender"):
        metrics["by_sex"] = _by_group(study, tested, design.cohort.sheet.categories(sex))
    if SITES in study.runs and design.sites is not None:
        held = study.tested(name, SITES)
        overall = measure(held.take(~np.isnan(held.scores[0, :, 0])), design.classes, design.positive)[0]
        metrics["held_out_sites"] = overall | {"by_site": _by_group(study, held, design.sites)}
    return metrics, draws


def summarise(study: Study) -> dict[str, Any]:
    """Every figure of a study as plain data."""
    design, measured = study.design, {name: _model_metrics(study, name) for name in study.candidates}
    least = min(design.counts.values())
    comparisons = [
        {"first": first, "second": second}
        | {
            m: difference(measured[first][1][m], measured[second][1][m], least)
            for m in ("auc", "balanced_accuracy")
        }
        for first, second in combinations(measured, 2)
    ]
    return {
        "headline": study.headline,
        "classes": list(design.classes),
        **({} if design.positive is None else {"positive": design.classes[design.positive]}),
        "models": {name: metrics for name, (metrics, _) in measured.items()},
        "comparisons": comparisons,
    }
