"""``eigenbrain compare``."""

from pathlib import Path
from typing import Annotated, Any

import typer

from eigenbrain.cli.options import COHORT, Participants, with_options
from eigenbrain.cli.terminal import say, show_notes, show_table
from eigenbrain.options.comparison import Testing

_ROWS_SHOWN = 10


@with_options(*COHORT, "Outcome", "Running", holder=Testing)
def compare(
    participants: Participants = None,
    *,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")],
    title: Annotated[str | None, typer.Option(help="The report's title.")] = None,
    report: Annotated[bool, typer.Option(help="Write report.html and its figures.")] = True,
    **typed: Any,
) -> None:
    """Test which regions or connections differ between groups, or go with a score."""
    from eigenbrain.api import compare as api
    from eigenbrain.cli.work import Request
    from eigenbrain.report.comparison_tables import strongest_table
    from eigenbrain.report.pages import REPORT
    from eigenbrain.study.comparison.run import require_edge_p

    request = Request.typed(participants, typed)
    edge_p = request.arguments["edge_p"]
    require_edge_p(edge_p)
    api.comparison_folder(out, report)
    with request.working(out):
        cohort = request.read_for_study()
        result = api.compare(
            cohort, **request.study_arguments, edge_p=edge_p, out=out, report=report, title=title
        )
    show_notes(result.notes, result.design.cohort.excluded)
    for name in result.design.inputs:
        table = strongest_table(result, name, _ROWS_SHOWN)
        show_table(table.header, table.rows)
    say(*result.verdict(), f"Report: {out / REPORT}" if report else f"Results: {out}")
