"""Figures of how well a number is predicted."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from eigenbrain.arrays import Array
from eigenbrain.report.performance import Performance
from eigenbrain.report.plots.style import BLUE, GREY, HALF, VERMILION, Margins, canvas, short, styled

_HEIGHT = 3.8
#: More points than this are drawn as one image, which keeps the page small.
_MOST_SHAPES = 1500


def draw_points(axes: Any, across: Array, up: Array, *, n_in_all: int, **style: Any) -> None:
    """Some points of a cloud of ``n_in_all``, which sets their size."""
    size = np.clip(45 / np.sqrt(n_in_all), 2, 4.5)
    axes.plot(across, up, linestyle="", markersize=size, rasterized=n_in_all > _MOST_SHAPES, **style)


@styled
def draw_predicted(performance: Performance) -> Figure | None:
    """Each scan's prediction, with its 95% range in grey. Exact predictions lie on the dotted line."""
    if performance.outcome.kind != "continuous":
        return None
    held_out = performance.first_repeat
    observed = held_out.observed
    predicted, lower, upper = held_out.estimates[0].T
    n_rows = len(observed)
    figure, axes = canvas(HALF, _HEIGHT, margins=Margins(left=0.75))
    faintness = np.clip(30 / n_rows, 0.04, 0.3)
    axes.vlines(observed, lower, upper, color=GREY, alpha=faintness, rasterized=n_rows > _MOST_SHAPES)
    is_covered = (lower <= observed) & (observed <= upper)
    groups = (("Range holds it", is_covered, BLUE, "o"), ("Range misses it", ~is_covered, VERMILION, "^"))
    for title, rows, ink, shape in groups:
        style = {"color": ink, "marker": shape, "label": f"{title} ({rows.mean():.0%})"}
        draw_points(axes, observed[rows], predicted[rows], n_in_all=n_rows, **style)
    ends = [observed.min(), observed.max()]
    axes.plot(ends, ends, color="black", linestyle=":")
    target = short(performance.outcome.describe())
    title = f"Predicted against observed: {short(performance.name)}"
    axes.set(title=title, xlabel=f"Observed {target}", ylabel=f"Predicted {target}")
    axes.legend(loc="upper left")
    return figure


@styled
def draw_errors(performance: Performance) -> Figure | None:
    """The errors of the same predictions, and the line that fits them. The dotted line is no error."""
    if performance.outcome.kind != "continuous":
        return None
    held_out = performance.first_repeat
    observed = held_out.observed
    errors = held_out.estimates[0, :, 0] - observed
    figure, axes = canvas(HALF, _HEIGHT, margins=Margins(left=0.75))
    draw_points(axes, observed, errors, n_in_all=len(observed), color=BLUE, marker="o", alpha=0.8)
    axes.axhline(0, color="black", linestyle=":")
    if np.ptp(observed) > 0:
        line = np.polynomial.Polynomial.fit(observed, errors, deg=1)
        axes.plot(*line.linspace(2), color=VERMILION, linestyle="--")
    target = short(performance.outcome.describe())
    axes.set(title="How the error leans", xlabel=f"Observed {target}", ylabel="Predicted − observed")
    return figure
