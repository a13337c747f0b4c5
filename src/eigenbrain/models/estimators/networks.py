"""The PyTorch side of the neural baselines. Nothing else imports torch."""

import copy
import threading
import warnings
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch

from eigenbrain.arrays import Array, chunks, divide
from eigenbrain.models.targets import ClassTargets

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # PyTorch Geometric calls deprecated parts of torch as it loads.
    from torch_geometric.nn import ChebConv, GCNConv, global_add_pool, global_mean_pool

BATCH = 32
_POOLS = 2  # The mean and the sum over nodes.
_SEEDING = threading.Lock()  # Layers draw their first weights from torch's one global generator.


class Network(torch.nn.Module):  # type: ignore[misc]
    """Aligned regions each keep their own read-out weights. With 0 regions, the nodes are pooled."""

    def __init__(self, *, layer: str, n_inputs: int, hidden: int, n_classes: int, n_regions: int) -> None:
        super().__init__()
        convolution = partial(ChebConv, K=3) if layer == "chebnet" else GCNConv
        self.n_regions = n_regions
        self.n_classes = n_classes
        self.encode = torch.nn.Linear(n_inputs, hidden)
        self.convolutions = torch.nn.ModuleList([convolution(hidden, hidden) for _ in range(2)])
        self.decode = torch.nn.Linear(hidden * (n_regions or _POOLS), n_classes)

    def forward(self, samples: Sequence[tuple[Array, Array]]) -> Any:
        sizes = [len(nodes) for nodes, _ in samples]
        starts = np.cumsum([0, *sizes])
        edges = torch.from_numpy(np.hstack([pairs + start for (_, pairs), start in zip(samples, starts)]))
        states = self.encode(torch.from_numpy(np.vstack([nodes for nodes, _ in samples])).float())
        for convolution in self.convolutions:
            states = states + convolution(states, edges).relu()
        if self.n_regions:
            return self.decode(states.reshape(len(samples), -1) / self.n_regions**0.5)
        graph_of_node = torch.from_numpy(np.repeat(np.arange(len(sizes)), sizes))
        means = global_mean_pool(states, graph_of_node)
        totals = global_add_pool(states, graph_of_node)
        return self.decode(torch.hstack([means, totals.asinh()]))

    def scores(self, samples: Sequence[tuple[Array, Array]]) -> Array:
        """Samples x classes."""
        scores = np.empty((len(samples), self.n_classes))
        with torch.no_grad():
            for rows in chunks(len(samples), BATCH):
                scores[rows] = self(samples[rows]).numpy()
        return scores


def train_network(
    samples: Sequence[tuple[Array, Array]], targets: ClassTargets, n_regions: int, settings: Any
) -> Network:
    """Train on all inner folds but the first, and keep the weights that did best on that one."""
    torch.set_num_threads(1)
    first_nodes, _ = samples[0]
    with _SEEDING, torch.random.fork_rng(devices=[]):
        torch.manual_seed(settings.random_state)
        network = Network(
            layer=settings.layer,
            n_inputs=first_nodes.shape[1],
            hidden=settings.hidden,
            n_classes=targets.n_classes,
            n_regions=n_regions,
        )
    optimiser = torch.optim.AdamW(network.parameters(), lr=settings.learning_rate)
    loss = torch.nn.CrossEntropyLoss(torch.from_numpy(divide(1.0, targets.counts)).float())
    labels = torch.from_numpy(targets.values).long()
    train, stopping = targets.splits[0]
    generator = np.random.default_rng(settings.random_state)
    least_error = np.inf
    best_epoch = 0
    best_state = network.state_dict()
    for epoch in range(settings.epochs):
        order = generator.permutation(train)
        for part in chunks(len(order), BATCH):
            batch = order[part]
            optimiser.zero_grad()
            loss(network([samples[row] for row in batch]), labels[batch]).backward()
            optimiser.step()
        scores = network.scores([samples[row] for row in stopping])
        error = float(loss(torch.from_numpy(scores).float(), labels[stopping]))
        if error < least_error:
            least_error = error
            best_epoch = epoch
            best_state = copy.deepcopy(network.state_dict())
        elif epoch - best_epoch >= settings.patience:
            break
    network.load_state_dict(best_state)
    return network
