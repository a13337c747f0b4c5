"""An image of any kind, given as a path or as an object of nibabel's."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from eigenbrain.errors import InputError
from eigenbrain.formats.files import opening
from eigenbrain.formats.foreign import refuse_as_image
from eigenbrain.formats.images.cifti import Cifti, open_cifti
from eigenbrain.options.in_memory import is_path


def file_of(source: Any) -> Path | None:
    """A path; or the file that a nibabel image was loaded from, if its values are still those of the file."""
    if is_path(source):
        return Path(source)
    file = getattr(getattr(source, "dataobj", None), "file_like", None)
    return Path(file) if isinstance(file, str) else None


def require_image(source: Any) -> None:
    """Refuse what is neither a path nor an image."""
    import nibabel

    if is_path(source) or isinstance(source, nibabel.spatialimages.SpatialImage | nibabel.Cifti2Image):
        return
    cause = f"This {type(source).__name__} is no image that eigenbrain reads"
    if isinstance(source, np.ndarray):
        raise InputError(cause, "Give it a place in space, with nibabel.Nifti1Image(array, affine).")
    raise InputError(cause, "Give a path, or a NIfTI or CIFTI image of nibabel's.")


@contextmanager
def loaded(source: Any) -> Iterator[Any]:
    """A block with a ``Cifti``, or with nibabel's image of a volume. Failures name any file."""
    import nibabel

    require_image(source)
    file = file_of(source)
    with opening(file, "an image") if file else nullcontext():
        if is_path(source):
            logging.getLogger("nibabel.global").setLevel(logging.CRITICAL)  # It prints what it also raises.
            refuse_as_image(source)
            yield open_cifti(source) or nibabel.load(source)
        elif isinstance(source, nibabel.Cifti2Image):
            yield Cifti(source.header.to_xml(), source.dataobj)
        else:
            yield source
