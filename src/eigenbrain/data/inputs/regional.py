"""Values by region, and 3D scans, which have voxels besides."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import ClassVar, Self, cast

import numpy as np

from eigenbrain.arrays import Array, Kind
from eigenbrain.data.alignment import require_same_making, value_places
from eigenbrain.data.atlas import VoxelGrid
from eigenbrain.data.description import Description
from eigenbrain.data.inputs.base import Input
from eigenbrain.data.names import are_unnamed
from eigenbrain.errors import listing


class Regional(Input):
    """``values`` has shape ``(subjects, regions, features)``."""

    kinds: ClassVar[tuple[Kind, ...]] = ("regional",)

    def summary(self) -> str:
        n_regions, n_features = self.description.shape
        noun = "feature" if n_features == 1 else "features"
        return f"regional, {n_regions} regions x {n_features} {noun}"

    def in_words(self) -> str:
        description = self.description
        words = f"values in {len(description.regions)} regions"
        if len(description.regions) == 1:
            words = "values in one region"
        if len(description.features) > 1:
            words += f", with the features {listing(description.features, 20)}"
        elif not are_unnamed(description.features):
            words += f", with the feature {description.features[0]}"
        if description.scaling in ("atlas-mean", "reference"):
            words += f", from scans that were divided by {description.relative_to}"
        return words

    def vectors(self) -> Array:
        return np.reshape(self.values, (len(self), -1))

    def feature_names(self) -> list[tuple[str, str]]:
        return [(region, feature) for region in self.region_titles for feature in self.description.features]

    def _present(self) -> Array:
        return np.asarray(~np.isnan(self.values).all(2))

    @property
    def known(self) -> Array:
        return ~np.isnan(self.vectors())

    def known_titles(self) -> list[str]:
        if len(self.description.features) == 1:
            return self.region_titles
        return [f"{region} ({feature})" for region, feature in self.feature_names()]

    def _blanked(self, positions: list[int]) -> Self:
        vectors = self.vectors().copy()
        vectors[:, positions] = np.nan
        return replace(self, values=vectors.reshape(self.values.shape))

    def aligned_to(self, trained: Description, notes: list[str]) -> "Regional":
        require_same_making(self.description, trained)
        regions, features = value_places(self.description, trained, notes)
        return self._as_regional(self.values[:, regions, features], trained).without_set_aside()

    def _as_regional(self, values: Array, description: Description) -> "Regional":
        """These subjects with other values, and without any voxels."""
        return Regional(
            values=values,
            description=description.without_voxels(),
            places=self.places,
            choices=self.choices,
            registration=self.registration,
        )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Voxels(Regional):
    """3D scans. ``values`` stay regional, so any regional model takes them.

    Attributes
    ----------
    voxels : ndarray of shape (n_subjects, n_voxels)
        Each scan at the points of ``description.grid``, scaled like ``values``. NaN is background.
    """

    voxels: Array

    kinds = ("voxels", "regional")
    _by_row = (*Regional._by_row, "voxels")

    def summary(self) -> str:
        return f"{super().summary()}, and {self.voxels.shape[1]} voxels"

    @property
    def n_values(self) -> int:
        return int(self.voxels.shape[1])

    def narrowed(self, kinds: Collection[Kind]) -> Input:
        if "voxels" in kinds:
            return self
        return self._as_regional(self.values, self.description).narrowed(kinds)

    def aligned_to(self, trained: Description, notes: list[str]) -> Regional:
        regional = super().aligned_to(trained, notes)
        grid = self.description.grid
        if grid is None or trained.grid is None or not grid.holds(trained.grid):
            return regional
        voxels = self.voxels[:, trained.grid.mask[grid.mask]]
        return replace(self, values=regional.values, voxels=voxels, description=trained)

    def without_points(self, positions: Array) -> Self:
        """These scans on a grid that lacks some of the points."""
        grid = cast(VoxelGrid, self.description.grid)
        mask = grid.mask.copy()
        mask[tuple(np.argwhere(mask)[positions].T)] = False
        description = replace(self.description, grid=replace(grid, mask=mask))
        return replace(self, voxels=np.delete(self.voxels, positions, axis=1), description=description)
