"""One image to its regional statistics and voxels, or to its regional time series."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from eigenbrain.arrays import Array, divide
from eigenbrain.data.atlas import Atlas, VoxelGrid
from eigenbrain.digests import fingerprint
from eigenbrain.errors import InputError
from eigenbrain.formats.images.nifti import Image
from eigenbrain.readers.images.batch import Digest
from eigenbrain.readers.images.placement import (
    LEAST_COVERAGE,
    Placement,
    interpolation,
    place,
    region_coverage,
)
from eigenbrain.readers.images.scaling import Divisor
from eigenbrain.readers.images.sketches import sketcher
from eigenbrain.runtime import Arrays

#: A time series is sketched from about this many of its frames.
_SKETCHED_FRAMES = 8
#: Gives a scan's values at some flat indices.
Lookup = Callable[[Array], Array]


def _has_signal(values: Array) -> Array:
    return np.asarray(np.isfinite(values) & (values != 0))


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
class _VolumeScan:
    image: Image
    atlas: Atlas

    @property
    def files(self) -> tuple[str, ...]:
        """Those that it reads."""
        return self.image.files

    def key(self, digest: Digest) -> str:
        """A fingerprint of the image and the atlas."""
        return fingerprint([digest(file) for file in self.files], self.image.affine, self.atlas.digest)


@dataclass(frozen=True, kw_only=True)
class StaticScan(_VolumeScan):
    """The measuring of a 3D scan, or of the average of a 4D scan's frames by their ``durations``."""

    divisor: Divisor
    grid: VoxelGrid | None = None
    durations: tuple[float, ...] = (1.0,)
    sketched: bool = False

    def key(self, digest: Digest) -> str:
        """A fingerprint of all that decides the result."""
        places = [part.digest for part in (self.divisor.mask, self.grid) if part is not None]
        return fingerprint(super().key(digest), self.divisor.scaling, places, self.durations, self.sketched)

    def measure(self) -> Arrays:
        """``values`` as regions x features, each region's ``coverage``, and any ``sketch`` and ``voxels``."""
        from eigenbrain.features.voxels import region_statistics

        lookup = self._read()
        placement = place(self.atlas, self.image)
        n_regions = len(self.atlas.values)
        values, regions = _signal(lookup, placement)
        coverage = region_coverage(np.bincount(regions, minlength=n_regions), placement)
        level = self._level(lookup, values)
        statistics = region_statistics(values / level, regions, n_regions)
        statistics[coverage < LEAST_COVERAGE] = np.nan
        result = {"values": statistics, "coverage": coverage}
        if self.sketched:
            sketching = sketcher(self.atlas, self.image)
            result["sketch"] = sketching.sketch(lookup(sketching.voxels), level=np.abs(values).mean())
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
class SeriesScan(_VolumeScan):
    """The measuring of a 4D scan as time series. Only one frame is in memory at a time."""

    def measure(self) -> Arrays:
        """``values`` as frames x regions, each region's ``coverage``, and a ``sketch``."""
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
        sketching = sketcher(self.atlas, self.image)
        # Magnitudes show the brain in a series whose mean has been removed, too.
        in_box = np.zeros(len(sketching.voxels))
        in_atlas = np.zeros(len(voxels))
        for frame, volume in enumerate(self.image.volumes()):
            values = self.image.scaled(volume.take(voxels))
            add_frame(values, bounds, has_signal, sums[frame], gaps[frame])
            if frame % max(1, self.image.frames // _SKETCHED_FRAMES) == 0:
                in_box += np.fmax(np.abs(self.image.scaled(volume.take(sketching.voxels))), 0)
                in_atlas += np.fmax(np.abs(values), 0)
        signal_counts = np.bincount(regions, weights=has_signal, minlength=n_regions)
        coverage = region_coverage(signal_counts, placement)
        # Voxels that are NaN throughout were never counted; those that are NaN at times leave the count then.
        passing_gaps = gaps - gaps.min(0)
        series = divide(sums, signal_counts - passing_gaps, otherwise=np.nan)
        series[:, coverage < LEAST_COVERAGE] = np.nan
        levels = in_atlas[_has_signal(in_atlas)]
        sketch = sketching.sketch(in_box, level=levels.mean() if levels.size else 1.0)
        return {"values": series, "coverage": coverage, "sketch": sketch}
