"""Ridge on standardised values, as a baseline for any input and outcome."""

from typing import Any

from eigenbrain.models.bases import linear_basis
from eigenbrain.models.estimators.plain_values import PlainValues
from eigenbrain.models.members import Embedding, Member, Split
from eigenbrain.models.ridge import Ridge
from eigenbrain.models.stages import StagedClassifier, StagedRegressor


class _PlainRidge(PlainValues):
    def prepare(self, embedding: Embedding, split: Split) -> dict[str, Member]:
        return {"values": Ridge(linear_basis(embedding, "values", split, standardise=True), split.persons)}


class RidgeBaseline(_PlainRidge, StagedClassifier):
    """Ridge on standardised values, with its penalty chosen by leave-one-person-out.

    ``X`` has shape (n_subjects, n_regions, ...) for regional values or connectomes, or is a list of graphs.

    Parameters
    ----------
    matrices : {"auto", "correlation", "fisher-z", "covariance", "weights"}
        What connectomes hold.
    priors : {"training", "equal"} or array of shape (n_classes,)

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    member_weights_ : dict of str to float
        The share of each member.
    """

    tag = "ridge-classifier"

    def __init__(self, matrices: str = "auto", priors: Any = "training") -> None:
        self.matrices = matrices
        self.priors = priors


class RidgeRegressor(_PlainRidge, StagedRegressor):
    """``RidgeBaseline`` for a number.

    ``X`` has shape (n_subjects, n_regions, ...) for regional values or connectomes, or is a list of graphs.

    Parameters
    ----------
    matrices : {"auto", "correlation", "fisher-z", "covariance", "weights"}
        What connectomes hold.

    Attributes
    ----------
    member_weights_ : dict of str to float
        The share of each member.
    """

    tag = "ridge-regressor"

    def __init__(self, matrices: str = "auto") -> None:
        self.matrices = matrices
