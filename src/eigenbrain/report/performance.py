"""Figures of how well the models do."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import roc_curve

from eigenbrain.arrays import Array
from eigenbrain.report.style import (
    BLUE,
    GREY,
    THIRD,
    VERMILION,
    WIDE,
    canvas,
    line_style,
    point_style,
    short,
    styled,
)
from eigenbrain.study.metrics.held_out import HeldOut
from eigenbrain.study.metrics.tables import METRIC_TITLES
from eigenbrain.study.patterns import explained_classes
from eigenbrain.study.result import Evaluation

_RATES = np.linspace(0, 1, 201)


def _forest(axes: Any, rows: dict[str, dict[str, Any]], metric: str, chance: float) -> None:
    for place, own in enumerate(rows.values()):
        if metric in own:
            axes.plot(own["intervals"][metric], [place, place], color=BLUE)
            axes.plot(own[metric], place, "o", color=BLUE)
    axes.axvline(chance, color=GREY, linestyle=":")
    axes.set_yticks(range(len(rows)), [short(name) for name in rows])
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel=f"{METRIC_TITLES[metric]}, with 95% interval")
    axes.set_xlim(right=1.01)


def _forests(rows: dict[str, dict[str, Any]], classes: int) -> Figure:
    figure, (left, right) = canvas(WIDE, 0.8 + 0.23 * len(rows), columns=2, sharey=True)
    _forest(left, rows, "auc", 0.5)
    _forest(right, rows, "balanced_accuracy", 1 / classes)
    return figure


@styled
def plot_models(result: Evaluation) -> Figure:
    """Every model on the same folds. The dotted line is chance."""
    return _forests(result.metrics["models"], len(list(result.design.counts)))


@styled
def plot_sites(result: Evaluation) -> Figure | None:
    """The headline model on each site, trained on the other sites. The dotted line is chance."""
    held = result.headline_metrics.get("held_out_sites")
    if held is None:
        return None
    sites = {f"{name} (n = {sum(own['persons'].values())})": own for name, own in held["by_site"].items()}
    return _forests(sites | {"All sites": held}, len(list(result.design.counts)))


def _mean_roc(tested: HeldOut, label: int) -> Array:
    curves = []
    for scores, groups in zip(tested.scores[..., label], tested.groups):
        for group in np.unique(groups):
            rows = groups == group
            if 0 < (actual := tested.observed[rows] == label).mean() < 1:
                false, true, _ = roc_curve(actual, scores[rows], sample_weight=tested.weights[rows, 0])
                curves.append(np.interp(_RATES, false, true))
    return np.mean(curves, axis=0) if curves else np.full(len(_RATES), np.nan)


def _square(title: str, across: str, up: str) -> tuple[Figure, Any]:
    figure, axes = canvas(THIRD, THIRD)
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":")
    axes.set(title=title, xlabel=across, ylabel=up, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    return figure, axes


@styled
def plot_roc(result: Evaluation) -> Figure:
    """ROC curves, averaged over folds."""
    study, design = result.study, result.design
    curves = [(name, name, explained_classes(design)[0]) for name in study.candidates]
    if "positive" not in result.metrics:
        curves = [
            (f"{name} against the rest", study.headline, label) for label, name in enumerate(design.counts)
        ]
    figure, axes = _square("ROC", "1 − specificity", "Sensitivity")
    for index, (title, model, label) in enumerate(curves):
        sensitivities = np.append(0, _mean_roc(study.held_out(model), label))
        axes.plot(np.append(0, _RATES), sensitivities, label=short(title), **line_style(index))
    axes.legend(loc="lower right")
    return figure


@styled
def plot_confusion(result: Evaluation) -> Figure:
    """Persons by true and predicted class, averaged over repeats."""
    counts = np.array([list(row.values()) for row in result.headline_metrics["confusion"].values()])
    shares, names = (
        counts / counts.sum(1, keepdims=True),
        [short(name, 12) for name in list(result.design.counts)],
    )
    figure, axes = canvas(THIRD, THIRD)
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if shares[row, column] > 0.6 else "black"
        axes.text(column + 0.5, row + 0.5, f"{round(count, 1):g}", ha="center", va="center", color=colour)
    axes.set_xticks(np.arange(len(names)) + 0.5, names, rotation=30 * (len(names) > 3))
    axes.set_yticks(np.arange(len(names)) + 0.5, names)
    axes.set(
        title=f"Confusion: {result.study.headline}", xlabel="Predicted", ylabel="True", ylim=(len(names), 0)
    )
    return figure


@styled
def plot_calibration(result: Evaluation) -> Figure:
    """Predicted probability against what was seen, in bins of equal size."""
    tested = result.study.held_out(result.study.headline)
    figure, axes = _square(f"Calibration: {result.study.headline}", "Predicted probability", "Observed share")
    for index, label in enumerate(explained_classes(result.design)):
        predicted = tested.estimates[..., label].ravel()
        actual = np.tile(tested.observed == label, len(tested.estimates))
        weights = np.tile(tested.weights[:, 0], len(tested.estimates))
        bins = np.array_split(np.argsort(predicted), np.clip(len(tested.observed) // 20, 3, 10))
        points = [
            [np.average(values[rows], weights=weights[rows]) for rows in bins]
            for values in (predicted, actual)
        ]
        axes.plot(*points, label=short(list(result.design.counts)[label]), **point_style(index))
    axes.legend(loc="upper left")
    return figure


@styled
def plot_permutations(result: Evaluation) -> Figure | None:
    """The headline model's AUC when the whole procedure is repeated on shuffled labels."""
    null, own = result.study.null_values.get(result.study.headline), result.headline_metrics
    if null is None:
        return None
    figure, axes = canvas(WIDE, 2.2)
    axes.hist(
        null, np.linspace(0, 1, 101), color=BLUE, histtype="stepfilled", label=f"{len(null)} permutations"
    )
    axes.axvline(own["auc"], color=VERMILION, linestyle="--", label=f"True labels, p = {own['p_value']:.3g}")
    axes.set(xlabel="AUC", ylabel="Permutations", xlim=(0, 1.01))
    axes.legend(loc="upper left")
    return figure
