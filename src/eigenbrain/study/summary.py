"""Every figure of a study as plain data: the content of ``metrics.json``."""

from itertools import combinations
from typing import Any

from eigenbrain.arrays import Array, natural_key
from eigenbrain.study.additions import what_each_input_adds, what_imaging_adds
from eigenbrain.study.evaluation import MAIN, SITES, STACKED, Study
from eigenbrain.study.metrics.held_out import HeldOut, Measured
from eigenbrain.study.metrics.intervals import difference
from eigenbrain.study.metrics.tables import metric_table


def _measure(study: Study, held_out: HeldOut) -> Measured:
    return metric_table(study.design.outcome).measure(held_out, study.design.outcome)


def _by_group(study: Study, held_out: HeldOut, groups: Array) -> dict[str, Any]:
    is_scored = held_out.is_scored
    names = sorted(set(groups[is_scored].tolist()) - {""}, key=natural_key)
    return {name: _measure(study, held_out.take(is_scored & (groups == name))).summary for name in names}


def _p_value(study: Study, model: str, metrics: dict[str, Any]) -> float:
    table = metric_table(study.design.outcome)
    null = study.null_values[model]
    n_as_good = int((null >= metrics.get(table.main, table.chance) - 1e-9).sum())
    return (1 + n_as_good) / (1 + len(null))


def _subgroups(study: Study, model: str) -> dict[str, Any]:
    design = study.design
    figures = {}
    if design.sites is not None:
        figures["by_site"] = _by_group(study, study.held_out(model), design.sites)
    sex = design.cohort.sheet.first_named("sex", "gender")
    if sex:
        figures["by_sex"] = _by_group(study, study.held_out(model), design.cohort.sheet.categories(sex))
    if SITES in study.runs and design.sites is not None:
        at_new_sites = study.held_out(model, SITES)
        overall = _measure(study, at_new_sites.scored_rows()).summary
        figures["held_out_sites"] = overall | {"by_site": _by_group(study, at_new_sites, design.sites)}
    return figures


def _model_metrics(study: Study, model: str, measured: Measured) -> dict[str, Any]:
    metrics = dict(measured.summary)
    candidate = study.candidates[model]
    if model in study.null_values:
        metrics["p_value"] = _p_value(study, model, metrics)
    if STACKED in study.runs and candidate.reads_imaging:
        added = what_imaging_adds(study, model)
        metrics["intervals"] |= added.pop("intervals", {})
        metrics |= added
    if len(candidate.inputs) > 1:
        metrics["inputs"] = what_each_input_adds(study, model)
    return metrics | _subgroups(study, model)


def _comparison(study: Study, first: str, second: str, measured: dict[str, Measured]) -> dict[str, Any]:
    smallest = min([study.design.n_persons, *study.design.counts.values()])
    comparison: dict[str, Any] = {"first": first, "second": second}
    for metric in metric_table(study.design.outcome).compared:
        if metric in measured[first].summary and metric in measured[second].summary:
            comparison[metric] = difference(
                measured[first].draws[metric],
                measured[second].draws[metric],
                n_persons=smallest,
                n_folds=study.runs[MAIN].folds.n_folds,
            )
    return comparison


def summarise(study: Study) -> dict[str, Any]:
    """The outcome, each model's metrics, and the paired differences between models."""
    measured = {model: _measure(study, study.held_out(model)) for model in study.candidates}
    return {
        "headline": study.headline,
        **study.design.outcome.summary(),
        "models": {model: _model_metrics(study, model, each) for model, each in measured.items()},
        "comparisons": [_comparison(study, *pair, measured) for pair in combinations(measured, 2)],
    }
