"""What the frames of 4D images are: parts of one scan, to be averaged, or a time series."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal

from eigenbrain.errors import InputError
from eigenbrain.formats.bids_sidecars import Sidecar, stem_of
from eigenbrain.formats.images.loading import file_of
from eigenbrain.formats.images.nifti import Image, open_image
from eigenbrain.options.inputs import CLEANING_OPTIONS
from eigenbrain.readers.reading import Reading, Scan

Use = Literal["average", "series"]
#: With fewer frames than this, or longer ones, nothing shows that an image is fMRI.
LEAST_FMRI_FRAMES = 30
_LONGEST_FMRI_FRAME = 10.0
_PET_FIELDS = {
    "TracerName",
    "TracerRadionuclide",
    "InjectedRadioactivity",
    "FrameDuration",
    "FrameTimesStart",
}
_ASK = "Give `--frames average` for the frames of a PET scan, or `--frames series` for a time series."


@dataclass(frozen=True)
class ScanFile:
    """An image, and for a 4D one its sidecar."""

    image: Image
    sidecar: Sidecar

    @property
    def is_4d(self) -> bool:
        return self.image.frames > 1

    @property
    def is_pet(self) -> bool:
        """Whether the sidecar or the name says so."""
        fields = self.sidecar.fields
        if _PET_FIELDS & fields.keys() or fields.get("Modality") in ("PT", "PET"):
            return True
        return self._has_suffix("pet")

    @property
    def is_fmri(self) -> bool:
        """Whether the sidecar or the name says so."""
        if self.is_pet or not self.is_4d:
            return False
        return "RepetitionTime" in self.sidecar.fields or self._has_suffix("bold")

    @property
    def evident_use(self) -> Use | None:
        """What this file shows of its own use."""
        if self.is_pet or not self.is_4d:
            return "average"
        is_long = self.image.frames >= LEAST_FMRI_FRAMES
        is_quick = (self.image.tr or 0) <= _LONGEST_FMRI_FRAME
        if self.is_fmri or (is_long and is_quick):
            return "series"
        return None

    def _has_suffix(self, suffix: str) -> bool:
        if not self.image.files:
            return False
        words = re.split(r"[_.\-]", stem_of(self.image.files[-1]).lower())
        return words[-1] == suffix


def open_scan(reading: Reading, source: Any) -> ScanFile:
    """Check a scan's header, and read its sidecar if that can matter."""
    image = open_image(source)
    path = file_of(source)
    if image.frames == 1 or path is None:
        return ScanFile(image, Sidecar((), {}))
    return ScanFile(image, reading.sidecar(path))


def _recognised_use(reading: Reading, files: Mapping[Scan, ScanFile]) -> Use:
    """The use that most of the files show."""
    votes = Counter(file.evident_use for file in files.values())
    if votes["series"] > votes["average"]:
        return "series"
    unclear = [scan for scan, file in files.items() if file.evident_use is None]
    if not unclear or any(file.is_4d and file.is_pet for file in files.values()):
        return "average"
    if reading.options.given_alone(CLEANING_OPTIONS):
        return "series"
    image = files[unclear[0]].image
    cause = f"This image has {image.frames} frames, too few for fMRI"
    if image.frames >= LEAST_FMRI_FRAMES:
        cause = f"This image has frames of {image.tr:g} s, too long for fMRI"
    raise InputError(f"{cause}, and nothing says what they are", _ASK, unclear[0].place)


def _implied_use(reading: Reading) -> Use | None:
    """The use that follows from the model, or from ``--reference``."""
    if reading.like is not None:
        return "series" if reading.like.kind == "connectomes" else "average"
    if reading.options.given_alone(["reference"]):
        return "average"
    return None


def _require_fit(reading: Reading, file: ScanFile, use: Use) -> None:
    """Refuse a file that is plainly of the other kind, unless the user said otherwise."""
    if use == "series" and not file.is_4d:
        raise InputError("This image is 3D, and so is no time series", "Give one kind of image.")
    if reading.options.frames:
        return
    if _implied_use(reading) is None:
        if file.evident_use not in (None, use):
            kinds = {"series": "a time series", "average": "PET or 3D"}
            cause = f"This image seems to be {kinds[file.evident_use or use]}, unlike most of the others"
            raise InputError(cause, f"Give one kind of image; if they are of one, say `--frames {use}`.")
    elif use == "average" and file.is_fmri:
        cause = "By its name or its sidecar this image is fMRI, but --reference is for PET and 3D scans"
        remedy = "Leave it out"
        if reading.like is not None:
            cause = "By its name or its sidecar this image is fMRI, but the model takes 3D scans"
            remedy = "Give scans like its training data"
        raise InputError(cause, f"{remedy}; if the frames are to be averaged, say `--frames average`.")


def settle_use(reading: Reading, files: Mapping[Scan, ScanFile]) -> tuple[Use, dict[Scan, ScanFile]]:
    """One use for the whole input, and the files that fit it. The others become problems."""
    use: Use
    if reading.options.frames:
        use = "series" if reading.options.frames == "series" else "average"
    else:
        use = _implied_use(reading) or _recognised_use(reading, files)

    def fitting(scan: Scan) -> ScanFile:
        _require_fit(reading, files[scan], use)
        return files[scan]

    return use, reading.each(list(files), fitting)


def _stated_durations(file: ScanFile) -> tuple[float, ...] | None:
    durations = file.sidecar.seconds("FrameDuration")
    if durations is None:
        return None
    if len(durations) == 1:
        return durations * file.image.frames
    if len(durations) != file.image.frames:
        cause = f"FrameDuration lists {len(durations)} frames, but the image has {file.image.frames}"
        raise InputError(cause, "Give one duration for each frame.", file.sidecar.files[-1])
    return durations


def _starts_unevenly(file: ScanFile) -> bool:
    starts = file.sidecar.fields.get("FrameTimesStart")
    if not isinstance(starts, list) or not all(isinstance(start, int | float) for start in starts):
        return False
    gaps = [later - earlier for earlier, later in pairwise(starts)]
    return bool(gaps) and max(gaps) > 1.05 * min(gaps)


def frame_durations(reading: Reading, files: Mapping[Scan, ScanFile]) -> dict[Scan, tuple[float, ...]]:
    """The weight of each frame of each scan: its duration, or the same for all where none is given."""
    stated = reading.each(list(files), lambda scan: _stated_durations(files[scan]) or ())
    some_are_uneven = any(max(each) > 1.05 * min(each) for each in stated.values() if each)

    def weights(scan: Scan) -> tuple[float, ...]:
        file = files[scan]
        if stated[scan]:
            return stated[scan]
        if file.is_4d and (some_are_uneven or _starts_unevenly(file)):
            cause = "Frames differ in length, and nothing gives their lengths for this scan"
            raise InputError(cause, "Give FrameDuration in a JSON sidecar with the scan's name.")
        return (1.0,) * file.image.frames

    durations = reading.each(list(stated), weights)
    timed = [bool(stated[scan]) for scan in durations if files[scan].is_4d]
    if timed:
        _record_averaging(reading, timed)
    return durations


def _record_averaging(reading: Reading, timed: list[bool]) -> None:
    """``timed`` says of each 4D scan whether its durations are known."""
    if all(timed):
        weighting = "weighted by their duration"
    elif any(timed):
        weighting = f"weighted by their duration in {sum(timed)} scans, and equally in {timed.count(False)}"
    else:
        weighting = "with equal weights, since no durations were given"
    method = f"The frames of each 4D scan were averaged, {weighting}."
    reading.record("Frames", f"averaged, {weighting}", reading.basis("frames"), method)
