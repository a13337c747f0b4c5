"""A head of two classes, set for a clinic: its prevalence, and the threshold at which it calls a patient."""

from dataclasses import replace
from typing import Literal

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.models.heads.classes import ClassHead
from eigenbrain.models.targets import ClassTargets
from eigenbrain.storage.records import record

#: Subjects who tie with the threshold count toward its aim.
_SLACK = 1e-12
Aim = Literal["probability", "sensitivity", "specificity"]


@record("threshold")
class Threshold:
    """Call the positive class from a given probability, or so as to reach a sensitivity or specificity."""

    aim: Aim
    value: float

    def __str__(self) -> str:
        if self.aim == "probability":
            return f"{self.value:g}"
        return f"{self.aim}={self.value:g}"

    def aimed_class(self, positive: int) -> int:
        """The class of which a share is to be called right."""
        if self.aim == "specificity":
            return 1 - positive
        return positive


def at_prevalence(head: ClassHead, shares: Array) -> ClassHead:
    """A head whose probabilities are for a population with these shares of the classes."""
    return replace(head, log_priors=np.log(shares / shares.max()) / head.temperature)


def calling_from(head: ClassHead, label: int, probability: float) -> ClassHead:
    """The head that calls a class from this probability of it."""
    lowest = probability - _SLACK
    if label == 1:
        return replace(head, threshold=lowest)
    return replace(head, threshold=1 - lowest)


def at_aim(
    head: ClassHead, threshold: Threshold, positive: int, held_out: Array, targets: ClassTargets
) -> ClassHead:
    """A head with the threshold that meets an aim, on its rows x members x classes held-out scores."""
    label = threshold.aimed_class(positive)
    rows = targets.values == label
    if not rows.any():
        return head
    probabilities = head.estimates(head.evidence(held_out[rows]))[:, label]
    order = np.argsort(probabilities)
    weights = targets.weights[rows][order]
    # A new subject falls below the k-th lowest of m with probability k / (m + 1), not k / m.
    shares_below = (weights.cumsum() + (1 - weights) / 2) / (weights.sum() + 1)
    return calling_from(
        head, label, float(np.interp(1 - threshold.value, shares_below, probabilities[order]))
    )


def describe_threshold(threshold: Threshold, head: ClassHead | None, positive: int, name: str) -> str:
    """When the positive class is called, as a sentence. A fitted head says at which probability."""
    if threshold.aim == "probability":
        return f"A subject is called {name} from a probability of {threshold.value:g}."
    aim = f"a {threshold.aim} of {threshold.value:g}"
    if head is None or head.threshold is None:
        return f"The threshold for {name} aims at {aim}, on held-out scores inside the training set."
    probability = head.threshold if positive == 1 else 1 - head.threshold
    return (
        f"A subject is called {name} from a probability of {probability:.3g}, "
        f"which aims at {aim} on held-out scores inside the training set."
    )
