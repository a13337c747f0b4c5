"""``eigenbrain extract``."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from eigenbrain.cli.options import COHORT, Participants, with_options
from eigenbrain.cli.terminal import say, show_notes
from eigenbrain.options.measures import Measuring
from eigenbrain.spelling import flag


def _reading_words(arguments: Mapping[str, Any]) -> list[str]:
    """Arguments of ``Cohort.read``, as the words of a command."""
    words = []
    for option, value in arguments.items():
        if option == "participants":
            words.append(str(value))
        elif isinstance(value, Mapping):
            words += [word for name, file in value.items() for word in (flag(option), f"{name}={file}")]
        elif value is not None:
            words += [flag(option), str(value)]
    return words


@with_options(*COHORT, "Running", holder=Measuring)
def extract(
    participants: Participants = None,
    *,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the features.")],
    **typed: Any,
) -> None:
    """Write regional features, connectomes or graph measures, in a form that the other commands read."""
    from eigenbrain.api import extract as api
    from eigenbrain.cli.work import Request
    from eigenbrain.cohort.nouns import scan_noun
    from eigenbrain.maps.measures import chosen_measures

    measures = chosen_measures(",".join(typed.pop("measures") or []))
    request = Request.typed(participants, typed)
    api.extraction_folder(out)
    with request.working(out):
        cohort = request.read()
        arguments = api.extract(cohort, out, measures=measures)
    show_notes(cohort.notes, cohort.excluded)
    words = _reading_words(arguments | {"id": request.source.id, "person": request.source.person})
    scans = scan_noun(cohort.inputs.values())
    command = "compare" if measures else "evaluate"
    say(
        f"Wrote the features of {len(cohort)} {scans}. To use them, add --label and --out to:",
        shlex.join(["eigenbrain", command, *words]),
    )
