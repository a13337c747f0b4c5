"""NumPy's ``.npy`` and ``.npz``. Sizes are checked from headers, and nothing is ever unpickled."""

import zipfile
from functools import partial
from math import prod
from pathlib import Path
from typing import IO, Any

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.errors import InputError
from eigenbrain.formats.binary_arrays.variables import (
    UNREADABLE,
    Shape,
    Variable,
    Wanted,
    read_variable,
    require_size,
)
from eigenbrain.formats.stored import Stored
from eigenbrain.limits import require_within
from eigenbrain.options.declaration import PathLike


def _header(file: IO[bytes]) -> tuple[Shape, np.dtype[Any]]:
    if np.lib.format.read_magic(file) == (1, 0):
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
    else:
        shape, _, dtype = np.lib.format.read_array_header_2_0(file)
    return shape, dtype


def read_npy(file: IO[bytes], size: int) -> Array:
    """One array from ``size`` bytes in NumPy's format."""
    shape, dtype = _header(file)
    if dtype.hasobject:
        cause = "The file holds pickled objects, which are never loaded"
        raise InputError(cause, "Save a plain array of numbers.")
    n_bytes = prod(shape) * dtype.itemsize
    require_within("bytes of array data", n_bytes)
    if n_bytes > size:
        require_size(shape)
        raise InputError("The file is truncated", "Copy or export it again.")
    file.seek(0)
    return np.lib.format.read_array(file, allow_pickle=False)


def read_npy_file(path: PathLike, wanted: Wanted) -> Stored:
    """The one array of a ``.npy`` file."""
    with Path(path).open("rb") as file:
        values = read_npy(file, Path(path).stat().st_size)
    require_size(values.shape)
    return Stored(values)


def read_npz_file(path: PathLike, wanted: Wanted) -> Stored:
    """The wanted array of a ``.npz`` file."""
    with zipfile.ZipFile(path) as archive:

        def read(part: zipfile.ZipInfo) -> Array:
            return read_npy(archive.open(part), part.file_size)

        variables = {}
        for part in archive.infolist():
            name = part.filename.removesuffix(".npy")
            shape, dtype = _header(archive.open(part))
            if dtype.hasobject:
                variables[name] = UNREADABLE
            else:
                holds: Any = "text" if dtype.kind in "SU" else "numbers"
                variables[name] = Variable(holds, shape, partial(read, part))
        return read_variable(variables, wanted)
