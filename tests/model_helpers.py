"""Simulated inputs for the tests of models."""

import numpy as np
from helpers import simulated

from eigenbrain.models.catalogue import MODELS

#: Every model of a number, with every kind of input that it takes.
NUMBER_CASES = [
    (entry.name, kind)
    for entry in MODELS
    for kind in entry.estimator.takes
    if kind != "columns" and "continuous" in entry.estimator.outcomes
]


def simulated_scores(kind, subjects=30, seed=0):
    """``X``, and a score that falls with the stage of the simulated disease."""
    X, stages = simulated(
        kind, subjects, effect=2.0 if kind == "graphs" else 4.0, seed=seed, classes=tuple("012")
    )
    return X, 28 - 4 * stages.astype(float) + np.random.default_rng(seed).normal(size=subjects) / 2


def modular(seed):
    """Connectomes whose classes differ in their number of modules, which a spectrum shows."""
    generator = np.random.default_rng(seed)
    labels = np.arange(40) % 2
    matrices = []
    for n_modules in 2 + labels:
        shared = generator.normal(size=(80, n_modules))[:, np.arange(12) % n_modules]
        matrices.append(np.corrcoef((shared + generator.normal(size=(80, 12))).T))
    return np.array(matrices), labels
