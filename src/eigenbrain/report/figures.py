"""The report's figures.

Each ``plot_`` function takes the result of ``evaluate`` and returns a Matplotlib ``Figure``, or None where
the figure does not apply.
"""

from eigenbrain.report.drivers import plot_brain, plot_pattern
from eigenbrain.report.pages import REPORT, evaluation_page
from eigenbrain.report.performance import (
    plot_calibration,
    plot_confusion,
    plot_models,
    plot_permutations,
    plot_roc,
    plot_sites,
)
from eigenbrain.report.spectra import plot_class_graphs, plot_embedding, plot_energy, plot_temperature
from eigenbrain.report.style import svg
from eigenbrain.study.result import Evaluation

#: Each ``plot_NAME`` becomes ``figures/NAME.svg``, and its docstring the caption.
PLOTS = (
    plot_models,
    plot_roc,
    plot_confusion,
    plot_calibration,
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
    """The page, and each of its figures as SVG."""
    drawn = {
        name: (svg(figure), plot.__doc__ or name)
        for name, plot in FIGURES.items()
        if (figure := plot(result))
    }
    images = {f"figures/{name}.svg": image for name, (image, _) in drawn.items()}
    return {REPORT: evaluation_page(result, drawn, title)} | images
