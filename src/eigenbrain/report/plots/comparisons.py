"""Figures for any outcome: models, inputs and sites side by side, and permutations."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from eigenbrain.models.outcomes import Outcome
from eigenbrain.report.performance import Performance
from eigenbrain.report.plots.style import (
    BLUE,
    GREY,
    VERMILION,
    WIDE,
    Margins,
    canvas,
    class_names,
    room_for,
    short,
    styled,
)
from eigenbrain.report.tables import count_persons, subgroup_rows
from eigenbrain.study.evaluation.result import Evaluation
from eigenbrain.study.metrics.tables import METRIC_TITLES, metric_table

#: Metrics by the title of their row.
Rows = Mapping[str, Mapping[str, Any]]


def _forest(axes: Any, rows: Rows, *, metric: str, title: str, chance: float | None) -> None:
    unknown = [np.nan] * 2
    ends = np.array([metrics["intervals"].get(metric, unknown) for metrics in rows.values()])
    places = np.arange(len(rows))
    axes.hlines(places, *ends.T, color=BLUE)
    axes.plot([metrics.get(metric, np.nan) for metrics in rows.values()], places, "o", color=BLUE)
    axes.locator_params(axis="x", nbins=6)
    if chance is not None:
        axes.axvline(chance, color=GREY, linestyle=":")
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel=f"{title}, with 95% interval")


def _two_panels(rows: Rows) -> tuple[Figure, Any]:
    """Two forests side by side. The left one names the rows."""
    names = [short(name, 40) for name in rows]
    margins = Margins(left=room_for(names), right=0.2, top=0.05, across=0.4)
    figure, (left, right) = canvas(WIDE, 0.6 + 0.22 * len(rows), columns=2, margins=margins)
    left.set_yticks(range(len(rows)), names)
    right.set_yticks([])
    return figure, (left, right)


def _chances(outcome: Outcome) -> dict[str, float]:
    """What metrics come to without any signal, where that is a fixed number."""
    chances = {"auc": 0.5, "r": 0.0, "r2": 0.0, "kappa": 0.0, "spearman": 0.0}
    if class_names(outcome):
        chances["balanced_accuracy"] = 1 / len(class_names(outcome))
    return chances


def _forests(outcome: Outcome, rows: Rows, metrics: Sequence[str] = ()) -> Figure:
    """Two metrics of each row, with their intervals. By default, those in which models are compared."""
    figure, panels = _two_panels(rows)
    for axes, metric in zip(panels, metrics or metric_table(outcome).compared):
        chance = _chances(outcome).get(metric)
        _forest(axes, rows, metric=metric, title=METRIC_TITLES[metric], chance=chance)
        if metric == "mae":
            axes.set_xlim(left=0)
        else:
            axes.set_xlim(right=1.01)
    return figure


@styled
def plot_models(result: Evaluation) -> Figure:
    """Every model on the same folds. A dotted line is chance."""
    return _forests(result.design.outcome, result.metrics["models"])


@styled
def plot_inputs(result: Evaluation) -> Figure | None:
    """Each input of the headline model: alone, in those who have it, and what it adds to the others."""
    inputs = result.headline_metrics.get("inputs")
    if not inputs:
        return None
    metric = metric_table(result.design.outcome).added
    title = METRIC_TITLES[metric]
    figure, (left, right) = _two_panels(inputs)
    _forest(
        left, inputs, metric="alone", title=f"{title} alone", chance=_chances(result.design.outcome)[metric]
    )
    left.set_xlim(right=1.01)
    _forest(right, inputs, metric="added", title=f"Added {title}", chance=0)
    return figure


@styled
def plot_sites(result: Evaluation) -> Figure | None:
    """The headline model on each site, trained on the other sites. A dotted line is chance."""
    overall = result.headline_metrics.get("held_out_sites", {})
    if not overall.get("by_site"):
        return None
    rows = {f"{site} (n = {count_persons(metrics)})": metrics for site, metrics in overall["by_site"].items()}
    return _forests(result.design.outcome, rows | {"All sites": overall})


@styled
def draw_subgroups(performance: Performance) -> Figure | None:
    """The same predictions, group by group. Among many groups, some will differ by luck."""
    if not performance.metrics.get("subgroups"):
        return None
    groups = subgroup_rows(performance.metrics)
    rows = {f"{title} (n = {count_persons(metrics)})": metrics for title, metrics in groups.items()}
    rows["Everyone"] = performance.metrics
    if "sensitivity" in performance.metrics:
        return _forests(performance.outcome, rows, ("sensitivity", "specificity"))
    return _forests(performance.outcome, rows)


@styled
def plot_learning_curve(result: Evaluation) -> Figure | None:
    """The headline model, trained on parts of each training set and tested on the same folds, with 95%
    intervals. If the curve still rises at its end, more subjects would help."""
    curve = result.headline_metrics.get("learning_curve")
    if curve is None:
        return None
    points = curve["points"]
    sizes = [point["persons"] for point in points]
    figure, axes = canvas(WIDE, 2.6, margins=Margins(top=0.1))
    axes.plot(sizes, [point["value"] for point in points], "o-", color=BLUE)
    axes.vlines(sizes, *np.transpose([point["interval"] for point in points]), color=BLUE, alpha=0.5)
    axes.set(xlabel="Subjects trained on", ylabel=METRIC_TITLES[curve["metric"]], xticks=sizes)
    axes.set_xlim(left=0)
    return figure


@styled
def plot_permutations(result: Evaluation) -> Figure | None:
    """The headline model when the whole procedure is repeated on shuffled outcomes. The test may use
    other folds than the table, or take r within folds, so its value can differ a little."""
    null = result.study.null_values.get(result.study.headline)
    table = metric_table(result.design.outcome)
    metrics = result.headline_metrics
    if null is None or "p_value" not in metrics:
        return None
    lowest = 2 * table.chance - 1
    figure, axes = canvas(WIDE, 2.2, margins=Margins(top=0.1))
    bins = np.linspace(lowest, 1, 101)
    axes.hist(null, bins, color=BLUE, histtype="stepfilled", label=f"{len(null)} permutations")
    label = f"True outcomes, p = {metrics['p_value']:.3g}"
    axes.axvline(
        result.study.true_values[result.study.headline], color=VERMILION, linestyle="--", label=label
    )
    axes.set(xlabel=METRIC_TITLES[table.main], ylabel="Permutations", xlim=(lowest, 1.01))
    axes.legend(loc="upper left")
    return figure
