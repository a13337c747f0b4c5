"""A number from regional values."""

from eigenbrain.arrays import Array
from eigenbrain.data.description import Description
from eigenbrain.features.signals import z_score_regions
from eigenbrain.models.bases import linear_basis, radial_basis
from eigenbrain.models.members import Embedding, Member, Split, Views
from eigenbrain.models.ridge import Ridge
from eigenbrain.models.stages import StagedRegressor

RIDGE_VIEWS = ("raw values", "z-scores")


def ridge_views(data: Array) -> Views:
    """Subjects x regions x features values as they are, and z-scored across each subject's regions."""
    flat = [values.reshape(len(data), -1) for values in (data, z_score_regions(data))]
    return dict(zip(RIDGE_VIEWS, flat))


def ridge_members(embedding: Embedding, split: Split) -> dict[str, Member]:
    """Ridge on each of ``ridge_views``, standardised."""
    return {
        view: Ridge(linear_basis(embedding, view, split, standardise=True), split.persons)
        for view in RIDGE_VIEWS
    }


class RegionalRegressor(StagedRegressor):
    """Ridge on standardised values and on their z-scores across regions, and a Gaussian-kernel ridge.

    ``X`` has shape (n_subjects, n_regions, n_features) or (n_subjects, n_regions).
    """

    takes = ("regional",)
    tag = "regional-regressor"

    def _views(self, data: Array, description: Description) -> Views:
        return ridge_views(data)

    def prepare(self, embedding: Embedding, split: Split) -> dict[str, Member]:
        curved = Ridge(radial_basis(embedding, "raw values", split), split.persons)
        return ridge_members(embedding, split) | {"Gaussian kernel": curved}
