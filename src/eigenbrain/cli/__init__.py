"""The command line. It loads no numerical library until a command runs."""

import atexit
import gc
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from eigenbrain.cli import check, compare, demo, evaluate, extract, predict, train, validate
from eigenbrain.cli.terminal import show_problems
from eigenbrain.errors import InputError
from eigenbrain.spelling import command_line_spelling
from eigenbrain.version import __version__

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode="rich"
)
for command in (
    demo.demo,
    check.check,
    extract.extract,
    evaluate.evaluate,
    compare.compare,
    train.train,
    validate.validate,
    predict.predict,
):
    app.command(no_args_is_help=command is not demo.demo)(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"eigenbrain {__version__}")
        raise typer.Exit


@app.callback()
def _top(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Predict diagnoses and scores from brain scans and graphs. A research tool, not a medical device."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. Bad input exits with status 2 and a message."""
    gc.set_threshold(100_000)  # Imports and figures make many objects, and little garbage.
    atexit.register(gc.freeze)  # A last collection over every library's objects would take half a second.
    with command_line_spelling():
        try:
            app(arguments, prog_name="eigenbrain")
        except InputError as error:
            show_problems(error.problems)
            sys.exit(2)
