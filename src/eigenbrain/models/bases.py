"""The label-free decomposition that turns a fold's subjects into orthogonal coordinates.

Every linear learner works in these coordinates, and then collapses to a scorer for new subjects.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh, lapack
from scipy.spatial.distance import cdist

from eigenbrain.arrays import Array, divide
from eigenbrain.features.conditioning import Conditioner, Confounds, fit_conditioner
from eigenbrain.models.members import Embedding, Scorer, Split, Views
from eigenbrain.spectral.fourier import fix_signs
from eigenbrain.storage.records import record

_RANK_TOLERANCE = 1e-10


@dataclass(frozen=True)
class Basis:
    """Centred coordinates with ``train.T @ train = diag(eigenvalues)`` and a mean squared length of 1."""

    train: Array
    test: Array
    eigenvalues: Array
    #: From coordinates x classes coefficients and intercepts, the same function of new subjects.
    collapse: Callable[[Array, Array], Scorer]


@record("linear-scorer")
class LinearScorer:
    """Weights on one view."""

    view: str
    conditioner: Conditioner
    weights: Array
    intercepts: Array

    def __call__(self, views: Views, confounds: Confounds) -> Array:
        return np.asarray(self.conditioner(views[self.view], confounds) @ self.weights + self.intercepts)


@record("radial-scorer")
class RadialScorer:
    """Weights on a Gaussian kernel with each training subject, whose vectors it therefore keeps."""

    view: str
    conditioner: Conditioner
    subjects: Array
    bandwidth: float
    weights: Array
    intercepts: Array

    def __call__(self, views: Views, confounds: Confounds) -> Array:
        squares = cdist(self.conditioner(views[self.view], confounds), self.subjects, "sqeuclidean")
        return np.asarray(np.exp(-squares / self.bandwidth) @ self.weights + self.intercepts)


def _eigenpairs(matrix: Array, smooth: bool) -> tuple[Array, Array]:
    if smooth:  # A Gaussian kernel on few features has low rank, which a pivoted Cholesky factor finds fast.
        factor, pivots, rank, _ = lapack.dpstrf(matrix, lower=True)
        if 0 < rank < 0.7 * len(matrix):
            columns, triangle = np.linalg.qr(np.tril(factor[:, :rank]))
            values, vectors = np.linalg.eigh(triangle @ triangle.T)
            return values, (columns @ vectors)[np.argsort(pivots)]
    return np.linalg.eigh(matrix)


def principal_axes(gram: Array, smooth: bool = False) -> tuple[Array, Array]:
    """Kernel PCA: the map from a square kernel's centred rows to coordinates, and the eigenvalues λ.

    Axes are ranked by ``|λ|`` and carry the sign of λ, because the entropy kernel is mostly negative.
    ``smooth`` promises a positive semi-definite kernel whose rank may be low.
    """
    centred = gram - gram.mean(0)
    centred -= centred.mean(1, keepdims=True)
    values, vectors = _eigenpairs(centred, smooth)
    order = np.argsort(-np.abs(values))
    floor = max(_RANK_TOLERANCE * np.abs(values).max(), 1e-14 * len(gram) * np.abs(gram.diagonal()).max())
    order = order[np.abs(values[order]) > floor]
    axes = fix_signs(vectors[:, order])
    axes *= np.sign(values[order]) / np.sqrt(np.abs(values[order]))
    axes -= axes.mean(0)
    return axes, values[order]


def kernel_basis(
    train: Array,
    test: Array,
    scorer: Callable[[Array, Array], Scorer],
    anchors: Array | None = None,
    most: int | None = None,
    smooth: bool = False,
) -> Basis:
    """From the kernel of training and test rows with anchor subjects, by default all of the training set.

    ``anchors`` are the rows of ``train`` that its columns stand for. With fewer than all, this is
    Nyström's approximation. ``scorer`` takes weights on the anchors, and intercepts.
    """
    axes, values = principal_axes(train if anchors is None else train[anchors], smooth)
    axes, means = axes[:, :most], train.mean(0)
    coordinates = axes * values[:most] if anchors is None else (train - means) @ axes
    energies = np.einsum("ij,ij->j", coordinates, coordinates)
    scale = np.sqrt(divide(len(train), energies.sum()))
    coordinates *= scale
    axes = axes * scale

    def collapse(coefficients: Array, intercepts: Array) -> Scorer:
        weights = axes @ coefficients
        return scorer(weights, intercepts - means @ weights)

    return Basis(coordinates, (test - means) @ axes, energies * scale**2, collapse)


def gram_matrix(vectors: Array) -> Array | None:
    """Inner products of a cohort's vectors, if every fold will decompose them rather than a covariance."""
    return vectors @ vectors.T if len(vectors) <= vectors.shape[1] else None


