"""Self-contained HTML pages. Users' text is escaped, and nothing is fetched."""

from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from eigenbrain.report import tables
from eigenbrain.report.checklist import GUIDELINE, checklist
from eigenbrain.report.drivers import strongest_tables
from eigenbrain.report.methods import methods_paragraphs
from eigenbrain.report.references import references_in
from eigenbrain.study.evaluation.result import Evaluation
from eigenbrain.study.metrics.tables import METRIC_TITLES
from eigenbrain.version import __version__

REPORT = "report.html"


@dataclass(frozen=True)
class Drawn:
    """A figure, ready for a page."""

    svg: bytes
    caption: str
    #: Where the same image lies beside the page, if it does.
    file: str = ""

    @property
    def address(self) -> str:
        """The image itself, as the source of an ``img``."""
        return f"data:image/svg+xml;base64,{b64encode(self.svg).decode()}"


@cache
def _environment() -> Environment:
    return Environment(loader=PackageLoader("eigenbrain.report"), autoescape=True, undefined=StrictUndefined)


def render(template: str, **values: Any) -> bytes:
    """A page from one of the templates."""
    return _environment().get_template(template).render(version=__version__, **values).encode()


def performance_tables(metrics: Mapping[str, Any]) -> dict[str, tables.Table]:
    """The tables of performance.html, from one model's metrics."""
    return {
        "use": tables.use_table(metrics),
        "classes": tables.metrics_table("Class", metrics.get("per_class", {}), shown=METRIC_TITLES),
        "subgroups": tables.groups_table("Group", tables.subgroup_rows(metrics)),
    }


def _evaluation_tables(result: Evaluation) -> dict[str, tables.Table]:
    headline = result.headline_metrics
    by_site = headline.get("held_out_sites", {}).get("by_site", {})
    return performance_tables(headline) | {
        "census": tables.census_table(result.design),
        "excluded": tables.exclusions_table(result.design.cohort.excluded),
        "reading": tables.reading_table(result.design.cohort.inputs),
        "models": tables.metrics_table("Model", result.metrics["models"]),
        "comparisons": tables.comparisons_table(result),
        "pairs": tables.pairs_table(result.metrics["models"]),
        "inputs": tables.inputs_table(result),
        "sites": tables.groups_table("Site", by_site),
    }


def evaluation_page(result: Evaluation, figures: dict[str, Drawn], title: str | None) -> bytes:
    """The report of ``evaluate``, with some figures by name."""
    paragraphs = methods_paragraphs(result)
    captions = [drawn.caption for drawn in figures.values()]
    return render(
        "evaluation.html",
        title=title or f"Evaluation: {result.design.outcome.column}",
        result=result,
        tables=_evaluation_tables(result),
        strongest=strongest_tables(result),
        checklist=checklist(result),
        figures=figures,
        paragraphs=paragraphs,
        references=references_in(*paragraphs, *captions, GUIDELINE),
        guideline=GUIDELINE,
    )
