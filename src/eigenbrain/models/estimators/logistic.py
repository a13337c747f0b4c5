"""Scikit-learn's logistic regression as a baseline, with C chosen on the shared inner folds."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.linear_model import LogisticRegression

from eigenbrain.arrays import Array
from eigenbrain.models.estimators.plain_values import PlainValues
from eigenbrain.models.members import Embedding, Member, Split
from eigenbrain.models.stages import StagedClassifier
from eigenbrain.models.targets import ClassTargets
from eigenbrain.models.tuning import Discriminant, require_each, several, tuned

#: For vectors scaled to a mean squared length of 1. With p standardised features, the usual C is this / p.
STRENGTHS = (0.1, 1.0, 10.0, 100.0, 1000.0)


def logistic_path(
    coordinates: Array, targets: ClassTargets, strengths: Sequence[float]
) -> list[Discriminant]:
    """Class-balanced logistic regression at each C."""
    model = LogisticRegression(solver="newton-cg", tol=1e-7, max_iter=500, warm_start=True)
    to_classes = np.eye(targets.n_classes)
    if targets.n_classes == 2:  # Scikit-learn then gives one score, the log odds of the second class.
        to_classes = np.array([[-0.5, 0.5]])
    discriminants = []
    for strength in strengths:
        with config_context(assume_finite=True, skip_parameter_validation=True):
            # Heavier rows are the same as a larger C, which scikit-learn 1.10 replaces with alpha.
            model.fit(coordinates, targets.values, sample_weight=strength * targets.balanced_weights)
        discriminants.append((model.coef_.T @ to_classes, model.intercept_ @ to_classes))
    return discriminants


class LogisticBaseline(PlainValues, StagedClassifier):
    """L2 logistic regression on standardised values.

    ``X`` has shape (n_subjects, n_regions, ...) for regional values or connectomes, or is a list of graphs.

    Parameters
    ----------
    C : float or sequence of float
        Several are chosen from on inner folds. It is for vectors scaled to a mean squared length of 1.
    matrices : {"auto", "correlation", "fisher-z", "covariance", "weights"}
        What connectomes hold.
    priors : {"training", "equal"} or array of shape (n_classes,)

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    member_weights_ : dict of str to float
        The share of each member.
    """

    tag = "logistic"

    def __init__(self, C: Any = STRENGTHS, matrices: str = "auto", priors: Any = "training") -> None:
        self.C = C
        self.matrices = matrices
        self.priors = priors

    def check_parameters(self) -> None:
        super().check_parameters()
        require_each("C", self.C)

    def prepare(self, embedding: Embedding, split: Split) -> dict[str, Member]:
        return {"values": tuned(self._standardised_basis(embedding, split), logistic_path, several(self.C))}
