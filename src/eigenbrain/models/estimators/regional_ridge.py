"""A number from regional values."""

from eigenbrain.arrays import Array
from eigenbrain.data.description import Description
from eigenbrain.models.bases import radial_basis, twice_median_distance
from eigenbrain.models.estimators.regional_views import RAW, ridge_members, value_views
from eigenbrain.models.members import Embedding, Member, Split, Views
from eigenbrain.models.ridge import Ridge
from eigenbrain.models.stages import StagedRegressor


class RegionalRegressor(StagedRegressor):
    """Ridge on standardised values and on their z-scores across regions, and a Gaussian-kernel ridge.

    The kernel is ``exp(-d² / (2 median d²))`` on the standardised values. No region's unit matters.

    ``X`` has shape (n_subjects, n_regions, n_features) or (n_subjects, n_regions). NaN is a missing value.

    Attributes
    ----------
    member_weights_ : dict of str to float
        The share of each member.
    """

    takes = ("regional",)
    tag = "regional-regressor"

    def _views(self, data: Array, description: Description) -> Views:
        return value_views(data)

    def prepare(self, embedding: Embedding, split: Split) -> dict[str, Member]:
        curved = radial_basis(embedding, RAW, split, width=twice_median_distance)
        return ridge_members(embedding, split) | {"Gaussian kernel": Ridge(curved, split.persons)}
