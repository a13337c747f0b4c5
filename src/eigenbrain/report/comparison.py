"""The report of ``compare``."""

from dataclasses import dataclass
from functools import partial, update_wrapper

from eigenbrain.cohort.nouns import person_noun
from eigenbrain.maps.volumes import file_stems
from eigenbrain.report import tables
from eigenbrain.report.comparison_tables import components_table, networks_table, strongest_table
from eigenbrain.report.figures import draw_all
from eigenbrain.report.methods import input_sentences
from eigenbrain.report.pages import REPORT, Drawn, render
from eigenbrain.report.plots.differences import plot_connections, plot_effects, plot_maps, plot_networks
from eigenbrain.report.references import references_in
from eigenbrain.study.comparison.result import Comparison
from eigenbrain.study.comparison.text import method_sentences
from eigenbrain.version import __version__

#: Each ``plot_NAME`` becomes ``figures/INPUT_NAME.svg``, and its docstring the caption.
_PLOTS = (plot_maps, plot_effects, plot_connections, plot_networks)
_ROWS_SHOWN = 20


@dataclass(frozen=True, kw_only=True)
class _Section:
    """What the page shows of one input."""

    figures: dict[str, Drawn]
    strongest: tables.Table
    components: tables.Table
    networks: tables.Table


def _section(result: Comparison, name: str, stem: str) -> _Section:
    plots = {
        stem + plot.__name__.removeprefix("plot"): update_wrapper(partial(plot, name=name), plot)
        for plot in _PLOTS
    }
    figures = {key.removeprefix(f"{stem}_"): drawn for key, drawn in draw_all(plots, result).items()}
    return _Section(
        figures=figures,
        strongest=strongest_table(result, name, _ROWS_SHOWN),
        components=components_table(result, name),
        networks=networks_table(result, name, _ROWS_SHOWN // 2),
    )


def methods_paragraph(result: Comparison) -> str:
    """What was done, and nothing else."""
    design = result.design
    who = f"{design.n_persons} {person_noun(design.cohort.inputs.values())}"
    if design.counts:
        counts = [f"{name}, n = {count}" for name, count in design.counts.items()]
        who += f" ({'; '.join(counts)})"
    task = (
        f"We used eigenbrain {__version__} to test which values {result.compared.contrast.finding}, in {who}."
    )
    return " ".join([task, *input_sentences(design), *method_sentences(result.compared)])


def comparison_files(result: Comparison, title: str | None = None) -> dict[str, bytes]:
    """The page, and each of its figures as SVG, by file name."""
    design = result.design
    sections = {
        name: _section(result, name, stem) for name, stem in zip(design.inputs, file_stems(design.inputs))
    }
    paragraph = methods_paragraph(result)
    page = render(
        "comparison.html",
        title=title or f"Comparison: {design.outcome.column}",
        result=result,
        sections=sections,
        census=tables.census_table(design),
        excluded=tables.exclusions_table(design.cohort.excluded),
        reading=tables.reading_table(design.cohort.inputs),
        paragraph=paragraph,
        references=references_in(paragraph),
    )
    figures = [drawn for section in sections.values() for drawn in section.figures.values()]
    return {REPORT: page} | {drawn.file: drawn.svg for drawn in figures}
