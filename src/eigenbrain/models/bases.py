"""The label-free decomposition that turns a fold's subjects into orthogonal coordinates.

Every linear learner works in these coordinates, and then collapses to a scorer for new subjects.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh
from scipy.sparse.linalg import ArpackError, eigsh

from eigenbrain.arrays import Array, chunks, divide, upper_triangle
from eigenbrain.features.conditioning import Conditioner, fit_conditioner
from eigenbrain.features.standardising import standardised
from eigenbrain.models.members import Embedding, Scorer, Split
from eigenbrain.models.scorers import LinearScorer, RadialScorer, SumScorer
from eigenbrain.spectral import lapack
from eigenbrain.spectral.fourier import fix_signs

#: From weights, with a column for each score, and intercepts to the same function of new subjects.
Collapse = Callable[[Array, Array], Scorer]
_RANK_TOLERANCE = 1e-10
#: A kernel whose rank is below this share of its size is decomposed through a thin factor.
_LOW_RANK = 0.7
#: A Gaussian kernel on more training rows than this would not fit in memory, and is sampled.
MOST_EXACT_RADIAL = 5000
RADIAL_LANDMARKS = 1000
_LEAST_FOR_LANCZOS = 200
_MOST_RESTARTS = 50
_VALUES_AT_ONCE = 2**24


@dataclass(frozen=True)
class Basis:
    """Centred coordinates with ``train.T @ train = diag(eigenvalues)`` and a mean squared length of 1."""

    train: Array
    test: Array
    eigenvalues: Array
    #: Takes coordinates x width coefficients.
    collapse: Collapse
    #: The mean squared length of the training vectors, before it was made 1.
    mean_square: float = 1.0

    def test_scores(self, weights: Array) -> Array:
        """Test rows x width, for coordinates x width weights."""
        return np.asarray(self.test @ weights)

    def wrapped(self, wrap: Callable[[Scorer], Scorer]) -> "Basis":
        """The same basis, where new subjects need a further step before they reach its view."""
        return replace(self, collapse=lambda weights, intercepts: wrap(self.collapse(weights, intercepts)))


class Conditioned(NamedTuple):
    """A view's fitted conditioner, and its conditioned training and test rows."""

    conditioner: Conditioner
    train: Array
    test: Array


class Kernel(NamedTuple):
    """Training and test rows against the training rows. ``collapse`` takes weights on the latter."""

    train: Array
    test: Array
    collapse: Collapse


def _largest_eigenpairs(matrix: Array, count: int) -> tuple[Array, Array]:
    """By size, to round-off, by Lanczos iteration; or all of them, where that fails."""
    start = np.random.default_rng(0).normal(size=len(matrix))
    try:
        values, vectors = eigsh(matrix, k=count, v0=start, maxiter=_MOST_RESTARTS)
    except ArpackError:
        return np.linalg.eigh(matrix)
    return values, vectors


def _eigenpairs(matrix: Array, smooth: bool, most_axes: int | None) -> tuple[Array, Array]:
    if most_axes and len(matrix) >= max(_LEAST_FOR_LANCZOS, 10 * most_axes):
        return _largest_eigenpairs(matrix, most_axes)
    if smooth:  # A Gaussian kernel on few features has low rank, which a pivoted Cholesky factor finds fast.
        factor, pivots = lapack.pivoted_factor(matrix)
        if 0 < len(pivots) < _LOW_RANK * len(matrix):
            columns, triangle = np.linalg.qr(factor)
            values, vectors = np.linalg.eigh(triangle @ triangle.T)
            return values, columns @ vectors
    return np.linalg.eigh(matrix)


def principal_axes(
    gram: Array, smooth: bool = False, tolerance: float = _RANK_TOLERANCE, most_axes: int | None = None
) -> tuple[Array, Array]:
    """Kernel PCA: the map from a square kernel's centred rows to coordinates, and the eigenvalues λ.

    Axes are ranked by ``|λ|`` and carry the sign of λ, because the entropy kernel is mostly negative.
    ``smooth`` promises a positive semi-definite kernel whose rank may be low. Axes below ``tolerance`` times
    the largest ``|λ|`` are dropped, as are any past ``most_axes``.
    """
    centred = gram - gram.mean(0)
    centred -= centred.mean(1, keepdims=True)
    values, vectors = _eigenpairs(centred, smooth, most_axes)
    sizes = np.abs(values)
    round_off = 1e-14 * len(gram) * np.abs(gram.diagonal()).max()
    order = np.argsort(-sizes)[:most_axes]
    order = order[sizes[order] > max(tolerance * sizes.max(), round_off)]
    axes = fix_signs(vectors[:, order])
    axes *= np.sign(values[order]) / np.sqrt(sizes[order])
    axes -= axes.mean(0)
    return axes, values[order]


