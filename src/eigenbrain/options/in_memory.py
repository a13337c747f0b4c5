"""Values that Python callers give in place of files."""

import os
from collections.abc import Iterator, Mapping
from enum import Enum
from typing import Any, TypeGuard

from eigenbrain.options.declaration import PathLike

#: The key of a value that names no input.
UNNAMED = ""
#: The options that may hold an entry for each scan, as a list or as a dict by ID.
BY_SCAN = ("images", "timeseries", "confounds")


class InMemory(Enum):
    """What a cohort remembers of an option's object, once that has been read."""

    MARK = "in memory"


def is_path(value: object) -> TypeGuard[PathLike]:
    """Whether a value is a path or a pattern."""
    return isinstance(value, str | os.PathLike)


def _is_whole_input(option_name: str, value: Any) -> bool:
    """Whether a value holds the data of many scans, and not those of one."""
    if is_path(value):
        return option_name != "images" or any(mark in str(value) for mark in "{*")
    if isinstance(value, list | tuple | Mapping | Iterator):
        return True
    return option_name != "images" and getattr(value, "ndim", None) == 3


def names_inputs(option_name: str, value: object, frames: object = None) -> bool:
    """Whether a value is a dict by input name, and not itself the value for one input.

    ``frames`` is that option's value, which may say that one image holds a whole input.
    """
    if not isinstance(value, Mapping):
        return False
    uses = frames.values() if isinstance(frames, Mapping) else [frames]
    has_stacks = any(isinstance(use, str) and use == "subjects" for use in uses)
    if UNNAMED in value or (option_name == "images" and has_stacks):
        return True
    if option_name == "atlas":  # What nilearn's fetchers return is a dict too.
        return "maps" not in value
    if option_name == "atlas_labels":
        return all(isinstance(key, str) and not key.isdecimal() for key in value)
    if option_name in BY_SCAN:
        return any(_is_whole_input(option_name, each) for each in value.values())
    return True
