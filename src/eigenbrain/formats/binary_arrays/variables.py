"""Files of several named arrays: which is wanted, and what the others say about it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import prod
from typing import Literal

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.errors import InputError, listing
from eigenbrain.formats.stored import Stored
from eigenbrain.formats.tables.cells import cell_text
from eigenbrain.limits import LIMITS, require_within

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Variable:
    """One array, which is only read when it is needed.

    A ``stack`` has scans on its first axis, and ``columns`` has a region in each column. An ``object``
    cannot be read.
    """

    holds: Literal["numbers", "stack", "columns", "text", "object"]
    shape: Shape
    read: Callable[[], Array]

    @property
    def is_list(self) -> bool:
        """Whether it could hold one entry for each subject or region."""
        size = prod(self.shape)
        return self.holds in ("numbers", "text") and max(self.shape, default=1) == size <= LIMITS["subjects"]

    def texts(self) -> tuple[str, ...]:
        """Its entries as text, with no decimal point in a whole number."""
        entries = self.read().ravel()
        if entries.dtype.kind == "S":
            entries = np.strings.decode(entries, "utf-8")
        return tuple(cell_text(entry).strip() for entry in entries.tolist())


#: Stands for what is never loaded: pickles and MATLAB objects.
UNREADABLE = Variable("object", (), lambda: np.empty(0))
Variables = Mapping[str, Variable]


@dataclass(frozen=True)
class Wanted:
    """The variable of this ``name``; without one, the only variable whose shape ``fits``.

    ``fits`` are tests in falling order of preference. The first that any variable passes decides. Where a
    whole cohort is wanted, variables whose names pass ``is_id`` make a stack.
    """

    fits: tuple[Callable[[Shape], bool], ...]
    name: str | None
    is_id: Callable[[str], bool] | None = None


def require_size(shape: Shape) -> None:
    """Refuse an array that is too large to be real, before it is read."""
    require_within("bytes of array data", 8 * prod(shape))
    if len(shape) > 1:
        require_within("regions", sorted(shape)[-2])
        require_within("frames", max(shape))


def _fitting(shapes: Mapping[str, Shape], wanted: Wanted) -> list[str]:
    if wanted.name in shapes:
        return [str(wanted.name)]
    if wanted.name:  # A struct's name, or that of one of its fields.
        shapes = {name: shape for name, shape in shapes.items() if wanted.name in name.split(".")}
    for fits in wanted.fits:
        names = [name for name, shape in shapes.items() if fits(shape)]
        if names:
            return names
    return []


def _choose(variables: Variables, wanted: Wanted) -> str:
    shapes = {name: each.shape for name, each in variables.items() if each.holds not in ("text", "object")}
    names = _fitting(shapes, wanted)
    if len(names) == 1:
        return names[0]
    content = listing(f"{name} {shape}" for name, shape in shapes.items()) or "no plain array"
    unreadable = [name for name, each in variables.items() if each.holds == "object"]
    if wanted.name and not names:
        cause = f"There is no array {wanted.name!r}; the file holds {content}"
    else:
        cause = f"{len(names)} variables have a fitting shape; the file holds {content}"
    if unreadable and not names:
        cause += f", and objects, which are never loaded ({listing(unreadable)})"
        raise InputError(cause, "Save the values as a plain array of numbers.")
    raise InputError(cause, "Name one with --variable.")


def stacked(parts: Sequence[Variable]) -> Array:
    """An array in each element. An empty part, which is a subject without data, keeps its place."""
    require_within("bytes of array data", 8 * sum(prod(part.shape) for part in parts))
    stack = np.empty(len(parts), dtype=object)
    for place, part in enumerate(parts):
        stack[place] = part.read()
    return stack


def _with_keyed_stack(variables: Variables, is_id: Callable[[str], bool]) -> Variables:
    """Where each subject's array goes by that subject's ID, the same variables as one stack and its IDs."""
    arrays = {name: each for name, each in variables.items() if each.holds == "numbers" and not each.is_list}
    ids = np.array([name.rpartition(".")[2] for name in arrays])
    if sum(map(is_id, ids.tolist())) < 2:
        return variables
    parts = list(arrays.values())
    others = {name: each for name, each in variables.items() if name not in arrays}
    return others | {
        "scans by ID": Variable("stack", (len(parts), *parts[0].shape), partial(stacked, parts)),
        "ids": Variable("text", ids.shape, lambda: ids),
    }


def read_variable(variables: Variables, wanted: Wanted) -> Stored:
    """The wanted array, with every list beside it."""
    if wanted.is_id and not wanted.name:
        variables = _with_keyed_stack(variables, wanted.is_id)
    name = _choose(variables, wanted)
    chosen = variables[name]
    require_size(chosen.shape)
    lists: dict[str, tuple[str, ...] | None] = {}
    for key, other in variables.items():
        if other.holds == "object":
            lists[key] = None
        elif other.is_list and key != name:
            lists[key] = other.texts()
    return Stored(
        chosen.read(),
        time_axis=0 if chosen.holds == "columns" else None,
        is_stack=chosen.holds == "stack",
        lists=lists,
    )