def kernel_basis(
    kernel: Kernel,
    *,
    anchors: Array | None = None,
    most_axes: int | None = None,
    smooth: bool = False,
    tolerance: float = _RANK_TOLERANCE,
) -> Basis:
    """The principal components of a kernel.

    ``anchors`` are the training rows that the kernel's columns stand for. With fewer than all, this is
    Nyström's approximation.
    """
    column_means = kernel.train.mean(0)
    if anchors is None:
        axes, values = principal_axes(kernel.train, smooth, tolerance, most_axes)
        coordinates = axes * values
    else:
        axes, _ = principal_axes(kernel.train[anchors], smooth, tolerance, most_axes)
        coordinates = (kernel.train - column_means) @ axes
        if smooth:  # Ridge needs axes that are orthogonal over all rows, and not over the anchors alone.
            _, rotation = np.linalg.eigh(coordinates.T @ coordinates)
            coordinates = coordinates @ rotation
            axes = axes @ rotation
    energies = np.einsum("ij,ij->j", coordinates, coordinates)
    scale = np.sqrt(divide(len(coordinates), energies.sum()))
    coordinates *= scale
    axes = axes * scale
    to_scorer = kernel.collapse  # The kernel itself need not outlive this call.

    def collapse(coefficients: Array, intercepts: Array) -> Scorer:
        weights = axes @ coefficients
        return to_scorer(weights, intercepts - column_means @ weights)

    test = (kernel.test - column_means) @ axes
    return Basis(
        train=coordinates,
        test=test,
        eigenvalues=energies * scale**2,
        collapse=collapse,
        mean_square=float(energies.sum()) / len(coordinates),
    )


