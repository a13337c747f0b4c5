"""Figures of what drives the headline model."""

import warnings
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from eigenbrain.arrays import Array
from eigenbrain.report.style import BLUE, VERMILION, WIDE, canvas, short, styled
from eigenbrain.study.patterns import Explanation, explained_classes
from eigenbrain.study.result import Evaluation

_DIRECTIONS = ((-1, "Decreases", BLUE), (1, "Increases", VERMILION))
_MOST_CLASSES = 6
# The box that the glass brain's outline covers, in millimetres.
_MNI_LOW, _MNI_HIGH = (-90, -126, -72), (90, 90, 108)


def _panels(result: Evaluation, found: Explanation, label: int) -> list[tuple[str, str, list[int]]]:
    """A title, a colour and the strongest features, for decreases and for increases."""
    group, name = next(iter(found.groups)), short(list(result.design.counts)[label])
    return [
        (f"{word} in {short(group)} toward {name}", colour, found.strongest(label, group, direction))
        for direction, word, colour in _DIRECTIONS
    ]


@styled
def plot_pattern(result: Evaluation) -> Figure | None:
    """The strongest decreases and increases. The figure on each bar is its stability over folds."""
    found, labels = result.explanation, explained_classes(result.design)[:_MOST_CLASSES]
    if found is None:
        return None
    figure, grid = canvas(WIDE, 2.9 * len(labels), len(labels), 2, squeeze=False, sharex=True)
    paired = result.design.cohort.description.without_voxels().kind == "connectomes"
    for label, row in zip(labels, grid):
        for axes, (title, colour, chosen) in zip(row, _panels(result, found, label)):
            bars = axes.barh(range(len(chosen)), np.abs(found.pattern[label, chosen]), color=colour)
            axes.bar_label(
                bars, [f"{share:.0%}" for share in found.stability[label, chosen]], padding=2, fontsize=8
            )
            names = [
                " – ".join(short(part, 30 - 8 * paired) for part in found.names[i][: 1 + paired])
                for i in chosen
            ]
            axes.set_yticks(range(len(chosen)), names)
            axes.set(title=title, ylim=(max(len(chosen), 1) - 0.4, -0.6), xmargin=0.18)
            axes.locator_params(axis="x", nbins=4)
    for axes in grid[-1]:
        axes.set_xlabel("Change for one SD of the score")
    return figure


def _draw_brain(figure: Figure, axes: Any, points: Array, strengths: Array, colour: str) -> None:
    """``points`` is features x ends x 3: one end for a region, two for a connection."""
    from nilearn.plotting import plot_glass_brain

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        display = plot_glass_brain(None, display_mode="ortho", figure=figure, axes=axes, colorbar=False)
    for view, panel in display.axes.items():
        plane = [axis for axis in range(3) if axis != "xyz".index(view)]
        for ends, strength in zip(points[..., plane], strengths):
            size = 3 if len(ends) > 1 else 3 + 8 * strength
            panel.ax.plot(
                *ends.T, "o-", color=colour, markersize=size, linewidth=2.5 * strength, alpha=0.8, zorder=2000
            )


@styled
def plot_brain(result: Evaluation) -> Figure | None:
    """The same regions or connections on a glass brain, which assumes that the atlas is in MNI space."""
    found, schema = result.explanation, result.design.cohort.description
    places = schema.coordinates
    if found is None or places is None or ((places < _MNI_LOW) | (places > _MNI_HIGH)).any():
        return None
    regions = np.arange(len(places))
    ends = (
        np.column_stack(np.triu_indices(len(places), 1))
        if not schema.features
        else regions.repeat(len(schema.features))[:, None]
    )
    labels = explained_classes(result.design)[:_MOST_CLASSES]
    figure = Figure((WIDE, 2.0 * len(labels)))
    for row, label in enumerate(labels):
        panels = _panels(result, found, label)
        peak = max(np.abs(found.pattern[label, chosen]).max(initial=1e-300) for _, _, chosen in panels)
        for column, (title, colour, chosen) in enumerate(panels):
            box = (column / 2 + 0.01, 1 - (row + 1) / len(labels), 0.48, 0.85 / len(labels))
            _draw_brain(
                figure, box, places[ends[chosen]], np.abs(found.pattern[label, chosen]) / peak, colour
            )
            figure.text(column / 2 + 0.25, 1 - (row + 0.1) / len(labels), title, ha="center", fontsize=10)
    return figure
