"""Which image is whose: files by a pattern, images in a list or a dict, or the frames of one stack."""

import re
from collections.abc import Iterable, Mapping, Set
from dataclasses import replace
from pathlib import Path
from typing import Any

from eigenbrain.errors import InputError
from eigenbrain.formats.images.loading import file_of, require_image
from eigenbrain.formats.images.nifti import open_image
from eigenbrain.options.in_memory import is_path
from eigenbrain.readers.finding import scans_in_files, scans_in_memory
from eigenbrain.readers.reading import Reading, Scan

#: A list in another order shows it long before this many files.
_MOST_SUSPECTS = 100
_STACK = "If it is a stack with a scan for each row of the sheet, say `--frames subjects`."


def is_collection(images: Any) -> bool:
    """Whether this is several images, and not a path or one image."""
    is_array = getattr(images, "ndim", 1) > 1
    # A set has no order, and so cannot be paired with rows.
    return isinstance(images, Iterable) and not isinstance(images, str | bytes | Set) and not is_array


def _require_sheet_order(files: Mapping[Scan, str], ids: Iterable[str]) -> None:
    """Refuse a list whose files are named after other rows, as one that is sorted by name often is."""
    suspects = [scan for scan, file in files.items() if scan.id not in file][:_MOST_SUSPECTS]
    # Small numbers occur in any path.
    telling = {identifier for identifier in ids if len(identifier) > 2 or not identifier.isdecimal()}
    if not suspects or not telling:
        return
    longest_first = "|".join(map(re.escape, sorted(telling, key=len, reverse=True)))
    any_id = re.compile(rf"(?<!\d)({longest_first})(?!\d)")
    claims = {}
    for scan in suspects:
        named = any_id.findall(files[scan])
        if named:
            claims[scan] = named[-1]
    if len(set(claims.values())) > 1:
        scan, other = next(iter(claims.items()))
        cause = f"The list is not in the sheet's order: by its name, this file is that of {other}"
        raise InputError(cause, "Give a pattern with {id}, or a dict by ID.", scan.place, scan.id)


def _collected(reading: Reading, images: Any) -> dict[Scan, Any]:
    """The images of a list or a dict. Those that were loaded from a file go by that file."""
    sources = {}
    files = {}
    for scan, source in scans_in_memory(reading, images, "image").items():
        file = file_of(source)
        if file:
            scan = replace(scan, place=str(file))
            files[scan] = file.as_posix()
        sources[scan] = source
    if not isinstance(images, Mapping):
        _require_sheet_order(files, reading.sheet.ids)
    return sources


def _frames_of_stack(reading: Reading, stack: Any) -> dict[Scan, Any]:
    image = open_image(stack)
    n_rows = len(reading.sheet.ids)
    if image.frames != n_rows:
        cause = f"The stack has {image.frames} scans, but the sheet has {n_rows} rows"
        raise InputError(cause, "Give a row for each scan, in the stack's order.", file_of(stack))
    for file in image.files:
        reading.digest(file)
    reading.record("Frames", "a scan for each row of the sheet, in its order", "stated")
    return scans_in_memory(reading, image.split(), "scan")


def image_sources(reading: Reading) -> dict[Scan, Any]:
    """Each scan's path, or its image."""
    images = reading.options.images
    if reading.options.frames == "subjects":
        if is_collection(images):
            raise InputError("`--frames subjects` is for one 4D image", "Leave it out.")
        return _frames_of_stack(reading, images)
    if is_collection(images):
        return _collected(reading, images)
    if is_path(images) and not Path(images).is_file():
        return {scan: scan.place for scan in scans_in_files(reading, images)}
    require_image(images)
    remedy = f"Give a pattern with {{id}}, or in Python a list of images. {_STACK}"
    raise InputError("--images is one image, not one for each subject", remedy, file_of(images))
