"""Tables as the product writes them. Users' text stays text in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

#: Text that starts like a formula and is not a signed number.
_FORMULA = re.compile(r"(?![+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\Z)'*[=+\-@\t\r]")


def as_text(cell: str) -> str:
    """A cell that a spreadsheet will not run as a formula."""
    if _FORMULA.match(cell):
        return f"'{cell}"
    return cell


def as_typed(cell: str) -> str:
    """The inverse of ``as_text``."""
    if cell.startswith("'") and _FORMULA.match(cell, 1):
        return cell[1:]
    return cell


def _written(cell: object) -> object:
    if isinstance(cell, str):
        return as_text(cell)
    if cell != cell:  # NaN, of any type of float.
        return "n/a"
    return cell


def table_bytes(header: Sequence[str], rows: Iterable[Iterable[object]], delimiter: str = "\t") -> bytes:
    """A UTF-8 table with every digit of its numbers, and ``n/a`` for NaN."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    for row in (header, *rows):
        writer.writerow(map(_written, row))
    return text.getvalue().encode()
