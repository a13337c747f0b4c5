"""Binary files that hold arrays, by their suffix."""

from collections.abc import Callable

from eigenbrain.errors import InputError
from eigenbrain.formats.binary_arrays.matlab import read_mat_file
from eigenbrain.formats.binary_arrays.numpy_files import read_npy_file, read_npz_file
from eigenbrain.formats.binary_arrays.variables import Wanted
from eigenbrain.formats.files import opening
from eigenbrain.formats.foreign import refuse_foreign
from eigenbrain.formats.images.cifti import read_cifti_file
from eigenbrain.formats.stored import Stored
from eigenbrain.options.declaration import PathLike

#: A reader for each suffix. Any other file is text or a workbook.
CONTAINERS: dict[str, Callable[[PathLike, Wanted], Stored]] = {
    ".npy": read_npy_file,
    ".npz": read_npz_file,
    ".mat": read_mat_file,
    ".nii": read_cifti_file,
    ".nii.gz": read_cifti_file,
}


def read_container(path: PathLike, wanted: Wanted) -> Stored | None:
    """The wanted array of a file. None if the file is no container."""
    suffix = next((suffix for suffix in CONTAINERS if str(path).lower().endswith(suffix)), None)
    if suffix is None:
        refuse_foreign(path)
        return None
    with opening(path, f"a {suffix} file"):
        stored = CONTAINERS[suffix](path, wanted)
        arrays = stored.values if stored.values.dtype == object else [stored.values]
        for array in arrays:
            if array.dtype.kind not in "biuf":
                raise InputError(f"The array holds {array.dtype}, not real numbers", "Save it as floats.")
        return stored
