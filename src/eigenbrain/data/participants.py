"""The participants sheet: IDs, labels, and the columns that describe each subject."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.errors import InputError, Problem, listing
from eigenbrain.formats.numbers import is_missing, is_number
from eigenbrain.formats.tables import Table, read_table, table_from_columns
from eigenbrain.limits import require_within

ID = "participant_id"
#: Narrower than for numbers, because NA or none can name a class.
_NO_LABEL = frozenset({"", "n/a", "#n/a", "nan"})


def spelling_key(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def usual_spellings(values: Array) -> Array:
    """Each value under its commonest spelling, and an empty string for no value."""
    counts, usual = Counter(values), dict.fromkeys(_NO_LABEL, "")
    ranked = sorted(counts, key=lambda value: (-counts[value], value))
    spelt = {value: usual.setdefault(spelling_key(value), value) for value in ranked}
    return np.array([spelt[value] for value in values], dtype=object)


@dataclass(frozen=True)
class Sheet:
    """A table with a row for each subject or scan."""

    table: Table
    id_column: int

    @cached_property
    def ids(self) -> Array:
        return self.table.text(self.id_column)

    def take(self, rows: Any) -> Self:
        return replace(self, table=self.table.take(rows))

    def text(self, name: str) -> Array:
        """A column as typed. ``participant_id`` is the ID column whatever its heading."""
        return (
            self.ids
            if name == ID and self.table.find(ID) is None
            else self.table.text(self.table.index(name))
        )

    def categories(self, name: str) -> Array:
        """A column under its ``usual_spellings``."""
        return usual_spellings(self.text(name))

    def levels_as(self, name: str, levels: Sequence[str]) -> Array:
        """A column spelt as the levels of another sheet. A level that they lack keeps its own spelling."""
        known = {spelling_key(level): level for level in levels}
        return np.array(
            [known.get(spelling_key(value), value) for value in self.categories(name)], dtype=object
        )

    def unmeasured(self, target: str) -> dict[int, str]:
        """The rows that have no value of a numeric outcome, each with the reason."""
        numbers = self.numbers(target)
        if numbers is None:
            cause = f"The column {target} holds text, and --target needs numbers"
            raise InputError(cause, f"For classes, give `--label {target}`.", self.table.path)
        return dict.fromkeys(np.flatnonzero(np.isnan(numbers)).tolist(), f"no value of {target}")

    def numbers(self, name: str) -> Array | None:
        """A column as numbers, or None if it is mostly text. Stray text among numbers is refused."""
        given = [value for value in self.text(name) if not is_missing(value)]
        if 2 * sum(map(is_number, given)) < len(given):
            return None
        return self.table.numbers([self.table.index(name)])[:, 0]

    def first_named(self, *names: str) -> str | None:
        """The first of these columns that is there and usable."""
        found = ((name, self.table.find(name)) for name in names)
        return next(
            (name for name, index in found if index is not None and index not in self.table.unusable), None
        )

    def class_named(self, label: str, name: object) -> str:
        """A class under its commonest spelling."""
        known = {spelling_key(value): value for value in self.categories(label) if value}
        if spelling_key(str(name)) not in known:
            cause = f"The column {label} has no class {str(name)!r}"
            raise InputError(
                cause, f"Its classes are {listing(sorted(known.values()), 20)}.", self.table.path
            )
        return str(known[spelling_key(str(name))])

    def unlabelled(self, label: str, classes: Sequence[str]) -> dict[int, str]:
        """The rows that have no label, or one outside ``classes``, each with the reason."""
        wanted = {self.class_named(label, name) for name in classes}
        return {
            row: f"class {value} was not chosen" if value else "no label"
            for row, value in enumerate(self.categories(label))
            if not value or (wanted and value not in wanted)
        }


def _id_column(table: Table, name: str | None) -> int:
    if name is not None:
        return table.index(name)
    if (found := table.find(ID)) is not None:
        return found
    # Pandas and R write their row numbers first, under an empty heading.
    numbered = any(
        table.text(0).tolist() == [str(n + first) for n in range(len(table.cells))] for first in (0, 1)
    )
    return int(numbered and table.header[0] in ("", "Unnamed: 0") and len(table.header) > 1)


def read_sheet(participants: Any, id_name: str | None = None, label: str | None = None) -> Sheet:
    """From a file, a DataFrame, or a mapping from column name to values."""
    if isinstance(participants, str | os.PathLike):
        table = read_table(participants, [name for name in (ID, id_name, label) if name])
    else:
        table = table_from_columns(participants)
    if not table.cells.size:
        raise InputError("There are no participants", "Give a row for each subject.", table.path)
    require_within("subjects", len(table.cells), table.path)
    sheet = Sheet(table, _id_column(table, id_name))
    heading = table.header[sheet.id_column]
    shapes = [re.sub(r"\d+", "0", text) for text in (heading, *sheet.ids)]
    if "0" in shapes[0] and shapes[0] in shapes[1:]:
        raise InputError(
            f"The first row starts with {heading!r}, which looks like an ID", "Add a header row.", table.path
        )
    if empty := table.lines[sheet.ids == ""].tolist():
        remedy = "Fill it in, or name the ID column with --id."
        raise InputError(
            [Problem(f"Line {n} has no ID in column {heading}", remedy, table.path) for n in empty[:10]]
        )
    return sheet
