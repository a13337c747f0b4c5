"""A result in plain sentences."""

from typing import Any

from eigenbrain.errors import listing
from eigenbrain.models.outcomes import Classes
from eigenbrain.study.evaluation import MAIN, Study
from eigenbrain.study.metrics.tables import METRIC_TITLES, metric_table, with_interval


def beats_chance(study: Study, metrics: dict[str, Any]) -> bool:
    """Whether the interval of a model's main metric lies above chance."""
    table = metric_table(study.design.outcome)
    return table.main in metrics and bool(metrics["intervals"][table.main][0] > table.chance)


def _task(study: Study) -> str:
    outcome = study.design.outcome
    if not isinstance(outcome, Classes):
        return f"predicts {outcome.describe()}"
    if outcome.positive is None:
        return f"tells the classes {outcome.describe()} apart"
    positive = outcome.names[outcome.positive]
    return f"tells {positive} (the positive class) from {outcome.names[1 - outcome.positive]}"


def non_imaging_columns(study: Study) -> list[str]:
    """All that the headline model's imaging was set against."""
    inputs = list(study.candidates[study.headline].inputs.values())
    if study.baseline is not None:
        inputs += study.candidates[study.baseline].inputs.values()
    return list(
        dict.fromkeys(name for each in inputs if not each.is_imaging for name in each.description.regions)
    )


def verdict(study: Study, metrics: dict[str, Any]) -> list[str]:
    """From the headline model's metrics."""
    design = study.design
    table = metric_table(design.outcome)
    title = METRIC_TITLES[table.main]
    low, high = metrics["intervals"][table.main]
    lines = [
        f"The model {study.headline} {_task(study)} with {title} {metrics[table.main]:.3f} "
        f"(95% interval {low:.3f} to {high:.3f}), in {design.n_persons} persons."
    ]
    if not beats_chance(study, metrics):
        lines[0] += f" That is not shown to be better than chance ({table.chance:g})."
    if "p_value" in metrics:
        lines.append(f"Against {design.plan.permutations} permutations, p = {metrics['p_value']:.3g}.")
    if "imaging_adds" in metrics:
        adds = "adds" if metrics["imaging_adds"] else "is not shown to add anything"
        added = METRIC_TITLES[table.added]
        lines.append(
            f"Imaging {adds} to {listing(non_imaging_columns(study))}, which alone give {added} "
            f"{metrics[f'covariates_{table.added}']:.3f}: "
            f"the added {added} is {with_interval(metrics, f'added_{table.added}')}."
        )
    elif study.baseline is None and not design.cohort.source.graphs:
        lines.append(
            "No covariate or site was given, so this does not show that imaging adds to age, sex or site."
        )
    if table.main in metrics.get("held_out_sites", {}) and study.runs[MAIN].folds.scheme.kind != "site":
        lines.append(
            f"With each site held out, {title} is {with_interval(metrics['held_out_sites'], table.main)}."
        )
    return lines
