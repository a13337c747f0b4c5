"""Figures of how well a number is predicted."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from eigenbrain.arrays import Array
from eigenbrain.report.plots.style import BLUE, GREY, VERMILION, WIDE, canvas, short, styled
from eigenbrain.study.result import Evaluation

_HEIGHT = 3.8
#: More points than this are drawn as one image, which keeps the page small.
_MOST_SHAPES = 1500


def _first_repeat(result: Evaluation) -> tuple[Array, Array]:
    """The observed values, and rows x (prediction, lower end, upper end) of the headline model.

    A mean over repeats would look better than any one model is.
    """
    held_out = result.study.held_out(result.study.headline).scored_rows()
    return held_out.observed, held_out.estimates[0]


def _draw_points(axes: Any, across: Array, up: Array, *, n_in_all: int, **style: Any) -> None:
    size = np.clip(45 / np.sqrt(n_in_all), 2, 4.5)
    axes.plot(across, up, linestyle="", markersize=size, rasterized=n_in_all > _MOST_SHAPES, **style)


@styled
def plot_predicted(result: Evaluation) -> Figure | None:
    """Each scan's held-out prediction in the first repeat, with its 95% range. The dotted line is exact."""
    if result.design.outcome.kind != "continuous":
        return None
    observed, estimates = _first_repeat(result)
    predicted, lower, upper = estimates.T
    n_rows = len(observed)
    figure, axes = canvas(WIDE / 2, _HEIGHT)
    faintness = np.clip(30 / n_rows, 0.04, 0.3)
    axes.vlines(observed, lower, upper, color=GREY, alpha=faintness, rasterized=n_rows > _MOST_SHAPES)
    is_covered = (lower <= observed) & (observed <= upper)
    groups = (("Range holds it", is_covered, BLUE, "o"), ("Range misses it", ~is_covered, VERMILION, "^"))
    for title, rows, ink, shape in groups:
        style = {"color": ink, "marker": shape, "label": f"{title} ({rows.mean():.0%})"}
        _draw_points(axes, observed[rows], predicted[rows], n_in_all=n_rows, **style)
    ends = [observed.min(), observed.max()]
    axes.plot(ends, ends, color="black", linestyle=":")
    target = short(result.design.outcome.describe())
    title = f"Predicted against observed: {result.study.headline}"
    axes.set(title=title, xlabel=f"Observed {target}", ylabel=f"Predicted {target}")
    axes.legend(loc="upper left")
    return figure


@styled
def plot_errors(result: Evaluation) -> Figure | None:
    """The errors of the same predictions, and the line that fits them. The dotted line is no error."""
    if result.design.outcome.kind != "continuous":
        return None
    observed, estimates = _first_repeat(result)
    errors = estimates[:, 0] - observed
    figure, axes = canvas(WIDE / 2, _HEIGHT)
    _draw_points(axes, observed, errors, n_in_all=len(observed), color=BLUE, marker="o", alpha=0.8)
    axes.axhline(0, color="black", linestyle=":")
    line = np.polynomial.Polynomial.fit(observed, errors, deg=1)
    axes.plot(*line.linspace(2), color=VERMILION, linestyle="--")
    target = short(result.design.outcome.describe())
    axes.set(title="How the error leans", xlabel=f"Observed {target}", ylabel="Predicted − observed")
    return figure
