"""The report's figures.

Each ``plot_`` function takes the result of ``evaluate`` and returns a Matplotlib ``Figure``, or None where
the figure does not apply.
"""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from matplotlib.figure import Figure

from eigenbrain.report.pages import REPORT, Drawn, evaluation_page
from eigenbrain.report.performance import Performance, headline_performance
from eigenbrain.report.plots import classes, numbers
from eigenbrain.report.plots.comparisons import (
    draw_subgroups,
    plot_inputs,
    plot_learning_curve,
    plot_models,
    plot_permutations,
    plot_sites,
)
from eigenbrain.report.plots.drivers import plot_brain, plot_connections, plot_pattern
from eigenbrain.report.plots.quality import plot_motion, plot_registration
from eigenbrain.report.plots.spectra import (
    plot_class_graphs,
    plot_embedding,
    plot_energy,
    plot_spectrum,
    plot_temperature,
)
from eigenbrain.report.plots.style import svg
from eigenbrain.runtime import blas_threads
from eigenbrain.study.evaluation.result import Evaluation

Subject = TypeVar("Subject")
Plot = Callable[[Evaluation], Figure | None]

#: The figures that need one model's predictions, and no study. A docstring is the figure's caption.
PERFORMANCE_FIGURES: dict[str, Callable[[Performance], Figure | None]] = {
    "roc": classes.draw_roc,
    "confusion": classes.draw_confusion,
    "calibration": classes.draw_calibration,
    "decision_curve": classes.draw_decision_curve,
    "stages": classes.draw_stages,
    "predicted": numbers.draw_predicted,
    "errors": numbers.draw_errors,
    "subgroups": draw_subgroups,
}


def _of_headline(name: str) -> Plot:
    draw = PERFORMANCE_FIGURES[name]

    def plot(result: Evaluation) -> Figure | None:
        return draw(headline_performance(result))

    plot.__name__ = f"plot_{name}"
    plot.__doc__ = draw.__doc__
    return plot


plot_roc = _of_headline("roc")
plot_confusion = _of_headline("confusion")
plot_calibration = _of_headline("calibration")
plot_decision_curve = _of_headline("decision_curve")
plot_subgroups = _of_headline("subgroups")
plot_stages = _of_headline("stages")
plot_predicted = _of_headline("predicted")
plot_errors = _of_headline("errors")

_STUDY_PLOTS: tuple[Plot, ...] = (
    plot_registration,
    plot_models,
    plot_inputs,
    plot_sites,
    plot_permutations,
    plot_learning_curve,
    plot_motion,
    plot_pattern,
    plot_brain,
    plot_connections,
    plot_class_graphs,
    plot_spectrum,
    plot_energy,
)
STUDY_FIGURES = {plot.__name__.removeprefix("plot_"): plot for plot in _STUDY_PLOTS}
_ENTROPY_FIGURES: dict[str, Plot] = {"embedding": plot_embedding, "temperature": plot_temperature}


def figure_file(name: str) -> str:
    """Where a figure lies in a folder of results."""
    return f"figures/{name}.svg"


REPORT_FILES = (REPORT, *map(figure_file, [*PERFORMANCE_FIGURES, *STUDY_FIGURES, *_ENTROPY_FIGURES]))


def draw_all(plots: Mapping[str, Callable[[Subject], Figure | None]], subject: Subject) -> dict[str, Drawn]:
    """Each figure that applies, by name."""
    drawn = {}
    for name, plot in plots.items():
        figure = plot(subject)
        if figure is not None:
            caption = " ".join((plot.__doc__ or name).split())
            drawn[name] = Drawn(svg(figure), caption=caption, file=figure_file(name))
    return drawn


def report_files(result: Evaluation, title: str | None = None) -> dict[str, bytes]:
    """The page, and each of its figures as SVG, by file name."""
    performance = headline_performance(result)
    with blas_threads(1), ThreadPoolExecutor(1) as pool:
        # The entropy kernel needs no interpreter lock, so it is computed while the rest is drawn.
        views = pool.submit(copy_context().run, lambda: result.entropy_views)
        drawn = draw_all(PERFORMANCE_FIGURES, performance) | draw_all(STUDY_FIGURES, result)
        views.result()
    drawn |= draw_all(_ENTROPY_FIGURES, result)
    images = {each.file: each.svg for each in drawn.values()}
    return {REPORT: evaluation_page(result, drawn, title)} | images
