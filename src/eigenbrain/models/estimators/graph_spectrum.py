"""A classifier for graphs whose nodes are unrelated, such as molecules."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import entr

from eigenbrain.arrays import Array, chunks
from eigenbrain.data.description import Description
from eigenbrain.features.graphs import Graph, edge_weights
from eigenbrain.models.bases import radial_basis
from eigenbrain.models.members import Embedding, Member, Split, Views
from eigenbrain.models.ridge import Ridge
from eigenbrain.models.stages import StagedClassifier
from eigenbrain.runtime import parallel_map
from eigenbrain.spectral.laplacians import normalised_laplacian
from eigenbrain.spectral.thermodynamics import clean_energies, occupations

BETAS = np.array([0.1, 0.3, 1, 3, 10, 30])


def _entropies(graphs: Sequence[Graph], description: Description) -> Array:
    """For graphs of one size: graphs x (all nodes, then each label) x (temperature and particle number)."""
    weights = edge_weights(np.stack([graph.adjacency for graph in graphs]))
    energies, modes = np.linalg.eigh(normalised_laplacian(weights))
    scaled = clean_energies(energies)[:, None] * BETAS[:, None]
    filled = np.concatenate([occupations(scaled, 1, count) for count in (1, energies.shape[1])], axis=1)
    by_level = (entr(filled) - entr(1 + filled)).clip(0).swapaxes(1, 2)
    # A node's share of a level is the square of its entry in that level's eigenvector.
    groups = np.stack(
        [np.column_stack([np.ones(energies.shape[1]), g.indicators(description.node_labels)]) for g in graphs]
    )
    return np.asarray(groups.swapaxes(1, 2) @ modes**2 @ by_level)


class GraphSpectrumClassifier(StagedClassifier):
    """Gaussian-kernel ridge members on each graph's size, its entropies, and those split by node label.

    ``X`` is a list of arrays, SciPy sparse matrices or NetworkX graphs of any sizes. The ``label``
    attribute of NetworkX nodes is used if it is there.

    Parameters
    ----------
    priors : "training", "equal", or a number for each class
    n_jobs : int or None
        Cores for the spectra.
    """

    takes = ("graphs",)
    tag = "graph-spectrum-classifier"

    def __init__(self, priors: Any = "training", n_jobs: int | None = None) -> None:
        self.priors = priors
        self.n_jobs = n_jobs

    def _views(self, data: list[Graph], description: Description) -> Views:
        counts = np.array([graph.counts() for graph in data])
        alike = [(np.flatnonzero(counts[:, 0] == size), size) for size in np.unique(counts[:, 0])]
        batches = [rows[part] for rows, size in alike for part in chunks(len(rows), int(1e6 // size**2))]
        tasks = [([data[row] for row in rows], description) for rows in batches]
        entropies = np.empty((len(data), 1 + len(description.node_labels), 2 * len(BETAS)))
        for values, rows in zip(
            parallel_map(_entropies, tasks, "Graph spectra", self.n_jobs), batches, strict=True
        ):
            entropies[rows] = values
        views = {"counts": counts, "entropies": entropies[:, 0]}
        if len(description.node_labels) > 1:
            views["entropies by label"] = entropies[:, 1:].reshape(len(data), -1)
        return {name: np.log1p(values) for name, values in views.items()}

    def prepare(self, embedding: Embedding, split: Split) -> dict[str, Member]:
        return {view: Ridge(radial_basis(embedding, view, split), split.persons) for view in embedding.views}
