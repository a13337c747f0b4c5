"""``eigenbrain validate``."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from eigenbrain.cli.evaluate import show_metrics
from eigenbrain.cli.options import COHORT, Participants, with_options
from eigenbrain.cli.terminal import say, show_notes, show_table


@with_options(*COHORT, names=("label", "target", "classes", "site", "by", "seed", "jobs"))
def validate(
    model_file: Annotated[Path, typer.Argument(help="A file from train.")],
    participants: Participants = None,
    *,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")],
    title: Annotated[str | None, typer.Option(help="The report's title.")] = None,
    report: Annotated[bool, typer.Option(help="Write report.html and its figures.")] = True,
    **typed: Any,
) -> None:
    """Measure a saved model on a labelled cohort that it never saw."""
    from eigenbrain.api import validate as api
    from eigenbrain.cli.work import Request
    from eigenbrain.cohort.from_files import open_sheet
    from eigenbrain.options.plan import Plan
    from eigenbrain.report.cohorts import cohorts_table
    from eigenbrain.report.pages import REPORT
    from eigenbrain.study.metrics.tables import metric_table
    from eigenbrain.study.trained.model_file import load_model
    from eigenbrain.study.validation.design import outcome_option

    model = load_model(model_file)
    request = Request.typed(participants, typed)
    api.validation_folder(out, report)
    # Told the outcome, the reader needs no file for a row that lacks it.
    outcome = outcome_option(model, request.source, Plan(**request.study_arguments))
    if request.source.graphs or open_sheet(request.source).first_named(*outcome.values()):
        request = replace(request, source=replace(request.source, **outcome))  # type: ignore[arg-type]
    with request.working():
        cohort = request.read(like=model.imaging)
        result = api.validate(
            model_file, cohort, **request.study_arguments, out=out, report=report, title=title
        )
    show_notes(result.prediction.notes, result.design.cohort.excluded)
    differences = cohorts_table(result)
    show_table(differences.header, differences.rows)
    show_metrics("Model", result.metrics["models"], metric_table(result.design.outcome).main)
    say(*result.verdict())
    say(f"Report: {out / REPORT}" if report else f"Results: {out}")
