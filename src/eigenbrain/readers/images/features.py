"""Regional statistics of 3D scans, for callers who have files and no sheet."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.names import FEATURES
from eigenbrain.errors import Findings, InputError
from eigenbrain.formats.nifti import Image, open_image
from eigenbrain.options.declaration import PathLike
from eigenbrain.readers.atlas import read_atlas
from eigenbrain.readers.images.measure import StaticScan, measure_images
from eigenbrain.readers.images.scaling import divisor_for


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


def _require_path(name: str, value: object) -> None:
    if not isinstance(value, str | os.PathLike):
        cause = f"{name} takes the path of a file, not a {type(value).__name__}"
        raise InputError(cause, "Save the image or list, and give its path.")


def _open_3d(path: PathLike) -> Image:
    _require_path("paths", path)
    image = open_image(path)
    if image.frames > 1:
        cause = "Expected a 3D scan, but this one is 4D"
        raise InputError(cause, "Read 4D images with Cohort.read(images=...).", path)
    return image


def regional_features(
    paths: Sequence[PathLike] | PathLike,
    atlas_path: PathLike,
    n_jobs: int | None = None,
    *,
    atlas_labels: PathLike | None = None,
    reference: PathLike | None = None,
) -> RegionalFeatures:
    """Mean, variance, skewness, kurtosis and entropy of each atlas region in each 3D scan.

    Zero and NaN voxels are background.

    Parameters
    ----------
    paths : path or list of paths
        The scans, registered to the atlas's space. Their grids may differ.
    atlas_path : path
        An image of whole label values.
    n_jobs : int, optional
        Cores; -1 for all.
    atlas_labels : path, optional
        Region names. By default they come from a list beside the atlas, else from the label values.
    reference : path or str, optional
        Each scan is divided by its mean over this mask file, or over these regions, such as
        ``"Cerebelum*,Vermis*"``. ``"none"`` keeps the values as stored. The default is the whole atlas.

    Returns
    -------
    RegionalFeatures
        Its ``values`` have shape (n_subjects, n_regions, 5).

    Raises
    ------
    InputError
        Naming every scan that cannot be measured.
    """
    files: list[Any] = [paths]
    if isinstance(paths, Iterable) and not isinstance(paths, str):
        files = list(paths)
    if not files:
        raise InputError("There are no scans", "Give the path of at least one.")
    _require_path("atlas_path", atlas_path)
    for name, value in (("atlas_labels", atlas_labels), ("reference", reference)):
        if value is not None:
            _require_path(name, value)
    atlas = read_atlas(atlas_path, atlas_labels)
    divisor = divisor_for(reference, atlas)

    findings = Findings()
    scans = []
    for file in files:
        with findings.collecting():
            scans.append(StaticScan(image=_open_3d(file), atlas=atlas, divisor=divisor))
    findings.raise_problems()
    measured = []
    for file, result in zip(files, measure_images(scans, jobs=n_jobs)):
        if isinstance(result, InputError):
            findings.add(result, file)
        else:
            measured.append(result)
    findings.raise_problems()
    return RegionalFeatures(
        values=np.array([result["values"] for result in measured]),
        coverage=np.array([result["coverage"] for result in measured]),
        regions=atlas.names,
    )
