"""``eigenbrain evaluate``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eigenbrain.cli.options import COHORT, STUDY, Participants, with_options
from eigenbrain.cli.terminal import say, show_notes, show_table
from eigenbrain.options.declaration import names_of

if TYPE_CHECKING:
    from eigenbrain.study.evaluation.result import Evaluation

#: The metrics that the terminal shows after the main one, where they apply.
_COLUMNS = {
    "kappa": "Kappa",
    "balanced_accuracy": "Bal. acc.",
    "sensitivity": "Sens.",
    "specificity": "Spec.",
    "r2": "R2",
    "mae": "MAE",
    "added_auc": "Added",
    "added_r2": "Added",
    "p_value": "p",
}


def show_metrics(heading: str, rows: dict[str, dict[str, Any]], main: str) -> None:
    """A table of the main metric with its interval, and a few others."""
    from eigenbrain.study.metrics.tables import METRIC_TITLES, with_interval

    shown = [key for key in _COLUMNS if any(key in metrics for metrics in rows.values())]
    cells = []
    for name, metrics in rows.items():
        figures = [with_interval(metrics, key).split()[0] for key in shown]
        cells.append([name, with_interval(metrics, main), *figures])
    show_table([heading, f"{METRIC_TITLES[main]} (95% interval)", *(_COLUMNS[key] for key in shown)], cells)


def _show_inputs(result: "Evaluation") -> None:
    """An input is measured alone on the persons who have it, so their number stands beside it."""
    from eigenbrain.report.tables import count_persons
    from eigenbrain.study.metrics.tables import METRIC_TITLES, metric_table, with_interval

    title = METRIC_TITLES[metric_table(result.design.outcome).added]
    rows = []
    for name, figures in result.headline_metrics["inputs"].items():
        n_persons = count_persons(figures["metrics_alone"])
        rows.append([name, with_interval(figures, "alone"), with_interval(figures, "added"), n_persons])
    show_table([f"Input ({result.study.headline})", f"{title} alone", "Added to the rest", "Persons"], rows)


def _show(result: "Evaluation") -> None:
    from eigenbrain.study.metrics.tables import metric_table

    table = metric_table(result.design.outcome)
    headline = result.headline_metrics
    show_notes(result.metrics["notes"], result.design.cohort.excluded)
    if "held_out_sites" in headline:
        show_metrics(
            f"Held-out site ({result.study.headline})", headline["held_out_sites"]["by_site"], table.main
        )
    for column, groups in headline.get("subgroups", {}).items():
        if column in names_of(result.design.plan.by):
            show_metrics(f"{column} ({result.study.headline})", groups, table.main)
    show_metrics("Model", result.metrics["models"], table.main)
    if "inputs" in headline:
        _show_inputs(result)
    say(*result.verdict())


@with_options(*COHORT, *STUDY, "Validation", "Running")
def evaluate(
    participants: Participants = None,
    *,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")],
    title: Annotated[str | None, typer.Option(help="The report's title.")] = None,
    report: Annotated[bool, typer.Option(help="Write report.html and its figures.")] = True,
    **typed: Any,
) -> None:
    """Cross-validate models, and write predictions, metrics and a report."""
    from eigenbrain.api import evaluate as api
    from eigenbrain.cli.work import Request
    from eigenbrain.report.pages import REPORT

    request = Request.typed(participants, typed)
    api.evaluation_folder(out, report)
    with request.working(out):
        cohort = request.read_for_study()
        result = api.evaluate(cohort, **request.study_arguments, out=out, report=report, title=title)
    _show(result)
    say(f"Report: {out / REPORT}" if report else f"Results: {out}")
