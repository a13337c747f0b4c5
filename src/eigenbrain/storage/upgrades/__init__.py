"""Older formats, upgraded from JSON to JSON before anything is decoded."""

from collections.abc import Callable
from typing import Any

from eigenbrain.storage.upgrades.format_1 import to_format_2

#: For each older format, the step to the next.
_STEPS: dict[int, Callable[[Any], Any]] = {1: to_format_2}
#: Raised whenever the tag or the fields of a record change after a release.
FORMAT_VERSION = max(_STEPS) + 1


def upgraded(content: Any, version: int) -> Any:
    """The encoded content of a file, in the current format."""
    for step in range(version, FORMAT_VERSION):
        content = _STEPS[step](content)
    return content
