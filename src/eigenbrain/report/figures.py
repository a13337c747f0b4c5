"""The report's figures.

Each ``plot_`` function takes the result of ``evaluate`` and returns a Matplotlib ``Figure``, or None where
the figure does not apply.
"""

from eigenbrain.report.pages import REPORT, Drawn, evaluation_page
from eigenbrain.report.plots.classes import plot_calibration, plot_confusion, plot_roc, plot_stages
from eigenbrain.report.plots.comparisons import plot_inputs, plot_models, plot_permutations, plot_sites
from eigenbrain.report.plots.drivers import plot_brain, plot_pattern
from eigenbrain.report.plots.numbers import plot_errors, plot_predicted
from eigenbrain.report.plots.spectra import plot_class_graphs, plot_embedding, plot_energy, plot_temperature
from eigenbrain.report.plots.style import svg
from eigenbrain.study.result import Evaluation

#: Each ``plot_NAME`` becomes ``figures/NAME.svg``, and its docstring the caption.
PLOTS = (
    plot_models,
    plot_roc,
    plot_confusion,
    plot_calibration,
    plot_stages,
    plot_predicted,
    plot_errors,
    plot_inputs,
    plot_sites,
    plot_permutations,
    plot_pattern,
    plot_brain,
    plot_class_graphs,
    plot_energy,
    plot_embedding,
    plot_temperature,
)
FIGURES = {plot.__name__.removeprefix("plot_"): plot for plot in PLOTS}
REPORT_FILES = (REPORT, *(f"figures/{name}.svg" for name in FIGURES))


def report_files(result: Evaluation, title: str | None = None) -> dict[str, bytes]:
    """The page, and each of its figures as SVG, by file name."""
    drawn = {}
    for name, plot in FIGURES.items():
        figure = plot(result)
        if figure is not None:
            drawn[name] = Drawn(svg(figure), caption=plot.__doc__ or name)
    images = {f"figures/{name}.svg": each.svg for name, each in drawn.items()}
    return {REPORT: evaluation_page(result, drawn, title)} | images
