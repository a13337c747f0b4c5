"""A symmetric matrix for each subject, on regions that all share."""

from dataclasses import replace
from typing import Self

import numpy as np

from eigenbrain.arrays import Array, upper_triangle
from eigenbrain.data.alignment import region_order, require_same_making
from eigenbrain.data.description import Description
from eigenbrain.data.inputs.base import Input
from eigenbrain.features.connectivity import as_strengths, present_regions
from eigenbrain.features.graphs import missing_pairs


class Connectomes(Input):
    """``values`` has shape ``(subjects, regions, regions)``. A missing region is a row and column of NaN."""

    kinds = ("connectomes",)
    feature_headings = ("region", "other_region")

    def summary(self) -> str:
        return f"connectomes, {len(self.description.regions)} regions"

    def in_words(self) -> str:
        return f"connectivity matrices of {len(self.description.regions)} regions"

    def vectors(self) -> Array:
        kind = str(self.description.matrices)
        vectors = np.stack([upper_triangle(as_strengths(matrix, kind)) for matrix in self.values])
        if kind == "weights":
            vectors = np.sign(vectors) * np.log1p(np.abs(vectors))
        vectors[upper_triangle(missing_pairs(self.values))] = np.nan
        return vectors

    def feature_names(self) -> list[tuple[str, str]]:
        titles = self.region_titles
        return [(titles[first], titles[second]) for first, second in zip(*np.triu_indices(len(titles), 1))]

    def feature_title(self, name: tuple[str, str]) -> str:
        return " – ".join(name)

    def feature_regions(self) -> Array:
        return np.column_stack(np.triu_indices(len(self.description.regions), 1))

    def _present(self) -> Array:
        return present_regions(self.values)

    def _blanked(self, positions: list[int]) -> Self:
        values = self.values.copy()
        values[:, positions] = np.nan
        values[:, :, positions] = np.nan
        return replace(self, values=values)

    def aligned_to(self, trained: Description, notes: list[str]) -> "Connectomes":
        require_same_making(self.description, trained)
        regions = region_order(self.description, trained, notes)
        values = self.values[:, regions[:, None], regions]
        return replace(self, values=values, description=trained.as_read()).without_set_aside()
