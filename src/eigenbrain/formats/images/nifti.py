"""NIfTI images, in files or in memory: checked from the header, then streamed one volume at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.errors import InputError
from eigenbrain.formats.files import opening
from eigenbrain.formats.images.cifti import Cifti
from eigenbrain.formats.images.loading import loaded
from eigenbrain.limits import require_within

_SECONDS = {"sec": 1.0, "msec": 1e-3, "usec": 1e-6}
#: Those of fsaverage4. FreeSurfer stores a value for each vertex as a volume of one line.
_FEWEST_VERTICES = 2562
_REORIENT = "Set the orientation right with the tool that made the image."


@dataclass(frozen=True, kw_only=True)
class Image:
    """An image whose header has been checked. ``files`` ends with the one that holds the voxels.

    An image in memory has its ``stored`` values, as x, y, z and frames, and needs no files.
    """

    files: tuple[str, ...]
    shape: tuple[int, ...]
    frames: int
    affine: Array
    dtype: np.dtype[Any]
    offset: int = 0
    slope: float = 1.0
    intercept: float = 0.0
    #: Seconds from frame to frame, where the header gives them with a unit.
    tr: float | None = None
    stored: Array | None = None

    @property
    def storage_step(self) -> float:
        """The distance between the values that the file can hold; 0 for floating point."""
        if self.dtype.kind == "f":
            return 0.0
        return abs(self.slope)

    def volumes(self) -> Iterator[Array]:
        """Each volume's stored values, flat in Fortran order. The next one may overwrite it."""
        if self.stored is None:
            return self._streamed()
        return (volume.ravel(order="F") for volume in np.moveaxis(self.stored, 3, 0))

    def split(self) -> list["Image"]:
        """Each frame as an image in memory."""
        if self.stored is None:
            frames = [volume.copy().reshape(self.shape, order="F") for volume in self._streamed()]
        else:
            frames = list(np.moveaxis(self.stored, 3, 0))
        return [replace(self, files=(), frames=1, tr=None, stored=frame[..., None]) for frame in frames]

    def _streamed(self) -> Iterator[Array]:
        from isal import igzip  # Three times as fast as zlib.
        from nibabel.openers import ImageOpener

        path = self.files[-1]
        opener: Any = ImageOpener
        if path.lower().endswith((".gz", ".mgz")):
            opener = igzip.open
        volume = np.empty(prod(self.shape), self.dtype)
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
        if self.slope != 1:
            values *= self.slope
        if self.intercept:
            values += self.intercept
            # Background lands within half a step of zero.
            values[np.abs(values) <= 0.501 * self.storage_step] = 0
        return values


def _check_format(image: Any) -> None:
    import nibabel

    if isinstance(image, Cifti):
        remedy = "Dense files need a .dlabel.nii as --atlas; give parcellated series with --timeseries."
        raise InputError("This is a CIFTI file, not a volume", remedy)
    # NIfTI is a kind of Analyze. Other formats scale each volume or slice by a factor of its own.
    if not isinstance(image, nibabel.AnalyzeImage | nibabel.MGHImage):
        name = type(image).__name__.removesuffix("Image")
        raise InputError(
            f"This is in the {name} format, whose scale factors eigenbrain does not apply",
            "Convert it to NIfTI, with a tool such as 3dAFNItoNIFTI, mnc2nii or dcm2niix.",
        )


def _check_size(shape: tuple[int, ...], proxy: Any) -> None:
    is_volume = len(shape) >= 3 and min(shape) >= 1 and prod(shape[4:]) == 1
    if not is_volume or proxy.dtype.kind not in "biuf":
        raise InputError(f"The image has shape {shape} and type {proxy.dtype}", "Give a real 3D or 4D image.")
    if shape[1:3] == (1, 1) and shape[0] >= _FEWEST_VERTICES:
        cause = "This is a FreeSurfer surface overlay, which eigenbrain does not read"
        raise InputError(cause, "Give its regions' means, as from mri_segstats, with --regional.")
    require_within("voxels in a volume", prod(shape[:3]))
    require_within("frames", prod(shape[3:]))
    require_within("bytes of image data", prod(shape) * proxy.dtype.itemsize + getattr(proxy, "offset", 0))


def _check_forms(header: Any) -> None:
    has_sform = header["sform_code"] != 0
    has_qform = header["qform_code"] != 0
    if not has_sform and not has_qform:
        raise InputError("Neither sform nor qform is set, so left and right are unknown", _REORIENT)
    if has_sform and has_qform:
        # A qform's handedness is the sign of pixdim[0]. Its quaternion, often rounded, plays no part.
        qform_is_flipped = header["pixdim"][0] < 0
        handedness = np.linalg.det(header.get_sform())
        if handedness != 0 and (handedness < 0) != qform_is_flipped:
            raise InputError("The sform and the qform disagree on left and right", _REORIENT)


def _check_orientation(image: Any) -> None:
    if image.affine is None:
        raise InputError("The image has no affine, so its place in space is unknown", "Give it one.")
    if not np.isfinite(image.affine).all() or abs(np.linalg.det(image.affine)) <= 1e-9:
        raise InputError("The affine is not a valid map to millimetres", _REORIENT)
    if hasattr(image.header, "get_sform"):
        _check_forms(image.header)
    elif "mat" in image.file_map and _files_of(image) and not Path(image.file_map["mat"].filename).exists():
        raise InputError("An Analyze image has no sform or qform, so left and right are unknown", _REORIENT)


def _frame_seconds(header: Any) -> float | None:
    zooms = header.get_zooms()
    if len(zooms) < 4 or not hasattr(header, "get_xyzt_units"):
        return None
    _, unit = header.get_xyzt_units()
    seconds = float(zooms[3]) * _SECONDS.get(unit, 0)
    return seconds if 0 < seconds < np.inf else None


def _files_of(image: Any) -> tuple[str, ...]:
    """The files that an image's voxels are still to be read from; none if they are in memory."""
    parts = [image.file_map[part].filename for part in ("header", "image") if part in image.file_map]
    if parts[-1] is None or getattr(image.dataobj, "file_like", None) != parts[-1]:
        return ()
    return tuple(str(Path(part).absolute()) for part in parts)


def open_image(source: Any) -> Image:
    """Check the header of a file, or of a nibabel image. No voxel is read from a file yet."""
    if isinstance(source, Image):
        return source
    with loaded(source) as image:
        _check_format(image)
        proxy = image.dataobj
        shape = tuple(int(size) for size in image.shape)
        _check_size(shape, proxy)
        _check_orientation(image)
        plain = Image(
            files=_files_of(image),
            shape=shape[:3],
            frames=prod(shape[3:]),
            affine=np.array(image.affine, dtype=np.float64),
            dtype=proxy.dtype,
            tr=_frame_seconds(image.header),
        )
        if not plain.files:
            stored = np.asarray(proxy).reshape(*plain.shape, plain.frames)
            return replace(plain, dtype=stored.dtype, stored=stored)
        return replace(
            plain, offset=int(proxy.offset), slope=float(proxy.slope), intercept=float(proxy.inter)
        )
