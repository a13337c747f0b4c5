"""Logistic regression as a baseline, with C chosen on the shared inner folds."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from eigenbrain.arrays import Array, chunks
from eigenbrain.models.estimators.plain_values import PlainValues
from eigenbrain.models.factored import standardised_coordinates
from eigenbrain.models.members import Embedding, Member, Split
from eigenbrain.models.softmax_solver import fit_softmax
from eigenbrain.models.stages import StagedClassifier
from eigenbrain.models.targets import ClassTargets
from eigenbrain.models.tuning import Discriminant, require_each, several, tuned_at_once

#: For vectors scaled to a mean squared length of 1. With p standardised features, the usual C is this / p.
STRENGTHS = (0.1, 1.0, 10.0, 100.0, 1000.0)


def logistic_paths(
    coordinates: Array, targets: ClassTargets, strengths: Sequence[float], subsets: Sequence[Array]
) -> list[list[Discriminant]]:
    """Class-balanced logistic regression on each subset of the rows, at each C."""
    if not subsets:
        return []
    row_weights = np.zeros((len(subsets), len(strengths), len(coordinates)))
    for of_subset, rows in zip(row_weights, subsets):
        of_subset[:, rows] = np.outer(strengths, targets.take(rows).balanced_weights)
    weights, intercepts = fit_softmax(coordinates, targets, row_weights.reshape(-1, len(coordinates)))
    discriminants = list(zip(weights, intercepts))
    return [discriminants[some] for some in chunks(len(discriminants), len(strengths))]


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
        coordinates = standardised_coordinates(embedding, "values", split)
        return {"values": tuned_at_once(coordinates, logistic_paths, several(self.C))}
