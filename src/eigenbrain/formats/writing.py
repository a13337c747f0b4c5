"""Tables as the product writes them. Users' text stays text in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

_FORMULA = re.compile(r"(?![+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\Z)'*[=+\-@\t\r]")


def as_text(cell: str) -> str:
    """A cell that a spreadsheet will not run as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def as_typed(cell: str) -> str:
    """The inverse of ``as_text``."""
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell, 1) else cell


def table_bytes(header: Sequence[str], rows: Iterable[Iterable[object]], delimiter: str = "\t") -> bytes:
    """A UTF-8 table with every digit of its numbers, and ``n/a`` for NaN."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    for row in (header, *rows):
        writer.writerow([as_text(c) if isinstance(c, str) else c if c == c else "n/a" for c in row])
    return text.getvalue().encode()
