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
from eigenbrain.spectral.entropies import UNIONS, divergence_from_entropies, spectral_entropy
from eigenbrain.spectral.laplacians import laplacian_spectrum
from eigenbrain.spectral.unions import pack, union_spectra

#: An entropy's name, β and N.
Measure = tuple[str, float, float]
_LEVELS_AT_ONCE = 60_000  # Few enough that the entropy solver's arrays stay in the cache.


def encode_graphs(adjacencies: Sequence[Array], union: str) -> Array:
    """A row for each graph: its packed adjacency or, for the disjoint union, its spectrum padded with inf."""
    if union != "disjoint":
        return np.concatenate([pack(edge_weights(adjacency)) for adjacency in adjacencies])
    rows = np.full((len(adjacencies), max(map(len, adjacencies))), np.inf)
    for row, adjacency in zip(rows, adjacencies):
        row[: len(adjacency)] = laplacian_spectrum(edge_weights(adjacency), isolated_energy=0.0)
    return rows


def _entropies(spectra: Array, measures: Sequence[Measure]) -> Array:
    parts = chunks(len(spectra), _LEVELS_AT_ONCE // spectra.shape[1])
    return np.array(
        [np.concatenate([spectral_entropy(spectra[p], *each) for p in parts]) for each in measures]
    )


def _own_entropies(graphs: Array, union: str, measures: Sequence[Measure]) -> dict[str, Array]:
    pairs = np.arange(len(graphs)).repeat(2).reshape(-1, 2)
    spectra = graphs if union == "disjoint" else union_spectra(graphs, graphs, pairs, isolated_energy=0.0)
    return {"entropies": _entropies(spectra, measures)}


def _union_entropies(
    left: Array, right: Array | None, union: str, measures: Sequence[Measure]
) -> dict[str, Array]:
    """Measures x left x right entropies. Without ``right``, ``left`` meets itself, at half the cost."""
    wanted = np.tri(len(left), dtype=bool) if right is None else np.ones((len(left), len(right)), dtype=bool)
    pairs, other = np.argwhere(wanted), left if right is None else right
    if union == "disjoint":
        sides = zip((left, other), pairs.T)
        spectra = np.hstack([side[:, np.isfinite(side).any(0)][rows] for side, rows in sides])
    else:
        spectra = union_spectra(left, other, pairs, mean=union == "mean", isolated_energy=0.0)
    block = np.empty((len(measures), *wanted.shape))
    block[:, wanted] = _entropies(spectra, measures)
    return {"entropies": np.where(wanted, block, block.swapaxes(1, 2)) if right is None else block}


def _block_size(graphs: Array, union: str) -> int:
    """Enough pairs to hide the cost of a task, and few enough to share out and to resume from."""
    if union == "disjoint":
        return 96
    work = max(graphs.shape[1], 2000) ** 1.5 / 6786**1.5  # Relative to 116 regions.
    return int(np.clip(min(64 / np.sqrt(work), len(graphs) / 5) // 4 * 4, 8, 160))


def kernel_matrices(
    left: Array, right: Array | None, union: str, measures: Sequence[Measure], jobs: int | None = None
) -> Array:
    """``log 2 - D`` as measures x left x right, for rows from ``encode_graphs``. None stands for ``left``."""
    sides = [left] if right is None else [left, right]
    size = max(_block_size(side, union) for side in sides)
    # Sorting by size keeps the padding of unequal spectra small.
    orders = [
        np.argsort(np.isfinite(side).sum(1), kind="stable") if union == "disjoint" else np.arange(len(side))
        for side in sides
    ]
    groups = [[order[part] for part in chunks(len(order), size)] for order in orders]
    parts = [[side[rows] for rows in group] for side, group in zip(sides, groups)]
    own = []
    for order, side in zip(orders, parts):
        tasks = [(part, union, measures) for part in side]
        found = cached_map(_own_entropies, tasks, fingerprint, "Graph spectra", jobs)
        own.append(np.hstack([result["entropies"] for result in found])[:, np.argsort(order)])
    cells = [(i, j) for i, j in np.ndindex(len(parts[0]), len(parts[-1])) if right is not None or j <= i]
    cells.sort(
        key=lambda cell: right is None and cell[0] == cell[1]
    )  # Small blocks last, to even out the end.
    blocks = [
        (parts[0][i], None if right is None and i == j else parts[-1][j], union, measures) for i, j in cells
    ]
    unions = np.empty((len(measures), len(sides[0]), len(sides[-1])))
    for (i, j), result in zip(
        cells, cached_map(_union_entropies, blocks, fingerprint, "Union spectra", jobs)
    ):
        rows, columns = groups[0][i][:, None], groups[-1][j]
        unions[:, rows, columns] = result["entropies"]
        if right is None:
            unions[:, columns, rows] = result["entropies"]
    return np.subtract(np.log(2), divergence_from_entropies(unions, own[0][:, :, None], own[-1][:, None]))


class EntropyKernel(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """The kernel ``log 2 - D(G, H)`` with each training graph. It is uncentred, and not positive definite.

    ``X`` holds adjacencies as they are: arrays, SciPy sparse matrices or NetworkX graphs.

    Parameters
    ----------
    entropy : "bose-einstein", "fermi-dirac", "maxwell-boltzmann", "von-neumann" or "han"
    beta : float
        The inverse temperature.
    n_particles : float
    union : "auto", "edge", "mean" or "disjoint"
        ``"auto"`` is edge for binary graphs, mean for weighted ones, and disjoint where the nodes differ.
    n_jobs : int or None
        Cores; -1 for all.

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
        """Keep the graphs that later ones are compared with."""
        require_choice("union", self.union, ("auto", *UNIONS))
        self.union_ = "disjoint" if self.union == "auto" and not share_nodes(X) else self.union
        self.graphs_ = self._encode(X)
        if self.union_ == "auto":
            self.union_ = "edge" if self.graphs_.dtype == np.uint8 else "mean"
        return self

    def transform(self, X: Any) -> Array:
        """New graphs x training graphs."""
        check_is_fitted(self)
        graphs = self._encode(X)
        if self.union_ != "disjoint" and graphs.shape[1] != self.graphs_.shape[1]:
            raise InputError("The graphs differ in size from the training graphs", 'Use union="disjoint".')
        return self._kernel(graphs, self.graphs_)

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        """The symmetric kernel of the training graphs."""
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
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags
