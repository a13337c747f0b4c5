"""The participants sheet: IDs, labels, and the columns that describe each subject."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.id_column import ID, find_id_column, require_ids
from eigenbrain.data.levels import closest_level, level_key, usual_spellings
from eigenbrain.errors import InputError, listing
from eigenbrain.formats.tables.missing_codes import find_codes
from eigenbrain.formats.tables.numbers import is_missing, is_number
from eigenbrain.formats.tables.table import Table, name_key, read_table, table_from_columns
from eigenbrain.limits import require_within

#: Ages are capped as 89+, and assays as >1700.
_BOUND = re.compile(r"(?:[<>]=?|[≤≥])\s*([\d.,]+)|([\d.,]+)\s*\+")
#: Of several in a row, the last joins and the others end a name, as in MCI++AD.
_MERGING_PLUS = re.compile(r"(?<=.)\+(?=\s*[^+\s])")


def _bound_as_number(cell: str) -> str:
    bound = _BOUND.fullmatch(cell)
    if bound is None:
        return cell
    return bound[1] or bound[2]


@dataclass(frozen=True)
class Sheet:
    """A table with a row for each subject or scan. Columns come as arrays of shape (n_rows,)."""

    table: Table
    id_column: int

    @cached_property
    def ids(self) -> Array:
        """Each row's ID, as typed."""
        return self.table.text(self.id_column)

    @property
    def id_name(self) -> str:
        """A name by which options can refer to the ID column."""
        return self.table.header[self.id_column] or ID

    def take(self, rows: Any) -> Self:
        """Some of the rows, in a given order."""
        return replace(self, table=self.table.take(rows))

    def with_columns(self, columns: Mapping[str, Array]) -> Self:
        """This sheet with those of some columns of text that it lacks."""
        present = {name_key(heading) for heading in (ID, *self.table.header)}
        lacking = {name: cells for name, cells in columns.items() if name_key(name) not in present}
        return replace(self, table=self.table.with_columns(lacking))

    def _column(self, name: str) -> int:
        if name == ID and self.table.find(ID) is None:
            return self.id_column
        return self.table.index(name)

    def text(self, name: str) -> Array:
        """A column as typed. ``participant_id`` is the ID column whatever its heading."""
        return self.table.text(self._column(name))

    def categories(self, name: str) -> Array:
        """A column with each level under its commonest spelling, and an empty string for no value."""
        return usual_spellings(self.text(name))

    def levels_as(self, name: str, levels: Sequence[str]) -> Array:
        """A column spelt as the levels of another sheet. A level that they lack keeps its own spelling."""
        typed = self.text(name)
        usual = dict(zip(typed, usual_spellings(typed)))
        spelt = {value: closest_level(value, levels) or usual[value] for value in usual}
        return np.array([spelt[value] for value in typed], dtype=object)

    def numbers_with_codes(self, name: str) -> Array | None:
        """``numbers``, with codes such as -9999 left as they are."""
        cells = [_bound_as_number(cell) for cell in self.text(name)]
        given = [cell for cell in cells if level_key(cell) and not is_missing(cell)]
        if 2 * sum(map(is_number, given)) < len(given):
            return None
        heading = self.table.header[self._column(name)]
        alone = replace(self.table, header=(heading,), cells=np.array(cells, dtype=object)[:, None])
        return alone.numbers([0])[:, 0]

    def numbers(self, name: str) -> Array | None:
        """A column as numbers, or None if it is mostly text. Stray text among numbers is refused.

        An empty cell and a code such as -9999 are NaN. A bound such as ``89+`` is that number.
        """
        numbers = self.numbers_with_codes(name)
        if numbers is None:
            return None
        return np.where(find_codes(numbers[:, None])[:, 0], np.nan, numbers)

    def first_named(self, *names: str) -> str | None:
        """The first of these columns that is there and usable."""
        for name in names:
            column = self.table.find(name)
            if column is not None and column not in self.table.unusable:
                return name
        return None

    def class_named(self, label: str, name: object) -> str:
        """A class under its commonest spelling."""
        classes = sorted(set(self.categories(label)) - {""})
        spelling = closest_level(str(name), classes)
        if spelling is None:
            cause = f"The column {label} has no class {str(name)!r}"
            raise InputError(cause, f"Its classes are {listing(classes, 20)}.", self.table.path)
        return spelling

    def classes_named(self, label: str, name: object) -> tuple[str, ...]:
        """The one class of a name, or those that ``B+C`` merges. A class that itself holds a plus wins."""
        classes = sorted(set(self.categories(label)) - {""})
        parts = [part.strip() for part in _MERGING_PLUS.split(str(name))]
        if closest_level(str(name), classes) is not None:
            parts = [str(name)]
        return tuple(dict.fromkeys(self.class_named(label, part) for part in parts))

    def unlabelled(self, label: str, classes: Sequence[str]) -> dict[int, str]:
        """The rows that have no label, or one outside ``classes``, each with the reason."""
        wanted = {member for name in classes for member in self.classes_named(label, name)}
        reasons = {}
        for row, value in enumerate(self.categories(label)):
            if not value:
                reasons[row] = "no label"
            elif wanted and value not in wanted:
                reasons[row] = f"class {value} was not chosen"
        return reasons

    def unmeasured(self, target: str) -> dict[int, str]:
        """The rows that have no value of a numeric outcome, each with the reason."""
        numbers = self.numbers(target)
        if numbers is None:
            cause = f"The column {target} holds text, and --target needs numbers"
            raise InputError(cause, f"For classes, give `--label {target}`.", self.table.path)
        return dict.fromkeys(np.flatnonzero(np.isnan(numbers)).tolist(), f"no value of {target}")


def read_sheet(participants: Any, id_name: str | None = None, label: str | None = None) -> Sheet:
    """From a file, a DataFrame, or a mapping from column name to values."""
    if isinstance(participants, str | os.PathLike):
        table = read_table(participants, hints=[name for name in (ID, id_name, label) if name])
    else:
        table = table_from_columns(participants)
    if not table.cells.size:
        raise InputError("There are no participants", "Give a row for each subject.", table.path)
    require_within("subjects", len(table.cells), table.path)
    id_column = find_id_column(table, id_name)
    require_ids(table, id_column)
    return Sheet(table, id_column)
