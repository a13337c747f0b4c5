"""Ridge on a bank of spectral filters of each subject's connectome."""

from typing import Any

import numpy as np

from eigenbrain.arrays import Array, chunks, divide, upper_triangle, with_diagonal
from eigenbrain.data.description import Description
from eigenbrain.errors import require_number
from eigenbrain.features.connectivity import as_strengths, present_regions
from eigenbrain.models.bases import gram_matrix, linear_basis
from eigenbrain.models.members import Embedding, Member, Split, Views
from eigenbrain.models.ridge import Ridge
from eigenbrain.models.stages import StagedClassifier, StagedEstimator, StagedRegressor
from eigenbrain.runtime import parallel_map
from eigenbrain.spectral.laplacians import normalised_laplacian

_FILTERS = ("sqrt", "log", "heat")
_ROUND_OFF = 1e-10  # The square root would blow a zero eigenvalue's round-off up to 1e-8.


def _compress(weights: Array) -> Array:
    """Heavy-tailed weights, such as streamline counts, on a log scale that ignores their unit."""
    sizes = np.abs(weights)
    logs = np.log(sizes, out=np.zeros_like(sizes), where=sizes > 0)
    typical = np.exp(divide(logs.sum((1, 2)), (sizes > 0).sum((1, 2))))[:, None, None]
    return np.multiply(np.sign(weights), np.log1p(sizes / typical))


def _filtered(matrices: Array, kind: str, shift: float, time: float) -> list[Array]:
    strengths = as_strengths(matrices, kind)
    if (
        kind == "weights"
    ):  # I + D^(-1/2) W D^(-1/2) is semi-definite with a unit diagonal, like a correlation.
        strengths = _compress(strengths)
        correlations = with_diagonal(-normalised_laplacian(np.abs(strengths)) * np.sign(strengths), 1)
    else:
        correlations = with_diagonal(strengths, 1)
    values, vectors = np.linalg.eigh(correlations)
    values[values < _ROUND_OFF] = 0
    frequencies, basis = np.linalg.eigh(normalised_laplacian(strengths.clip(0)))
    responses = (
        (np.sqrt(values), vectors),
        (np.log(values + shift), vectors),
        (np.exp(-time * frequencies), basis),
    )
    return [upper_triangle((axes * gains[:, None]) @ axes.swapaxes(1, 2)) for gains, axes in responses]


class _FilterBank(StagedEstimator):
    takes = ("connectomes",)
    shift: float
    diffusion_time: float
    n_jobs: int | None

    def check_parameters(self) -> None:
        super().check_parameters()
        require_number("shift", self.shift)
        require_number("diffusion_time", self.diffusion_time)

    def _views(self, data: Array, description: Description) -> Views:
        count, size = data.shape[:2]
        views = {name: np.empty((count, size * (size - 1) // 2)) for name in _FILTERS}
        blocks = chunks(count, 400_000 // size**2)
        tasks = [(data[rows], description.matrices, self.shift, self.diffusion_time) for rows in blocks]
        for filtered, rows in zip(
            parallel_map(_filtered, tasks, "Filtering connectomes", self.n_jobs), blocks, strict=True
        ):
            for name, vectors in zip(_FILTERS, filtered):
                views[name][rows] = vectors
        if description.matrices == "covariance":
            variances = np.diagonal(data, axis1=1, axis2=2)
            views["scale"] = np.log(np.where(variances > 0, variances, np.nan))
        elif description.matrices == "weights":
            strengths = as_strengths(data, "weights")
            degrees = np.abs(strengths).sum(2)
            relative = divide(degrees, degrees.mean(1, keepdims=True))
            views["scale"] = np.where(present_regions(data), np.log1p(relative), np.nan)
            views["degree"] = np.where(present_regions(data), (strengths != 0).mean(2), np.nan)
        return views

    def _pairs(self, views: Views, description: Description) -> dict[str, Any]:
        grams = parallel_map(gram_matrix, [(views[name],) for name in _FILTERS], "Gram matrices", self.n_jobs)
        return dict(zip(_FILTERS, list(grams)))

    def prepare(self, embedding: Embedding, split: Split) -> dict[str, Member]:
        return {view: Ridge(linear_basis(embedding, view, split), split.persons) for view in embedding.views}


class FilterBankClassifier(_FilterBank, StagedClassifier):
    """Three ridge members, on ``sqrt(C)``, ``log(C + shift I)`` and ``exp(-diffusion_time L)``.

    ``X`` is subjects x regions x regions. NaN rows mark missing regions. Further members read what the
    filters discard: each region's log variance for covariances, or its strength and degree for weights.

    Parameters
    ----------
    shift : float
        Keeps the logarithm of a singular matrix finite.
    diffusion_time : float
        Of heat on the graph of positive connections.
    matrices : "auto", "correlation", "fisher-z", "covariance" or "weights"
    priors : "training", "equal", or a number for each class
    n_jobs : int or None
        Cores for the matrix functions.

    Examples
    --------
    >>> from eigenbrain.simulate import simulate_connectomes
    >>> cohort = simulate_connectomes(subjects=60, effect=2.0)
    >>> model = FilterBankClassifier().fit(cohort.data[:40], cohort.labels[:40])
    >>> model.score(cohort.data[40:], cohort.labels[40:]) > 0.8
    True
    """

    tag = "filter-bank-classifier"

    def __init__(
        self,
        shift: float = 0.1,
        diffusion_time: float = 10.0,
        matrices: str = "auto",
        priors: Any = "training",
        n_jobs: int | None = None,
    ) -> None:
        self.shift = shift
        self.diffusion_time = diffusion_time
        self.matrices = matrices
        self.priors = priors
        self.n_jobs = n_jobs


class FilterBankRegressor(_FilterBank, StagedRegressor):
    """``FilterBankClassifier`` for a number. ``X`` has shape (n_subjects, n_regions, n_regions).

    Parameters
    ----------
    shift, diffusion_time, matrices, n_jobs
        As for ``FilterBankClassifier``.
    """

    tag = "filter-bank-regressor"

    def __init__(
        self,
        shift: float = 0.1,
        diffusion_time: float = 10.0,
        matrices: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self.shift = shift
        self.diffusion_time = diffusion_time
        self.matrices = matrices
        self.n_jobs = n_jobs
