"""``eigenbrain extract``."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from eigenbrain.cli.options import Participants, with_options
from eigenbrain.cli.terminal import say, show_notes


@with_options("Cohort", "Reading", "Running")
def extract(
    participants: Participants = None,
    *,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the features.")],
    **options: Any,
) -> None:
    """Write regional features or connectomes, in a form that the other commands read."""
    from eigenbrain import api
    from eigenbrain.cli.work import load, working

    api.result_folder(out, "extract")
    with working(options, out):
        cohort = load(participants, options)
        paths = api.extract(cohort, out)
    show_notes(cohort.notes, cohort.excluded)
    words = [
        "eigenbrain",
        "evaluate",
        str(paths["participants"]),
        f"--{cohort.description.without_voxels().kind}",
        str(paths[cohort.description.without_voxels().kind]),
    ]
    words += [word for name in ("id", "person") if options[name] for word in (f"--{name}", options[name])]
    say(
        f"Wrote the features of {len(cohort)} scans. To use them, add --label and --out to:",
        shlex.join(words),
    )
