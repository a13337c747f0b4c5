"""Regional statistics of 3D scans, for callers who have images and no sheet."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.atlas import Atlas
from eigenbrain.data.names import FEATURES
from eigenbrain.errors import Findings, InputError, require_choice
from eigenbrain.formats.images.loading import file_of
from eigenbrain.formats.images.nifti import Image, open_image
from eigenbrain.readers.atlas import read_atlas
from eigenbrain.readers.images.batch import measure_images
from eigenbrain.readers.images.measure import StaticScan
from eigenbrain.readers.images.scaling import divisor_for
from eigenbrain.readers.images.sources import is_collection


@dataclass(frozen=True)
class RegionalFeatures:
    """The result of ``regional_features``. It indexes like ``values``, and any estimator takes it as ``X``.

    Attributes
    ----------
    values : ndarray of shape (n_subjects, n_regions, 5)
        NaN marks a region with signal in under half of its voxels.
    coverage : ndarray of shape (n_subjects, n_regions)
        The share of each region's voxels that have signal.
    regions : tuple of str
        The regions' names, by rising label value.
    features : tuple of str
        Mean, variance, skewness, kurtosis and entropy.
    """

    values: Array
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
        """The shape of ``values``."""
        return self.values.shape


def _open_3d(source: Any) -> Image:
    image = open_image(source)
    if image.frames > 1:
        cause = "Expected a 3D scan, but this one is 4D"
        remedy = "Read 4D images with Cohort.read(images=...); for a stack of scans, say `--frames subjects`."
        raise InputError(cause, remedy, file_of(source))
    return image


def _sources(paths: Any, frames: str | None) -> dict[str, Any]:
    """Each scan's path or image, by the words for it in a message."""
    if frames is not None:
        require_choice("--frames", frames, ["subjects"])
        paths = open_image(paths).split()
    if isinstance(paths, Mapping):
        return {f"image {key}": source for key, source in paths.items()}
    sources = paths if is_collection(paths) else [paths]
    return {f"image {number}": source for number, source in enumerate(sources, 1)}


def regional_features(
    paths: Any,
    atlas_path: Any,
    n_jobs: int | None = None,
    *,
    atlas_labels: Any = None,
    reference: Any = None,
    frames: str | None = None,
) -> RegionalFeatures:
    """Mean, variance, skewness, kurtosis and entropy of each atlas region in each 3D scan.

    Zero and NaN voxels are background.

    Parameters
    ----------
    paths : path or nibabel image; or a list or dict of these
        The scans, registered to the atlas's space. Their grids may differ.
    atlas_path : path, str, nibabel image, Bunch or NiftiLabelsMasker
        An image of whole label values, a name such as ``"schaefer100"``, or nilearn's form of an atlas.
    n_jobs : int, optional
        Cores; -1 for all.
    atlas_labels : path, list, dict by label value or DataFrame, optional
        Region names. By default they come with the atlas or from a list beside it, else from the values.
    reference : path, nibabel image or str, optional
        Each scan is divided by its mean over this mask, or over these regions, such as
        ``"Cerebelum*,Vermis*"``. ``"none"`` keeps the values as stored. The default is the whole atlas.
    frames : {"subjects"}, optional
        Says that ``paths`` is one 4D image, with a scan in each frame.

    Returns
    -------
    RegionalFeatures
        Its ``values`` have shape (n_subjects, n_regions, 5).

    Raises
    ------
    InputError
        Naming every scan that cannot be measured.
    """
    sources = _sources(paths, frames)
    if not sources:
        raise InputError("There are no scans", "Give at least one.")
    atlas = read_atlas(atlas_path, atlas_labels)
    if not isinstance(atlas, Atlas):
        raise InputError("This atlas is of surfaces", "Read CIFTI files with Cohort.read(images=...).")
    divisor = divisor_for(reference, atlas)

    findings = Findings()
    places = [file_of(source) or words for words, source in sources.items()]
    scans = []
    for place, source in zip(places, sources.values()):
        with findings.collecting(place):
            scans.append(StaticScan(image=_open_3d(source), atlas=atlas, divisor=divisor))
    findings.raise_problems()
    measured = []
    for place, result in zip(places, measure_images(scans, jobs=n_jobs)):
        if isinstance(result, InputError):
            findings.add(result, place)
        else:
            measured.append(result)
    findings.raise_problems()
    return RegionalFeatures(
        values=np.array([result["values"] for result in measured]),
        coverage=np.array([result["coverage"] for result in measured]),
        regions=atlas.names,
    )
