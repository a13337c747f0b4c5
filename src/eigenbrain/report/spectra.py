"""The papers' own pictures, on this cohort."""

import numpy as np
from matplotlib.figure import Figure

from eigenbrain.arrays import upper_triangle
from eigenbrain.report.style import (
    BLUE,
    GREY,
    VERMILION,
    WIDE,
    canvas,
    line_style,
    point_style,
    short,
    styled,
)
from eigenbrain.study.pictures import BETAS
from eigenbrain.study.result import Evaluation

_MOST_CLASSES = 4


@styled
def plot_class_graphs(result: Evaluation) -> Figure | None:
    """Each class's graph, its spectrum, and its three smoothest eigenvectors after the first."""
    if (graphs := result.class_graphs) is None:
        return None
    classes = list(result.design.counts)[:_MOST_CLASSES]
    figure, grid = canvas(
        WIDE, 0.3 + 1.8 * len(classes), len(classes), 3, squeeze=False, sharex="col", width_ratios=(1, 1.2, 2)
    )
    top = max(np.quantile(upper_triangle(graphs.adjacencies), 0.99), 1e-12)
    for label, (matrix, spectrum, vectors) in enumerate(grid):
        matrix.imshow(
            graphs.adjacencies[label], cmap="cividis", vmin=0, vmax=top, interpolation="none", aspect="auto"
        )
        matrix.set_ylabel(short(classes[label], 20), fontsize=10)
        spectrum.plot(graphs.frequencies[label], color=BLUE)
        for index, vector in enumerate(graphs.bases[label].T[1:4]):
            vectors.plot(vector, linewidth=1, label=f"k = {index + 2}", **line_style(index))
    for top_axes, bottom, title, unit in zip(
        grid[0], grid[-1], ("Graph", "Spectrum", "Low-frequency eigenvectors"), ("Region", "k", "Region")
    ):
        top_axes.set_title(title)
        bottom.set_xlabel(unit)
    grid[0, 2].legend(loc="upper left", bbox_to_anchor=(1, 1))
    return figure


@styled
def plot_energy(result: Evaluation) -> Figure | None:
    """The share of a signal's energy outside the K lowest frequencies of each class's graph, in training."""
    if (graphs := result.class_graphs) is None or graphs.residuals is None:
        return None
    classes = list(result.design.counts)[:_MOST_CLASSES]
    figure, [row] = canvas(WIDE, 2.5, columns=len(classes), squeeze=False, sharey=True)
    for axes, name, residuals in zip(row, classes, graphs.residuals):
        for index, (other, curve) in enumerate(zip(classes, residuals)):
            axes.plot(
                np.arange(len(curve)) + 1,
                curve,
                label=f"on the graph of {short(other, 16)}",
                **line_style(index),
            )
        axes.set(title=f"Subjects of {short(name, 16)}", xlabel="K")
    row[0].set_ylabel("Residual energy")
    row[-1].legend(loc="upper right")
    return figure


@styled
def plot_embedding(result: Evaluation) -> Figure | None:
    """The first three kernel principal components at the published settings, for a sample of persons."""
    if (views := result.entropy_views) is None:
        return None
    figure, row = canvas(WIDE, 3.8, columns=2, subplot_kw={"projection": "3d"})
    for axes, (title, points) in zip(row, views.embeddings.items()):
        for label, name in enumerate(list(result.design.counts)):
            axes.plot(
                *points[views.labels == label].T,
                linestyle="",
                markersize=4,
                label=short(name),
                **point_style(label),
            )
        axes.set(title=f"{title} entropy", xticks=[], yticks=[], zticks=[])
        for number, axis in enumerate((axes.xaxis, axes.yaxis, axes.zaxis), 1):
            axis.set_label_text(f"Component {number}")
            axis.labelpad = -12
    row[1].legend(loc="upper left", bbox_to_anchor=(1.05, 1))
    return figure


@styled
def plot_temperature(result: Evaluation) -> Figure | None:
    """Left: one graph of each class at β = 10. Right: exploratory, and no ground for choosing β."""
    if (views := result.entropy_views) is None:
        return None
    figure, (left, right) = canvas(WIDE, 2.8, columns=2)
    for label, (energies, occupied) in enumerate(views.levels):
        name = short(list(result.design.counts)[label])
        left.plot(energies, np.log10(occupied), linewidth=0.5, markersize=3, label=name, **point_style(label))
    left.set(title="Occupation against energy", xlabel="Energy", ylabel="log₁₀ occupation")
    left.legend(loc="upper right")
    right.plot(-np.log10(BETAS), views.accuracies, "o-", color=BLUE, label="Bose-Einstein")
    right.axhline(views.von_neumann_accuracy, color=VERMILION, linestyle="--", label="von Neumann")
    right.axhline(1 / len(views.levels), color=GREY, linestyle=":", label="chance")
    right.set_xticks(-np.log10(BETAS), [f"{1 / beta:.2g}" for beta in BETAS])
    right.set(title="Accuracy against temperature (exploratory)", xlabel="Temperature 1 / β", ylim=(0, 1))
    right.set_ylabel("Balanced accuracy")
    right.legend(loc="lower center", ncols=3)
    return figure
