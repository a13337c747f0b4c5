"""``eigenbrain predict``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eigenbrain.cli.options import COHORT, Participants, with_options
from eigenbrain.cli.terminal import say, show_notes, show_table

if TYPE_CHECKING:
    from eigenbrain.study.prediction.result import Prediction

_MOST_ROWS = 20


def _show_subjects(prediction: "Prediction") -> None:
    """The first rows, with the flagged ones before the others."""
    from eigenbrain.report.predictions import predictions_table

    table = predictions_table(prediction)
    flagged_first = sorted(range(len(table.rows)), key=lambda row: not prediction.flags[row])
    show_table(table.header, [table.rows[row] for row in flagged_first[:_MOST_ROWS]])
    if len(table.rows) > _MOST_ROWS:
        say(f"These are {_MOST_ROWS} of {len(table.rows)} rows, with any that are flagged first.")


@with_options(*COHORT, "Running")
def predict(
    model_file: Annotated[Path, typer.Argument(help="A file from train.")],
    participants: Participants = None,
    *,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")],
    report: Annotated[bool, typer.Option(help="Write report.html, and a page for each subject.")] = True,
    **typed: Any,
) -> None:
    """Apply a model to new subjects, with its own atlas and preprocessing. No labels are needed."""
    from eigenbrain.api import predict as api
    from eigenbrain.cli.work import Request
    from eigenbrain.cohort.nouns import scan_noun
    from eigenbrain.cohort.parts import read_in_parts
    from eigenbrain.report.pages import REPORT
    from eigenbrain.report.predictions import assumption_sentence, model_sentence
    from eigenbrain.study.prediction.result import apply_in_parts
    from eigenbrain.study.trained.model_file import load_model

    model = load_model(model_file)
    request = Request.typed(participants, typed)
    folder = api.prediction_folder(out, report)
    with request.working():
        prediction = apply_in_parts(model, read_in_parts(request.source, model.imaging))
    folder.publish(api.prediction_files(prediction, report))
    show_notes(prediction.notes, prediction.excluded)
    say(f"{model_sentence(model)} {assumption_sentence(model)}")
    _show_subjects(prediction)
    n_flagged = sum(map(bool, prediction.flags))
    scans = scan_noun(model.imaging.values())
    say(f"Scored {len(prediction.flags)} {scans}, {n_flagged} of them flagged. For research only.")
    say(f"Report: {out / REPORT}" if report else f"Results: {out}")
