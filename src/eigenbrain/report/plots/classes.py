"""Figures of how well classes and stages are predicted."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import roc_curve

from eigenbrain.arrays import Array, divide
from eigenbrain.models.outcomes import Classes, expected_stage
from eigenbrain.report.plots.style import (
    GREY,
    THIRD,
    WIDE,
    canvas,
    class_colour,
    class_names,
    colour,
    dash,
    marker,
    short,
    styled,
)
from eigenbrain.study.explanation import contrasted_classes
from eigenbrain.study.metrics.held_out import HeldOut
from eigenbrain.study.result import Evaluation

_FALSE_RATES = np.linspace(0, 1, 201)
_MOST_POINTS = 300


def _contrasted(result: Evaluation) -> list[int]:
    """The classes that get a curve. A number has none."""
    outcome = result.design.outcome
    if not isinstance(outcome, Classes):
        return []
    return contrasted_classes(outcome)


def _square(*, title: str, across: str, up: str) -> tuple[Figure, Any]:
    figure, axes = canvas(THIRD, THIRD)
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":")
    axes.set(title=title, xlabel=across, ylabel=up, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    return figure, axes


def _draw_roc(axes: Any, held_out: HeldOut, tested_class: int, **style: Any) -> None:
    """The mean curve of the folds that hold both the class and others."""
    curves = []
    for scores, groups in zip(held_out.scores[..., tested_class], held_out.groups):
        for group in np.unique(groups):
            rows = groups == group
            is_member = held_out.observed[rows] == tested_class
            if is_member.any() and not is_member.all():
                weights = held_out.weights[rows, 0]
                false_rates, true_rates, _ = roc_curve(is_member, scores[rows], sample_weight=weights)
                curves.append(np.interp(_FALSE_RATES, false_rates, true_rates))
    if curves:
        axes.plot(np.append(0, _FALSE_RATES), np.append(0, np.mean(curves, axis=0)), **style)


@styled
def plot_roc(result: Evaluation) -> Figure | None:
    """ROC curves, averaged over folds: of each model, or of each class against the rest."""
    contrasted = _contrasted(result)
    if not contrasted:
        return None
    study = result.study
    figure, axes = _square(title="ROC", across="1 − specificity", up="Sensitivity")
    if len(contrasted) == 1:
        for index, model in enumerate(study.candidates):
            style = {"color": colour(index), "linestyle": dash(index)}
            _draw_roc(axes, study.held_out(model), contrasted[0], label=short(model), **style)
    else:
        axes.set_title(f"ROC: {study.headline}")
        for label, name in enumerate(class_names(result, most=20)):
            style = {"color": class_colour(result, label), "linestyle": dash(label)}
            _draw_roc(axes, study.held_out(study.headline), label, label=name, **style)
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="lower right")
    return figure


@styled
def plot_confusion(result: Evaluation) -> Figure | None:
    """Persons by true and predicted class, averaged over repeats."""
    confusion = result.headline_metrics.get("confusion")
    if confusion is None:
        return None
    counts = np.array([list(row.values()) for row in confusion.values()])
    shares = divide(counts, counts.sum(1, keepdims=True))
    names = class_names(result, most=12)
    figure, axes = canvas(THIRD, THIRD)
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(counts):
        ink = "white" if shares[row, column] > 0.6 else "black"
        axes.text(column + 0.5, row + 0.5, f"{round(count, 1):g}", ha="center", va="center", color=ink)
    centres = np.arange(len(names)) + 0.5
    axes.set_xticks(centres, names, rotation=30 if len(names) > 3 else 0)
    axes.set_yticks(centres, names)
    title = f"Confusion: {result.study.headline}"
    axes.set(title=title, xlabel="Predicted", ylabel="True", ylim=(len(names), 0))
    return figure


def _calibration_points(held_out: HeldOut, label: int) -> tuple[Array, Array]:
    """In bins of equal size, the mean probability of a class, and its observed share."""
    n_repeats, n_rows, _ = held_out.estimates.shape
    probabilities = held_out.estimates[..., label].ravel()
    is_member = np.tile(held_out.observed == label, n_repeats)
    weights = np.tile(held_out.weights[:, 0], n_repeats)
    bins = np.array_split(np.argsort(probabilities), np.clip(n_rows // 20, 3, 10))
    predicted = [np.average(probabilities[rows], weights=weights[rows]) for rows in bins]
    observed = [np.average(is_member[rows], weights=weights[rows]) for rows in bins]
    return np.array(predicted), np.array(observed)


@styled
def plot_calibration(result: Evaluation) -> Figure | None:
    """Predicted probability against what was seen, in bins of equal size."""
    contrasted = _contrasted(result)
    if not contrasted:
        return None
    headline = result.study.headline
    held_out = result.study.held_out(headline).scored_rows()
    title = f"Calibration: {headline}"
    figure, axes = _square(title=title, across="Predicted probability", up="Observed share")
    names = class_names(result, most=20)
    for label in contrasted:
        points = _calibration_points(held_out, label)
        axes.plot(*points, label=names[label], color=class_colour(result, label), marker=marker(label))
    axes.legend(loc="upper left")
    return figure


@styled
def plot_stages(result: Evaluation) -> Figure | None:
    """Each scan's held-out score in the first repeat, by its true stage. Boxes hold the middle half."""
    if result.design.outcome.kind != "ordered":
        return None
    held_out = result.study.held_out(result.study.headline).scored_rows()
    scores = expected_stage(held_out.scores[0])
    names = class_names(result, most=20)
    by_stage = [scores[held_out.observed == label] for label in range(len(names))]
    figure, axes = canvas(WIDE, 2.8)
    generator = np.random.default_rng(0)
    for label, stage_scores in enumerate(by_stage):
        shown = generator.permutation(stage_scores)[:_MOST_POINTS]
        places = label + generator.uniform(-0.18, 0.18, len(shown))
        axes.plot(places, shown, marker(label), color=class_colour(result, label), markersize=3.5, alpha=0.7)
    axes.boxplot(
        by_stage,
        positions=range(len(names)),
        tick_labels=names,
        widths=0.5,
        showfliers=False,
        medianprops={"color": "black", "linewidth": 2},
    )
    title = f"Score by stage: {result.study.headline}"
    axes.set(title=title, xlabel="True stage", ylabel="Expected stage, from 0")
    return figure
