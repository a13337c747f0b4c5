"""Large tables as programs write them: nothing but numbers, perhaps under one line of names."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from eigenbrain.formats.stored import Stored
from eigenbrain.formats.tables.table import tidy
from eigenbrain.formats.text_arrays.blocks import is_text
from eigenbrain.limits import require_within
from eigenbrain.options.declaration import PathLike

_SUFFIXES = (".tsv", ".csv", ".txt", ".1d")
#: For smaller files, loading the compiled parser would cost more than it saves.
LEAST_BYTES = 50_000
_FEWEST_COLUMNS = 3


@lru_cache(maxsize=4096)
def _heading(cell: str, is_commented: bool) -> str:
    """A cell as a heading; an empty string if it may be anything else."""
    if '"' in cell or not (is_commented or is_text(cell)):
        return ""
    return tidy(cell.strip().lstrip("#"))


def _cells(line: bytes, delimiter: str) -> list[str]:
    return line.decode("latin-1").split(None if delimiter == " " else delimiter)


def read_plain_table(path: PathLike) -> Stored | None:
    """What ``read_text_series`` gives, many times sooner. None for a file that is small or not so plain."""
    size = Path(path).stat().st_size
    if Path(path).suffix.lower() not in _SUFFIXES or size < LEAST_BYTES:
        return None
    from eigenbrain.formats.text_arrays.decimals import fill_from_lines

    require_within("bytes of text or spreadsheet", size)
    text = Path(path).read_bytes().rstrip(b"\r\n") + b"\n"
    first_line = text[: text.index(b"\n")]
    last_line = text[text.rfind(b"\n", 0, -1) + 1 :]
    delimiter = next((mark for mark in "\t," if mark.encode() in last_line), " ")
    width = len(_cells(last_line, delimiter))
    is_commented = first_line.startswith(b"#")
    names = tuple(_heading(cell, is_commented) for cell in _cells(first_line, delimiter))
    has_header = all(names)
    n_rows = text.count(b"\n") - has_header
    if not (first_line.isascii() and len(names) == width >= _FEWEST_COLUMNS and 0 < n_rows * width < size):
        return None

    values = np.empty((n_rows, width))
    body = np.frombuffer(text, dtype=np.uint8, offset=has_header * (len(first_line) + 1))
    if not fill_from_lines(values, body, ord(delimiter)):
        return None
    if not (np.nan_to_num(values[0]) % 1).any():  # Such a row may be a header of label values.
        return None
    require_within("regions", min(values.shape))
    return Stored(values, columns=names if has_header else None, titles_are_names=is_commented)
