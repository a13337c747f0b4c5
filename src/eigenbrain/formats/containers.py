"""Binary files that hold arrays. Sizes are checked from headers, and nothing is ever unpickled."""

import zipfile
from collections.abc import Callable, Mapping
from math import prod
from pathlib import Path
from typing import IO, Any

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.errors import InputError, listing
from eigenbrain.formats.files import opening
from eigenbrain.formats.stored import Stored
from eigenbrain.limits import require_within
from eigenbrain.options.declaration import PathLike

Shape = tuple[int, ...]
#: Picks one of a file's variables by their shapes.
Chooser = Callable[[Mapping[str, Shape]], str]
_MATLAB_NUMBERS = ("double", "single", "logical", "sparse", "int", "uint")


def _require_size(shape: Shape) -> None:
    require_within("bytes of array data", 8 * prod(shape))
    if len(shape) > 1:
        require_within("regions", sorted(shape)[-2])
        require_within("frames", max(shape))


def _npy_header(file: IO[bytes]) -> tuple[Shape, np.dtype[Any]]:
    formats = np.lib.format
    read = (
        formats.read_array_header_1_0 if formats.read_magic(file) == (1, 0) else formats.read_array_header_2_0
    )
    shape, _, dtype = read(file)
    return shape, dtype


def read_npy(file: IO[bytes], size: int) -> Array:
    """One array from ``size`` bytes in NumPy's format."""
    shape, dtype = _npy_header(file)
    if dtype.hasobject:
        raise InputError(
            "The file holds pickled objects, which are never loaded", "Save a plain array of numbers."
        )
    require_within("bytes of array data", prod(shape) * dtype.itemsize)
    if prod(shape) * dtype.itemsize > size:
        _require_size(shape)
        raise InputError("The file is truncated", "Copy or export it again.")
    file.seek(0)
    return np.lib.format.read_array(file, allow_pickle=False)


def _npy(path: PathLike, choose: Chooser) -> Stored:
    with Path(path).open("rb") as file:
        _require_size(_npy_header(file)[0])
        file.seek(0)
        return Stored(read_npy(file, Path(path).stat().st_size))


def _npz(path: PathLike, choose: Chooser) -> Stored:
    with zipfile.ZipFile(path) as archive:
        parts = {part.filename.removesuffix(".npy"): part for part in archive.infolist()}
        headers = {name: _npy_header(archive.open(part)) for name, part in parts.items()}

        def read(name: str) -> Array:
            _require_size(headers[name][0])
            return read_npy(archive.open(parts[name]), parts[name].file_size)

        def text(name: str) -> tuple[str, ...] | None:
            return tuple(map(str, read(name).ravel())) if name in parts else None

        values = read(choose({name: shape for name, (shape, _) in headers.items()}))
        frames = read("frames") if "frames" in parts else None
        return Stored(values, columns=text("regions"), ids=text("ids"), scans=text("scans"), frames=frames)


def _mat(path: PathLike, choose: Chooser) -> Stored:
    from scipy import io, sparse

    if io.matlab.matfile_version(str(path))[0] == 2:
        return _mat_73(path, choose)
    shapes = {name: shape for name, shape, kind in io.whosmat(path) if kind.startswith(_MATLAB_NUMBERS)}
    _require_size(shapes[name := choose(shapes)])
    values = io.loadmat(path, variable_names=[name])[name]
    return Stored(values.toarray() if sparse.issparse(values) else values)


def _mat_73(path: PathLike, choose: Chooser) -> Stored:
    import h5py

    with h5py.File(path, "r") as file:
        shapes = {
            name: item.shape[::-1]  # MATLAB stores columns first.
            for name, item in file.items()
            if isinstance(item, h5py.Dataset)
            and item.dtype.kind in "biuf"
            and item.attrs.get("MATLAB_class") not in (b"char", "char")
        }
        _require_size(shapes[name := choose(shapes)])
        return Stored(file[name][()].T)


def _cifti(path: PathLike, choose: Chooser) -> Stored:
    import nibabel

    image = nibabel.load(path)
    if not isinstance(image, nibabel.Cifti2Image):
        raise InputError("This is a volume, not parcellated CIFTI", "Give it with --images and an --atlas.")
    axes = [image.header.get_axis(index) for index in range(image.ndim)]
    if not isinstance(axes[-1], nibabel.cifti2.ParcelsAxis):
        raise InputError("This CIFTI file is dense", "Parcellate it first, to a .ptseries.nii.")
    _require_size(image.shape)
    rows, columns = (tuple(map(str, axis.name)) if hasattr(axis, "name") else None for axis in axes)
    if isinstance(axes[0], nibabel.cifti2.ParcelsAxis):
        return Stored(image.get_fdata(), rows, columns)
    return Stored(image.get_fdata(), None, columns, time_axis=0, tr=getattr(axes[0], "step", None))


def _pickle(path: PathLike, choose: Chooser) -> Stored:
    raise InputError("Pickles can run code, so they are never loaded", "Save the array with numpy.save.")


#: A reader for each suffix. Any other file is text or a workbook.
CONTAINERS: dict[str, Callable[[PathLike, Chooser], Stored]] = {
    ".npy": _npy,
    ".npz": _npz,
    ".mat": _mat,
    ".nii": _cifti,
    ".nii.gz": _cifti,
    ".pkl": _pickle,
    ".pickle": _pickle,
}


def read_container(path: PathLike, fits: Callable[[Shape], bool], variable: str | None) -> Stored | None:
    """The named variable, or else the only one whose shape ``fits``. None if the file is no container."""

    def choose(shapes: Mapping[str, Shape]) -> str:
        names = [name for name, shape in shapes.items() if (name == variable if variable else fits(shape))]
        if len(names) != 1:
            found = listing(f"{name} {shape}" for name, shape in shapes.items()) or "no plain array"
            cause = (
                f"There is no variable {variable!r}"
                if variable
                else f"{len(names)} variables have a fitting shape"
            )
            raise InputError(f"{cause}; the file holds {found}", "Name one with --variable.")
        return names[0]

    suffix = next((suffix for suffix in CONTAINERS if str(path).lower().endswith(suffix)), None)
    if suffix is None:
        return None
    with opening(path, f"a {suffix} file"):
        stored = CONTAINERS[suffix](path, choose)
        if stored.values.dtype.kind not in "biuf":
            raise InputError(f"The array holds {stored.values.dtype}, not real numbers", "Save it as floats.")
        return stored
