"""One image to its regional statistics and voxels, or to its regional time series."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from eigenbrain.arrays import Array, divide
from eigenbrain.data.atlas import Atlas, VoxelGrid
from eigenbrain.digests import fingerprint
from eigenbrain.errors import InputError
from eigenbrain.formats.files import file_digest
from eigenbrain.formats.nifti import Image
from eigenbrain.options.declaration import PathLike
from eigenbrain.readers.images.placement import Placement, interpolation, place
from eigenbrain.readers.images.scaling import Divisor
from eigenbrain.runtime import Arrays, cached_map

#: A region with signal in less than this share of its voxels is missing.
LEAST_COVERAGE = 0.5
#: A scan with signal in less than this share of the atlas is refused.
LEAST_OVERLAP = 0.25
#: Gives a scan's values at some flat indices.
Lookup = Callable[[Array], Array]


def _has_signal(values: Array) -> Array:
    return np.asarray(np.isfinite(values) & (values != 0))


def _coverage(signal_counts: Array, placement: Placement) -> Array:
    """The share of each region that has signal."""
    overlap = float(divide(signal_counts.sum(), placement.sizes.sum()))
    if overlap < LEAST_OVERLAP:
        raise InputError(
            f"The scan barely overlaps the atlas: it has signal in {overlap:.0%} of it",
            "Register the scan to the atlas's space, and check that it is not empty.",
        )
    return divide(signal_counts, placement.sizes)


def _signal(lookup: Lookup, placement: Placement) -> tuple[Array, Array]:
    """The values in an atlas that are neither NaN nor background, and their regions."""
    values = lookup(placement.voxels)
    has_signal = _has_signal(values)
    if has_signal.all():
        return values, placement.regions
    return values[has_signal], placement.regions[has_signal]


def _average_of_frames(image: Image, durations: Sequence[float]) -> Array:
    """The weighted mean volume. A voxel that is NaN in some frames has the mean of the others."""
    total = np.zeros(np.prod(image.shape))
    seconds = np.zeros_like(total)
    for volume, duration in zip(image.volumes(), durations, strict=True):
        values = image.scaled(volume)
        measured = np.isfinite(values)
        np.add(total, duration * values, out=total, where=measured)
        np.add(seconds, duration, out=seconds, where=measured)
    return divide(total, seconds, otherwise=np.nan)


@dataclass(frozen=True, kw_only=True)
class StaticScan:
    """The measuring of a 3D scan, or of the average of a 4D scan's frames by their ``durations``."""

    image: Image
    atlas: Atlas
    divisor: Divisor
    grid: VoxelGrid | None = None
    durations: tuple[float, ...] = (1.0,)

    def settings(self) -> tuple[object, ...]:
        """All that decides the result, beside the image and the atlas."""
        mask = self.divisor.mask
        return (self.divisor.scaling, mask and mask.digest, self.grid and self.grid.digest, self.durations)

    def measure(self) -> Arrays:
        """``values`` as regions x features, each region's ``coverage``, and with a grid its ``voxels``."""
        from eigenbrain.features.voxels import region_statistics

        lookup = self._read()
        placement = place(self.atlas, self.image)
        n_regions = len(self.atlas.values)
        values, regions = _signal(lookup, placement)
        coverage = _coverage(np.bincount(regions, minlength=n_regions), placement)
        level = self._level(lookup, values)
        statistics = region_statistics(values / level, regions, n_regions)
        statistics[coverage < LEAST_COVERAGE] = np.nan
        result = {"values": statistics, "coverage": coverage}
        if self.grid is not None:
            sampling = interpolation(self.grid, self.image)
            nearby = lookup(sampling.voxels)
            sampled = sampling.apply(nearby, _has_signal(nearby))
            result["voxels"] = (sampled / level).astype(np.float32)
        return result

    def _read(self) -> Lookup:
        if self.image.frames > 1:
            return _average_of_frames(self.image, self.durations).take
        [volume] = self.image.volumes()
        return lambda voxels: self.image.scaled(volume.take(voxels))

    def _level(self, lookup: Lookup, atlas_values: Array) -> float:
        """The number that the scan is divided by."""
        if self.divisor.scaling == "none":
            return 1.0
        values = atlas_values
        if self.divisor.mask is not None:
            placement = place(self.divisor.mask, self.image)
            values, _ = _signal(lookup, placement)
            if len(values) < max(1, LEAST_COVERAGE * placement.sizes.sum()):
                cause = "The scan covers too little of the reference region"
                raise InputError(cause, "Choose another --reference.")
        mean = float(values.mean())
        if mean <= 0.5 * np.abs(values).mean():
            cause = "The scan's values are not mostly positive, so they cannot be divided by their mean"
            raise InputError(cause, "For maps such as z-scores, use `--reference none`.")
        return mean


@dataclass(frozen=True, kw_only=True)
class SeriesScan:
    """The measuring of a 4D scan as time series. Only one frame is in memory at a time."""

    image: Image
    atlas: Atlas

    def settings(self) -> tuple[object, ...]:
        """All that decides the result, beside the image and the atlas."""
        return ("series",)

    def measure(self) -> Arrays:
        """``values`` as frames x regions, and each region's ``coverage``."""
        from eigenbrain.features.voxels import add_frame

        placement = place(self.atlas, self.image)
        n_regions = len(self.atlas.values)
        order = np.lexsort((placement.voxels, placement.regions))
        voxels = placement.voxels[order]
        regions = placement.regions[order]
        bounds = np.searchsorted(regions, np.arange(n_regions + 1))
        has_signal = np.zeros(len(voxels), dtype=bool)
        sums = np.empty((self.image.frames, n_regions))
        gaps = np.empty((self.image.frames, n_regions))
        for frame, volume in enumerate(self.image.volumes()):
            add_frame(self.image.scaled(volume.take(voxels)), bounds, has_signal, sums[frame], gaps[frame])
        signal_counts = np.bincount(regions, weights=has_signal, minlength=n_regions)
        coverage = _coverage(signal_counts, placement)
        # Voxels that are NaN throughout were never counted; those that are NaN at times leave the count then.
        passing_gaps = gaps - gaps.min(0)
        series = divide(sums, signal_counts - passing_gaps, otherwise=np.nan)
        series[:, coverage < LEAST_COVERAGE] = np.nan
        return {"values": series, "coverage": coverage}


Measuring = StaticScan | SeriesScan


def _result_or_error(scan: Measuring) -> Arrays | InputError:
    try:
        return scan.measure()
    except InputError as error:
        return error


def measure_images(
    scans: Sequence[Measuring], digest: Callable[[PathLike], str] = file_digest, jobs: int | None = None
) -> list[Arrays | InputError]:
    """Each scan's measures, or what is wrong with it. Results are cached by content."""

    def key(scan: Measuring) -> str:
        contents = [digest(file) for file in scan.image.files]
        return fingerprint("image", contents, scan.image.affine, scan.atlas.digest, scan.settings())

    return cached_map(_result_or_error, [(scan,) for scan in scans], key, "Reading images", jobs)
