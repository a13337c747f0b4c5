"""The model of sheet columns: the covariates that imaging has to add to, and clinical scores."""

from typing import Any

from eigenbrain.arrays import Array
from eigenbrain.data.description import Description
from eigenbrain.data.inputs.columns import split_columns
from eigenbrain.models.bases import linear_basis
from eigenbrain.models.members import Embedding, Member, Split, Views
from eigenbrain.models.ridge import Ridge
from eigenbrain.models.stages import StagedClassifier, StagedEstimator, StagedRegressor


class _Columns(StagedEstimator):
    takes = ("columns",)

    def _views(self, data: Array, description: Description) -> Views:
        views = {"all": data}
        if len(description.widths) > 1:
            views |= {
                f"covariate {index}": block for index, block in enumerate(split_columns(data, description))
            }
        return views

    def prepare(self, embedding: Embedding, split: Split) -> dict[str, Member]:
        # The levels of one covariate share a scale, so that rare ones are shrunk the most.
        return {
            view: Ridge(linear_basis(embedding, view, split, standardise=view == "all"), split.persons)
            for view in embedding.views
        }


class ColumnsClassifier(_Columns, StagedClassifier):
    """Ridge on all columns together, and on each alone.

    In one regression, twenty sites would drown one telling covariate, and imaging would seem to add more.
    ``X`` has shape (n_subjects, n_columns).

    Parameters
    ----------
    priors : "training", "equal", or a number for each class
    """

    tag = "columns-classifier"

    def __init__(self, priors: Any = "training") -> None:
        self.priors = priors


class ColumnsRegressor(_Columns, StagedRegressor):
    """``ColumnsClassifier`` for a number. ``X`` has shape (n_subjects, n_columns)."""

    tag = "columns-regressor"
