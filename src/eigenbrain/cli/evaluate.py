"""``eigenbrain evaluate``."""

from pathlib import Path
from typing import Annotated, Any

import typer

from eigenbrain.cli.options import Participants, study_options, with_options
from eigenbrain.cli.terminal import say, show_notes, show_table

_COLUMNS = {
    "balanced_accuracy": "Bal. acc.",
    "sensitivity": "Sens.",
    "specificity": "Spec.",
    "added_auc": "Added",
    "p_value": "p",
}


def _show(heading: str, rows: dict[str, dict[str, Any]]) -> None:
    from eigenbrain.study.result import with_interval

    keys = [key for key in _COLUMNS if any(key in own for own in rows.values())]
    cells = [
        [name, with_interval(own, "auc"), *(with_interval(own, key).split()[0] for key in keys)]
        for name, own in rows.items()
    ]
    show_table([heading, "AUC (95% interval)", *(_COLUMNS[key] for key in keys)], cells)


@with_options("Cohort", "Reading", "Study", "Validation", "Running")
def evaluate(
    participants: Participants = None,
    *,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")],
    title: Annotated[str | None, typer.Option(help="The report's title.")] = None,
    report: Annotated[bool, typer.Option(help="Write report.html and its figures.")] = True,
    **options: Any,
) -> None:
    """Cross-validate models, and write predictions, metrics and a report."""
    from eigenbrain import api
    from eigenbrain.cli.work import load, working
    from eigenbrain.report.pages import REPORT

    api.result_folder(out, "evaluate", report)
    with working(options, out):
        result = api.evaluate(
            load(participants, options), **study_options(options), out=out, report=report, title=title
        )
    show_notes(result.metrics["notes"], result.design.cohort.excluded)
    if held := result.headline_metrics.get("held_out_sites"):
        _show(f"Held-out site ({result.study.headline})", held["by_site"])
    _show("Model", result.metrics["models"])
    say(*result.verdict(), f"Report: {out / REPORT}" if report else f"Results: {out}")
