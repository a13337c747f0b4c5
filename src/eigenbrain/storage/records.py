"""Frozen dataclasses that can be written as JSON and arrays, and read back without running any code."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, dataclass_transform

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.errors import InputError

T = TypeVar("T")
_TYPES: dict[str, type] = {}
_TAGS: dict[type, str] = {}


@dataclass_transform(frozen_default=True)
def record(tag: str) -> Callable[[type[T]], type[T]]:
    """Make a frozen dataclass that a model file may hold.

    The tag and the fields are the format; the class's name and module are not.
    """

    def register(cls: type[T]) -> type[T]:
        if tag in _TYPES:
            raise TypeError(f"Two records have the tag {tag}.")
        _TYPES[tag] = cls
        _TAGS[cls] = tag
        return dataclasses.dataclass(frozen=True, eq=False, repr="__repr__" not in vars(cls))(cls)

    return register


def encode(value: Any, store: Callable[[Array], str]) -> Any:
    """JSON-ready data for a tree of records. ``store`` keeps an array and returns its name."""
    if isinstance(value, np.ndarray):
        return {"array": store(value)}
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, list | tuple):
        return [encode(item, store) for item in value]
    if isinstance(value, Mapping):
        return {"mapping": [[encode(key, store), encode(item, store)] for key, item in value.items()]}
    if type(value) in _TAGS:
        names = [field.name for field in dataclasses.fields(value)]
        fields = {name: encode(getattr(value, name), store) for name in names}
        return {"record": _TAGS[type(value)], "fields": fields}
    if isinstance(value, str | int | float | None):
        return value
    cause = f"A model file cannot hold a {type(value).__name__}, so it could not be loaded again"
    raise InputError(cause, "Save one of eigenbrain's own models, or keep yours with pickle.")


def decode(data: Any, fetch: Callable[[str], Array]) -> Any:
    """The inverse of ``encode``. Sequences come back as tuples, and absent fields take their defaults."""
    if isinstance(data, list):
        return tuple(decode(item, fetch) for item in data)
    if not isinstance(data, dict):
        return data
    if "array" in data:
        return fetch(data["array"])
    if "mapping" in data:
        return dict(decode(data["mapping"], fetch))
    fields = {name: decode(item, fetch) for name, item in data["fields"].items()}
    return _TYPES[data["record"]](**fields)
