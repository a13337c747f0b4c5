"""The papers' own pictures, on this cohort."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from eigenbrain.arrays import upper_triangle
from eigenbrain.report.plots.style import (
    BLUE,
    GREY,
    VERMILION,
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
from eigenbrain.study.pictures.entropy import BETAS, EntropyViews
from eigenbrain.study.result import Evaluation

_MOST_CLASSES = 4
#: The eigenvectors that are drawn, counted from 1.
_DRAWN_VECTORS = (2, 3, 4)
_GRAPH_COLUMNS = (("Graph", "Region"), ("Spectrum", "k"), ("Low-frequency eigenvectors", "Region"))


def _name_the_input(figure: Figure, result: Evaluation, name: str) -> Figure:
    if len(result.design.cohort.inputs) > 1:
        figure.suptitle(f"The input {short(name)}", fontsize=10)
    return figure


@styled
def plot_class_graphs(result: Evaluation) -> Figure | None:
    """Each class's graph, its spectrum, and its three smoothest eigenvectors after the first."""
    graphs = result.class_graphs
    if graphs is None:
        return None
    names = class_names(result, most=20)[:_MOST_CLASSES]
    layout: dict[str, Any] = {"squeeze": False, "sharex": "col", "width_ratios": (1, 1.2, 2)}
    figure, grid = canvas(WIDE, 0.3 + 1.8 * len(names), rows=len(names), columns=3, **layout)
    brightest = max(np.quantile(upper_triangle(graphs.adjacencies), 0.99), 1e-12)
    for label, (matrix, spectrum, vectors) in enumerate(grid):
        adjacency = graphs.adjacencies[label]
        matrix.imshow(adjacency, cmap="cividis", vmin=0, vmax=brightest, interpolation="none", aspect="auto")
        matrix.set_ylabel(names[label], fontsize=10)
        spectrum.plot(graphs.frequencies[label], color=class_colour(result, label))
        for index, (k, vector) in enumerate(zip(_DRAWN_VECTORS, graphs.bases[label].T[1:])):
            vectors.plot(vector, linewidth=1, label=f"k = {k}", color=colour(index), linestyle=dash(index))
    for top, bottom, (title, across) in zip(grid[0], grid[-1], _GRAPH_COLUMNS):
        top.set_title(title)
        bottom.set_xlabel(across)
    grid[0, 2].legend(loc="upper left", bbox_to_anchor=(1, 1))
    return _name_the_input(figure, result, graphs.name)


@styled
def plot_energy(result: Evaluation) -> Figure | None:
    """The share of a signal's energy outside the K lowest frequencies of each class's graph, in training."""
    graphs = result.class_graphs
    if graphs is None or graphs.residuals is None:
        return None
    names = class_names(result, most=16)[:_MOST_CLASSES]
    figure, [row] = canvas(WIDE, 2.5, columns=len(names), squeeze=False, sharey=True)
    n_frequencies = np.arange(graphs.residuals.shape[2]) + 1
    for axes, name, curves in zip(row, names, graphs.residuals):
        for label, (other, curve) in enumerate(zip(names, curves)):
            style = {"color": class_colour(result, label), "linestyle": dash(label)}
            axes.plot(n_frequencies, curve, label=f"on the graph of {other}", **style)
        axes.set(title=f"Subjects of {name}", xlabel="K")
    row[0].set_ylabel("Residual energy")
    row[-1].legend(loc="upper right")
    return _name_the_input(figure, result, graphs.name)


@styled
def plot_embedding(result: Evaluation) -> Figure | None:
    """The first three kernel principal components at the published settings, for a sample of persons."""
    views = result.entropy_views
    if views is None:
        return None
    figure, row = canvas(WIDE, 3.8, columns=2, subplot_kw={"projection": "3d"})
    for axes, (title, points) in zip(row, views.embeddings.items()):
        for label, name in enumerate(class_names(result)):
            style = {"color": class_colour(result, label), "marker": marker(label)}
            axes.plot(*points[views.labels == label].T, linestyle="", markersize=4, label=name, **style)
        axes.set(title=f"{title} entropy", xticks=[], yticks=[], zticks=[])
        for number, axis in enumerate((axes.xaxis, axes.yaxis, axes.zaxis), start=1):
            axis.set_label_text(f"Component {number}")
            axis.labelpad = -12
    row[1].legend(loc="upper left", bbox_to_anchor=(1.05, 1))
    return _name_the_input(figure, result, views.name)


def _draw_occupations(axes: Any, result: Evaluation, views: EntropyViews) -> None:
    for label, (name, (energies, occupied)) in enumerate(zip(class_names(result), views.levels)):
        style = {"color": class_colour(result, label), "marker": marker(label)}
        axes.plot(energies, np.log10(occupied), linewidth=0.5, markersize=3, label=name, **style)
    axes.set(title="Occupation against energy", xlabel="Energy", ylabel="log₁₀ occupation")
    axes.legend(loc="upper right")


def _draw_accuracies(axes: Any, views: EntropyViews) -> None:
    log_temperatures = -np.log10(BETAS)
    axes.plot(log_temperatures, views.accuracies, "o-", color=BLUE, label="Bose-Einstein")
    axes.axhline(views.von_neumann_accuracy, color=VERMILION, linestyle="--", label="von Neumann")
    axes.axhline(1 / len(views.levels), color=GREY, linestyle=":", label="chance")
    axes.set_xticks(log_temperatures, [f"{1 / beta:.2g}" for beta in BETAS])
    axes.set_title("Accuracy against temperature (exploratory)")
    axes.set(xlabel="Temperature 1 / β", ylabel="Balanced accuracy", ylim=(0, 1))
    axes.legend(loc="lower center", ncols=3)


@styled
def plot_temperature(result: Evaluation) -> Figure | None:
    """Left: one graph of each class at β = 10. Right: exploratory, and no ground for choosing β."""
    views = result.entropy_views
    if views is None:
        return None
    figure, (left, right) = canvas(WIDE, 2.8, columns=2)
    _draw_occupations(left, result, views)
    _draw_accuracies(right, views)
    return _name_the_input(figure, result, views.name)
