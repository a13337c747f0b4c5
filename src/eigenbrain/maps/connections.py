"""Connections taken together: as connected components (Zalesky et al. 2010), and by named network."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from eigenbrain.arrays import Array, divide, mean_present
from eigenbrain.maps.linear_model import Fit


def find_components(fit: Fit, ends: Array, edge_p: float) -> list[Array]:
    """The connected sets of edges that have p under ``edge_p`` and one sign, the largest first.

    ``ends`` has shape ``(features, 2)``, and a component is an array of features.
    """
    edges = np.flatnonzero(fit.p < edge_p)
    n_nodes = ends.max() + 1
    # Edges that fall join a second copy of the nodes.
    nodes = ends[edges] + n_nodes * (fit.t[edges, None] < 0)
    graph = sparse.coo_array((np.ones(len(edges)), tuple(nodes.T)), shape=(2 * n_nodes, 2 * n_nodes))
    labels = connected_components(graph, directed=False)[1][nodes[:, 0]]
    return sorted((edges[labels == label] for label in np.unique(labels)), key=len, reverse=True)


@dataclass(frozen=True)
class NetworkPairs:
    """The edges within each network, and between each two. ``members`` is sparse: features x pairs."""

    names: list[tuple[str, str]]
    members: sparse.csr_array

    def count(self, is_chosen: Array) -> Array:
        """How many of some features each pair has."""
        return np.asarray(is_chosen @ self.members, dtype=int)

    def means(self, vectors: Array) -> Array:
        """Scans x pairs. Each edge is centred first, so that a mean does not hang on which are missing."""
        centred = np.nan_to_num(vectors - mean_present(vectors), copy=False)
        return divide(centred @ self.members, ~np.isnan(vectors) @ self.members, np.nan)


def network_pairs(networks: Sequence[str], ends: Array) -> NetworkPairs:
    """From each region's network. A region with an empty name is in none."""
    names = [name for name in dict.fromkeys(networks) if name]
    positions = {name: position for position, name in enumerate(names)}
    of_region = np.array([positions.get(name, -1) for name in networks])
    of_edge = np.sort(of_region[ends], axis=1)
    edges = np.flatnonzero(of_edge[:, 0] >= 0)
    pairs, pair_of_edge = np.unique(of_edge[edges], axis=0, return_inverse=True)
    members = sparse.csr_array(
        (np.ones(len(edges)), (edges, pair_of_edge.ravel())), shape=(len(ends), len(pairs))
    )
    return NetworkPairs([(names[first], names[second]) for first, second in pairs], members)
