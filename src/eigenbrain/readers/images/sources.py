"""Which image is whose: files by a pattern, images in a list or a dict, or the frames of one stack."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from eigenbrain.errors import InputError
from eigenbrain.formats.nifti import file_of, open_image
from eigenbrain.options.in_memory import is_path
from eigenbrain.readers.reading import Reading, Scan

_STACK = "If it is a stack with a scan for each row of the sheet, say `--frames subjects`."


def is_collection(images: Any) -> bool:
    """Whether this is several images, and not a path or one image."""
    is_array = getattr(images, "ndim", 1) > 1
    return isinstance(images, Iterable) and not isinstance(images, str | bytes) and not is_array


def _frames_of_stack(reading: Reading, stack: Any) -> dict[Scan, Any]:
    image = open_image(stack)
    n_rows = len(reading.sheet.ids)
    if image.frames != n_rows:
        cause = f"The stack has {image.frames} scans, but the sheet has {n_rows} rows"
        raise InputError(cause, "Give a row for each scan, in the stack's order.", file_of(stack))
    for file in image.files:
        reading.digest(file)
    reading.record("Frames", "a scan for each row of the sheet, in its order", "stated")
    return reading.in_memory(image.split(), "scan")


def image_sources(reading: Reading) -> dict[Scan, Any]:
    """Each scan's path, or its image."""
    images = reading.options.images
    if reading.options.frames == "subjects":
        if is_collection(images):
            raise InputError("`--frames subjects` is for one 4D image", "Leave it out.")
        return _frames_of_stack(reading, images)
    if is_collection(images):
        entries = reading.in_memory(images, "image")
        return {replace(scan, place=str(file_of(each) or scan.place)): each for scan, each in entries.items()}
    if is_path(images) and not Path(images).is_file():
        return {scan: scan.place for scan in reading.files(images)}
    open_image(images)  # It says so if this is no image at all.
    remedy = f"Give a pattern with {{id}}, or in Python a list of images. {_STACK}"
    raise InputError("--images is one image, not one for each subject", remedy, file_of(images))
