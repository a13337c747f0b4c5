"""From options as they were typed to the arguments that Python takes."""

import glob
import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from eigenbrain.cli.options import OPTIONS
from eigenbrain.errors import InputError
from eigenbrain.options.declaration import declared
from eigenbrain.options.in_memory import UNNAMED
from eigenbrain.options.inputs import APPLICABLE, InputOptions
from eigenbrain.spelling import flag

_NAMED = re.compile(r"(\w[\w-]*)=(.+)", re.DOTALL)
_WORDS = {"true": True, "false": False, "none": None, "null": None}


def _setting_value(text: str) -> Any:
    text = text.strip()
    if "," in text or text.startswith(("[", "(")):
        return [_setting_value(part) for part in text.strip("[]()").split(",") if part.strip()]
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return _WORDS.get(text.lower(), text)


def _settings(assignments: list[str]) -> dict[str, dict[str, Any]]:
    settings: dict[str, dict[str, Any]] = {}
    for assignment in assignments:
        target, equals, value = assignment.partition("=")
        model, _, name = target.strip().partition(".")
        if not (equals and model and name):
            raise InputError(
                f"--set cannot be {assignment!r}", "Write MODEL.NAME=VALUE, as in glrt.graph=knn."
            )
        settings.setdefault(model, {})[name] = _setting_value(value)
    return settings


def _is_path(text: str) -> bool:
    """Whether any file fits a path or a pattern."""
    pattern = re.sub(r"\{[^{}/]+\}", "*", text.replace("[", "[[]"))
    return any(glob.iglob(pattern, recursive=True))  # noqa: PTH207


def _by_input(texts: list[str]) -> dict[str, list[str]]:
    """Values by the input that they name. A path that exists wins over ``NAME=``."""
    values = defaultdict(list)
    for text in texts:
        named = _NAMED.fullmatch(text)
        if named and not _is_path(text):
            values[named[1]].append(named[2])
        else:
            values[UNNAMED].append(text)
    return values


def _repeated(name: str, input_name: str, count: int) -> InputError:
    option = flag(name)
    if input_name:
        return InputError(
            f"{option} is given {count} times for the input {input_name}", "Give it once for each."
        )
    cause = f"{option} is given {count} times without a name"
    if name in APPLICABLE:
        return InputError(cause, f"Name each input, as in {option} first=... {option} second=...")
    return InputError(cause, f"Say which input each is for, as in {option} NAME=...")


def _input_value(name: str, input_name: str, texts: list[str]) -> Any:
    if name == "regional":
        return texts
    if OPTIONS[name].type == "names":
        return ",".join(texts)
    if len(texts) > 1:
        raise _repeated(name, input_name, len(texts))
    if OPTIONS[name].type != "number":
        return texts[0]
    try:
        return float(texts[0])
    except ValueError:
        raise InputError(f"{flag(name)} cannot be {texts[0]!r}", "Give a number.") from None


def _argument(name: str, typed: Any, of_inputs: Collection[str]) -> Any:
    if not isinstance(typed, list):
        return typed
    if name in of_inputs:
        return {key: _input_value(name, key, texts) for key, texts in _by_input(typed).items()}
    if OPTIONS[name].type == "settings":
        return _settings(typed)
    return ",".join(typed) or None


def arguments_of(typed: Mapping[str, Any]) -> dict[str, Any]:
    """Each option's value as Python would be given it."""
    of_inputs = declared(InputOptions)
    return {name: _argument(name, value, of_inputs) for name, value in typed.items()}
