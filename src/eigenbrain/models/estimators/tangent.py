"""The tangent-space baseline: pyRiemann's geometry, then logistic regression."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from eigenbrain.arrays import Array, chunks, with_diagonal
from eigenbrain.data.inputs import Input
from eigenbrain.errors import require_number
from eigenbrain.features.conditioning import Confounds
from eigenbrain.features.connectivity import as_strengths
from eigenbrain.models.bases import linear_basis
from eigenbrain.models.estimators.baselines import STRENGTHS, LogisticBaseline, logistic_path
from eigenbrain.models.members import Embedding, Member, Scorer, Split, Views
from eigenbrain.models.tuning import tuned
from eigenbrain.spectral.laplacians import normalised_laplacian
from eigenbrain.storage.records import record


def _tangent_vectors(matrices: Array, reference: Array) -> Views:
    from pyriemann.tangentspace import TangentSpace  # Slow to import, and only this model needs it.

    space = TangentSpace().fit(reference[None])
    return {"tangent": np.vstack([space.transform(matrices[rows]) for rows in chunks(len(matrices), 64)])}


@record("tangent-scorer")
class TangentScorer:
    """A linear scorer in the tangent space at the training mean."""

    reference: Array
    linear: Scorer

    def __call__(self, views: Views, confounds: Confounds) -> Array:
        return self.linear(_tangent_vectors(views["matrices"], self.reference), confounds)


class TangentBaseline(LogisticBaseline):
    """Logistic regression in the tangent space at the log-Euclidean mean of the training connectomes.

    Parameters
    ----------
    shrinkage : float
        The share of the identity mixed into each correlation matrix, to make it definite.
    C, matrices, priors
        As for ``LogisticBaseline``.
    """

    takes = ("connectomes",)
    tag = "tangent-classifier"

    def __init__(
        self, shrinkage: float = 0.1, C: Any = STRENGTHS, matrices: str = "auto", priors: Any = "training"
    ) -> None:
        super().__init__(C, matrices, priors)
        self.shrinkage = shrinkage

    def check_parameters(self) -> None:
        super().check_parameters()
        require_number("shrinkage", self.shrinkage, most=1)

    def _input_views(self, measured: Input) -> Views:
        data = measured.values
        description = measured.description
        strengths = as_strengths(data, str(description.matrices))
        if description.matrices == "weights":
            strengths = -normalised_laplacian(np.abs(strengths))
        values, vectors = np.linalg.eigh(with_diagonal(strengths, 1))
        values = (1 - self.shrinkage) * values.clip(0) + self.shrinkage
        return {"matrices": (vectors * values[:, None]) @ vectors.swapaxes(1, 2)}

    def prepare(self, embedding: Embedding, split: Split) -> dict[str, Member]:
        from pyriemann.tangentspace import TangentSpace

        matrices = embedding.views["matrices"]
        metric = {"mean": "logeuclid", "map": "riemann"}
        reference = TangentSpace(metric).fit(matrices[split.train]).reference_
        basis = linear_basis(
            replace(embedding, views=_tangent_vectors(matrices, reference)), "tangent", split
        )
        scorer = partial(TangentScorer, reference)
        wrapped = replace(basis, collapse=lambda *solution: scorer(basis.collapse(*solution)))
        return {"tangent": tuned(wrapped, logistic_path, self._strengths())}
