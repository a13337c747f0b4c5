"""Figures of what drives the headline model."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy.spatial.distance import squareform

from eigenbrain.arrays import Array
from eigenbrain.maps.patterns import FALL, RISE
from eigenbrain.report.drivers import UNIT, Driver, drivers_of
from eigenbrain.report.plots.brain import SCALE, STEEP_SCALE, brain_rows
from eigenbrain.report.plots.slices import Slices, region_slices, voxel_slices
from eigenbrain.report.plots.style import (
    BLUE,
    VERMILION,
    WIDE,
    Margins,
    canvas,
    colour_bar_beside,
    name_regions,
    room_for,
    short,
    styled,
)
from eigenbrain.study.evaluation.result import Evaluation

_SIDES = ((FALL, "Falls", BLUE), (RISE, "Rises", VERMILION))
_MOST_NAMED = 24


def _bar_titles(driver: Driver, side: int) -> list[str]:
    measured = driver.pattern.measured
    names = [driver.feature_names[feature] for feature in driver.pattern.strongest(driver.signal, side)]
    return [measured.feature_title((short(first, 26), short(second, 22))) for first, second in names]


def _draw_bars(axes: Any, driver: Driver, side: int, *, ink: str, longest: float) -> None:
    changes = driver.changes[driver.pattern.strongest(driver.signal, side)]
    places = np.arange(len(changes))
    axes.hlines(places, 0, np.abs(changes), color=ink, linewidth=10)
    # Plain text is quicker to draw than ticks.
    for place, title, change in zip(places, _bar_titles(driver, side), changes):
        axes.text(-0.04 * longest, place, title, ha="right", va="center", fontsize=8)
        axes.text(
            abs(change) + 0.03 * longest, place, f"{change:+.2f}".replace("-", "−"), va="center", fontsize=8
        )
    if not changes.size:
        axes.text(0.1 * longest, 0, "None", va="center", fontsize=8)
    axes.set(xlim=(0, 1.3 * longest), xticks=[], yticks=[])
    axes.spines["bottom"].set_visible(False)


@styled
def plot_pattern(result: Evaluation) -> Figure | None:
    """The features that fall most, and that rise most, as the model's score rises. Each figure is a change in
    standard deviations of the feature, for one standard deviation of the score."""
    drivers = drivers_of(result)
    if not drivers:
        return None
    left, right = (
        max(1.2, room_for([title for driver in drivers for title in _bar_titles(driver, side)], size=8))
        for side in (FALL, RISE)
    )
    shrinking = min(1, (WIDE - 2) / (left + right))
    margins = Margins(left=left * shrinking, across=right * shrinking + 0.1, bottom=0.05, down=0.45)
    n_bars = max(3, *(len(_bar_titles(driver, side)) for driver in drivers for side in (FALL, RISE)))
    height = len(drivers) * (0.45 + 0.19 * n_bars)
    figure, grid = canvas(WIDE, height, rows=len(drivers), columns=2, squeeze=False, margins=margins)
    longest = max(np.abs(driver.changes).max(initial=0.01) for driver in drivers)
    for row, driver in zip(grid, drivers):
        for axes, (side, word, ink) in zip(row, _SIDES):
            _draw_bars(axes, driver, side, ink=ink, longest=longest)
            axes.set_ylim(n_bars - 0.4, -0.6)
            axes.set_title(short(driver.titled(word), 50), loc="right")
    return figure


def _regional_map(driver: Driver) -> tuple[str, Array]:
    """What a region is coloured by, and its values."""
    description = driver.pattern.measured.description
    features = np.arange(len(driver.changes))
    if not description.features:
        return "Each region's strongest connection,", driver.pattern.by_region(driver.signal, features)
    # Mixing features would mix their signs: a falling mean often goes with a rising skewness.
    n_features = len(description.features)
    leading = driver.pattern.ranked(driver.signal)[0] % n_features
    words = f"Regional {short(description.features[leading])}," if n_features > 1 else "Change"
    return words, driver.pattern.by_region(driver.signal, features[leading::n_features])


@styled
def plot_brain(result: Evaluation) -> Figure | None:
    """The pattern on slices of the atlas, with the subject's left on the left. It is not thresholded."""
    slices: dict[str, Slices | None] = {}
    rows = []
    for driver in drivers_of(result):
        description = driver.pattern.measured.description
        if driver.input not in slices:
            slices[driver.input] = region_slices(description)
        regions = slices[driver.input]
        if regions is None or description.atlas is None:
            continue
        words, values = _regional_map(driver)
        rows.append((short(driver.titled(words), 90), regions, values))
        if driver.pattern.voxels is not None and description.grid is not None:
            voxels = voxel_slices(description.atlas, description.grid)
            rows.append((short(driver.titled("Voxels,"), 90), voxels, driver.pattern.voxels[driver.signal]))
    if not rows:
        return None
    return brain_rows(rows, label=UNIT, scale=STEEP_SCALE)


@styled
def plot_connections(result: Evaluation) -> Figure | None:
    """The pattern of every connection. Both axes have the same regions, in the order of the files."""
    drivers = [each for each in drivers_of(result) if each.pattern.measured.description.kind == "connectomes"]
    drivers = [each for each in drivers if each.input == drivers[0].input][:3]
    if not drivers:
        return None
    titles = [short(title, 22) for title in drivers[0].pattern.measured.region_titles]
    room = room_for(titles, size=7)
    side = min(4.5, (WIDE - room - 0.9) / len(drivers) - 0.1)
    spare = max(0, (WIDE - room - 0.9 - len(drivers) * (side + 0.1)) / 2)
    margins = Margins(left=room + spare, right=0.9 + spare, bottom=room, across=0.1)
    height = side + margins.top + margins.bottom
    figure, [row] = canvas(WIDE, height, columns=len(drivers), squeeze=False, margins=margins)
    limit = max(np.abs(driver.changes).max(initial=0.01) for driver in drivers)
    n_named = min(int(side / 0.11), _MOST_NAMED)
    for axes, driver in zip(row, drivers):
        matrix = squareform(driver.changes, checks=False)
        image = axes.imshow(matrix, cmap=SCALE, vmin=-limit, vmax=limit, interpolation="none", aspect="auto")
        axes.set(title=short(driver.titled("Change"), int(12 * side)), yticks=[])
        name_regions(axes.xaxis, titles, most=n_named)
        axes.tick_params(axis="x", labelrotation=90)
    name_regions(row[0].yaxis, titles, most=n_named)
    colour_bar_beside(row[-1], image, "SDs for one SD of the score")
    return figure
