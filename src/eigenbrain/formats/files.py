"""Opening users' files, so that any failure names the file."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from eigenbrain.errors import InputError
from eigenbrain.limits import require_within
from eigenbrain.options.declaration import PathLike


@contextmanager
def opening(path: PathLike, what: str) -> Iterator[None]:
    """A block whose failures name the file. Libraries raise every kind of error on a damaged one."""
    if Path(path).is_dir():
        raise InputError("This is a folder, not a file", "Check the path.", path)
    if not Path(path).is_file():
        raise InputError("There is no such file", "Check the path.", path)
    try:
        yield
    except InputError as error:
        placed = [replace(problem, file=problem.file or path) for problem in error.problems]
        raise InputError(placed) from None
    except MemoryError:
        raise
    except Exception as error:
        detail = " ".join(str(error).split())[:200] or type(error).__name__
        cause = f"Cannot read this as {what} ({detail})"
        raise InputError(cause, "It may be truncated or damaged: copy or export it again.", path) from None


def read_text(path: PathLike) -> str:
    """A text file in UTF-8, Windows-1252, or the encoding that its byte order mark names."""
    from bs4 import UnicodeDammit

    with opening(path, "text"):
        require_within("bytes of text or spreadsheet", Path(path).stat().st_size)
        text = UnicodeDammit(Path(path).read_bytes(), user_encodings=["utf-8", "windows-1252"]).unicode_markup
        if text is None or "\0" in text:
            raise InputError("This is not a text file", "Save it as CSV or TSV, in UTF-8.")
        return text


def file_digest(path: PathLike) -> str:
    """The SHA-256 of a file."""
    with opening(path, "a file"), Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
