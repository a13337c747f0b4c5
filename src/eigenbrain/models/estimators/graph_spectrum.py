"""The model of graphs whose nodes are unrelated, such as molecules."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import entr

from eigenbrain.arrays import Array, chunks
from eigenbrain.data.description import Description
from eigenbrain.errors import require_number
from eigenbrain.features.graphs import Graph, edge_weights
from eigenbrain.models.estimators.low_rank_kernel import low_rank_basis
from eigenbrain.models.members import Embedding, Member, Split, Views
from eigenbrain.models.ridge import Ridge
from eigenbrain.models.stages import StagedClassifier, StagedEstimator, StagedRegressor
from eigenbrain.runtime import parallel_map
from eigenbrain.spectral.laplacians import hamiltonian
from eigenbrain.spectral.thermodynamics import clean_energies, occupations

BETAS = np.array([0.1, 0.3, 1, 3, 10, 30])
_VALUES_AT_ONCE = 1_000_000


def _entropies(graphs: Sequence[Graph], node_labels: Sequence[str], isolated_energy: float) -> Array:
    """For graphs of one size: graphs x (all nodes, then each label) x (particle number and temperature)."""
    weights = edge_weights(np.stack([graph.adjacency for graph in graphs]))
    energies, modes = np.linalg.eigh(hamiltonian(weights, isolated_energy))
    n_nodes = energies.shape[1]
    scaled = clean_energies(energies)[:, None] * BETAS[:, None]
    filled = np.hstack([occupations(scaled, beta=1, n_particles=count) for count in (1, n_nodes)])
    by_level = (entr(filled) - entr(1 + filled)).clip(0)
    groups = np.stack([np.vstack([np.ones(n_nodes), graph.indicators(node_labels).T]) for graph in graphs])
    # A node's share of a level is the square of its entry in that level's eigenvector.
    return np.asarray(groups @ modes**2 @ by_level.mT)


def _batches(sizes: Array) -> list[Array]:
    """The rows, in groups of graphs that have one size."""
    batches = []
    for size in np.unique(sizes):
        rows = np.flatnonzero(sizes == size)
        batches += [rows[part] for part in chunks(len(rows), int(_VALUES_AT_ONCE // size**2))]
    return batches


class _GraphSpectrum(StagedEstimator):
    takes = ("graphs",)

    def __init__(self, n_jobs: int | None = None, isolated_energy: float = 1.0) -> None:
        self.n_jobs = n_jobs
        self.isolated_energy = isolated_energy

    def check_parameters(self) -> None:
        super().check_parameters()
        if self.isolated_energy != 0:
            require_number("isolated_energy, if not 0,", self.isolated_energy)

    def _views(self, data: list[Graph], description: Description) -> Views:
        labels = description.node_labels
        counts = np.array([graph.counts() for graph in data])
        batches = _batches(counts[:, 0])
        tasks = [([data[row] for row in rows], labels, self.isolated_energy) for rows in batches]
        results = parallel_map(_entropies, tasks, "Graph spectra", self.n_jobs)
        entropies = np.empty((len(data), 1 + len(labels), 2 * len(BETAS)))
        for values, rows in zip(results, batches, strict=True):
            entropies[rows] = values
        views = {"counts": counts, "entropies": entropies[:, 0]}
        if len(labels) > 1:
            views["entropies by label"] = entropies[:, 1:].reshape(len(data), -1)
        return {name: np.log1p(values) for name, values in views.items()}

    def prepare(self, embedding: Embedding, split: Split) -> dict[str, Member]:
        bases = {view: low_rank_basis(embedding, view, split) for view in embedding.views}
        return {view: Ridge(basis, split.persons) for view, basis in bases.items()}


class GraphSpectrumClassifier(_GraphSpectrum, StagedClassifier):
    """Gaussian-kernel ridge members on each graph's size, its entropies, and those split by node label.

    ``X`` is a list of arrays, SciPy sparse matrices or NetworkX graphs of any sizes. The ``label``
    attribute of NetworkX nodes is used if it is there.

    Parameters
    ----------
    priors : {"training", "equal"} or array of shape (n_classes,)
    n_jobs : int, optional
        Cores for the spectra; -1 for all.
    isolated_energy : float
        The energy of a node without edges. With 0, an entropy mostly counts such nodes.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    member_weights_ : dict of str to float
        The share of each member.

    References
    ----------
    Wang J, Wilson RC, Hancock ER (2016). LNCS 10029, 218-228.
    """

    tag = "graph-spectrum-classifier"

    def __init__(
        self, priors: Any = "training", n_jobs: int | None = None, isolated_energy: float = 1.0
    ) -> None:
        super().__init__(n_jobs=n_jobs, isolated_energy=isolated_energy)
        self.priors = priors


class GraphSpectrumRegressor(_GraphSpectrum, StagedRegressor):
    """``GraphSpectrumClassifier`` for a number. ``X`` is a list of graphs, as there.

    Parameters
    ----------
    n_jobs, isolated_energy
        As for ``GraphSpectrumClassifier``.

    Attributes
    ----------
    member_weights_ : dict of str to float
        The share of each member.
    """

    tag = "graph-spectrum-regressor"