def conditioned(
    embedding: Embedding, view: str, split: Split, standardise: bool
) -> tuple[Conditioner, Array, Array]:
    """A view's fitted conditioner, and its conditioned training and test rows."""
    vectors, confounds = embedding.views[view], split.confounds
    train, known = vectors[split.train], confounds.take(split.train)
    conditioner = fit_conditioner(train, known, standardise)
    return (
        conditioner,
        conditioner(train, known),
        conditioner(vectors[split.test], confounds.take(split.test)),
    )


def vector_basis(train: Array, test: Array, scorer: Callable[[Array, Array], Scorer]) -> Basis:
    """Principal components, through the smaller of the two square matrices. It centres ``train``."""
    mean = train.mean(0)
    train -= mean  # In place, like the decomposition below, so that 10,000 connectomes fit in 8 GB.
    test = test - mean

    def uncentred(weights: Array, intercepts: Array) -> Scorer:
        return scorer(weights, intercepts - mean @ weights)

    if len(train) <= train.shape[1]:
        return kernel_basis(train @ train.T, test @ train.T, lambda dual, b: uncentred(train.T @ dual, b))
    values, axes = eigh((train.T @ train).T, overwrite_a=True, check_finite=False, driver="evd")
    kept = values > max(_RANK_TOLERANCE * values.max(), 1e-24 * len(train) * (mean @ mean))
    scale = np.sqrt(divide(len(train), values[kept].sum()))
    axes = axes[:, kept] * scale
    return Basis(train @ axes, test @ axes, values[kept] * scale**2, lambda c, b: uncentred(axes @ c, b))


def linear_basis(embedding: Embedding, view: str, split: Split, standardise: bool = False) -> Basis:
    """The basis of one view, from the cohort's Gram matrix where the fold leaves the vectors as they are."""
    gram = embedding.pairs.get(view)
    if gram is None or standardise or split.confounds.adjusts:
        conditioner, train, test = conditioned(embedding, view, split, standardise)
        return vector_basis(train, test, lambda weights, b: LinearScorer(view, conditioner, weights, b))

    def scorer(dual: Array, intercepts: Array) -> Scorer:
        conditioner, train, _ = conditioned(embedding, view, split, standardise)
        return LinearScorer(view, conditioner, train.T @ dual, intercepts)

    return kernel_basis(gram[np.ix_(split.train, split.train)], gram[np.ix_(split.test, split.train)], scorer)


def radial_basis(embedding: Embedding, view: str, split: Split) -> Basis:
    """A Gaussian kernel on a standardised view, as wide as the mean squared distance between subjects."""
    conditioner, train, test = conditioned(embedding, view, split, standardise=True)
    lengths = np.vecdot(train, train)
    bandwidth = float(2 * lengths.mean()) or 1.0

    def kernel(rows: Array) -> Array:
        return np.asarray(np.exp((2 * rows @ train.T - lengths - np.vecdot(rows, rows)[:, None]) / bandwidth))

    return kernel_basis(
        kernel(train),
        kernel(test),
        lambda weights, b: RadialScorer(view, conditioner, train, bandwidth, weights, b),
        smooth=True,
    )
