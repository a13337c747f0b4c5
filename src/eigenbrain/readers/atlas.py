"""Label atlases and reference masks, from their files."""

from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.atlas import Atlas
from eigenbrain.errors import InputError, listing
from eigenbrain.formats.bids_sidecars import stem_of
from eigenbrain.formats.nifti import Image, open_image
from eigenbrain.formats.region_names import read_name_list, read_names
from eigenbrain.limits import require_within
from eigenbrain.options.declaration import PathLike, names_of
from eigenbrain.readers.reading import Reading

_LABEL_TOLERANCE = 1e-3
#: With a coarser scale factor than this, a stored value could stand for either of two labels.
_COARSEST_STEP = 0.95
_NAME_SUFFIXES = (".tsv", ".txt", ".xml", ".csv")
_IMAGE_SUFFIXES = (".nii", ".gz", ".hdr", ".img", ".mgz")


def _read_volume(path: PathLike) -> tuple[Array, Image]:
    image = open_image(path)
    if image.frames > 1:
        raise InputError("This image is 4D, like a probabilistic atlas", "Give a 3D image of labels.", path)
    [values] = [image.scaled(volume) for volume in image.volumes()]
    np.nan_to_num(values, copy=False, posinf=0, neginf=0)
    return values.reshape(image.shape, order="F"), image


def _require_labels(stored: Array, image: Image, path: PathLike) -> None:
    """Refuse values that are not whole, but for round-off and for the steps of a scale factor."""
    tolerance = _LABEL_TOLERANCE
    if image.storage_step < _COARSEST_STEP:
        tolerance += 0.501 * image.storage_step
    strays = stored[(np.abs(stored - stored.round()) > tolerance) | (stored < -tolerance)]
    if not strays.size:
        return
    cause = f"The atlas holds {round(float(strays[0]), 4):.12g}, which is not a label"
    if image.storage_step >= _COARSEST_STEP and image.slope != 1:
        cause += f": its scale factor of {image.slope:.4g} is too coarse to keep labels apart"
        raise InputError(cause, "Use the original atlas, or save that with no scale factor.", path)
    raise InputError(cause, "Give whole labels from 1; resample atlases by nearest neighbour.", path)


def _read_labels(path: PathLike) -> Atlas:
    """An atlas whose regions go by their label values."""
    volume, image = _read_volume(path)
    _require_labels(volume[volume != 0], image, path)
    inside = volume > 0.5
    if not inside.any():
        raise InputError("The atlas is empty", "Give whole labels from 1.", path)
    labels = volume[inside].round()
    values = np.unique(labels)
    require_within("regions", len(values), path)
    compact = np.zeros(volume.shape, dtype=np.int16)
    compact[inside] = np.searchsorted(values, labels) + 1
    numbers = tuple(int(value) for value in values)
    return Atlas(compact, image.affine, numbers, tuple(map(str, numbers)))


def _files_beside(path: PathLike) -> list[Path]:
    """Files that share an atlas's name, and so may hold its region names."""
    candidates = [Path(path).with_name(stem_of(path) + suffix) for suffix in _NAME_SUFFIXES]
    return [file for file in candidates if file.is_file()]


def _is_name_list(file: Path, atlas: Atlas) -> bool:
    """Whether a file is meant as names, and is not some other text, such as a licence."""
    try:
        entries = read_name_list(file, atlas.values)
    except InputError:
        return False
    if isinstance(entries, dict):
        return bool(entries)
    return len(atlas.values) / 2 <= len(entries) <= 2 * len(atlas.values)


def _named(atlas: Atlas, path: PathLike, labels: PathLike | None) -> tuple[Atlas, PathLike | None]:
    """The atlas with its names, and the file that they came from."""
    if labels:
        return replace(atlas, names=read_names(labels, atlas.values)), labels
    misfits = []
    for file in _files_beside(path):
        try:
            return replace(atlas, names=read_names(file, atlas.values)), file
        except InputError as error:
            if _is_name_list(file, atlas):
                misfits.append(error.problems[0])
    if misfits:
        remedy = "This file lies beside the atlas: mend or move it, or give another with --atlas-labels."
        raise InputError([replace(problem, written_remedy=remedy) for problem in misfits])
    return atlas, None


def read_atlas(path: PathLike, labels: PathLike | None = None) -> Atlas:
    """Read a label image. Without ``labels``, names come from a list beside it, else from the values."""
    atlas, _ = _named(_read_labels(path), path, labels)
    return atlas


def stated_atlas(reading: Reading, path: PathLike) -> Atlas:
    """The atlas of ``--atlas``. It joins the reader's record, and so does the source of its names."""
    labels = reading.options.atlas_labels
    atlas, names_file = _named(_read_labels(path), path, labels)
    reading.digest(path)
    reading.record("Atlas", f"{Path(path).name}, {len(atlas.values)} regions", "stated")
    if names_file:
        reading.digest(names_file)
        reading.record("Region names", Path(names_file).name, "stated" if labels else "recognised")
        return atlas
    reading.record("Region names", "the atlas's label values", "default")
    for file in _files_beside(path):
        note = f"{file.name} lies beside the atlas but is no list of its names, so regions go by number."
        reading.findings.notes.append(note)
    return atlas


def _mask_of_regions(patterns: tuple[str, ...], atlas: Atlas) -> Array:
    chosen = np.zeros(len(atlas.values) + 1, dtype=bool)
    for pattern in patterns:
        matches = [
            pattern in (name, str(value)) or fnmatchcase(name.casefold(), pattern.casefold())
            for name, value in zip(atlas.names, atlas.values)
        ]
        if not any(matches):
            cause = f"The reference {pattern!r} is neither a file nor a region"
            raise InputError(cause, f"The regions are {listing(atlas.names)}.")
        chosen[1:] |= matches
    return np.asarray(chosen[atlas.volume])


def read_reference(reference: PathLike, atlas: Atlas) -> Atlas:
    """A mask, from an image or from the atlas's region names or values, which may hold wildcards."""
    if Path(reference).is_file() or str(reference).endswith(_IMAGE_SUFFIXES):
        volume, image = _read_volume(reference)
        mask = volume > min(0.5, volume.max() / 2)
        affine = image.affine
    else:
        mask = _mask_of_regions(names_of(str(reference)), atlas)
        affine = atlas.affine
    if not mask.any():
        raise InputError("The reference mask is empty", "Give a mask with ones in the region.", reference)
    return Atlas(mask.astype(np.int16), affine, (1,), ("reference",))