def inner_products(vectors: Array) -> Array | None:
    """Subjects x subjects, in double precision. None if a fold must first fill in missing values."""
    products = np.zeros((len(vectors), len(vectors)))
    for columns in chunks(vectors.shape[1], _VALUES_AT_ONCE // len(vectors)):
        block = vectors[:, columns].astype(np.float64, copy=False)
        missing = np.isnan(block)
        if missing.any():
            known_for_all = ~missing.any(0)
            if not missing[:, ~known_for_all].all():
                return None
            block = block[:, known_for_all]
        products += block @ block.T
    return products


def gram_matrix(vectors: Array) -> Array | None:
    """``inner_products`` of a cohort's vectors, if every fold will decompose them and not a covariance."""
    if len(vectors) > vectors.shape[1]:
        return None
    return inner_products(vectors)


def conditioned(embedding: Embedding, view: str, split: Split, standardise: bool = False) -> Conditioned:
    """Fit a conditioner on a view's training rows, and apply it to the fold."""
    vectors = embedding.views[view]
    train = vectors[split.train].astype(np.float64, copy=False)
    if standardise and not split.confounds.adjusts:  # The same as below, in a third of the passes.
        mean, spread, train = standardised(train)
        conditioner = Conditioner(fill=mean, scale=divide(1.0, spread))
    else:
        train_confounds = split.confounds.take(split.train)
        conditioner = fit_conditioner(train, train_confounds, standardise)
        train = conditioner(train, train_confounds)
    return Conditioned(conditioner, train, conditioner(vectors[split.test], split.confounds.take(split.test)))


def vector_basis(train: Array, test: Array, collapse: Collapse) -> Basis:
    """Principal components, through the smaller of the two square matrices. It centres ``train`` in place."""
    mean = train.mean(0)
    train -= mean  # In place, like the decomposition below, so that 10,000 connectomes fit in 8 GB.
    test = test - mean

    def uncentred(to_features: Array, coefficients: Array, intercepts: Array) -> Scorer:
        weights = to_features @ coefficients
        return collapse(weights, intercepts - mean @ weights)

    if len(train) <= train.shape[1]:
        return kernel_basis(Kernel(train @ train.T, test @ train.T, partial(uncentred, train.T)))
    values, axes = eigh((train.T @ train).T, overwrite_a=True, check_finite=False, driver="evd")
    round_off = 1e-24 * len(train) * (mean @ mean)
    kept = values > max(_RANK_TOLERANCE * values.max(), round_off)
    scale = np.sqrt(divide(len(train), values[kept].sum()))
    axes = axes[:, kept] * scale
    return Basis(
        train=train @ axes,
        test=test @ axes,
        eigenvalues=values[kept] * scale**2,
        collapse=partial(uncentred, axes),
        mean_square=float(values[kept].sum()) / len(train),
    )


def _shares_gram(embedding: Embedding, view: str, split: Split) -> bool:
    return embedding.pairs.get(view) is not None and not split.confounds.adjusts


def _linear_kernel(embedding: Embedding, view: str, split: Split) -> Kernel:
    def collapse(dual: Array, intercepts: Array) -> Scorer:
        rows = conditioned(embedding, view, split)
        return LinearScorer(view, rows.conditioner, rows.train.T @ dual, intercepts)

    if _shares_gram(embedding, view, split):
        gram = embedding.pairs[view]
        return Kernel(gram[np.ix_(split.train, split.train)], gram[np.ix_(split.test, split.train)], collapse)
    _, train, test = conditioned(embedding, view, split)
    return Kernel(train @ train.T, test @ train.T, collapse)


def linear_basis(embedding: Embedding, view: str, split: Split, standardise: bool = False) -> Basis:
    """The principal components of one view in one fold.

    Parameters
    ----------
    embedding : Embedding
        Its Gram matrix under the view's name is used, if the fold leaves the vectors as they are.
    view : str
        The name of a view of shape (n_subjects, n_features).
    split : Split
    standardise : bool
        Give each feature unit variance in the training set.

    Returns
    -------
    Basis
    """
    if _shares_gram(embedding, view, split) and not standardise:
        return kernel_basis(_linear_kernel(embedding, view, split))
    conditioner, train, test = conditioned(embedding, view, split, standardise)
    return vector_basis(train, test, partial(LinearScorer, view, conditioner))


def joint_basis(embedding: Embedding, views: Sequence[str], split: Split) -> Basis:
    """The principal components of several views' linear kernels, each centred and scaled to unit trace."""
    kernels = [_linear_kernel(embedding, view, split) for view in views]
    traces = np.array([kernel.train.trace() - kernel.train.mean(0).sum() for kernel in kernels])
    scales = divide(1.0, traces)
    collapses = [kernel.collapse for kernel in kernels]

    def collapse(dual: Array, intercepts: Array) -> Scorer:
        shared_out = intercepts / len(views)
        return SumScorer(tuple(each(scale * dual, shared_out) for each, scale in zip(collapses, scales)))

    train = sum(scale * kernel.train for scale, kernel in zip(scales, kernels))
    test = sum(scale * kernel.test for scale, kernel in zip(scales, kernels))
    return kernel_basis(Kernel(np.asarray(train), np.asarray(test), collapse))


def mean_distance(squares: Array) -> float:
    """The mean of subjects x subjects squared distances."""
    return float(squares.mean())


def twice_median_distance(squares: Array) -> float:
    """Twice the median squared distance between different subjects."""
    return float(2 * np.median(upper_triangle(squares)))


def radial_basis(
    embedding: Embedding, view: str, split: Split, width: Callable[[Array], float] = mean_distance
) -> Basis:
    """The kernel ``exp(-d² / h)`` on a standardised view. ``width`` gives h from the training set's d².

    Past ``MOST_EXACT_RADIAL`` training rows, it is Nyström's approximation from a sample of them.
    """
    conditioner, train, test = conditioned(embedding, view, split, standardise=True)
    anchors = None
    landmarks = train
    if len(train) > MOST_EXACT_RADIAL:
        anchors = np.random.default_rng(0).permutation(len(train))[:RADIAL_LANDMARKS]
        landmarks = train[anchors]
    lengths = np.vecdot(landmarks, landmarks)

    def squared_distances(rows: Array) -> Array:
        squares = rows @ (-2 * landmarks.T)
        squares += np.vecdot(rows, rows)[:, None]
        squares += lengths
        return np.asarray(squares)

    squares = squared_distances(train)
    bandwidth = width(squares if anchors is None else squares[anchors])
    if bandwidth <= 1e-12 * lengths.mean():  # Most subjects are alike.
        bandwidth = mean_distance(squares) or 1.0
    kernel = Kernel(
        train=np.exp(squares / -bandwidth, out=squares),
        test=np.exp(squared_distances(test) / -bandwidth),
        collapse=partial(RadialScorer, view, conditioner, landmarks, bandwidth),
    )
    return kernel_basis(kernel, anchors=anchors, smooth=True)
