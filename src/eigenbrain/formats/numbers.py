"""Cells to numbers, under one decimal convention for the whole table."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.errors import InputError, Problem

MISSING = frozenset({"", "n/a", "na", "nan", "#n/a", "null", "none", "<na>"})
_TYPOGRAPHY = str.maketrans({"−": "-", "\xa0": None, "\u202f": None, "\u2009": None, "’": None})
_EXPONENT = r"([eE][+-]?\d+)?"
_WITH_POINT = re.compile(rf"[+-]?(([1-9]\d{{0,2}}([, ']\d{{3}})+|\d+)(\.\d*)?|\.\d+){_EXPONENT}", re.ASCII)
_WITH_COMMA = re.compile(rf"[+-]?(([1-9]\d{{0,2}}([. ']\d{{3}})+|\d+)(,\d*)?|,\d+){_EXPONENT}", re.ASCII)
_READINGS = {
    ".": (_WITH_POINT, str.maketrans("", "", ", '")),
    ",": (_WITH_COMMA, str.maketrans(",", ".", ". '")),
}
_MOST_PROBLEMS = 10


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING


def _number(cell: str, mark: str) -> float | None:
    pattern, cleaning = _READINGS[mark]
    text = cell.strip().translate(_TYPOGRAPHY)
    if pattern.fullmatch(text):
        return float(text.translate(cleaning))
    if text.lower() in MISSING:
        return np.nan
    return float(text) if re.fullmatch(r"[+-]?(inf(inity)?|nan)", text, re.IGNORECASE | re.ASCII) else None


def is_number(cell: str) -> bool:
    """Whether a cell holds a number under either convention."""
    return not is_missing(cell) and any(_number(cell, mark) is not None for mark in _READINGS)


def _decimal_mark(rows: Sequence[Sequence[str]], delimiter: str) -> str:
    commas = [cell for row in rows for cell in row if "," in cell and is_number(cell)]
    if not commas:
        return "."
    points = [cell for row in rows for cell in row if "." in cell and is_number(cell)]
    for_point = sum(_number(cell, ",") is None for cell in commas[:1000] + points[:1000])
    for_comma = sum(_number(cell, ".") is None for cell in commas[:1000] + points[:1000])
    if for_point or for_comma:
        return "." if for_point > for_comma else ","
    if not points and (delimiter == ";" or len(commas) == sum(is_number(c) for row in rows for c in row)):
        return ","
    raise InputError(
        f"The comma in {commas[0].strip()!r} could mark decimals or thousands",
        "Save the numbers with decimal points and no thousands separators.",
    )


def parse_numbers(
    rows: Sequence[Sequence[str]], lines: Sequence[int], columns: Sequence[str], delimiter: str
) -> Array:
    """Rows x columns float64, with NaN for a missing value. Text is refused by line and column."""
    values, pending = np.empty((len(rows), len(columns))), []
    for index, row in enumerate(rows):
        with suppress(ValueError):
            if "_" not in "".join(row):  # Python would read 1_0 as 10.
                values[index] = row
                continue
        pending.append(index)
    mark = _decimal_mark(rows, delimiter) if any("," in "".join(rows[i]) for i in pending) else "."
    problems = []
    for index in pending if mark == "." else range(len(rows)):
        numbers = [_number(cell, mark) for cell in rows[index]]
        values[index] = numbers
        for column, cell, number in zip(columns, rows[index], numbers):
            if number is None:
                why = (
                    "with another decimal mark than the rest" if is_number(cell) else "which is not a number"
                )
                cause = f"Line {lines[index]}, column {column} holds {cell.strip()[:40]!r}, {why}"
                problems.append(Problem(cause, "Correct it, or leave it empty if the value is missing."))
        if len(problems) >= _MOST_PROBLEMS:
            break
    if problems:
        raise InputError(problems[:_MOST_PROBLEMS])
    return values
