"""The model that imaging has to add to."""

from typing import Any

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.models.bases import linear_basis
from eigenbrain.models.layout import Layout
from eigenbrain.models.ridge import Ridge
from eigenbrain.models.stages import Embedding, Member, Split, StagedClassifier, Views


class CovariateClassifier(StagedClassifier):
    """Ridge on all columns together, and on each covariate alone.

    In one regression, twenty sites would drown one telling covariate, and imaging would seem to add more.

    Parameters
    ----------
    widths : a number for each covariate
        How many columns of ``X`` it takes.
    priors : "training", "equal", or a number for each class
    """

    takes = ("regional",)

    def __init__(self, widths: tuple[int, ...] = (), priors: Any = "training") -> None:
        self.widths = widths
        self.priors = priors

    def _views(self, data: Array, layout: Layout) -> Views:
        blocks = np.split(data[..., 0], np.cumsum(self.widths)[:-1], axis=1) if len(self.widths) > 1 else []
        return {"all": data[..., 0]} | {f"covariate {index}": block for index, block in enumerate(blocks)}

    def prepare(self, embedding: Embedding, split: Split) -> dict[str, Member]:
        # The levels of one covariate share a scale, so that rare ones are shrunk the most.
        return {
            view: Ridge(linear_basis(embedding, view, split, view == "all"), split.persons)
            for view in embedding.views
        }
