"""Every figure of a study as plain data: the content of ``metrics.json``."""

from itertools import combinations
from typing import Any

from eigenbrain.study.design.design import Design
from eigenbrain.study.evaluation.additions import what_each_input_adds, what_imaging_adds
from eigenbrain.study.evaluation.learning_curve import learning_curve
from eigenbrain.study.evaluation.runs import SITES, STACKED, Study
from eigenbrain.study.metrics.held_out import HeldOut, Measured
from eigenbrain.study.metrics.intervals import difference
from eigenbrain.study.metrics.subgroups import levels, measure_groups, subgroups
from eigenbrain.study.metrics.tables import beats_chance, joined, measure_model, metric_table


def figures_by_group(design: Design, held_out: HeldOut, with_columns: bool = True) -> dict[str, Any]:
    """``by_site`` and ``by_sex``; and ``with_columns``, the ``subgroups`` of covariates and ``--by``."""
    sheet = design.cohort.sheet
    figures = {}
    if design.sites is not None:
        figures["by_site"] = measure_groups(held_out, design.outcome, levels(design.sites))
    sex = sheet.first_named("sex", "gender")
    if sex:
        figures["by_sex"] = measure_groups(held_out, design.outcome, levels(sheet.categories(sex)))
    if design.subgroup_columns and with_columns:
        figures["subgroups"] = subgroups(held_out, design.outcome, sheet, design.subgroup_columns)
    return figures


def _at_new_sites(study: Study, model: str) -> dict[str, Any]:
    design = study.design
    if SITES not in study.runs or design.sites is None:
        return {}
    held_out = study.held_out(model, SITES)
    figures = measure_model(held_out.scored_rows(), design.outcome).summary
    figures["by_site"] = measure_groups(held_out, design.outcome, levels(design.sites))
    return {"held_out_sites": figures}


def _model_metrics(study: Study, model: str, measured: Measured) -> dict[str, Any]:
    design = study.design
    metrics = dict(measured.summary)
    candidate = study.candidates[model]
    if model in study.null_values:
        is_as_good = study.null_values[model] >= study.true_values[model] - 1e-9
        metrics["p_value"] = float((1 + is_as_good.sum()) / (1 + len(is_as_good)))
    if STACKED in study.runs and candidate.reads_imaging:
        metrics = joined(metrics, what_imaging_adds(study, model, beats_chance(design.outcome, metrics)))
    if len(candidate.inputs) > 1:
        metrics["inputs"] = what_each_input_adds(study, model)
    if study.curve and model == study.headline:
        folds = {n_parts: run.folds for n_parts, run in study.curve.items()}
        held_out = {
            n_parts: study.collect(run.scored[model], run.folds) for n_parts, run in study.curve.items()
        }
        metrics["learning_curve"] = learning_curve(design, folds, held_out)
    metrics |= figures_by_group(design, study.held_out(model), with_columns=model in study.examined)
    return metrics | _at_new_sites(study, model)


def _comparison(study: Study, first: str, second: str, measured: dict[str, Measured]) -> dict[str, Any]:
    held_out = study.held_out(first)
    comparison: dict[str, Any] = {"first": first, "second": second}
    for metric in metric_table(study.design.outcome).compared:
        if metric in measured[first].summary and metric in measured[second].summary:
            comparison[metric] = difference(
                measured[first].draws[metric],
                measured[second].draws[metric],
                held_out,
                study.design.fewest_persons,
            )
    return comparison


def summarise(study: Study) -> dict[str, Any]:
    """The outcome, each model's metrics, and the paired differences between models."""
    outcome = study.design.outcome
    measured = {model: measure_model(study.held_out(model), outcome) for model in study.candidates}
    return {
        "headline": study.headline,
        **outcome.summary(),
        "models": {model: _model_metrics(study, model, each) for model, each in measured.items()},
        "comparisons": [_comparison(study, *pair, measured) for pair in combinations(measured, 2)],
    }
