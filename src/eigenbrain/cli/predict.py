"""``eigenbrain predict``."""

from pathlib import Path
from typing import Annotated, Any

import typer

from eigenbrain.cli.options import COHORT, Participants, with_options
from eigenbrain.cli.terminal import say, show_notes, show_table

_MOST_ROWS = 20


@with_options(*COHORT, "Running")
def predict(
    model_file: Annotated[Path, typer.Argument(help="A file from train.")],
    participants: Participants = None,
    *,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")],
    **typed: Any,
) -> None:
    """Apply a model to new subjects, with its own atlas and preprocessing. No labels are needed."""
    from eigenbrain import api
    from eigenbrain.cli.work import Request
    from eigenbrain.report.pages import REPORT
    from eigenbrain.study.model_file import load_model

    model = load_model(model_file)
    request = Request.typed(participants, typed)
    api.prediction_folder(out)
    with request.working():
        prediction = api.predict(model, request.read(like=model.imaging), out=out)
    show_notes(prediction.notes, prediction.excluded)
    rows = [
        [
            row["participant_id"],
            str(row["predicted"]),
            format(row[f"probability_{row['predicted']}"], ".3f"),
            row["flags"],
        ]
        for row in prediction.predictions.head(_MOST_ROWS).to_dict("records")
    ]
    show_table(["Subject", "Predicted", "Probability", "Flags"], rows)
    flagged = sum(map(bool, prediction.flags))
    say(
        f"Scored {len(prediction.flags)} scans, {flagged} of them flagged. For research only.",
        f"Report: {out / REPORT}",
    )
