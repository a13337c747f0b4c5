"""``eigenbrain train``."""

from pathlib import Path
from typing import Annotated, Any

import typer

from eigenbrain.cli.options import COHORT, STUDY, Participants, with_options
from eigenbrain.cli.terminal import say, show_notes
from eigenbrain.errors import listing


@with_options(*COHORT, *STUDY, "Running")
def train(
    participants: Participants = None,
    *,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The model file to write.")],
    **typed: Any,
) -> None:
    """Fit one model on every subject, and save it for predict."""
    from eigenbrain.api import train as api
    from eigenbrain.cli.work import Request
    from eigenbrain.cohort.nouns import person_noun
    from eigenbrain.models.catalogue import RECOMMENDED
    from eigenbrain.study.trained.model_file import require_replaceable

    request = Request.typed(participants, typed)
    require_replaceable(out)
    arguments = request.study_arguments
    name = arguments.pop("models") or RECOMMENDED
    with request.working():
        cohort = request.read_for_study()
        model = api.train(cohort, model=name, out=out, **arguments)
    show_notes([*model.cohort_notes, *model.notes], cohort.excluded)
    subjects = f"the {model.outcome.describe()} of {model.n_persons} {person_noun(cohort.inputs.values())}"
    if model.counts:
        subjects = listing(f"{label} ({count})" for label, count in model.counts.items())
    say(f"Trained {model.name} on {subjects}, and wrote {out}. For its accuracy, use evaluate.")
    say(*model.describe_use())
    if model.kept_subjects:
        say(
            f"This kernel model keeps the data of {model.kept_subjects} training subjects, without "
            "IDs. Share it as you would the data."
        )
