"""The model of sheet columns: the covariates that imaging has to add to, and clinical scores."""

from dataclasses import replace
from typing import Any

import numpy as np

from eigenbrain.arrays import Array, divide, mean_present
from eigenbrain.data.description import Description
from eigenbrain.data.inputs.columns import split_columns
from eigenbrain.models.bases import linear_basis
from eigenbrain.models.estimators.curves import Expansion, curves_of, expanded_basis
from eigenbrain.models.members import Embedding, Member, Split, Views
from eigenbrain.models.ridge import Ridge
from eigenbrain.models.stages import StagedClassifier, StagedEstimator, StagedRegressor

_MOST_PAIRS = 100


def _pairs(description: Description) -> Array:
    """Pairs x 2: the numbers of different sheet columns. Columns of many levels join last, while they fit."""
    owners = np.repeat(np.arange(len(description.widths)), description.widths)
    pairs = np.argwhere(owners[:, None] < owners)
    sizes = np.take(description.widths, owners[pairs]).prod(1)
    for most in sorted(set(sizes), reverse=True):
        if (sizes <= most).sum() <= _MOST_PAIRS:
            return np.asarray(pairs[sizes <= most])
    return pairs[:0]


def _expansions(training: Array, description: Description) -> dict[str, Expansion]:
    """Each number's curves alone; all columns with their curves; and those with products of pairs too."""
    columns = np.arange(training.shape[1])
    ranges = np.nan_to_num(np.fmax.reduce(training) - np.fmin.reduce(training))
    empty = Expansion(
        curves=(),
        plain=columns[:0],
        pairs=np.empty((0, 2), dtype=np.intp),
        centre=mean_present(training),
        scale=divide(1.0, ranges),
    )
    curves = {
        f"{shape} of column {column + 1}": curve
        for column in columns.tolist()
        for shape, curve in curves_of(training, column).items()
    }
    expansions = {name: replace(empty, curves=(curve,)) for name, curve in curves.items()}
    together = replace(empty, curves=tuple(curves.values()), plain=columns)
    if curves and len(columns) > 1:
        expansions["all curves"] = together
    pairs = _pairs(description)
    if pairs.size:
        expansions["all curves and pairs"] = replace(together, pairs=pairs)
    return expansions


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
        bases = {
            view: linear_basis(embedding, view, split, standardise=view == "all") for view in embedding.views
        }
        for name, expansion in _expansions(
            embedding.views["all"][split.train], embedding.description
        ).items():
            bases[name] = expanded_basis(embedding, "all", split, expansion)
        return {name: Ridge(basis, split.persons) for name, basis in bases.items()}


class ColumnsClassifier(_Columns, StagedClassifier):
    """Ridge on all columns together and on each alone, as lines, curves, levels and products of pairs.

    In one linear regression, twenty sites would drown one telling covariate, a U-shaped effect of age or
    scanners coded 1, 2, 3 would be missed, and imaging would seem to add what these explain.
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
