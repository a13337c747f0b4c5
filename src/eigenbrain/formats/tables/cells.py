"""A text file or workbook as rows of cells, before any row is taken for a header."""

import csv
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from eigenbrain.errors import InputError
from eigenbrain.formats.files import opening, read_text
from eigenbrain.formats.foreign import refuse_as_table
from eigenbrain.limits import require_within
from eigenbrain.options.declaration import PathLike

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_DELIMITERS = "\t;,|"
_SAMPLE_LINES = 25
_DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+([eE][+-]?\d+)?")
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")
_STATED_DELIMITER = re.compile(r'"?sep=(.)"?\W*', re.IGNORECASE)

#: Rows of cells, by the number of the line on which each starts.
NumberedRows = dict[int, list[str]]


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
    first = row[0].strip()
    return first.startswith("#") and not _SPREADSHEET_ERROR.fullmatch(first)


def commonest(counts: Iterable[int]) -> tuple[int, int]:
    """The commonest count, the larger on a tie, and how often it occurs."""
    occurrences = Counter(counts)
    winner = max(occurrences, key=lambda count: (occurrences[count], count))
    return winner, occurrences[winner]


def cell_text(value: object) -> str:
    """A typed cell as a spreadsheet shows it: a whole number has no decimal point."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)


def _split_quoted(lines: list[str], delimiter: str, strict: bool) -> NumberedRows:
    if delimiter == " ":
        lines = [" ".join(line.split()) for line in lines]
    ended = (f"{line}\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=strict)
    rows = {}
    start = 1
    try:
        for row in reader:
            rows[start] = row
            start = reader.line_num + 1
    except csv.Error:
        cause = f"Line {start} has a quotation mark that is not closed properly"
        raise InputError(cause, "Correct it.") from None
    return rows


def _split(lines: list[str], delimiter: str, strict: bool = False) -> NumberedRows:
    if any('"' in line for line in lines):
        return _split_quoted(lines, delimiter, strict)
    separator = None if delimiter == " " else delimiter
    return {number: line.split(separator) for number, line in enumerate(lines, 1)}


def _commas_are_decimal(sample: list[str]) -> bool:
    """Whether spaces separate the cells, and every comma is inside a number."""
    with_commas = (word for line in sample for word in line.split() if "," in word)
    return " " in sample[-1].strip() and all(map(_DECIMAL_COMMA.fullmatch, with_commas))


def _agreement(sample: list[str], delimiter: str) -> int:
    """How many rows a separator cuts into the same number of cells. It is 0 if it cuts too few."""
    if not any(delimiter in line for line in sample):
        return 0
    if delimiter == "," and _commas_are_decimal(sample):
        return 0
    rows = list(_split(sample, delimiter).values())
    n_cut = sum(len(row) > 1 for row in rows)
    if 2 * n_cut < min(len(rows), 4):
        return 0
    widths = [commonest(map(len, rows)), commonest(map(extent, rows))]
    return max((n_rows for width, n_rows in widths if width > 1), default=0)


def _delimiter(lines: list[str]) -> str:
    """The separator that cuts most rows into the same number of cells."""
    content = [line for line in lines[: 8 * _SAMPLE_LINES] if line.strip() and line[0] != "#"]
    sample = content[:_SAMPLE_LINES] or lines[:1]
    agreements = {delimiter: _agreement(sample, delimiter) for delimiter in _DELIMITERS}
    if any(agreements.values()):
        return max(agreements, key=agreements.__getitem__)
    below_any_title = sample[len(sample) // 2 : -1] or sample
    if all(len(line.split()) > 1 for line in below_any_title):
        return " "
    return "\t"  # In a single column, spaces belong to the text.


def _text_rows(path: PathLike, most_lines: int | None) -> tuple[NumberedRows, str]:
    text = read_text(path).rstrip("\x1a")
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n", most_lines or -1)[:most_lines]
    stated = _STATED_DELIMITER.fullmatch(lines[0])
    if stated:
        lines[0] = ""
        delimiter = stated[1]
    else:
        delimiter = _delimiter(lines)
    return _split(lines, delimiter, strict=True), delimiter


def _workbook_rows(path: PathLike) -> NumberedRows:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            require_within("bytes of text or spreadsheet", sum(part.file_size for part in archive.infolist()))
    book = CalamineWorkbook.from_path(str(path))
    visible = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
    sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in visible)
    # A cover sheet of one column is not the table.
    sheet = next((sheet for sheet in sheets if sheet.width > 1), None)
    if sheet is None:
        sheet = book.get_sheet_by_name(visible[0], load_merged_cells=False)
    left = sheet.start[1] if sheet.start else 0
    rows = sheet.to_python(skip_empty_area=False)  # Empty rows stay, so that line numbers are the sheet's.
    return {number: [cell_text(cell) for cell in row[left:]] for number, row in enumerate(rows, 1)}


def read_grid(path: PathLike, most_lines: int | None = None) -> Grid:
    """Read a workbook's first visible table, or text with any common separator, up to ``most_lines``."""
    with opening(path, "a table"):
        refuse_as_table(path)
        if Path(path).suffix.lower() in WORKBOOKS:
            rows = _workbook_rows(path)
            delimiter = "\t"
        else:
            rows, delimiter = _text_rows(path, most_lines)
        filled = {line: row for line, row in rows.items() if extent(row)}
        if not filled:
            raise InputError("The file is empty", "Export it again.")
        return Grid(path, rows=list(filled.values()), lines=list(filled), delimiter=delimiter)
