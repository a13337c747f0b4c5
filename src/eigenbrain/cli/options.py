"""The declared options, as parameters of commands."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import typer

from eigenbrain.options.declaration import Option, declared
from eigenbrain.options.inputs import InputOptions
from eigenbrain.options.plan import Plan, Workers
from eigenbrain.options.source import Source
from eigenbrain.spelling import command_line_spelling, flag, spelt

Command = TypeVar("Command", bound=Callable[..., None])
OPTIONS = declared(Source, InputOptions, Plan, Workers)
#: The panels of every command that reads a cohort, and of those that also fit models.
COHORT = ("Sheet", "Inputs", "Reading")
STUDY = ("Outcome", "Study")
Participants = Annotated[
    str | None, typer.Argument(help="The sheet: CSV, TSV or XLSX, with a row for each subject.")
]
_TYPES: dict[str, Any] = {
    "text": str | None,
    "names": list[str] | None,
    "settings": list[str] | None,
    "number": float | None,
    "whole": int | None,
    "switch": bool,
}


def _parameter(name: str, option: Option) -> inspect.Parameter:
    value_type = _TYPES[option.type]
    if name in declared(InputOptions) and option.type != "switch":
        value_type = list[str] | None  # It can be repeated, as NAME=VALUE.
    with command_line_spelling():
        help_text = spelt(option.help)
    typed = typer.Option(
        option.flag or flag(name), metavar=option.metavar, help=help_text, rich_help_panel=option.panel
    )
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=option.default, annotation=Annotated[value_type, typed]
    )


def with_options(
    *panels: str, names: tuple[str, ...] = (), holder: type | None = None
) -> Callable[[Command], Command]:
    """Give a command's ``**typed`` the options of these panels, of these names, and of ``holder``."""

    def extend(command: Command) -> Command:
        own_parameters = inspect.signature(command).parameters.values()
        parameters = [each for each in own_parameters if each.kind != each.VAR_KEYWORD]
        for name, option in OPTIONS.items():
            if option.panel in panels or name in names:
                parameters.append(_parameter(name, option))
        if holder:
            parameters += [_parameter(name, option) for name, option in declared(holder).items()]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return extend
