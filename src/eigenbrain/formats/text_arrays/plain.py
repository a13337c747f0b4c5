"""Large tables as programs write them: nothing but numbers, perhaps under one line of names."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.formats.stored import Stored
from eigenbrain.formats.tables.table import tidy
from eigenbrain.formats.text_arrays.blocks import is_text
from eigenbrain.limits import require_within
from eigenbrain.options.declaration import PathLike

_SUFFIXES = (".tsv", ".csv", ".txt", ".1d")
#: For smaller files, loading the compiled parser would cost more than it saves.
_LEAST_BYTES = 50_000
_FEWEST_COLUMNS = 3


@lru_cache(maxsize=4096)
def _heading(cell: str, is_commented: bool) -> str:
    """A cell as a heading; an empty string if it may be anything else."""
    if '"' in cell or not (is_commented or is_text(cell)):
        return ""
    return tidy(cell.strip().lstrip("#"))


def _cells(line: bytes, delimiter: str) -> list[str]:
    return line.decode("latin-1").split(None if delimiter == " " else delimiter)


def _numbers(lines: Array, width: int, delimiter: str) -> Array | None:
    """Rows x columns from bytes that end in a newline; None unless they hold just that."""
    from eigenbrain.formats.text_arrays.decimals import fill_from_lines

    n_rows = np.count_nonzero(lines == ord("\n"))
    if not 0 < n_rows * width < len(lines):
        return None
    values = np.empty((n_rows, width))
    if not fill_from_lines(values, lines, ord(delimiter)):
        return None
    return values


def read_plain_table(path: PathLike) -> Stored | None:
    """What ``read_text_series`` gives, many times sooner. None for a file that is small or not so plain."""
    size = Path(path).stat().st_size
    if Path(path).suffix.lower() not in _SUFFIXES or size < _LEAST_BYTES:
        return None
    require_within("bytes of text or spreadsheet", size)
    text = Path(path).read_bytes()
    if not text.endswith(b"\n") or text.endswith((b"\n\n", b"\n\r\n")):
        text = text.rstrip(b"\r\n") + b"\n"
    first_line = text[: text.index(b"\n")]
    last_line = text[text.rfind(b"\n", 0, -1) + 1 :]
    delimiter = next((mark for mark in "\t," if mark.encode() in last_line), " ")
    width = len(_cells(last_line, delimiter))
    is_commented = first_line.startswith(b"#")
    names = tuple(_heading(cell, is_commented) for cell in _cells(first_line, delimiter))
    if not first_line.isascii() or len(names) != width or width < _FEWEST_COLUMNS:
        return None
    lines = np.frombuffer(text, dtype=np.uint8)
    header = None
    if all(names):
        header = names
        lines = lines[len(first_line) + 1 :]
    values = _numbers(lines, width, delimiter)
    if values is None:
        return None
    starts_with_whole_numbers = not (np.nan_to_num(values[0]) % 1).any()
    if starts_with_whole_numbers:  # They may be a header of label values.
        return None
    require_within("regions", min(values.shape))
    return Stored(values, columns=header, titles_are_names=is_commented)
