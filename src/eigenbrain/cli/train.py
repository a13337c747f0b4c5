"""``eigenbrain train``."""

from pathlib import Path
from typing import Annotated, Any

import typer

from eigenbrain.cli.options import Participants, study_options, with_options
from eigenbrain.cli.terminal import say, show_notes
from eigenbrain.errors import listing


@with_options("Cohort", "Reading", "Study", "Running")
def train(
    participants: Participants = None,
    *,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The model file to write.")],
    **options: Any,
) -> None:
    """Fit one model on every subject, and save it for predict."""
    from eigenbrain import api
    from eigenbrain.cli.work import load, working
    from eigenbrain.study.model_file import require_replaceable

    require_replaceable(out)
    study = study_options(options)
    with working(options):
        cohort = load(participants, options)
        model = api.train(cohort, model=study.pop("models") or "auto", out=out, **study)
    show_notes([*cohort.notes, *model.notes], cohort.excluded)
    counts = listing(f"{name} ({count})" for name, count in (model.counts or {}).items())
    say(f"Trained {model.name} on {counts}, and wrote {out}. For its accuracy, use evaluate.")
    if model.kept_subjects:
        say(
            f"This kernel model keeps the data of {model.kept_subjects} training subjects, without "
            "IDs. Share it as you would the data."
        )
