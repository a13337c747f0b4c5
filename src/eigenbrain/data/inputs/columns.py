"""Columns of the sheet as numbers: covariates, and the clinical scores of ``--with``."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.description import Description
from eigenbrain.data.inputs.base import Input
from eigenbrain.data.levels import spelling_key
from eigenbrain.data.names import VALUE
from eigenbrain.data.participants import Sheet
from eigenbrain.errors import InputError, listing

#: A column's levels, or None where it is numeric.
Levels = tuple[str, ...] | None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Columns(Input):
    """``values`` has shape ``(subjects, numbers)``: one for a numeric column, and one a level for others."""

    #: Whether a subject with no value at all is taken as average, instead of as lacking this input.
    serves_everyone: bool = False

    kinds = ("columns",)
    is_imaging = False

    def summary(self) -> str:
        return f"{len(self.description.regions)} sheet columns"

    def in_words(self) -> str:
        return f"the columns {listing(self.description.regions, 20)} of the participants' sheet"

    def vectors(self) -> Array:
        return np.asarray(self.values)

    def feature_names(self) -> list[tuple[str, str]]:
        names = []
        for name, levels in zip(self.description.regions, self.description.levels):
            if levels is None:
                names.append((name, VALUE))
            else:
                names += [(name, level) for level in levels]
        return names

    def feature_title(self, name: tuple[str, str]) -> str:
        column, level = name
        if self.description.levels[self.description.regions.index(column)] is None:
            return column
        return f"{column} = {level}"

    def _present(self) -> Array:
        blocks = split_columns(self.values, self.description)
        return np.column_stack([~np.isnan(block).all(1) for block in blocks])

    @property
    def available(self) -> Array:
        return super().available | self.serves_everyone

    def aligned_to(self, trained: Description, notes: list[str]) -> "Columns":
        return replace(self, description=trained)


def split_columns(values: Array, description: Description) -> list[Array]:
    """The numbers of each sheet column apart."""
    return np.split(values, np.cumsum(description.widths)[:-1], axis=1)


def learn_levels(sheet: Sheet, name: str) -> Levels:
    """The levels of a column, or None if it is numeric."""
    numbers = sheet.numbers(name)
    if numbers is None:
        return tuple(sorted(set(sheet.categories(name)) - {""}))
    if np.isnan(numbers).all():
        raise InputError(f"The column {name} has no values", "Leave it out.", sheet.table.path)
    return None


def indicators(values: Sequence[str] | Array, levels: Sequence[str]) -> Array:
    """Subjects x levels. An empty value or an unseen level is NaN throughout."""
    keys = np.array([spelling_key(value) for value in values])
    matches = keys[:, None] == np.array([spelling_key(level) for level in levels], dtype=str)
    return np.where(matches.any(1, keepdims=True), matches, np.nan)


def encode_column(sheet: Sheet, name: str, levels: Levels) -> Array:
    """A column as it was encoded in training: ``(subjects, 1)`` or ``(subjects, levels)``."""
    if levels is not None:
        return indicators(sheet.levels_as(name, levels), levels)
    numbers = sheet.numbers(name)
    if numbers is None:
        cause = f"The column {name} holds text, and held numbers in training"
        raise InputError(cause, "Give it as it was in training.", sheet.table.path)
    return numbers[:, None]
