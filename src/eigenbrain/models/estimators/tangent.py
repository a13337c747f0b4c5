"""The tangent-space baseline: pyRiemann's geometry, then logistic regression or ridge."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from eigenbrain.arrays import Array, chunks, with_diagonal
from eigenbrain.data.description import Description
from eigenbrain.errors import require_number
from eigenbrain.features.conditioning import Confounds
from eigenbrain.features.connectivity import as_strengths
from eigenbrain.models.bases import Basis, linear_basis
from eigenbrain.models.estimators.logistic import STRENGTHS, logistic_paths
from eigenbrain.models.estimators.matrix_functions import from_spectrum
from eigenbrain.models.members import Embedding, Member, Scorer, Split, Views
from eigenbrain.models.ridge import Ridge
from eigenbrain.models.stages import StagedClassifier, StagedEstimator, StagedRegressor
from eigenbrain.models.tuning import require_each, several, tuned_at_once
from eigenbrain.runtime import blas_threads
from eigenbrain.spectral.laplacians import normalised_laplacian
from eigenbrain.storage.records import record

_MATRICES_AT_ONCE = 64


def _tangent_views(matrices: Array, reference: Array) -> Views:
    from pyriemann.tangentspace import TangentSpace  # Slow to import, and only this model needs it.

    with blas_threads(1):  # Threads only slow matrices this small.
        space = TangentSpace().fit(reference[None])
        blocks = [space.transform(matrices[rows]) for rows in chunks(len(matrices), _MATRICES_AT_ONCE)]
    return {"tangent": np.vstack(blocks)}


@record("tangent-scorer")
class TangentScorer:
    """A linear scorer in the tangent space at the training mean."""

    reference: Array
    linear: Scorer

    def __call__(self, views: Views, confounds: Confounds) -> Array:
        return self.linear(_tangent_views(views["matrices"], self.reference), confounds)


class _Tangent(StagedEstimator):
    takes = ("connectomes",)
    shrinkage: float

    def check_parameters(self) -> None:
        super().check_parameters()
        require_number("shrinkage", self.shrinkage, most=1)

    def _views(self, data: Array, description: Description) -> Views:
        strengths = as_strengths(data, str(description.matrices))
        if description.matrices == "weights":
            strengths = -normalised_laplacian(np.abs(strengths))
        with blas_threads(1):
            values, vectors = np.linalg.eigh(with_diagonal(strengths, 1))
        shrunk = (1 - self.shrinkage) * values.clip(0) + self.shrinkage
        return {
            "matrices": from_spectrum(shrunk, vectors),
            "logarithms": from_spectrum(np.log(shrunk), vectors),
        }

    def _basis(self, embedding: Embedding, split: Split) -> Basis:
        """At the log-Euclidean mean of the training rows."""
        values, vectors = np.linalg.eigh(embedding.views["logarithms"][split.train].mean(0))
        reference = from_spectrum(np.exp(values), vectors)
        in_tangent_space = replace(embedding, views=_tangent_views(embedding.views["matrices"], reference))
        return linear_basis(in_tangent_space, "tangent", split).wrapped(partial(TangentScorer, reference))


class TangentBaseline(_Tangent, StagedClassifier):
    """Logistic regression in the tangent space at the log-Euclidean mean of the training connectomes.

    ``X`` has shape (n_subjects, n_regions, n_regions). A row and column of NaN is a missing region.

    Parameters
    ----------
    shrinkage : float
        The share of the identity mixed into each correlation matrix, to make it definite.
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

    tag = "tangent-classifier"

    def __init__(
        self, shrinkage: float = 0.1, C: Any = STRENGTHS, matrices: str = "auto", priors: Any = "training"
    ) -> None:
        self.shrinkage = shrinkage
        self.C = C
        self.matrices = matrices
        self.priors = priors

    def check_parameters(self) -> None:
        super().check_parameters()
        require_each("C", self.C)

    def prepare(self, embedding: Embedding, split: Split) -> dict[str, Member]:
        return {"tangent": tuned_at_once(self._basis(embedding, split), logistic_paths, several(self.C))}


class TangentRegressor(_Tangent, StagedRegressor):
    """Ridge in the tangent space at the log-Euclidean mean of the training connectomes.

    ``X`` has shape (n_subjects, n_regions, n_regions). A row and column of NaN is a missing region.

    Parameters
    ----------
    shrinkage : float
        As for ``TangentBaseline``.
    matrices : {"auto", "correlation", "fisher-z", "covariance", "weights"}
        What connectomes hold.

    Attributes
    ----------
    member_weights_ : dict of str to float
        The share of each member.
    """

    tag = "tangent-regressor"

    def __init__(self, shrinkage: float = 0.1, matrices: str = "auto") -> None:
        self.shrinkage = shrinkage
        self.matrices = matrices

    def prepare(self, embedding: Embedding, split: Split) -> dict[str, Member]:
        return {"tangent": Ridge(self._basis(embedding, split), split.persons)}
