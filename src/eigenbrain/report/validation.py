"""The report of ``validate``."""

from eigenbrain.report import tables
from eigenbrain.report.cohorts import cohorts_table
from eigenbrain.report.figures import PERFORMANCE_FIGURES, draw_all, figure_file
from eigenbrain.report.methods import input_sentences
from eigenbrain.report.pages import REPORT, performance_tables, render
from eigenbrain.report.performance import Performance
from eigenbrain.report.references import references_in
from eigenbrain.study.design.units import DRAWS
from eigenbrain.study.validation.result import Validation
from eigenbrain.version import __version__

VALIDATION_FILES = (REPORT, *map(figure_file, PERFORMANCE_FIGURES))


def _methods(result: Validation) -> str:
    model = result.model
    trained_on = f", trained on {model.n_persons} persons," if model.n_persons else ""
    sentences = [
        f"We used eigenbrain {__version__} to apply the saved model {model.name}{trained_on} to "
        f"{len(result.design.cohort)} scans of {result.design.n_persons} persons, and compared its "
        f"predictions with {result.design.outcome.column}.",
        *input_sentences(result.design),
        "Nothing was refitted or recalibrated.",
        *model.describe_use(),
        f"Each person counted once, and 95% intervals are from {DRAWS} bootstrap samples of persons. "
        "They are for this model as it was saved.",
        result.overlap,
    ]
    return " ".join(sentences)


def _flags_table(result: Validation) -> tables.Table:
    flagged = zip(result.prediction.names, result.prediction.flags)
    return tables.Table(
        ["Flagged scan", "Why"], [[name, "; ".join(flags)] for name, flags in flagged if flags]
    )


def _tables(result: Validation) -> dict[str, tables.Table]:
    return performance_tables(result.model_metrics) | {
        "census": tables.census_table(result.design),
        "excluded": tables.exclusions_table(result.design.cohort.excluded),
        "reading": tables.reading_table(result.design.cohort.inputs),
        "cohorts": cohorts_table(result),
        "flags": _flags_table(result),
        "models": tables.metrics_table("Model", result.metrics["models"]),
        "pairs": tables.pairs_table(result.metrics["models"]),
        "sites": tables.groups_table("Site", result.model_metrics.get("by_site", {})),
    }


def validation_files(result: Validation, title: str | None = None) -> dict[str, bytes]:
    """The page, and each of its figures as SVG, by file name."""
    performance = Performance(
        name=result.model.name,
        outcome=result.design.outcome,
        held_out=result.held_out,
        metrics=result.model_metrics,
    )
    figures = draw_all(PERFORMANCE_FIGURES, performance)
    methods = _methods(result)
    page = render(
        "validation.html",
        title=title or f"Validation: {result.design.outcome.column}",
        result=result,
        tables=_tables(result),
        figures=figures,
        methods=methods,
        references=references_in(methods, *(drawn.caption for drawn in figures.values())),
    )
    return {REPORT: page} | {each.file: each.svg for each in figures.values()}
