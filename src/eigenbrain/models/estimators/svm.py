"""Scikit-learn's support vector machine as a baseline, with C chosen on the shared inner folds."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC

from eigenbrain.arrays import Array
from eigenbrain.errors import require_choice
from eigenbrain.models.bases import radial_basis
from eigenbrain.models.estimators.plain_values import PlainValues
from eigenbrain.models.factored import standardised_coordinates
from eigenbrain.models.members import Embedding, Member, Split
from eigenbrain.models.stages import StagedClassifier
from eigenbrain.models.targets import ClassTargets
from eigenbrain.models.tuning import Discriminant, require_each, several, tuned

#: For vectors scaled to a mean squared length of 1.
STRENGTHS = (0.1, 1.0, 10.0, 100.0)


def svm_path(coordinates: Array, targets: ClassTargets, strengths: Sequence[float]) -> list[Discriminant]:
    """A class-balanced linear machine at each C, for each class against the rest."""
    gram = coordinates @ coordinates.T
    labels = list(range(targets.n_classes))
    if targets.n_classes == 2:  # One machine tells them apart.
        labels = [1]
    weights = np.zeros((len(strengths), coordinates.shape[1], targets.n_classes))
    intercepts = np.zeros((len(strengths), targets.n_classes))
    for label in labels:
        sides = ClassTargets((targets.values == label).astype(np.intp), targets.persons, n_classes=2)
        for index, strength in enumerate(strengths):
            machine = SVC(C=strength, kernel="precomputed", tol=1e-5)
            with config_context(assume_finite=True, skip_parameter_validation=True):
                machine.fit(gram, sides.values, sample_weight=sides.balanced_weights)
            weights[index, :, label] = machine.dual_coef_[0] @ coordinates[machine.support_]
            intercepts[index, label] = machine.intercept_[0]
    return list(zip(weights, intercepts))


class SVMBaseline(PlainValues, StagedClassifier):
    """A support vector machine on standardised values.

    ``X`` has shape (n_subjects, n_regions, ...) for regional values or connectomes, or is a list of graphs.

    Parameters
    ----------
    kernel : {"linear", "rbf"}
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

    tag = "svm"

    def __init__(
        self, kernel: str = "linear", C: Any = STRENGTHS, matrices: str = "auto", priors: Any = "training"
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.matrices = matrices
        self.priors = priors

    def check_parameters(self) -> None:
        super().check_parameters()
        require_choice("kernel", self.kernel, ("linear", "rbf"))
        require_each("C", self.C)

    def prepare(self, embedding: Embedding, split: Split) -> dict[str, Member]:
        if self.kernel == "rbf":
            return {"values": tuned(radial_basis(embedding, "values", split), svm_path, several(self.C))}
        coordinates = standardised_coordinates(embedding, "values", split)
        return {"values": tuned(coordinates, svm_path, several(self.C))}
