"""Cells to numbers, under one decimal convention for the whole table."""

import re
from collections.abc import Sequence

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.errors import InputError, Problem

MISSING = frozenset({"", "n/a", "na", "nan", "#n/a", "null", "none", "<na>", "."})
_TYPOGRAPHY = str.maketrans({"−": "-", "\xa0": None, "\u202f": None, "\u2009": None, "’": None})
_EXPONENT = r"([eE][+-]?\d+)?"
_WITH_POINT = re.compile(rf"[+-]?(([1-9]\d{{0,2}}([, ']\d{{3}})+|\d+)(\.\d*)?|\.\d+){_EXPONENT}", re.ASCII)
_WITH_COMMA = re.compile(rf"[+-]?(([1-9]\d{{0,2}}([. ']\d{{3}})+|\d+)(,\d*)?|,\d+){_EXPONENT}", re.ASCII)
_READINGS = {
    ".": (_WITH_POINT, str.maketrans("", "", ", '")),
    ",": (_WITH_COMMA, str.maketrans(",", ".", ". '")),
}
_NOT_FINITE = re.compile(r"[+-]?(inf(inity)?|nan)", re.IGNORECASE | re.ASCII)
#: One table's faults are listed up to this many.
MOST_PROBLEMS = 10
_MOST_VOTES = 1000


def is_missing(cell: str) -> bool:
    """Whether a cell is empty, or holds a word for no number."""
    return cell.strip().lower() in MISSING


def _number(cell: str, mark: str) -> float | None:
    """A cell's value under a decimal mark: NaN if it is missing, and None if it is text."""
    pattern, cleaning = _READINGS[mark]
    text = cell.strip().translate(_TYPOGRAPHY)
    if pattern.fullmatch(text):
        return float(text.translate(cleaning))
    if text.lower() in MISSING:
        return np.nan
    if _NOT_FINITE.fullmatch(text):
        return float(text)
    return None


def is_number(cell: str) -> bool:
    """Whether a cell holds a number under either convention."""
    return not is_missing(cell) and any(_number(cell, mark) is not None for mark in _READINGS)


def _decimal_mark(rows: Sequence[Sequence[str]], delimiter: str) -> str:
    numbers = [cell for row in rows for cell in row if is_number(cell)]
    with_comma = [cell for cell in numbers if "," in cell]
    with_point = [cell for cell in numbers if "." in cell]
    if not with_comma:
        return "."
    voters = with_comma[:_MOST_VOTES] + with_point[:_MOST_VOTES]
    for_point = sum(_number(cell, ",") is None for cell in voters)
    for_comma = sum(_number(cell, ".") is None for cell in voters)
    if for_point > for_comma:
        return "."
    if for_comma:
        return ","
    if not with_point and (delimiter == ";" or len(with_comma) == len(numbers)):
        return ","
    raise InputError(
        f"The comma in {with_comma[0].strip()!r} could mark decimals or thousands",
        "Save the numbers with decimal points and no thousands separators.",
    )


def _fill_plain_rows(values: Array, rows: Sequence[Sequence[str]]) -> list[int]:
    """Convert the rows that NumPy reads as they are, which is fast. Returns the positions of the others."""
    others = []
    for index, row in enumerate(rows):
        if "_" in "".join(row):  # Python would read 1_0 as 10.
            others.append(index)
            continue
        try:
            values[index] = row
        except ValueError:
            others.append(index)
    return others


def _not_a_number(cell: str, line: int, column: str) -> Problem:
    why = "with another decimal mark than the rest" if is_number(cell) else "which is not a number"
    cause = f"Line {line}, column {column} holds {cell.strip()[:40]!r}, {why}"
    return Problem(cause, "Correct it, or leave it empty if the value is missing.")


def parse_numbers(
    rows: Sequence[Sequence[str]], lines: Sequence[int], columns: Sequence[str], delimiter: str
) -> Array:
    """Rows x columns float64, with NaN for a missing value. Text is refused by line and column."""
    values = np.empty((len(rows), len(columns)))
    pending = _fill_plain_rows(values, rows)
    mark = "."
    if any("," in "".join(rows[index]) for index in pending):
        mark = _decimal_mark(rows, delimiter)
    if mark == ",":
        pending = list(range(len(rows)))
    problems = []
    for index in pending:
        numbers = [_number(cell, mark) for cell in rows[index]]
        values[index] = numbers
        for column, cell, number in zip(columns, rows[index], numbers):
            if number is None:
                problems.append(_not_a_number(cell, lines[index], column))
        if len(problems) >= MOST_PROBLEMS:
            break
    if problems:
        raise InputError(problems[:MOST_PROBLEMS])
    return values
