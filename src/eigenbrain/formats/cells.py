"""A text file or workbook as rows of cells, before any row is taken for a header."""

import csv
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from eigenbrain.errors import InputError
from eigenbrain.formats.files import opening, read_text
from eigenbrain.limits import require_within
from eigenbrain.options.declaration import PathLike

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_DELIMITERS = "\t;,|"
_SAMPLE = 25
_DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+([eE][+-]?\d+)?")


@dataclass(frozen=True)
class Grid:
    """The rows that hold anything, with their line numbers. A space as ``delimiter`` is any blank run."""

    path: PathLike
    rows: list[list[str]]
    lines: list[int]
    delimiter: str


def extent(row: Sequence[str]) -> int:
    """The number of cells up to the last that is not empty."""
    end = len(row)
    while end and not row[end - 1].strip():
        end -= 1
    return end


def is_comment(row: Sequence[str]) -> bool:
    """Whether a row starts with a #, other than that of a spreadsheet error such as #DIV/0!."""
    return row[0].lstrip().startswith("#") and not re.fullmatch(r"#(N/A|[A-Z/0]+[!?])", row[0].strip())


def commonest(counts: Iterable[int]) -> tuple[int, int]:
    """The commonest count, the larger on a tie, and how often it occurs."""
    return max(Counter(counts).items(), key=lambda pair: pair[::-1])


def _split(lines: list[str], delimiter: str, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    if not any('"' in line for line in lines):
        yield from enumerate((line.split(delimiter.strip(" ") or None) for line in lines), 1)
        return
    lines = [" ".join(line.split()) for line in lines] if delimiter == " " else lines
    reader = csv.reader(
        (f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True, strict=strict
    )
    start = 1
    try:
        for row in reader:
            yield start, row
            start = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"Line {start} has a quotation mark that is not closed properly", "Correct it."
        ) from None


def _delimiter(lines: list[str]) -> str:
    """The separator that cuts most rows into the same number of cells."""
    sample = [line for line in lines[: 4 * _SAMPLE] if line.strip() and line[0] != "#"][:_SAMPLE] or lines[:1]
    commas = (word for line in sample for word in line.split() if "," in word)
    spaced_decimals = " " in sample[-1].strip() and all(map(_DECIMAL_COMMA.fullmatch, commas))
    agreement = {}
    for delimiter in _DELIMITERS:
        if any(delimiter in line for line in sample) and not (delimiter == "," and spaced_decimals):
            rows = [row for _, row in _split(sample, delimiter)]
            votes = [count for width, count in (commonest(map(f, rows)) for f in (len, extent)) if width > 1]
            if votes and 2 * sum(len(row) > 1 for row in rows) >= min(len(rows), 4):
                agreement[delimiter] = max(votes)
    if agreement:
        return max(agreement, key=agreement.__getitem__)
    # In a single column, spaces belong to the text.
    return " " if all(len(line.split()) > 1 for line in sample[len(sample) // 2 : -1] or sample) else "\t"


def cell_text(value: object) -> str:
    """A typed cell as a spreadsheet shows it: a whole number has no decimal point."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _workbook_rows(path: PathLike) -> list[list[str]]:
    from python_calamine import CalamineWorkbook

    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            require_within("bytes of text or spreadsheet", sum(part.file_size for part in archive.infolist()))
    book = CalamineWorkbook.from_path(str(path))
    sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
    # A cover sheet of one column is not the table.
    sheet = next((sheet for sheet in sheets if sheet.width > 1), None) or book.get_sheet_by_index(
        0, load_merged_cells=False
    )
    left = sheet.start[1] if sheet.start else 0  # Empty rows stay, so that line numbers are the sheet's.
    return [[cell_text(cell) for cell in row[left:]] for row in sheet.to_python(skip_empty_area=False)]


def read_grid(path: PathLike) -> Grid:
    """Read a workbook's first table, or text with any common separator."""
    with opening(path, "a table"):
        if Path(path).suffix.lower() in WORKBOOKS:
            delimiter, numbered = "\t", list(enumerate(_workbook_rows(path), 1))
        else:
            lines = read_text(path).rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n").split("\n")
            if stated := re.fullmatch(r'"?sep=(.)"?\W*', lines[0], re.IGNORECASE):
                lines[0] = ""
            delimiter = stated[1] if stated else _delimiter(lines)
            numbered = list(_split(lines, delimiter, strict=True))
        numbered = [(line, row) for line, row in numbered if extent(row)]
        if not numbered:
            raise InputError("The file is empty", "Export it again.")
        return Grid(path, [row for _, row in numbered], [line for line, _ in numbered], delimiter)
