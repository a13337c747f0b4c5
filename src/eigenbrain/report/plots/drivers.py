"""Figures of what drives the headline model."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from eigenbrain.arrays import Array
from eigenbrain.maps.patterns import FALL, RISE, Pattern
from eigenbrain.report.plots.style import BLUE, VERMILION, WIDE, canvas, short, styled
from eigenbrain.study.result import Evaluation

_SIDES = ((FALL, "Decreases", BLUE), (RISE, "Increases", VERMILION))
_MOST_DIRECTIONS = 6
#: The box that the glass brain's outline covers, in millimetres.
_MNI_LOW = (-90, -126, -72)
_MNI_HIGH = (90, 90, 108)


@dataclass(frozen=True, kw_only=True)
class _Panel:
    """The features of one input that fall, or that rise, most with one score."""

    pattern: Pattern
    title: str
    colour: str
    features: list[int]
    strengths: Array
    stabilities: Array


def _panel_rows(result: Evaluation) -> list[list[_Panel]]:
    """For each input and direction, the panels of decreases and of increases."""
    explanation = result.explanation
    if explanation is None:
        return []
    rows = []
    for name, pattern in explanation.patterns.items():
        prefix = f"{short(name, 16)}: " if len(result.design.inputs) > 1 else ""
        for signal, direction in enumerate(explanation.directions[:_MOST_DIRECTIONS]):
            row = []
            for side, word, colour in _SIDES:
                features = pattern.strongest(signal, side)
                panel = _Panel(
                    pattern=pattern,
                    title=f"{prefix}{word} {short(direction.phrase)}",
                    colour=colour,
                    features=features,
                    strengths=np.abs(pattern.standardised[signal, features]),
                    stabilities=pattern.stability[signal, features],
                )
                row.append(panel)
            rows.append(row)
    return rows


def _draw_bars(axes: Any, panel: _Panel) -> None:
    measured = panel.pattern.measured
    names = measured.feature_names()
    titles = []
    for feature in panel.features:
        first, second = names[feature]
        titles.append(measured.feature_title((short(first, 26), short(second, 22))))
    places = range(len(titles))
    bars = axes.barh(places, panel.strengths, color=panel.colour)
    axes.bar_label(bars, [f"{share:.0%}" for share in panel.stabilities], padding=2, fontsize=8)
    axes.set_yticks(places, titles, fontsize=8)
    axes.set_title(panel.title, loc="right")
    axes.set(ylim=(max(len(titles), 1) - 0.4, -0.6), xmargin=0.25)
    axes.locator_params(axis="x", nbins=4)
    if not titles:
        axes.text(0.5, 0.5, "None", ha="center", color=panel.colour, transform=axes.transAxes)


@styled
def plot_pattern(result: Evaluation) -> Figure | None:
    """The strongest decreases and increases among all features. The figure on a bar is its stability."""
    rows = _panel_rows(result)
    if not rows:
        return None
    figure, grid = canvas(WIDE, 0.4 + 2.5 * len(rows), rows=len(rows), columns=2, squeeze=False, sharex=True)
    for row_axes, row in zip(grid, rows):
        for axes, panel in zip(row_axes, row):
            _draw_bars(axes, panel)
    figure.supxlabel("Change in SDs of the feature, for one SD of the score", fontsize=9)
    return figure


def _mni_coordinates(pattern: Pattern) -> Array | None:
    """Each region's place, if all lie within the glass brain."""
    places = pattern.measured.description.coordinates
    if places is None or ((places < _MNI_LOW) | (places > _MNI_HIGH)).any():
        return None
    return places


def _draw_brain(figure: Figure, box: Any, panel: _Panel, *, places: Array, peak: float) -> None:
    from nilearn.plotting import plot_glass_brain  # Slow to import.

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        display = plot_glass_brain(None, display_mode="ortho", figure=figure, axes=box, colorbar=False)
    # Features x ends x 3: one end for a region, and two for a connection.
    points = places[panel.pattern.measured.feature_regions()[panel.features]]
    for view, projection in display.axes.items():
        plane = [axis for axis in range(3) if axis != "xyz".index(view)]
        for ends, strength in zip(points[..., plane], panel.strengths / peak):
            size = 3 if len(ends) > 1 else 3 + 8 * strength
            style = {"color": panel.colour, "markersize": size, "linewidth": 2.5 * strength}
            projection.ax.plot(*ends.T, "o-", alpha=0.8, zorder=2000, **style)


@styled
def plot_brain(result: Evaluation) -> Figure | None:
    """The same regions or connections on a glass brain, which assumes that the atlas is in MNI space."""
    placed = [(row, _mni_coordinates(row[0].pattern)) for row in _panel_rows(result)]
    rows = [(row, places) for row, places in placed if places is not None]
    if not rows:
        return None
    figure = Figure((WIDE, 2.0 * len(rows)))
    height = 1 / len(rows)
    for number, (row, places) in enumerate(rows):
        peak = max(panel.strengths.max(initial=1e-12) for panel in row)
        bottom = 1 - (number + 1) * height
        for left, panel in zip((0.0, 0.5), row):
            _draw_brain(figure, (left + 0.01, bottom, 0.48, 0.85 * height), panel, places=places, peak=peak)
            figure.text(left + 0.25, bottom + 0.9 * height, panel.title, ha="center", fontsize=10)
    return figure
