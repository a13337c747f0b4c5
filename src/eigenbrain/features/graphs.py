"""Graphs in one form, whatever they came as, and the thresholds that turn connectivity into graphs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from eigenbrain.arrays import Array, upper_triangle, with_diagonal
from eigenbrain.errors import InputError
from eigenbrain.features.connectivity import present_regions
from eigenbrain.features.symmetry import symmetric
from eigenbrain.limits import require_within
from eigenbrain.spectral.checks import real_array

#: Values this close tie, whatever the round-off.
THRESHOLD_SLACK = 1e-12
_DISTANCE_SLACK = 1e-9


@dataclass(frozen=True, eq=False)
class Graph:
    """A graph whose nodes are unrelated to those of other graphs, with an optional label on each node."""

    adjacency: Array
    labels: tuple[str, ...] | None = None

    def counts(self) -> Array:
        """The numbers of nodes and edges."""
        n_edges = np.count_nonzero(edge_weights(self.adjacency)) / 2
        return np.array([len(self.adjacency), n_edges])

    def indicators(self, known_labels: Sequence[str]) -> Array:
        """Nodes x known labels. A label that is not known marks no column."""
        labels = np.array(self.labels or [""] * len(self.adjacency))
        return np.asarray(labels[:, None] == np.array(known_labels, dtype=str), dtype=np.float64)


def _is_networkx(item: Any) -> bool:
    return hasattr(item, "nodes")  # Users bring NetworkX with their graphs, so it is never imported here.


def _from_networkx(graph: Any) -> tuple[Array, tuple[str, ...] | None]:
    """The adjacency, and the nodes' labels if any has one."""
    require_within("regions", len(graph))
    # Sorted, so that graphs on the same nodes line up whatever order they were built in.
    nodes = sorted(graph, key=lambda node: (type(node).__name__, node))
    positions = {node: index for index, node in enumerate(nodes)}
    adjacency = np.zeros((len(nodes), len(nodes)))
    for source, target, weight in graph.edges(data="weight", default=1.0):
        row = positions[source]
        column = positions[target]
        adjacency[row, column] += weight
        if not graph.is_directed():
            adjacency[column, row] = adjacency[row, column]
    if not any("label" in graph.nodes[node] for node in nodes):
        return adjacency, None
    return adjacency, tuple(str(graph.nodes[node].get("label", "")) for node in nodes)


def _as_graph(item: Any) -> Graph:
    if isinstance(item, Graph):
        return item
    labels = None
    if _is_networkx(item):
        adjacency, labels = _from_networkx(item)
    elif sparse.issparse(item):
        require_within("regions", item.shape[0])
        adjacency = item.toarray().astype(np.float64)
    else:
        adjacency = real_array("A subject's matrix", item, least_axes=0)
    if adjacency.ndim != 2 or adjacency.shape[0] != adjacency.shape[1] or not adjacency.size:
        raise InputError(
            f"Expected a square matrix for each subject, got shape {adjacency.shape}",
            "Give subjects x regions x regions; for one subject, X[None].",
        )
    return Graph(symmetric(adjacency), labels)


def as_graphs(items: Any) -> list[Graph]:
    """Symmetric dense graphs from arrays, SciPy sparse matrices or NetworkX graphs."""
    graphs = [_as_graph(item) for item in items]
    if not graphs:
        raise InputError("There are no subjects", "Give at least one matrix or graph.")
    return graphs


def _node_set(item: Any) -> object:
    if _is_networkx(item):
        return frozenset(item)
    return np.shape(item)


def share_nodes(items: Sequence[Any]) -> bool:
    """Whether node i means the same in every item: all are the same size, and none is a ``Graph``."""
    if any(isinstance(item, Graph) for item in items):
        return False
    return len({_node_set(item) for item in items}) == 1


def as_stack(items: Any) -> Array:
    """Symmetric float64 matrices of one size: ``(subjects, regions, regions)``."""
    graphs = as_graphs(items)
    sizes = {len(graph.adjacency) for graph in graphs}
    if len(sizes) > 1:
        raise InputError(
            f"The matrices have from {min(sizes)} to {max(sizes)} regions",
            "This model needs the same regions for every subject.",
        )
    is_stack = isinstance(items, np.ndarray) and items.dtype == np.float64
    if is_stack and all(np.may_share_memory(graph.adjacency, items) for graph in graphs):
        return np.asarray(items)  # No matrix was changed, so a copy can be spared.
    return np.stack([graph.adjacency for graph in graphs])


def edge_weights(adjacency: Array) -> Array:
    """Adjacencies fit for a Laplacian: a missing value is no edge, and no weight is negative."""
    weights = with_diagonal(adjacency, 0)
    weights[np.isnan(weights)] = 0
    if weights.min() < 0 or weights.max() == np.inf:
        raise InputError(
            "A graph has a negative or infinite edge weight",
            "Threshold connectivity first, as EntropyKernelClassifier does.",
        )
    return weights


def density_threshold(strengths: Array, missing: Array, density: float) -> float:
    """The ``round(density P)``-th largest of the P pairs that are present, in one matrix or a stack."""
    values = upper_triangle(strengths)[~upper_triangle(missing)]
    n_edges = round(density * len(values))
    if n_edges == 0:
        return np.inf
    return float(np.partition(values, -n_edges)[-n_edges])


def missing_pairs(matrices: Array) -> Array:
    """Which pairs have a missing region at either end."""
    absent = ~present_regions(matrices)
    return np.logical_or(absent[..., :, None], absent[..., None, :])


def threshold_graph(strengths: Array, threshold: float, weighted: bool = False) -> Array:
    """Edges at or above the threshold, ties included and exact zeros left out."""
    edges = (strengths >= threshold - THRESHOLD_SLACK) & (strengths != 0)
    if weighted:
        return np.where(edges, strengths.clip(0), 0)
    return np.asarray(edges)


def nearest_neighbours(distances: Array, count: int) -> Array:
    """Edges from each node to its ``count`` nearest others, ties included, made symmetric."""
    distances = with_diagonal(distances, np.inf)
    rank = min(count, distances.shape[-1] - 1) - 1
    reach = np.partition(distances, rank, axis=-1)[..., rank, None]
    edges = distances <= reach + _DISTANCE_SLACK
    return np.asarray(edges | np.swapaxes(edges, -1, -2))
