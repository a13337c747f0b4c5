"""The space of the images that an atlas is laid on."""

import re
from collections.abc import Sequence

from eigenbrain.data.choices import Basis
from eigenbrain.errors import InputError, listing
from eigenbrain.readers.atlas import atlas_space, is_surface_atlas
from eigenbrain.readers.bids.choosing import (
    ABSENT,
    labels_of,
    stated_entities,
    trained_entities,
    with_one,
)
from eigenbrain.readers.bids.files import BidsFile
from eigenbrain.readers.reading import Reading

#: Adult templates, which lie within millimetres of each other. MNI's infant and child templates do not.
_MNI = re.compile(r"MNI(152.*|305|Colin27)?", re.IGNORECASE)
#: Spaces that differ from one subject to the next.
_NATIVE = (
    ABSENT,
    "T1w",
    "T2w",
    "anat",
    "individual",
    "orig",
    "func",
    "run",
    "session",
    "subject",
    "fsnative",
)


def _atlas_of(reading: Reading) -> tuple[str | None, bool]:
    """The space of the atlas that was given, else of the model's; and whether it is an atlas of vertices."""
    atlas = reading.options.atlas
    trained = reading.like
    if atlas is None and trained and trained.parcellation:
        return trained.parcellation.space, trained.surface is not None
    return atlas_space(atlas), is_surface_atlas(atlas)


def _fits(space: str, expected: str | None) -> bool:
    if space in _NATIVE:
        return False
    if expected and space.casefold() == expected.casefold():
        return True
    return bool(_MNI.fullmatch(space) and _MNI.fullmatch(expected or "MNI"))


def _record(reading: Reading, space: str, expected: str | None) -> None:
    basis: Basis = "stated" if "space" in stated_entities(reading.options) else "recognised"
    trained = trained_entities(reading).get("space")
    if trained and trained != space:
        reading.findings.notes.append(
            f"The scans were in {space}, and the model's training data in {trained}."
        )
    if expected is None:
        reading.record("Space", f"{space}, which the atlas is taken to be in", basis)
    elif space.casefold() == expected.casefold():
        reading.record("Space", f"{space}, as the atlas", basis)
    else:
        note = f"The scans were in {space}, and the atlas in {expected}, another variant of MNI space."
        reading.record("Space", f"{space}, though the atlas is in {expected}", basis, note)
        reading.findings.notes.append(f"{note} Borders of regions may be off by a few millimetres.")


def in_fitting_space(reading: Reading, images: Sequence[BidsFile]) -> list[BidsFile]:
    """The images in the model's or the atlas's space; else those in the only variant of MNI."""
    expected, on_surface = _atlas_of(reading)
    if on_surface:
        expected = expected or "fsLR"
    of_kind = [image for image in images if image.extension.startswith("dtseries") == on_surface]
    fitting = [space for space in labels_of(of_kind, "space") if _fits(space, expected)]
    if not fitting:
        spaces = listing(space.replace(ABSENT, "their own space") for space in labels_of(images, "space"))
        cause = f"The scans are in {spaces}, where an atlas in {expected or 'MNI space'} does not fit"
        remedy = (
            f"Preprocess them into {expected or 'MNI152NLin6Asym'}; or, for another template, give an atlas "
            "of it with space-NAME in its file name."
        )
        raise InputError(cause, remedy)
    chosen = [image for image in of_kind if image.get("space") in fitting]
    trained = trained_entities(reading).get("space")
    chosen = with_one(chosen, "space", trained if trained in fitting else expected)
    _record(reading, chosen[0].get("space"), expected)
    return chosen
