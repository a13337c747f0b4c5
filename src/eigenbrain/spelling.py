"""Options in messages, spelt as the caller would type them.

Messages are written for the command line: ``--time-axis``, or with a value in backticks, as in
"`--time-axis rows`". A Python caller reads ``time_axis=`` and ``time_axis="rows"``.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

#: Options whose Python form does not follow from the flag.
IRREGULAR = {
    "--harmonise": "harmonise=True",
    "--learning-curve": "learning_curve=True",
    "--model": "models=",
    "--no-report": "report=False",
    "--regress": "regress=True",
    "--set": "settings=",
    "--skip-missing": "skip_missing=True",
    "--symmetrise": "symmetrise=True",
    "--with": "with_=",
}
_FLAG = r"--[a-z]+(?:-[a-z]+)*"
_WITH_VALUE = re.compile(rf"`({_FLAG}) ([^`]+)`")
_ALONE = re.compile(rf"(?<![\w/.'\"-]){_FLAG}(?![\w/-])")
_on_command_line = ContextVar("on_command_line", default=False)


@contextmanager
def command_line_spelling() -> Iterator[None]:
    """A block in which messages keep their flags."""
    token = _on_command_line.set(True)
    try:
        yield
    finally:
        _on_command_line.reset(token)


def flag(name: str) -> str:
    """An option's name as the command line spells it."""
    return "--" + name.rstrip("_").replace("_", "-")


def _keyword(option: str) -> str:
    return IRREGULAR.get(option, option.removeprefix("--").replace("-", "_") + "=")


def _keyword_with_value(match: re.Match[str]) -> str:
    option, value = match.groups()
    if option == "--set":
        model, name, setting = re.split(r"[.=]", value, maxsplit=2)
        return f'settings={{"{model}": {{"{name}": "{setting}"}}}}'
    if re.fullmatch(r"-?\d+(\.\d+)?", value):
        return _keyword(option) + value
    unquoted = value.strip("'")
    return f'{_keyword(option)}"{unquoted}"'


def spelt(message: str) -> str:
    """A message with its options as the present caller would type them.

    >>> spelt("Give `--time-axis rows`, or --skip-missing.")
    'Give time_axis="rows", or skip_missing=True.'
    """
    if _on_command_line.get():
        return _WITH_VALUE.sub(r"\1 \2", message)
    message = _WITH_VALUE.sub(_keyword_with_value, message)
    return _ALONE.sub(lambda match: _keyword(match[0]), message)
