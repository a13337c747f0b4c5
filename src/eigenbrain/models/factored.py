"""Coordinates for learners that, unlike ridge, need no orthogonal axes.

With fewer subjects than features, a Cholesky factor keeps all inner products as principal components do, at a
fifth of the cost.
"""

from dataclasses import dataclass

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.models.bases import Basis, Conditioned, conditioned, linear_basis
from eigenbrain.models.members import Embedding, Scorer, Split
from eigenbrain.models.scorers import LinearScorer
from eigenbrain.spectral import lapack

_RANK_TOLERANCE = 1e-10
_LEADING_AXES = 48


@dataclass(frozen=True)
class Factored:
    """Centred coordinates with a mean squared length of 1, which serve as a ``Basis`` does."""

    train: Array
    #: The training rows that span the rest, and the Cholesky factor of their inner products.
    pivots: Array
    triangle: Array
    view: str
    vectors: Conditioned
    #: Of the training vectors.
    mean_square: float

    def _feature_weights(self, weights: Array) -> Array:
        duals = np.zeros((weights.shape[1], len(self.train)))
        duals[:, self.pivots] = lapack.solve_factored(self.triangle, weights.T @ self.train[self.pivots].T)
        return np.asarray((duals @ self.vectors.train).T / self.mean_square)

    def test_scores(self, weights: Array) -> Array:
        """Test rows x width, for coordinates x width weights."""
        return np.asarray(self.vectors.test @ self._feature_weights(weights))

    def collapse(self, weights: Array, intercepts: Array) -> Scorer:
        """The same function of new subjects."""
        return LinearScorer(self.view, self.vectors.conditioner, self._feature_weights(weights), intercepts)


def _leading_first(factor: Array) -> Array:
    """The factor turned so that its first columns are near the principal components, which helps solvers."""
    count = min(factor.shape[1], _LEADING_AXES)
    axes = np.eye(factor.shape[1], count)
    for _ in range(2):
        axes = np.linalg.qr(factor.T @ (factor @ axes)).Q
    leading = factor @ axes
    # This reflection swaps the span of the axes with that of the first columns.
    left, _, right = np.linalg.svd(axes[:count])
    normals = np.linalg.qr(axes @ (left @ right).T + np.eye(*axes.shape)).Q
    turned = factor - (2 * (factor @ normals)) @ normals.T
    turned[:, :count] = leading @ np.linalg.eigh(leading.T @ leading).eigenvectors
    return np.asarray(turned)


def standardised_coordinates(embedding: Embedding, view: str, split: Split) -> Basis | Factored:
    """Coordinates of a view whose features are given unit variance in a fold's training set."""
    if len(split.train) > embedding.views[view].shape[1] or split.confounds.adjusts:
        # Adjusted vectors are not quite centred.
        return linear_basis(embedding, view, split, standardise=True)
    vectors = conditioned(embedding, view, split, standardise=True)
    gram = vectors.train @ vectors.train.T
    mean_square = gram.trace() / len(gram)
    if not mean_square:
        return linear_basis(embedding, view, split, standardise=True)
    factor, pivots = lapack.pivoted_factor(gram / mean_square, _RANK_TOLERANCE)
    return Factored(_leading_first(factor), pivots, factor[pivots], view, vectors, mean_square)
