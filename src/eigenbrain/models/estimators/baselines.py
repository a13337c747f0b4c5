"""Scikit-learn's logistic regression and support vector machine, tuned on the shared inner folds."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from eigenbrain.arrays import Array, Kind
from eigenbrain.data.inputs import Input
from eigenbrain.errors import require_choice, require_number
from eigenbrain.models.bases import linear_basis, radial_basis
from eigenbrain.models.members import Embedding, Member, Split, Views
from eigenbrain.models.stages import StagedClassifier
from eigenbrain.models.targets import ClassTargets
from eigenbrain.models.tuning import tuned

#: For vectors scaled to a mean squared length of 1. With p standardised features, the usual C is this / p.
STRENGTHS = (0.1, 1.0, 10.0, 100.0, 1000.0)


def _nothing_to_learn(targets: ClassTargets, strengths: Sequence[float]) -> list[tuple[Array, Array]]:
    return [(np.zeros((0, targets.n_classes)), np.zeros(targets.n_classes))] * len(strengths)


def logistic_path(
    coordinates: Array, targets: ClassTargets, strengths: Sequence[float]
) -> list[tuple[Array, Array]]:
    """Class-balanced logistic regression at each C."""
    if not coordinates.size:
        return _nothing_to_learn(targets, strengths)
    model = LogisticRegression(solver="newton-cg", tol=1e-7, max_iter=500, warm_start=True)
    spread = np.array([[-0.5, 0.5]]) if targets.n_classes == 2 else np.eye(targets.n_classes)
    solutions = []
    for strength in strengths:
        with config_context(assume_finite=True, skip_parameter_validation=True):
            # Heavier rows are the same as a larger C, which scikit-learn 1.10 replaces with alpha.
            model.fit(coordinates, targets.values, sample_weight=strength * targets.balanced_weights)
        solutions.append((model.coef_.T @ spread, model.intercept_ @ spread))
    return solutions


def _svm_path(
    coordinates: Array, targets: ClassTargets, strengths: Sequence[float]
) -> list[tuple[Array, Array]]:
    if not coordinates.size:
        return _nothing_to_learn(targets, strengths)
    gram, solutions = coordinates @ coordinates.T, []
    for strength in strengths:
        weights, intercepts = np.zeros((coordinates.shape[1], targets.n_classes)), np.zeros(targets.n_classes)
        for label in range(targets.n_classes == 2, targets.n_classes):  # One against the rest.
            sides = ClassTargets((targets.values == label).astype(np.intp), targets.persons, 2)
            model = SVC(C=strength, kernel="precomputed", tol=1e-5).fit(
                gram, sides.values, sides.balanced_weights
            )
            weights[:, label] = model.dual_coef_[0] @ coordinates[model.support_]
            intercepts[label] = model.intercept_[0]
        solutions.append((weights, intercepts))
    return solutions


class LogisticBaseline(StagedClassifier):
    """L2 logistic regression on standardised values.

    Parameters
    ----------
    C : a number, or several to choose from on inner folds
        For vectors scaled to a mean squared length of 1.
    matrices : "auto", "correlation", "fisher-z", "covariance" or "weights"
    priors : "training", "equal", or a number for each class
    """

    takes: ClassVar[tuple[Kind, ...]] = ("regional", "connectomes", "graphs")
    tag = "logistic"

    def __init__(self, C: Any = STRENGTHS, matrices: str = "auto", priors: Any = "training") -> None:
        self.C = C
        self.matrices = matrices
        self.priors = priors

    def _strengths(self) -> list[float]:
        return list(np.atleast_1d(self.C).tolist())

    def check_parameters(self) -> None:
        super().check_parameters()
        for strength in self._strengths() or [0]:
            require_number("C", strength)

    def _input_views(self, measured: Input) -> Views:
        return {"values": measured.vectors()}

    def prepare(self, embedding: Embedding, split: Split) -> dict[str, Member]:
        basis = linear_basis(embedding, "values", split, standardise=True)
        return {"values": tuned(basis, logistic_path, self._strengths())}


class SVMBaseline(LogisticBaseline):
    """A support vector machine on standardised values.

    Parameters
    ----------
    kernel : "linear" or "rbf"
    C, matrices, priors
        As for ``LogisticBaseline``.
    """

    tag = "svm"

    def __init__(
        self,
        kernel: str = "linear",
        C: Any = STRENGTHS[:-1],
        matrices: str = "auto",
        priors: Any = "training",
    ) -> None:
        super().__init__(C, matrices, priors)
        self.kernel = kernel

    def check_parameters(self) -> None:
        super().check_parameters()
        require_choice("kernel", self.kernel, ("linear", "rbf"))

    def prepare(self, embedding: Embedding, split: Split) -> dict[str, Member]:
        if self.kernel == "rbf":
            basis = radial_basis(embedding, "values", split)
        else:
            basis = linear_basis(embedding, "values", split, standardise=True)
        return {"values": tuned(basis, _svm_path, self._strengths())}
