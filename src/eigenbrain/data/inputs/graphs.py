"""Graphs whose nodes are unrelated, such as molecules."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.alignment import require_same_making
from eigenbrain.data.description import Description
from eigenbrain.data.inputs.base import Input
from eigenbrain.features.graphs import Graph

_LONGEST_WALK = 8


def describe_graphs(graphs: list[Graph]) -> Description:
    """The description of some graphs, which lists their node labels."""
    labels = {label for graph in graphs for label in graph.labels or ()}
    return Description("graphs", node_labels=tuple(sorted(labels)))


def _walk_counts(adjacency: Array) -> list[float]:
    """The log number of walks of each length, which no order of the nodes changes."""
    walks = np.ones(len(adjacency))
    counts = []
    for _ in range(_LONGEST_WALK):
        walks = (adjacency != 0) @ walks
        counts.append(float(np.log1p(walks.sum())))
    return counts


class Graphs(Input):
    """``values`` is a list of graphs of any sizes."""

    kinds = ("graphs",)

    def summary(self) -> str:
        return "graphs"

    def in_words(self) -> str:
        return "graphs, with nodes unrelated from one subject to the next"

    def vectors(self) -> Array:
        labels = self.description.node_labels
        return np.log1p([[*graph.counts(), *graph.indicators(labels).sum(0)] for graph in self.values])

    def telling_vectors(self) -> Array:
        walks = np.array([_walk_counts(graph.adjacency) for graph in self.values])
        return np.hstack([self.vectors(), walks])

    def feature_names(self) -> list[tuple[str, str]]:
        labelled = [f"nodes labelled {label}" for label in self.description.node_labels]
        return [(name, "count") for name in ("nodes", "edges", *labelled)]

    def _present(self) -> Array:
        return np.ones((len(self), 0), dtype=bool)

    def aligned_to(self, trained: Description, notes: list[str]) -> "Graphs":
        require_same_making(self.description, trained)
        return replace(self, description=trained)

    def take(self, rows: Array) -> Self:
        places: Any = None if self.places is None else self.places[rows]
        return replace(self, values=[self.values[row] for row in rows], places=places)
