"""NIfTI images: checked from the header, then streamed one volume at a time."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.errors import InputError
from eigenbrain.formats.files import opening
from eigenbrain.limits import require_within
from eigenbrain.options.declaration import PathLike

_SECONDS = {"sec": 1.0, "msec": 1e-3, "usec": 1e-6}


@dataclass(frozen=True)
class Image:
    """An image whose header has been checked. ``files`` ends with the one that holds the voxels."""

    files: tuple[str, ...]
    shape: tuple[int, ...]
    frames: int
    affine: Array
    dtype: np.dtype[Any]
    offset: int
    slope: float
    intercept: float
    tr: float | None

    def volumes(self) -> Iterator[Array]:
        """Each volume's stored values, flat in Fortran order. The next one overwrites it."""
        from isal import igzip  # Three times as fast as zlib.
        from nibabel.openers import ImageOpener

        path, volume = self.files[-1], np.empty(prod(self.shape), self.dtype)
        opener: Any = igzip.open if path.lower().endswith((".gz", ".mgz")) else ImageOpener
        with opening(path, "an image"), opener(path, "rb") as file:
            file.read(self.offset)
            for _ in range(self.frames):
                if file.readinto(volume.view(np.uint8)) != volume.nbytes:
                    raise InputError("The file is truncated", "Copy or export it again.")
                yield volume
            file.read(1)  # Reaching the end checks the CRC.

    def scaled(self, stored: Array) -> Array:
        """Stored values as float64."""
        values = stored.astype(np.float64)
        if self.slope != 1 or self.intercept:
            values *= self.slope
            values += self.intercept
            if self.intercept and self.dtype.kind in "iu":  # Background lands within half a step of zero.
                values[np.abs(values) <= 0.501 * abs(self.slope)] = 0
        return values


def _check_orientation(image: Any) -> None:
    header, remedy = image.header, "Set the orientation right with the tool that made the image."
    if hasattr(header, "get_sform"):
        (sform, _), (qform, _) = header.get_sform(coded=True), header.get_qform(coded=True)
        if sform is None and qform is None:
            raise InputError("Neither sform nor qform is set, so left and right are unknown", remedy)
        if sform is not None and qform is not None and np.linalg.det(sform) * np.linalg.det(qform) < 0:
            raise InputError("The sform and the qform disagree on left and right", remedy)
    elif "mat" in image.file_map and not Path(image.file_map["mat"].filename).exists():
        raise InputError("An Analyze image has no sform or qform, so left and right are unknown", remedy)
    if not (np.isfinite(image.affine).all() and abs(np.linalg.det(image.affine)) > 1e-9):
        raise InputError("The affine is not a valid map to millimetres", remedy)


def open_image(path: PathLike) -> Image:
    """Read and check a header. No voxel is read yet."""
    import nibabel

    logging.getLogger("nibabel.global").setLevel(logging.CRITICAL)  # It prints the errors that it raises.
    with opening(path, "an image"):
        image = nibabel.load(path)
        if not hasattr(image, "affine"):
            raise InputError(
                "This is a surface file, not a volume", "Give parcellated series with --timeseries."
            )
        proxy, shape = image.dataobj, tuple(int(size) for size in image.shape)
        if len(shape) < 3 or min(shape) < 1 or prod(shape[4:]) > 1 or proxy.dtype.kind not in "iuf":
            raise InputError(
                f"The image has shape {shape} and type {proxy.dtype}", "Give a real 3D or 4D image."
            )
        require_within("voxels in a volume", prod(shape[:3]))
        require_within("frames", prod(shape[3:]))
        require_within("bytes of image data", prod(shape) * proxy.dtype.itemsize + proxy.offset)
        _check_orientation(image)
        units = image.header.get_xyzt_units()[1] if hasattr(image.header, "get_xyzt_units") else None
        tr = float(image.header.get_zooms()[3]) * _SECONDS[units] if units in _SECONDS and shape[3:] else 0
        parts = [image.file_map[part].filename for part in ("header", "image") if part in image.file_map]
        return Image(
            tuple(str(Path(part).absolute()) for part in parts),
            shape[:3],
            prod(shape[3:]),
            np.array(image.affine),
            proxy.dtype,
            int(proxy.offset),
            float(proxy.slope),
            float(proxy.inter),
            tr or None,
        )
