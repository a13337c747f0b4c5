"""An option is a dataclass field with its help. The command line and the docstrings are made from it."""

import os
import textwrap
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal, TypeVar

from eigenbrain.spelling import spelt

PathLike = str | os.PathLike[str]
#: Names as a list, or as text with commas.
Names = str | Iterable[Any]
ValueType = Literal["text", "names", "number", "whole", "switch", "settings"]
Function = TypeVar("Function", bound=Callable[..., Any])
_DOCSTRING_TYPES = {
    "text": "str",
    "names": "str or list of str",
    "number": "float",
    "whole": "int",
    "switch": "bool",
    "settings": "dict of str to dict",
}


@dataclass(frozen=True)
class Option:
    """What the help says of an option. ``flag`` is given where it does not follow from the field's name."""

    help: str
    metavar: str | None
    panel: str
    type: ValueType
    default: Any
    flag: str | None = None


def option(
    help: str,
    *,
    panel: str,
    metavar: str | None = None,
    type: ValueType = "text",
    default: Any = None,
    flag: str | None = None,
) -> Any:
    """A dataclass field that is an option."""
    return field(default=default, metadata={"option": Option(help, metavar, panel, type, default, flag)})


def declared(*holders: type) -> dict[str, Option]:
    """The options among the fields of some dataclasses, by name."""
    return {
        each.name: each.metadata["option"]
        for holder in holders
        for each in fields(holder)
        if "option" in each.metadata
    }


def picked(holder: type, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a call's arguments that are options of ``holder``."""
    return {name: arguments[name] for name in declared(holder) if name in arguments}


def documents(*holders: type) -> Callable[[Function], Function]:
    """Fill the line ``{options}`` of a numpydoc docstring with the options that the function takes."""

    def fill(function: Function) -> Function:
        code = function.__code__
        taken = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        options = declared(*holders)
        lines = []
        for name in taken:
            if name in options:
                lines.append(f"{name} : {_DOCSTRING_TYPES[options[name].type]}")
                help_text = spelt(options[name].help)
                lines += textwrap.wrap(help_text, 100, initial_indent="    ", subsequent_indent="    ")
        before, marker, after = (function.__doc__ or "").partition("{options}")
        if marker:
            indent = before.rpartition("\n")[2]
            function.__doc__ = before + f"\n{indent}".join(lines) + after
        return function

    return fill


def names_of(value: Names | None) -> tuple[str, ...]:
    """Names from a list, or from text with commas."""
    if value is None:
        return ()
    parts = value.split(",") if isinstance(value, str) else value
    names = (str(part).strip() for part in parts)
    return tuple(name for name in names if name)
