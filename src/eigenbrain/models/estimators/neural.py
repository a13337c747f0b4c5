"""Graph neural network baselines, for evaluation only. They need the ``neural`` extra."""

from importlib.util import find_spec
from typing import Any

import numpy as np

from eigenbrain.arrays import Array, divide
from eigenbrain.data.description import Description
from eigenbrain.errors import InputError, require_choice, require_number
from eigenbrain.features.conditioning import Confounds
from eigenbrain.features.connectivity import as_strengths
from eigenbrain.features.graphs import Graph, edge_weights, nearest_neighbours
from eigenbrain.features.signals import class_graph, z_score_regions
from eigenbrain.models.bases import conditioned
from eigenbrain.models.members import Embedding, Fit, Member, Split, Views
from eigenbrain.models.stages import StagedClassifier
from eigenbrain.models.targets import ClassTargets

#: A graph's nodes x features, and its 2 x edges node pairs.
Sample = tuple[Array, Array]
NEIGHBOURS = 5


def _edges(adjacency: Array) -> Array:
    return np.array(np.nonzero(adjacency))


def _graph_sample(graph: Graph, description: Description) -> Sample:
    """Each node is described by its degree and its label."""
    adjacency = edge_weights(graph.adjacency)
    nodes = np.column_stack([np.log1p(adjacency.sum(1)), graph.indicators(description.node_labels)])
    return nodes.astype(np.float32), _edges(adjacency)


def _connectome_sample(matrix: Array, description: Description) -> Sample:
    """Each region is described by its row of connections, and joined to its strongest partners."""
    nodes = as_strengths(matrix, str(description.matrices))
    if description.matrices == "weights":
        nodes = divide(nodes, np.abs(nodes).max())
    adjacency = nearest_neighbours(-nodes, NEIGHBOURS) & (nodes > 0)
    return nodes.astype(np.float32), _edges(adjacency)


class _AsGiven:
    def __call__(self, views: Views) -> list[Sample]:
        return list(views["samples"])


class _OnTrainingGraph:
    """Regional values, standardised, on the nearest-neighbour graph of the training subjects."""

    def __init__(self, embedding: Embedding, split: Split) -> None:
        self.regions = embedding.description.shape[0]
        rows = conditioned(embedding, "values", split, standardise=True)
        self.conditioner = rows.conditioner
        by_region = rows.train.reshape(len(rows.train), self.regions, -1)
        signals = by_region.mT.reshape(-1, self.regions)
        self.edges = _edges(class_graph(signals, kind="knn", neighbours=NEIGHBOURS))

    def __call__(self, views: Views) -> list[Sample]:
        values = self.conditioner(views["values"], Confounds())
        return [(row.reshape(self.regions, -1), self.edges) for row in values]


class _NetworkScorer:
    def __init__(self, sampler: _AsGiven | _OnTrainingGraph, network: Any) -> None:
        self.sampler = sampler
        self.network = network

    def __call__(self, views: Views, confounds: Confounds) -> Array:
        return np.asarray(self.network.scores(self.sampler(views)))


class NeuralBaseline(StagedClassifier):
    """Two graph convolutions from PyTorch Geometric, stopped early on one inner fold.

    ``X`` has shape (n_subjects, n_regions, ...) for regional values or connectomes, or is a list of graphs.

    Parameters
    ----------
    layer : {"chebnet", "gcn"}
    hidden : int
        Channels a node.
    epochs, patience : int
        Training ends after ``patience`` epochs without a better held-out loss.
    learning_rate : float
    random_state : int
    priors : {"training", "equal"} or array of shape (n_classes,)

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    member_weights_ : dict of str to float
        The share of each member.
    """

    takes = ("regional", "connectomes", "graphs")
    has_vectors = False

    def __init__(
        self,
        layer: str = "chebnet",
        hidden: int = 16,
        epochs: int = 100,
        patience: int = 10,
        learning_rate: float = 0.003,
        random_state: int = 0,
        priors: Any = "training",
    ) -> None:
        self.layer = layer
        self.hidden = hidden
        self.epochs = epochs
        self.patience = patience
        self.learning_rate = learning_rate
        self.random_state = random_state
        self.priors = priors

    def check_parameters(self) -> None:
        super().check_parameters()
        require_choice("layer", self.layer, ("chebnet", "gcn"))
        require_number("learning_rate", self.learning_rate)
        require_number("random_state", self.random_state, above=-1, whole=True)
        for name in ("hidden", "epochs", "patience"):
            require_number(name, getattr(self, name), whole=True)
        if not (find_spec("torch") and find_spec("torch_geometric")):
            remedy = 'Install the extra: pip install ".[neural]".'
            raise InputError(f"{self.layer} needs PyTorch Geometric", remedy)

    def _views(self, data: Any, description: Description) -> Views:
        if description.kind == "regional":
            return {"values": z_score_regions(data).reshape(len(data), -1)}
        if description.kind == "graphs":
            return {"samples": [_graph_sample(graph, description) for graph in data]}
        return {"samples": [_connectome_sample(matrix, description) for matrix in data]}

    def prepare(self, embedding: Embedding, split: Split) -> dict[str, Member]:
        from eigenbrain.models.estimators.networks import train_network

        description = embedding.description
        sampler = _OnTrainingGraph(embedding, split) if description.kind == "regional" else _AsGiven()
        samples = sampler(embedding.views)

        def learn(targets: ClassTargets) -> Fit:
            if not targets.splits:
                raise InputError("Too few persons for early stopping", "Give at least two in each class.")
            train = [samples[row] for row in split.train]
            network = train_network(train, targets, n_regions=len(description.regions), settings=self)
            _, stopping = targets.splits[0]
            held_out = np.full((len(train), targets.n_classes), np.nan)
            held_out[stopping] = network.scores([train[row] for row in stopping])
            return Fit(
                test=network.scores([samples[row] for row in split.test]),
                held_out=lambda: held_out,
                scorer=lambda: _NetworkScorer(sampler, network),
            )

        return {"network": learn}
