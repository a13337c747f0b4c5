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
_SEEDING = threading.Lock()  # Layers draw their first weights from torch's one global generator.


class Network(torch.nn.Module):  # type: ignore[misc]
    """Aligned regions each keep their own read-out weights; unrelated nodes are pooled."""

    def __init__(self, layer: str, inputs: int, hidden: int, classes: int, regions: int | None) -> None:
        super().__init__()
        convolution = partial(ChebConv, K=3) if layer == "chebnet" else GCNConv
        self.regions, self.classes = regions, classes
        self.encode = torch.nn.Linear(inputs, hidden)
        self.convolutions = torch.nn.ModuleList([convolution(hidden, hidden) for _ in range(2)])
        self.decode = torch.nn.Linear(hidden * (regions or 2), classes)

    def forward(self, samples: Sequence[tuple[Array, Array]]) -> Any:
        sizes = [len(nodes) for nodes, _ in samples]
        starts = np.cumsum([0, *sizes])
        edges = torch.from_numpy(np.hstack([pairs + start for (_, pairs), start in zip(samples, starts)]))
        x = self.encode(torch.from_numpy(np.vstack([nodes for nodes, _ in samples])).float())
        for convolution in self.convolutions:
            x = x + convolution(x, edges).relu()
        if self.regions:
            return self.decode(x.reshape(len(samples), -1) / self.regions**0.5)
        owners = torch.from_numpy(np.repeat(np.arange(len(sizes)), sizes))
        return self.decode(torch.hstack([global_mean_pool(x, owners), global_add_pool(x, owners).asinh()]))

    def scores(self, samples: Sequence[tuple[Array, Array]]) -> Array:
        with torch.no_grad():
            parts = [self(samples[rows]).double().numpy() for rows in chunks(len(samples), BATCH)]
        return np.vstack([np.empty((0, self.classes)), *parts])


def train_network(
    samples: Sequence[tuple[Array, Array]], targets: ClassTargets, regions: int | None, settings: Any
) -> Network:
    """Train on all inner folds but the first, and keep the weights that did best on that one."""
    torch.set_num_threads(1)
    with _SEEDING, torch.random.fork_rng(devices=[]):
        torch.manual_seed(settings.random_state)
        network = Network(settings.layer, samples[0][0].shape[1], settings.hidden, targets.n_classes, regions)
    optimiser = torch.optim.AdamW(network.parameters(), lr=settings.learning_rate)
    loss = torch.nn.CrossEntropyLoss(torch.from_numpy(divide(1.0, targets.counts)).float())
    labels, (train, stopping) = torch.from_numpy(targets.values).long(), targets.splits[0]
    generator = np.random.default_rng(settings.random_state)
    best, best_epoch, best_state = np.inf, 0, network.state_dict()
    for epoch in range(settings.epochs):
        order = generator.permutation(train)
        for part in chunks(len(order), BATCH):
            optimiser.zero_grad()
            loss(network([samples[row] for row in order[part]]), labels[order[part]]).backward()
            optimiser.step()
        scores = torch.from_numpy(network.scores([samples[row] for row in stopping])).float()
        if (error := float(loss(scores, labels[stopping]))) < best:
            best, best_epoch, best_state = error, epoch, copy.deepcopy(network.state_dict())
        elif epoch - best_epoch >= settings.patience:
            break
    network.load_state_dict(best_state)
    return network
