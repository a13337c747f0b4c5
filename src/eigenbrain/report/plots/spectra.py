"""The papers' own pictures, on this cohort."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from eigenbrain.arrays import upper_triangle
from eigenbrain.report.plots.style import (
    BLUE,
    GREY,
    HALF,
    VERMILION,
    WIDE,
    Margins,
    canvas,
    class_colour,
    class_names,
    colour,
    colour_bar_beside,
    dash,
    marker,
    name_regions,
    room_for,
    short,
    styled,
)
from eigenbrain.study.evaluation.result import Evaluation
from eigenbrain.study.pictures.entropy import BETAS, EntropyViews

_MOST_CLASSES = 4
_N_VECTORS = 3
_MOST_NAMED = 20


def _name_the_input(figure: Figure, result: Evaluation, name: str) -> Figure:
    if len(result.design.cohort.inputs) > 1:
        figure.text(0.005, 0.99, f"Input: {short(name, 16)}", va="top", fontsize=8, color=GREY)
    return figure


@styled
def plot_class_graphs(result: Evaluation) -> Figure | None:
    """Each class's graph, and below it the three smoothest eigenvectors after the first, region by region.
    The graph Fourier transform rests on them (Hu et al. 2016)."""
    graphs = result.class_graphs
    if graphs is None:
        return None
    names = class_names(result.design.outcome, most=20)[:_MOST_CLASSES]
    titles = [short(title, 22) for title in graphs.region_titles]
    margins = Margins(left=max(room_for(titles, size=7), 0.7), right=0.9, bottom=0.3, across=0.15, down=0.1)
    side = (WIDE - margins.left - margins.right) / len(names) - margins.across
    layout: dict[str, Any] = {"squeeze": False, "height_ratios": (side, 0.8), "margins": margins}
    figure, (above, below) = canvas(WIDE, side + 1.5, rows=2, columns=len(names), **layout)
    brightest = max(np.quantile(upper_triangle(graphs.adjacencies), 0.99), 1e-12)
    drawn_vectors = graphs.bases[: len(names), :, 1 : 1 + _N_VECTORS]
    reach = 1.05 * np.abs(drawn_vectors).max(initial=0.1)
    for name, adjacency, vectors, matrix, lines in zip(
        names, graphs.adjacencies, drawn_vectors, above, below
    ):
        image = matrix.imshow(
            adjacency, cmap="cividis", vmin=0, vmax=brightest, interpolation="none", aspect="auto"
        )
        matrix.set(title=name, xticks=[], yticks=[])
        for index, vector in enumerate(vectors.T):
            lines.plot(
                vector, linewidth=0.9, label=f"k = {index + 2}", color=colour(index), linestyle=dash(index)
            )
        lines.set(
            xlabel="The same regions", xticks=[], yticks=[], xlim=matrix.get_xlim(), ylim=(-reach, reach)
        )
    name_regions(above[0].yaxis, titles, most=min(int(side / 0.11), _MOST_NAMED))
    below[0].set(ylabel="Eigenvector", yticks=[0])
    below[-1].legend(loc="center left", bbox_to_anchor=(1, 0.5), handlelength=1.5)
    colour_bar_beside(above[-1], image, "Edge weight")
    return _name_the_input(figure, result, graphs.name)


@styled
def plot_spectrum(result: Evaluation) -> Figure | None:
    """The frequencies of each class's graph: the eigenvalues of its normalised Laplacian."""
    graphs = result.class_graphs
    if graphs is None:
        return None
    outcome = result.design.outcome
    figure, axes = canvas(HALF if graphs.log_ratios is not None else WIDE, 2.6, margins=Margins())
    for label, (name, frequencies) in enumerate(zip(class_names(outcome, most=20), graphs.frequencies)):
        style = {"color": class_colour(outcome, label), "linestyle": dash(label)}
        axes.plot(np.arange(len(frequencies)) + 1, frequencies, label=name, **style)
    axes.set(title="Spectrum", xlabel="k", ylabel="Frequency")
    axes.locator_params(nbins=5)
    axes.legend(loc="lower right")
    return _name_the_input(figure, result, graphs.name)


@styled
def plot_energy(result: Evaluation) -> Figure | None:
    """The energy that K low frequencies leave unexplained on the graph of a subject's own class, over that on
    the others'. Below 1, its own fits better. Medians and middle halves, of subjects held out."""
    graphs = result.class_graphs
    if graphs is None or graphs.log_ratios is None:
        return None
    outcome = result.design.outcome
    figure, axes = canvas(HALF, 2.6, margins=Margins())
    n_frequencies = np.arange(graphs.log_ratios.shape[1]) + 1
    for label, (name, quartiles) in enumerate(zip(class_names(outcome, most=20), graphs.log_ratios)):
        low, median, high = np.exp(quartiles.T)
        ink = class_colour(outcome, label)
        axes.plot(n_frequencies, median, label=name, color=ink, linestyle=dash(label))
        axes.fill_between(n_frequencies, low, high, color=ink, alpha=0.13, linewidth=0)
    axes.axhline(1, color=GREY, linestyle=":")
    axes.set(title="Fit to the class graphs", xlabel="K", ylabel="Own residual / others'")
    axes.set_ylim(0, max(1.1, axes.get_ylim()[1]))
    axes.locator_params(nbins=5)
    axes.legend(loc="lower right", ncols=2)
    return _name_the_input(figure, result, graphs.name)


@styled
def plot_embedding(result: Evaluation) -> Figure | None:
    """The first three kernel principal components at the settings of Wang et al. 2016, for a sample."""
    views = result.entropy_views
    if views is None:
        return None
    figure, row = canvas(
        WIDE,
        3.8,
        columns=2,
        margins=Margins(left=0.3, right=1.3, bottom=0.2, across=0.3),
        subplot_kw={"projection": "3d"},
    )
    for axes, (title, points) in zip(row, views.embeddings.items()):
        for label, name in enumerate(class_names(result.design.outcome)):
            style = {"color": class_colour(result.design.outcome, label), "marker": marker(label)}
            axes.plot(*points[views.labels == label].T, linestyle="", markersize=4, label=name, **style)
        axes.set(title=f"{title} entropy", xticks=[], yticks=[], zticks=[])
        for number, axis in enumerate((axes.xaxis, axes.yaxis, axes.zaxis), start=1):
            axis.set_label_text(f"Component {number}")
            axis.labelpad = -12
    row[1].legend(loc="upper left", bbox_to_anchor=(1.05, 1))
    return _name_the_input(figure, result, views.name)


def _draw_occupations(axes: Any, result: Evaluation, views: EntropyViews) -> None:
    for label, (name, (energies, occupied)) in enumerate(
        zip(class_names(result.design.outcome), views.levels)
    ):
        style = {"color": class_colour(result.design.outcome, label), "marker": marker(label)}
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
    figure, (left, right) = canvas(WIDE, 2.8, columns=2, margins=Margins())
    _draw_occupations(left, result, views)
    _draw_accuracies(right, views)
    return _name_the_input(figure, result, views.name)
