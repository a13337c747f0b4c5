"""A tree of records as one zip of JSON and NumPy arrays. Reading it runs no code."""

import io
import json
import zipfile
from typing import Any

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.digests import fingerprint
from eigenbrain.errors import InputError
from eigenbrain.formats.binary_arrays.numpy_files import read_npy
from eigenbrain.formats.files import opening
from eigenbrain.limits import require_within
from eigenbrain.options.declaration import PathLike
from eigenbrain.storage.records import decode, encode
from eigenbrain.storage.upgrades import FORMAT_VERSION, upgraded
from eigenbrain.version import __version__

_INDEX = "eigenbrain.json"


def _npy_bytes(array: Array) -> bytes:
    file = io.BytesIO()
    np.save(file, array, allow_pickle=False)
    return file.getvalue()


def archive_bytes(content: Any, what: str) -> bytes:
    """``what`` says in a word what the archive holds. Equal content gives equal bytes."""
    buffer = io.BytesIO()
    names: dict[str, str] = {}
    with zipfile.ZipFile(buffer, "w") as archive:

        def add(name: str, data: bytes) -> None:
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)

        def store(array: Array) -> str:
            key = fingerprint(array)
            if key not in names:
                names[key] = f"arrays/{len(names)}.npy"
                add(names[key], _npy_bytes(array))
            return names[key]

        index = {
            "holds": what,
            "format_version": FORMAT_VERSION,
            "written_by": __version__,
            "content": encode(content, store),
        }
        add(_INDEX, json.dumps(index, indent=1).encode())
    return buffer.getvalue()


def is_archive(path: PathLike) -> bool:
    """Whether a file is one of ours, judged by its index alone."""
    try:
        with zipfile.ZipFile(path) as archive:
            return _INDEX in archive.namelist()
    except (OSError, zipfile.BadZipFile):
        return False


def read_archive(path: PathLike, what: str) -> Any:
    """The content of an archive that holds a ``what``, in this or any earlier format."""
    with opening(path, f"an eigenbrain {what}"), zipfile.ZipFile(path) as archive:
        require_within("bytes of array data", sum(part.file_size for part in archive.infolist()))
        require_within("bytes of text or spreadsheet", archive.getinfo(_INDEX).file_size)
        index = json.loads(archive.read(_INDEX))
        version = index["format_version"]
        if version > FORMAT_VERSION:
            cause = f"This file has format {version}, newer than the {FORMAT_VERSION} known here"
            raise InputError(cause, f"Upgrade eigenbrain to {index['written_by']} or later.")
        if index["holds"] != what:
            raise InputError(f"This file holds a {index['holds']}, not a {what}", "Check the path.")

        def fetch(name: str) -> Array:
            data = archive.read(name)  # Whole, so that its CRC is checked.
            return read_npy(io.BytesIO(data), len(data))

        return decode(upgraded(index["content"], version), fetch)
