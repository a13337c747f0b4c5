"""What can be given as an atlas: a file, a name, an image, a fetcher's result or a masker."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from eigenbrain.errors import InputError, listing
from eigenbrain.formats.images.loading import file_of
from eigenbrain.options.in_memory import is_path
from eigenbrain.readers.atlas.catalogue import ATLAS_NAMES, ATLASES, fetch

_SEPARATORS = re.compile(r"[-_ ]")
_SPACE_ENTITY = re.compile(r"(?:^|_)(?:space|tpl)-([a-zA-Z\d]+)")
#: Spaces by what the atlases' own file names hold.
_SPACES = {
    "FSLMNI152": "MNI152NLin6Asym",
    "HarvardOxford-": "MNI152NLin6Asym",
    "ROI_MNI_V": "MNIColin27",
    "fs_LR": "fsLR",
}
#: The settings with which a masker gives other values than the plain means of its regions.
_MASKER_DEFAULTS: dict[str, Any] = {
    "mask_img": None,
    "smoothing_fwhm": None,
    "strategy": "mean",
    "background_label": 0,
    "detrend": False,
    "high_variance_confounds": False,
    "high_pass": None,
    "low_pass": None,
}


@dataclass(frozen=True, kw_only=True)
class GivenAtlas:
    """A label image, as a path or in memory, with what came with it."""

    image: Any
    #: In any form that ``--atlas-labels`` takes.
    labels: Any = None
    name: str | None = None
    space: str | None = None
    #: A sentence for the Methods text.
    method: str = ""


def known_name(atlas: Any) -> str | None:
    """The key in ``ATLASES``, unless a file has that name."""
    if not is_path(atlas) or Path(atlas).is_file():
        return None
    typed = _SEPARATORS.sub("", str(atlas).casefold())
    return next((name for name in ATLASES if _SEPARATORS.sub("", name) == typed), None)


def _from_image(image: Any) -> GivenAtlas:
    file = file_of(image)
    if file is None:
        return GivenAtlas(image=image)
    entity = _SPACE_ENTITY.search(file.name)
    if entity:
        return GivenAtlas(image=image, name=file.name, space=entity[1])
    space = next((space for part, space in _SPACES.items() if part in file.name), None)
    return GivenAtlas(image=image, name=file.name, space=space)


def _from_bunch(bunch: Mapping[str, Any]) -> GivenAtlas:
    labels = bunch.get("lut", bunch.get("labels"))
    if all(isinstance(bunch.get(key), Iterable) for key in ("indices", "labels")):
        labels = dict(zip(bunch["indices"], bunch["labels"]))
    given = replace(_from_image(bunch["maps"]), labels=labels)
    template = str(bunch.get("template") or "")
    if template.isalnum():  # nilearn writes "MNI?" where it does not know.
        return replace(given, space=template)
    return given


def _from_masker(masker: Any) -> GivenAtlas:
    changed = [
        name
        for name, default in _MASKER_DEFAULTS.items()
        if not np.array_equal(getattr(masker, name, default), default)
    ]
    if changed:
        cause = f"Only a masker's atlas and names are used, so its {listing(changed)} would be lost"
        remedy = "Leave that unset; or give the masker's own series with --timeseries."
        raise InputError(cause, remedy)
    labels = getattr(masker, "lut", None)
    if labels is None:
        labels = getattr(masker, "labels", None)
    return replace(_from_image(masker.labels_img), labels=labels)


def given_atlas(atlas: Any) -> GivenAtlas:
    """The value of ``--atlas``, unpacked. An atlas by name is fetched."""
    name = known_name(atlas)
    if name:
        known = ATLASES[name]
        method = f"The atlas {name} was {known.in_words}."
        return replace(_from_bunch(fetch(name)), name=name, space=known.space, method=method)
    if isinstance(atlas, str) and re.fullmatch(r"[\w -]+", atlas) and not Path(atlas).exists():
        cause = f"The atlas {atlas!r} is neither a file nor a known name"
        raise InputError(cause, f"Give a label image, or {ATLAS_NAMES}.")
    if isinstance(atlas, Mapping) and "maps" in atlas:
        return _from_bunch(atlas)
    if hasattr(atlas, "labels_img"):
        return _from_masker(atlas)
    return _from_image(atlas)


def is_surface_atlas(atlas: Any) -> bool:
    """Whether an atlas is a dlabel file, by its name or its class. Nothing is read or downloaded."""
    import nibabel

    if is_path(atlas):
        return str(atlas).lower().endswith(".dlabel.nii")
    return isinstance(atlas, nibabel.Cifti2Image)


def atlas_space(atlas: Any) -> str | None:
    """The BIDS name of an atlas's template, where that is known. Nothing is read or downloaded."""
    name = known_name(atlas)
    if name:
        return ATLASES[name].space
    return given_atlas(atlas).space
