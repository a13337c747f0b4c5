"""A Gaussian kernel on few features. Its rank is low, so some of its columns stand for all of them."""

import numpy as np
from scipy.linalg import solve_triangular
from scipy.spatial.distance import cdist

from eigenbrain.arrays import Array
from eigenbrain.models.bases import Basis, conditioned, vector_basis
from eigenbrain.models.members import Embedding, Split
from eigenbrain.models.scorers import RadialScorer

#: No entry of the training kernel is off by more. Ridge's least penalty is several hundred times as large.
TOLERANCE = 1e-6
_FIRST_RANK = 128


def kernel_factor(points: Array) -> tuple[Array, Array]:
    """``exp(-d²)`` between rows as ``F Fᵀ``, by Cholesky steps on the row that is least well covered.

    Returns F, as rows x rank, and the anchors: the rows on which F is lower triangular.
    """
    lengths = np.vecdot(points, points)
    uncovered = np.ones(len(points))
    columns = np.empty((_FIRST_RANK, len(points)))
    anchors: list[int] = []
    while uncovered.max() > TOLERANCE:
        rank = len(anchors)
        if rank == len(columns):
            columns = np.vstack([columns, np.empty_like(columns)])
        anchor = int(np.argmax(uncovered.round(12)))  # Round-off must not choose among far-off rows.
        column = np.exp(2 * (points @ points[anchor]) - lengths - lengths[anchor])
        column -= columns[:rank, anchor] @ columns[:rank]
        columns[rank] = column / np.sqrt(uncovered[anchor])
        uncovered -= columns[rank] ** 2
        anchors.append(anchor)
    return columns[: len(anchors)].T, np.array(anchors)


def low_rank_basis(embedding: Embedding, view: str, split: Split) -> Basis:
    """The principal components of ``exp(-d² / mean d²)`` on a standardised view."""
    conditioner, train, test = conditioned(embedding, view, split, standardise=True)
    bandwidth = float(2 * train.var(0).sum()) or 1.0
    factor, anchors = kernel_factor(train / np.sqrt(bandwidth))
    anchor_vectors = train[anchors]
    triangle = factor[anchors]
    test_kernel = np.exp(-cdist(anchor_vectors, test, "sqeuclidean") / bandwidth)
    test_factor = solve_triangular(triangle, test_kernel, lower=True).T

    def collapse(coefficients: Array, intercepts: Array) -> RadialScorer:
        weights = solve_triangular(triangle, coefficients, lower=True, trans="T")
        return RadialScorer(view, conditioner, anchor_vectors, bandwidth, weights, intercepts)

    return vector_basis(factor, test_factor, collapse)
