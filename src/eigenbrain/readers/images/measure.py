"""One image to its regional statistics or regional time series."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from eigenbrain.arrays import Array, divide
from eigenbrain.data.atlas import Atlas
from eigenbrain.data.description import Scaling
from eigenbrain.data.names import FEATURES
from eigenbrain.digests import fingerprint
from eigenbrain.errors import Findings, InputError
from eigenbrain.formats.files import file_digest
from eigenbrain.formats.nifti import Image, open_image
from eigenbrain.options.declaration import PathLike
from eigenbrain.readers.atlas import read_atlas, read_reference
from eigenbrain.readers.images.placement import place
from eigenbrain.runtime import Arrays, cached_map

#: A region with signal in less than this share of its voxels is missing.
LEAST_COVERAGE = 0.5
#: A scan with signal in less than this share of the atlas is refused.
LEAST_OVERLAP = 0.25


def _coverage(counts: Array, sizes: Array) -> Array:
    if (overlap := float(divide(counts.sum(), sizes.sum()))) < LEAST_OVERLAP:
        raise InputError(
            f"The scan barely overlaps the atlas: it has signal in {overlap:.0%} of it",
            "Register the scan to the atlas's space, and check that it is not empty.",
        )
    return divide(counts, sizes)


def _signal(image: Image, volume: Array, atlas: Atlas) -> tuple[Array, Array, Array]:
    """The values that are neither NaN nor background, their regions, and the regions' full sizes."""
    placement = place(atlas, image)
    values, regions = image.scaled(volume.take(placement.voxels)), placement.regions
    signal = np.isfinite(values) & (values != 0)
    return (
        (values, regions, placement.sizes)
        if signal.all()
        else (values[signal], regions[signal], placement.sizes)
    )


def _statistics(image: Image, atlas: Atlas, reference: Atlas | None, scale: bool) -> Arrays:
    from eigenbrain.features.voxels import region_statistics

    [volume] = image.volumes()
    values, regions, sizes = _signal(image, volume, atlas)
    coverage = _coverage(np.bincount(regions, minlength=len(sizes)), sizes)
    if scale:
        standard, _, needed = _signal(image, volume, reference) if reference else (values, None, np.zeros(1))
        if len(standard) < max(1, LEAST_COVERAGE * needed.sum()):
            raise InputError(
                "The scan covers too little of the reference region", "Choose another --reference."
            )
        if not (mean := standard.mean()) > 0.5 * np.abs(standard).mean():
            cause = "The scan's values are not mostly positive, so they cannot be divided by their mean"
            raise InputError(cause, "For maps such as z-scores, use --reference none.")
        values /= mean
    statistics = region_statistics(values, regions, len(sizes))
    statistics[coverage < LEAST_COVERAGE] = np.nan
    return {"values": statistics, "coverage": coverage}


def _series(image: Image, atlas: Atlas) -> Arrays:
    from eigenbrain.features.voxels import add_frame

    placement, count = place(atlas, image), len(atlas.values)
    order = np.lexsort((placement.voxels, placement.regions))
    voxels, regions = placement.voxels[order], placement.regions[order]
    bounds, has_signal = np.searchsorted(regions, np.arange(count + 1)), np.zeros(len(voxels), dtype=bool)
    sums, gaps = np.empty((image.frames, count)), np.empty((image.frames, count))
    for frame, volume in enumerate(image.volumes()):
        add_frame(image.scaled(volume.take(voxels)), bounds, has_signal, sums[frame], gaps[frame])
    counts = np.bincount(regions, has_signal, count)
    coverage = _coverage(counts, placement.sizes)
    # Voxels that are NaN throughout are not among the counts; those that are NaN at times leave them then.
    series = divide(sums, counts - (gaps - gaps.min(0)), np.nan)
    series[:, coverage < LEAST_COVERAGE] = np.nan
    return {"values": series, "coverage": coverage}


def _measure(image: Image, atlas: Atlas, reference: Atlas | None, scale: bool) -> Arrays | InputError:
    try:
        return _series(image, atlas) if image.frames > 1 else _statistics(image, atlas, reference, scale)
    except InputError as error:
        return error


def measure_images(
    images: Sequence[Image],
    atlas: Atlas,
    reference: Atlas | None,
    scale: bool,
    digest: Callable[[PathLike], str] = file_digest,
    jobs: int | None = None,
) -> list[Arrays | InputError]:
    """Each image's ``values`` and ``coverage``, or what is wrong with it. Results are cached by content."""

    def key(image: Image, *_: object) -> str:
        settings = (image.affine, atlas.digest, reference and reference.digest, scale)
        return fingerprint("image", *map(digest, image.files), *settings)

    return cached_map(
        _measure, [(image, atlas, reference, scale) for image in images], key, "Reading images", jobs
    )


def normalisation(reference: PathLike | None, atlas: Atlas) -> tuple[Scaling, Atlas | None]:
    """What the ``reference`` option divides by, with its mask if it is a region."""
    if reference is None:
        return "atlas-mean", None
    if str(reference).lower() == "none":
        return "none", None
    return "reference", read_reference(reference, atlas)


@dataclass(frozen=True)
class RegionalFeatures:
    """``values`` is subjects x regions x 5, and is what ``np.asarray`` gives. NaN marks a missing region."""

    values: Array
    #: Subjects x regions: the share of each region's voxels that have signal.
    coverage: Array
    regions: tuple[str, ...]
    features: tuple[str, ...] = FEATURES

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.values, dtype=dtype, copy=copy)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, key: Any) -> Any:
        return self.values[key]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape


def regional_features(
    paths: Sequence[PathLike] | PathLike,
    atlas_path: PathLike,
    n_jobs: int | None = None,
    *,
    atlas_labels: PathLike | None = None,
    reference: PathLike | None = None,
) -> RegionalFeatures:
    """Mean, variance, skewness, kurtosis and entropy of each atlas region in each 3D scan.

    Each scan is first divided by its mean over the atlas, or over ``reference``: a mask file, region names,
    or ``"none"`` to keep the values as stored. Zero and NaN voxels are background.
    """
    files = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    atlas, images, findings = (
        read_atlas(atlas_path, atlas_labels),
        [open_image(file) for file in files],
        Findings(),
    )
    if not images or (moving := [file for file, image in zip(files, images) if image.frames > 1]):
        cause = "Expected 3D scans" + (f", but {moving[0]} is 4D" if images else ", but got none")
        raise InputError(cause, "Read 4D images with Cohort.read(images=...).")
    scaling, mask = normalisation(reference, atlas)
    measured = []
    for file, result in zip(files, measure_images(images, atlas, mask, scaling != "none", jobs=n_jobs)):
        if isinstance(result, InputError):
            findings.add(result, file)
        else:
            measured.append(result)
    findings.raise_problems()
    values, coverage = (np.array([result[name] for result in measured]) for name in ("values", "coverage"))
    return RegionalFeatures(values, coverage, atlas.names)
