"""The Jensen-Shannon entropy kernel between graphs."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from eigenbrain.arrays import Array, chunks
from eigenbrain.digests import fingerprint
from eigenbrain.errors import InputError, require_choice
from eigenbrain.features.graphs import as_graphs, as_stack, edge_weights, share_nodes
from eigenbrain.runtime import cached_map
from eigenbrain.spectral.entropies import UNIONS, divergence_from_entropies
from eigenbrain.spectral.laplacians import laplacian_spectrum
from eigenbrain.spectral.unions import Measure, many_entropies, pack, union_spectra

#: The union, the measures, and the energy of an isolated node.
_Settings = tuple[str, Sequence[Measure], float]
_PAIRS_OF_116_REGIONS = 6786


def encode_graphs(adjacencies: Sequence[Array], union: str, isolated_energy: float = 1.0) -> Array:
    """A row for each graph: its packed adjacency or, for the disjoint union, its spectrum padded with inf."""
    if union != "disjoint":
        return np.concatenate([pack(edge_weights(adjacency)) for adjacency in adjacencies])
    rows = np.full((len(adjacencies), max(map(len, adjacencies))), np.inf)
    for row, adjacency in zip(rows, adjacencies):
        row[: len(adjacency)] = laplacian_spectrum(edge_weights(adjacency), isolated_energy)
    return rows


def _single_entropies(
    graphs: Array, union: str, measures: Sequence[Measure], isolated_energy: float
) -> dict[str, Array]:
    """Measures x graphs entropies."""
    spectra = graphs
    if union != "disjoint":
        with_itself = np.column_stack([np.arange(len(graphs))] * 2)
        spectra = union_spectra(graphs, graphs, with_itself, isolated_energy=isolated_energy)
    return {"entropies": many_entropies(spectra, measures)}


def _trimmed(spectra: Array) -> Array:
    """Without the padding that every row has."""
    return np.asarray(spectra[:, np.isfinite(spectra).any(0)])


def _union_entropies(
    left: Array, right: Array | None, union: str, measures: Sequence[Measure], isolated_energy: float
) -> dict[str, Array]:
    """Measures x left x right entropies. Without ``right``, ``left`` meets itself, at half the cost.

    On shared nodes a graph's union with itself is that graph, so the diagonal is then left at zero.
    """
    is_symmetric = right is None
    if right is None:
        right = left
    wanted = np.ones((len(left), len(right)), dtype=bool)
    if is_symmetric:
        wanted = np.tril(wanted, k=0 if union == "disjoint" else -1)
    pairs = np.argwhere(wanted)
    if union == "disjoint":
        spectra = np.hstack([_trimmed(left)[pairs[:, 0]], _trimmed(right)[pairs[:, 1]]])
    else:
        spectra = union_spectra(left, right, pairs, mean=union == "mean", isolated_energy=isolated_energy)
    block = np.zeros((len(measures), *wanted.shape))
    block[:, wanted] = many_entropies(spectra, measures)
    if is_symmetric:
        block = np.where(wanted, block, block.mT)
    return {"entropies": block}


def _block_size(graphs: Array, union: str) -> int:
    """Enough pairs to hide the cost of a task, and few enough to share out and to resume from."""
    if union == "disjoint":
        return 96
    relative_work = (max(graphs.shape[1], 2000) / _PAIRS_OF_116_REGIONS) ** 1.5
    size = min(64 / np.sqrt(relative_work), len(graphs) / 5)
    return int(np.clip(size // 4 * 4, 8, 160))


def _row_groups(graphs: Array, union: str, size: int) -> list[Array]:
    order = np.arange(len(graphs))
    if union == "disjoint":  # Sorting by size keeps the padding of unequal spectra small.
        order = np.argsort(np.isfinite(graphs).sum(1), kind="stable")
    return [order[part] for part in chunks(len(order), size)]


class _Side:
    """The rows or the columns of a kernel: groups of graphs, and their measures x graphs entropies."""

    def __init__(self, graphs: Array, groups: list[Array], settings: _Settings, jobs: int | None) -> None:
        self.groups = groups
        self.blocks = [graphs[rows] for rows in groups]
        tasks = [(block, *settings) for block in self.blocks]
        results = cached_map(_single_entropies, tasks, fingerprint, "Graph spectra", jobs)
        in_group_order = np.hstack([result["entropies"] for result in results])
        self.entropies = in_group_order[:, np.argsort(np.concatenate(groups))]


def _all_unions(rows: _Side, columns: _Side, settings: _Settings, jobs: int | None) -> Array:
    """Measures x rows x columns entropies. Where the sides are one, half of them are computed."""
    is_symmetric = rows is columns
    cells = list(np.ndindex(len(rows.blocks), len(columns.blocks)))
    if is_symmetric:
        below = [(i, j) for i, j in cells if j < i]
        diagonal = [(i, j) for i, j in cells if j == i]
        cells = below + diagonal  # The small tasks come last, to even out the end.
    tasks = []
    for i, j in cells:
        other = None if is_symmetric and i == j else columns.blocks[j]
        tasks.append((rows.blocks[i], other, *settings))
    results = cached_map(_union_entropies, tasks, fingerprint, "Union spectra", jobs)
    unions = np.empty((*rows.entropies.shape, columns.entropies.shape[1]))
    for (i, j), result in zip(cells, results):
        row_index, column_index = np.ix_(rows.groups[i], columns.groups[j])
        unions[:, row_index, column_index] = result["entropies"]
        if is_symmetric:
            unions[:, column_index, row_index] = result["entropies"]
    union, *_ = settings
    if is_symmetric and union != "disjoint":
        graphs = np.arange(unions.shape[1])
        unions[:, graphs, graphs] = rows.entropies
    return unions


def kernel_matrices(
    left: Array,
    right: Array | None,
    union: str,
    measures: Sequence[Measure],
    jobs: int | None = None,
    isolated_energy: float = 1.0,
) -> Array:
    """``log 2 - D`` as measures x left x right, for rows from ``encode_graphs``. None stands for ``left``."""
    settings = (union, measures, isolated_energy)
    size = max(_block_size(graphs, union) for graphs in (left, right) if graphs is not None)
    rows = _Side(left, _row_groups(left, union, size), settings, jobs)
    columns = rows
    if right is not None:
        columns = _Side(right, _row_groups(right, union, size), settings, jobs)
    divergences = divergence_from_entropies(
        union=_all_unions(rows, columns, settings, jobs),
        first=rows.entropies[:, :, None],
        second=columns.entropies[:, None, :],
    )
    return np.subtract(np.log(2), divergences)


class EntropyKernel(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """The kernel ``log 2 - D(G, H)`` with each training graph. It is uncentred, and not positive definite.

    ``X`` holds adjacencies as they are: arrays, SciPy sparse matrices or NetworkX graphs. A node without
    edges has energy 1.

    Parameters
    ----------
    entropy : {"bose-einstein", "fermi-dirac", "maxwell-boltzmann", "von-neumann", "han"}
    beta : float
        The inverse temperature.
    n_particles : float
    union : {"auto", "edge", "mean", "disjoint"}
        ``"auto"`` is edge for binary graphs, mean for weighted ones, and disjoint where the nodes differ.
    n_jobs : int, optional
        Cores for the spectra; -1 for all.

    Attributes
    ----------
    union_ : str
        The union in use.
    graphs_ : ndarray of shape (n_training_graphs, ...)
        The training graphs, packed; for the disjoint union, their spectra.

    References
    ----------
    Wang J, Wilson RC, Hancock ER (2016). LNCS 10029, 218-228.

    Examples
    --------
    >>> graphs = [np.ones((4, 4)), np.eye(4, k=1) + np.eye(4, k=-1)]
    >>> EntropyKernel().fit_transform(graphs).round(3)
    array([[0.693, 0.703],
           [0.703, 0.693]])
    """

    def __init__(
        self,
        entropy: str = "bose-einstein",
        beta: float = 10,
        n_particles: float = 1,
        union: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self.entropy = entropy
        self.beta = beta
        self.n_particles = n_particles
        self.union = union
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Keep the graphs that later ones are compared with.

        Parameters
        ----------
        X : array of shape (n_graphs, n_nodes, n_nodes), or list of graphs
        y : ignored

        Returns
        -------
        self
        """
        require_choice("union", self.union, ("auto", *UNIONS))
        self.union_ = self.union
        if self.union == "auto" and not share_nodes(X):
            self.union_ = "disjoint"
        self.graphs_ = self._encode(X)
        if self.union_ == "auto":
            self.union_ = "edge" if self.graphs_.dtype == np.uint8 else "mean"
        return self

    def transform(self, X: Any) -> Array:
        """The kernel of new graphs with the training graphs.

        Parameters
        ----------
        X : as in ``fit``

        Returns
        -------
        ndarray of shape (n_graphs, n_training_graphs)
        """
        check_is_fitted(self)
        graphs = self._encode(X)
        if self.union_ != "disjoint" and graphs.shape[1] != self.graphs_.shape[1]:
            raise InputError("The graphs differ in size from the training graphs", 'Use union="disjoint".')
        return self._kernel(graphs, self.graphs_)

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        """``fit``, and the symmetric kernel of the training graphs, at half the cost of ``transform``.

        Parameters
        ----------
        X, y : as in ``fit``

        Returns
        -------
        ndarray of shape (n_graphs, n_graphs)
        """
        return self._kernel(self.fit(X).graphs_, None)

    def _encode(self, X: Any) -> Array:
        if self.union_ == "disjoint":
            return encode_graphs([graph.adjacency for graph in as_graphs(X)], self.union_)
        return encode_graphs(list(as_stack(X)), self.union_)

    def _kernel(self, left: Array, right: Array | None) -> Array:
        measure = (self.entropy, self.beta, self.n_particles)
        return np.asarray(kernel_matrices(left, right, self.union_, [measure], self.n_jobs)[0])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags
