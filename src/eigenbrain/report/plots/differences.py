"""The figures of ``compare``. Each takes the result and an input's name, and is None if it does not apply."""

import math
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from eigenbrain.arrays import Array
from eigenbrain.report.comparison_tables import titles_of
from eigenbrain.report.plots.brain import SCALE, brain_maps
from eigenbrain.report.plots.slices import region_slices
from eigenbrain.report.plots.style import BLUE, GREY, VERMILION, WIDE, canvas, short, styled
from eigenbrain.study.comparison.result import Comparison
from eigenbrain.study.comparison.run import edge_ends
from eigenbrain.study.comparison.text import is_significant, threshold_text

_MOST_EFFECTS = 20
_MOST_FEATURES = 5
_MOST_NAMED_REGIONS = 30
_MOST_ANNOTATED_NETWORKS = 10


def _effect_label(result: Comparison) -> str:
    contrast = result.compared.contrast
    if contrast.directions is None:
        return contrast.effect_name
    return f"{contrast.effect_name} (positive: {short(contrast.directions[0], 44)})"


def _limit(values: Array) -> float:
    return float(np.nanmax(np.abs(values), initial=0)) or 1.0


def _map_rows(result: Comparison, name: str) -> dict[str, Array]:
    """The first feature in every region, and then each feature where it is significant."""
    by_feature = result.region_maps(name)
    first = next(iter(by_feature))
    measured = result.design.inputs[name]
    if edge_ends(measured) is not None:
        return {"Mean effect of each region's connections": by_feature[first]["effect"]}
    rows = {measured.feature_title(("All regions", short(first))): by_feature[first]["effect"]}
    passing = [feature for feature, maps in by_feature.items() if not np.isnan(maps["significant"]).all()]
    for feature in passing[:_MOST_FEATURES]:
        title = measured.feature_title((f"Regions at {threshold_text(result.compared)}", short(feature)))
        rows[title] = by_feature[feature]["significant"]
    return rows


def plot_maps(result: Comparison, name: str) -> Figure | None:
    """Effects on the brain. A grey region did not pass the threshold, or was not tested."""
    slices = region_slices(result.design.inputs[name].description)
    if slices is None:
        return None
    return brain_maps(slices, _map_rows(result, name), label=_effect_label(result))


@styled
def plot_effects(result: Comparison, name: str) -> Figure | None:
    """The strongest effects. Filled points pass the correction. The 95% intervals are not corrected, and
    effects that were picked for being strongest overstate what a new cohort would show."""
    rows = result.strongest(_MOST_EFFECTS, name)
    if rows.empty or result.compared.contrast.directions is None:
        return None
    first_row = np.flatnonzero(result.statistics["input"] == name)[0]
    passing = is_significant(result.compared, result.compared.features[name])[rows.index - first_row]
    colours = np.where(rows["effect"] < 0, BLUE, VERMILION)
    places = np.arange(len(rows))
    figure, axes = canvas(WIDE, 0.9 + 0.2 * len(rows))
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.hlines(places, rows["effect_lower"], rows["effect_upper"], colors=colours)
    fills = np.where(passing, colours, "white")
    axes.scatter(rows["effect"], places, edgecolors=colours, facecolors=fills, zorder=3)
    axes.set_yticks(places, [short(title, 64) for title in titles_of(result, name, rows)], fontsize=8)
    axes.set(ylim=(len(rows) - 0.4, -0.6), xlabel=_effect_label(result))
    return figure


def _add_colour_bar(figure: Figure, image: Any, result: Comparison) -> None:
    bar = figure.colorbar(image, ax=figure.axes, shrink=0.7, label=_effect_label(result))
    if result.compared.contrast.directions is None:
        bar.ax.set_ylim(bottom=0)


def _symmetric(values: Array, ends: Array, size: int) -> Array:
    matrix = np.full((size, size), np.nan)
    matrix[ends[:, 0], ends[:, 1]] = values
    matrix[ends[:, 1], ends[:, 0]] = values
    return matrix


def _draw_matrix(axes: Any, matrix: Array, limit: float) -> Any:
    axes.set_facecolor("#d9d9d9")
    axes.spines[:].set_visible(False)
    return axes.imshow(matrix, cmap=SCALE, vmin=-limit, vmax=limit, interpolation="none")


def _name_axes(axes: Any, places: Any, names: list[str]) -> None:
    titles = [short(name, 20) for name in names]
    axes.set_xticks(places, titles, rotation=90, fontsize=7)
    axes.set_yticks(places, titles, fontsize=7)


def _mark_networks(axes: Any, networks: Array) -> None:
    """Name the runs of regions that are in one network, and part them by lines."""
    starts = np.flatnonzero(np.append(True, networks[1:] != networks[:-1]))
    stops = np.append(starts[1:], len(networks))
    _name_axes(axes, (starts + stops - 1) / 2, [name or "none" for name in networks[starts]])
    for start in starts[1:]:
        axes.axhline(start - 0.5, color="black", linewidth=0.4)
        axes.axvline(start - 0.5, color="black", linewidth=0.4)


@styled
def plot_connections(result: Comparison, name: str) -> Figure | None:
    """The effect of every connection, and of those that pass the correction."""
    measured = result.design.inputs[name]
    ends = edge_ends(measured)
    if ends is None:
        return None
    compared = result.compared
    effects = compared.contrast.effects(compared.features[name].fit)
    passing = is_significant(compared, compared.features[name])
    panels = {
        "All connections": effects,
        f"At {threshold_text(compared)}": np.where(passing, effects, np.nan),
    }
    size = len(measured.description.regions)
    networks = measured.description.networks
    order = np.argsort(
        [networks.index(each) for each in networks] if networks else range(size), kind="stable"
    )
    figure, row = canvas(WIDE, 4.6, columns=2, sharey=True)
    for axes, (title, values) in zip(row, panels.items()):
        image = _draw_matrix(axes, _symmetric(values, ends, size)[np.ix_(order, order)], _limit(effects))
        axes.set_title(title)
        if networks:
            _mark_networks(axes, np.take(networks, order))
        else:
            step = math.ceil(size / _MOST_NAMED_REGIONS)
            _name_axes(axes, order[::step], measured.region_titles[::step])
    _add_colour_bar(figure, image, result)
    return figure


@styled
def plot_networks(result: Comparison, name: str) -> Figure | None:
    """The effect on the mean connection within and between networks. A star marks one that passes the
    correction."""
    compared = result.compared
    if name not in compared.networks:
        return None
    pairs = compared.pairs[name].names
    names = list(dict.fromkeys(network for pair in pairs for network in pair))
    ends = np.array([[names.index(network) for network in pair] for pair in pairs])
    effects = compared.contrast.effects(compared.networks[name].fit)
    limit = _limit(effects)
    figure, axes = canvas(WIDE, 4.6)
    image = _draw_matrix(axes, _symmetric(effects, ends, len(names)), limit)
    _name_axes(axes, range(len(names)), names)
    for (row, column), effect, passes in zip(
        ends, effects, is_significant(compared, compared.networks[name])
    ):
        text = "*" * int(passes)
        if len(names) <= _MOST_ANNOTATED_NETWORKS and not np.isnan(effect):
            text = f"{effect:.2f}{text}"
        ink = "white" if abs(effect) > 0.6 * limit else "black"
        axes.text(row, column, text, ha="center", va="center", fontsize=7, color=ink)
    _add_colour_bar(figure, image, result)
    return figure
