"""Figures of how well classes and stages are predicted."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from eigenbrain.arrays import Array, divide
from eigenbrain.models.outcomes import expected_stage
from eigenbrain.report.performance import Performance
from eigenbrain.report.plots.style import (
    BLUE,
    GREY,
    HALF,
    VERMILION,
    Margins,
    canvas,
    class_colour,
    class_names,
    colour,
    colour_bar_beside,
    dash,
    marker,
    room_for,
    short,
    styled,
)
from eigenbrain.study.metrics.held_out import HeldOut
from eigenbrain.study.metrics.intervals import Bounded
from eigenbrain.study.pictures.roc import FALSE_RATES, roc_band, roc_curve

HEIGHT = 3.6
_MOST_POINTS = 300
_LETTERS_ACROSS = 48
#: Past this many classes, a cell of the confusion table has no room for its figures.
_MOST_WRITTEN = 8


def _square(*, title: str, across: str, up: str) -> tuple[Figure, Any]:
    figure, axes = canvas(HALF, HEIGHT, margins=Margins())
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1)
    axes.set(title=title, xlabel=across, ylabel=up, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    return figure, axes


def _draw_curve(axes: Any, curve: Array, **style: Any) -> None:
    axes.plot(np.append(0, FALSE_RATES), np.append(0, curve), **style)


def _draw_class(axes: Any, performance: Performance, label: int, *, title: str, ink: Any) -> None:
    """One class's curve with its band, and the point at which the model calls that class."""
    metrics = performance.metrics
    if "per_class" in metrics:
        metrics = list(metrics["per_class"].values())[label]
    if "auc" not in metrics:
        return
    held_out = performance.held_out
    legend = f"{title}: AUC {metrics['auc']:.2f}"
    _draw_curve(axes, roc_curve(held_out, label), label=legend, color=ink, linewidth=1.8, zorder=3)
    axes.fill_between(FALSE_RATES, *roc_band(held_out, label).T, color=ink, alpha=0.13, linewidth=0)
    if "sensitivity" in metrics and "specificity" in metrics:
        point = (1 - metrics["specificity"], metrics["sensitivity"])
        axes.plot(*point, marker(label), color=ink, markeredgecolor="black", markersize=7, zorder=4)


@styled
def draw_roc(performance: Performance) -> Figure | None:
    """Sensitivity against false alarms, with a 95% band at each point. A mark shows the calls that were made.
    A class is set against all the others."""
    contrasted = performance.contrasted
    if not contrasted or "auc" not in performance.metrics:
        return None
    outcome = performance.outcome
    names = class_names(outcome, most=20)
    figure, axes = _square(
        title=f"ROC: {short(performance.name)}", across="1 − specificity", up="Sensitivity"
    )
    if len(contrasted) == 1:
        [positive] = contrasted
        axes.set_title(f"ROC for {names[positive]}")
        _draw_class(axes, performance, positive, title=short(performance.name, 26), ink=colour(0))
        for index, (name, held_out) in enumerate(performance.rivals.items(), start=1):
            style = {"color": colour(index), "linestyle": dash(index), "linewidth": 1.1}
            _draw_curve(axes, roc_curve(held_out, positive), label=short(name, 26), **style)
    else:
        for label in contrasted:
            _draw_class(axes, performance, label, title=names[label], ink=class_colour(outcome, label))
    axes.legend(loc="lower right")
    return figure


def _whole_persons(counts: Array) -> Array:
    """Mean counts as whole numbers. The largest fractions round up, so that each row keeps its total."""
    whole = np.floor(counts)
    n_short = np.rint((counts - whole).sum(1, keepdims=True))
    ranks = np.argsort(np.argsort(whole - counts, axis=1), axis=1)
    return np.asarray(whole + (ranks < n_short), dtype=int)


@styled
def draw_confusion(performance: Performance) -> Figure | None:
    """The percentage of each true class that was given each call, and how many subjects that is, rounded."""
    confusion = performance.metrics.get("confusion")
    if confusion is None:
        return None
    counts = np.array([list(row.values()) for row in confusion.values()])
    percentages = 100 * divide(counts, counts.sum(1, keepdims=True))
    names = class_names(performance.outcome, most=14)
    room = room_for(names)
    is_crowded = (room - 0.15) * len(names) > HALF - room - 1.1
    margins = Margins(left=room + 0.25, right=0.85, bottom=0.47 + 0.5 * room * is_crowded)
    figure, axes = canvas(HALF, HEIGHT, margins=margins)
    edges = np.arange(len(names) + 1) - 0.5
    mesh = axes.pcolormesh(edges, edges, percentages, cmap="Blues", vmin=0, vmax=100)
    if len(names) <= _MOST_WRITTEN:
        n_persons = _whole_persons(counts)
        for (row, column), percentage in np.ndenumerate(percentages):
            text = f"{round(percentage)}%\nn = {n_persons[row, column]}"
            ink = "white" if percentage > 60 else "black"
            axes.text(column, row, text, ha="center", va="center", color=ink, size=min(10, 36 / len(names)))
    slant = {"rotation": 30, "ha": "right"} if is_crowded else {}
    axes.set_xticks(range(len(names)), names, **slant)
    axes.set_yticks(range(len(names)), names)
    axes.set(title=f"Calls of {short(performance.name)}", xlabel="Predicted class", ylabel="True class")
    axes.invert_yaxis()
    colour_bar_beside(axes, mesh, "% of the true class")
    return figure


