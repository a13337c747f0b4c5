"""Numeric columns expanded so that a linear member can bend: as smooth curves, as levels, or in pairs."""

from dataclasses import replace

import numpy as np
from scipy.interpolate import BSpline

from eigenbrain.arrays import Array
from eigenbrain.features.conditioning import Confounds
from eigenbrain.models.bases import Basis, linear_basis
from eigenbrain.models.members import Embedding, Scorer, Split, Views
from eigenbrain.storage.records import record

_KNOT_QUANTILES = np.linspace(0, 1, 5)
#: A number can be a code, such as a scanner's, if it has this few values, each about this often.
_MOST_LEVELS = 40
_ROWS_A_LEVEL = 3
_EXPANDED = "expanded"


@record("curve")
class Curve:
    """B-splines of one column. With degree 1 and a knot at each value, they are its levels."""

    column: int
    knots: Array
    degree: int

    def __call__(self, values: Array) -> Array:
        # Knots go on past both ends at the spacing that they have there, and the curves stay level.
        steps = np.arange(1, self.degree + 1)
        below = self.knots[0] - (self.knots[1] - self.knots[0]) * steps[::-1]
        above = self.knots[-1] + (self.knots[-1] - self.knots[-2]) * steps
        knots = np.concatenate([below, self.knots, above])
        splines = BSpline(knots, np.eye(len(knots) - self.degree - 1), self.degree)
        return np.asarray(splines(values[:, self.column].clip(self.knots[0], self.knots[-1])))


def curves_of(values: Array, column: int) -> dict[str, Curve]:
    """The ways that a column of training values can bend. Two values make a line only."""
    known = values[~np.isnan(values[:, column]), column]
    levels = np.unique(known)
    if len(levels) < 3:
        return {}
    curves = {"curve": Curve(column, np.unique(np.quantile(known, _KNOT_QUANTILES)), degree=2)}
    if len(levels) <= min(_MOST_LEVELS, len(known) / _ROWS_A_LEVEL):
        curves["levels"] = Curve(column, levels, degree=1)
    return curves


@record("expansion")
class Expansion:
    """Some curves, the ``plain`` columns brought to a range of 1, and the products of some ``pairs``."""

    curves: tuple[Curve, ...]
    plain: Array
    #: Pairs x 2 columns.
    pairs: Array
    centre: Array
    scale: Array

    def __call__(self, values: Array) -> Array:
        scaled = (values - self.centre) * self.scale
        products = scaled[:, self.pairs].prod(2)
        return np.hstack([*(curve(values) for curve in self.curves), scaled[:, self.plain], products])


@record("expanded-scorer")
class ExpandedScorer:
    """A linear scorer on the expansion of one view."""

    view: str
    expansion: Expansion
    linear: Scorer

    def __call__(self, views: Views, confounds: Confounds) -> Array:
        return self.linear({_EXPANDED: self.expansion(views[self.view])}, confounds)


def expanded_basis(embedding: Embedding, view: str, split: Split, expansion: Expansion) -> Basis:
    """The basis of one view's expansion."""
    expanded = replace(embedding, views={_EXPANDED: expansion(embedding.views[view])})
    basis = linear_basis(expanded, _EXPANDED, split)

    def collapse(coefficients: Array, intercepts: Array) -> Scorer:
        return ExpandedScorer(view, expansion, basis.collapse(coefficients, intercepts))

    return replace(basis, collapse=collapse)
