"""Frozen dataclasses that can be written as JSON and arrays, and read back without running any code."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, dataclass_transform

import numpy as np

from eigenbrain.arrays import Array

T = TypeVar("T")
_TYPES: dict[str, type] = {}


@dataclass_transform(frozen_default=True)
def record(cls: type[T]) -> type[T]:
    """Make a frozen dataclass that a model file may hold. Its name and fields are part of that format."""
    _TYPES[cls.__name__] = cls
    return dataclasses.dataclass(frozen=True, eq=False, repr="__repr__" not in vars(cls))(cls)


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
    if dataclasses.is_dataclass(value):
        fields = {
            field.name: encode(getattr(value, field.name), store) for field in dataclasses.fields(value)
        }
        return {"record": type(value).__name__, "fields": fields}
    return value


def decode(data: Any, fetch: Callable[[str], Array]) -> Any:
    """The inverse of ``encode``. Sequences come back as tuples."""
    if isinstance(data, list):
        return tuple(decode(item, fetch) for item in data)
    if not isinstance(data, dict):
        return data
    if "array" in data:
        return fetch(data["array"])
    if "mapping" in data:
        return dict(decode(data["mapping"], fetch))
    return _TYPES[data["record"]](**{name: decode(item, fetch) for name, item in data["fields"].items()})