def _calibration_points(held_out: HeldOut, label: int) -> tuple[Array, Array, Array]:
    """In bins of equal size: the mean probability of a class, its observed share, and that share's ends."""
    probabilities = held_out.estimates[..., label]
    repeats, rows = np.nonzero(~np.isnan(probabilities))
    order = np.argsort(probabilities[repeats, rows], kind="stable")
    n_bins = np.clip(round(held_out.n_persons) // 20, 3, 10)
    points = []
    for chosen in np.array_split(order, min(n_bins, len(order))):
        weights = held_out.weights[rows[chosen], 0]
        predicted = np.average(probabilities[repeats[chosen], rows[chosen]], weights=weights)
        observed = np.average(held_out.observed[rows[chosen]] == label, weights=weights)
        ends = Bounded(held_out.n_persons / n_bins).interval(observed, error=0)
        points.append([predicted, observed, *ends])
    table = np.array(points)
    return table[:, 0], table[:, 1], table[:, 2:]


@styled
def draw_calibration(performance: Performance) -> Figure | None:
    """Predicted probability against what was seen, in bins of equal size, with 95% intervals. Probabilities
    that can be taken at their word lie on the dotted line."""
    if not performance.contrasted:
        return None
    held_out = performance.held_out.scored_rows().in_population()
    title = f"Calibration: {short(performance.name)}"
    figure, axes = _square(title=title, across="Predicted probability", up="Observed share")
    names = class_names(performance.outcome, most=20)
    for label in performance.contrasted:
        predicted, observed, ends = _calibration_points(held_out, label)
        ink = class_colour(performance.outcome, label)
        axes.vlines(predicted, *ends.T, color=ink, alpha=0.4, linewidth=1)
        axes.plot(predicted, observed, label=names[label], color=ink, marker=marker(label), markersize=5)
    axes.legend(loc="upper left")
    return figure


@styled
def draw_decision_curve(performance: Performance) -> Figure | None:
    """The net benefit of acting on those above each probability (Vickers and Elkin 2006), with a 95% band.
    The model is of use where its curve lies above the others."""
    curve = performance.metrics.get("decision_curve")
    if curve is None:
        return None
    thresholds = curve["thresholds"]
    prevalence = curve["prevalence"]
    ends = np.minimum(curve["intervals"], prevalence).T  # No benefit exceeds finding every case.
    figure, axes = canvas(HALF, HEIGHT, margins=Margins(left=0.75))
    axes.plot(thresholds, curve["net_benefit"], color=BLUE, linewidth=1.8, label=short(performance.name, 20))
    axes.fill_between(thresholds, *ends, color=BLUE, alpha=0.13, linewidth=0)
    if "decision_curve" in performance.baseline:
        benefits = performance.baseline["decision_curve"]["net_benefit"]
        axes.plot(
            thresholds, benefits, color=VERMILION, linestyle="-.", linewidth=1.1, label="Without imaging"
        )
    axes.plot(thresholds, curve["treat_all"], color=GREY, linestyle="--", label="Act on everyone")
    axes.axhline(0, color="black", linestyle=":", label="Act on nobody")
    axes.set(
        xlabel="Threshold probability",
        ylabel="Net benefit",
        xlim=(0, 1),
        ylim=(-0.15 * prevalence, 1.3 * prevalence),
    )
    axes.set_title(f"Decision curve at a prevalence of {100 * prevalence:.3g}%")
    axes.legend(loc="upper center", ncols=2)
    return figure


def draw_groups(axes: Any, performance: Performance, values: Array, labels: Array) -> None:
    """A box and a cloud of points for the values of each class."""
    n_classes = len(class_names(performance.outcome))
    names = class_names(performance.outcome, most=max(4, _LETTERS_ACROSS // n_classes))
    by_class = [values[(labels == label) & ~np.isnan(values)] for label in range(len(names))]
    generator = np.random.default_rng(0)
    for label, class_values in enumerate(by_class):
        shown = generator.permutation(class_values)[:_MOST_POINTS]
        places = label + generator.uniform(-0.18, 0.18, len(shown))
        ink = class_colour(performance.outcome, label)
        axes.plot(places, shown, marker(label), color=ink, markersize=3.5, alpha=0.7, markeredgewidth=0)
    lines = {"color": "black", "linewidth": 2}
    axes.boxplot(
        by_class,
        positions=range(len(names)),
        tick_labels=names,
        widths=0.5,
        showfliers=False,
        medianprops=lines,
    )


@styled
def draw_stages(performance: Performance) -> Figure | None:
    """Each scan's score by its true stage. Boxes hold the middle half."""
    if performance.outcome.kind != "ordered":
        return None
    held_out = performance.first_repeat
    figure, axes = canvas(HALF, HEIGHT, margins=Margins())
    draw_groups(axes, performance, expected_stage(held_out.scores[0]), held_out.observed)
    title = f"Score by stage: {short(performance.name)}"
    axes.set(title=title, xlabel="True stage", ylabel="Expected stage, from 0")
    return figure
