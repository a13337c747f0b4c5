"""Functions of each subject's connectome, as vectors. The filter bank and the occupations are made so."""

from collections.abc import Callable, Sequence

import numpy as np

from eigenbrain.arrays import Array, chunks, divide, upper_triangle
from eigenbrain.features.connectivity import as_strengths
from eigenbrain.models.members import Views
from eigenbrain.runtime import parallel_map

#: From subjects x regions x regions, the eigenvalues and eigenvectors of some functions of them.
Spectra = Callable[[Array], Sequence[tuple[Array, Array]]]
_VALUES_AT_ONCE = 100_000


def from_spectrum(values: Array, vectors: Array) -> Array:
    """``U diag(values) Uᵀ``, over any leading axes."""
    return np.asarray((vectors * values[..., None, :]) @ vectors.mT)


def tamed_strengths(matrices: Array, kind: str) -> Array:
    """``as_strengths``, with heavy-tailed weights such as streamline counts on a log scale without a unit."""
    strengths = as_strengths(matrices, kind)
    if kind != "weights":
        return strengths
    sizes = np.abs(strengths)
    is_edge = sizes > 0
    logs = np.log(sizes, out=np.zeros_like(sizes), where=is_edge)
    geometric_means = np.exp(divide(logs.sum((1, 2)), is_edge.sum((1, 2))))
    return np.multiply(np.sign(strengths), np.log1p(sizes / geometric_means[:, None, None]))


def _off_diagonal(values: Array, vectors: Array) -> Array:
    """The upper triangle of ``from_spectrum``. A shift leaves it as it is, and makes it a cheaper square."""
    roots = vectors * np.sqrt(values - values.min(-1, keepdims=True))[..., None, :]
    return upper_triangle(roots @ roots.mT)


def _triangles(spectra: Spectra, matrices: Array) -> list[Array]:
    return [_off_diagonal(values, vectors) for values, vectors in spectra(matrices)]


def function_views(matrices: Array, spectra: Spectra, names: Sequence[str], jobs: int | None) -> Views:
    """Under each name, subjects x pairs of regions: the upper triangle of that function."""
    n_subjects, n_regions, _ = matrices.shape
    n_pairs = n_regions * (n_regions - 1) // 2
    views = {name: np.empty((n_subjects, n_pairs)) for name in names}
    blocks = chunks(n_subjects, _VALUES_AT_ONCE // n_regions**2)
    tasks = [(spectra, matrices[rows]) for rows in blocks]
    results = parallel_map(_triangles, tasks, "Filtering connectomes", jobs)
    for triangles, rows in zip(results, blocks, strict=True):
        for name, vectors in zip(names, triangles):
            views[name][rows] = vectors
    return views
