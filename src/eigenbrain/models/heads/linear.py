"""What all heads share: a linear map from scores to evidence, and the weighting of members."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from scipy.special import softmax

from eigenbrain.arrays import Array
from eigenbrain.models.heads.length import LengthDrift

SHARPNESS = 0.1
#: How members are combined: by held-out error, the best alone, all alike, or one member's scores as they are.
Weighting = Literal["softmax", "best", "equal", "raw"]


@dataclass(frozen=True)
class HeadSettings:
    """What an estimator asks of its head."""

    weighting: Weighting = "softmax"
    priors: Any = "training"
    #: False where two classes are only to be ranked within one fold, which no calibration changes.
    calibrate: bool = True


@dataclass(frozen=True, eq=False, kw_only=True)
class Head(ABC):
    """Evidence is ``scores · mixing + offsets``. It holds neither class priors nor the outcome's mean."""

    #: Each member's share: ``(members,)``.
    weights: Array
    #: Members x width x width.
    mixing: Array
    offsets: Array
    drift: LengthDrift | None = None

    def evidence(self, scores: Array, frames: Array | None = None) -> Array:
        """From rows x members x width to rows x width."""
        if self.drift is not None:
            scores = scores - self.drift(frames)
        return np.asarray(np.tensordot(scores, self.mixing, 2) + self.offsets)

    def of_members(self, members: Array) -> Self:
        """The same head for some of its members. The others must have no weight."""
        drift = self.drift and replace(self.drift, slopes=self.drift.slopes[:, members])
        return replace(self, weights=self.weights[members], mixing=self.mixing[members], drift=drift)

    @abstractmethod
    def estimates(self, evidence: Array) -> Array:
        """Rows x class probabilities, or rows x (prediction, lower end, upper end)."""

    @abstractmethod
    def guesses(self, evidence: Array) -> Array:
        """Rows x 1: the class that is called (from 0), or the predicted number."""

    @abstractmethod
    def scores(self, evidence: Array) -> Array:
        """What metrics rank subjects by, among the test rows of one fold: rows x width."""

    @abstractmethod
    def pooled_scores(self, evidence: Array) -> Array:
        """The same without the fold's prior or mean, which lean against the subject who was left out."""


def member_weights(errors: Array, n_persons: float, weighting: Weighting) -> Array:
    """Each member's share, along the last axis, from its held-out mean squared error."""
    errors = errors + 1e-12
    if weighting == "equal":
        return np.full(errors.shape, 1 / errors.shape[-1])
    if weighting == "best":
        is_best = errors <= errors.min(-1, keepdims=True) * (1 + 1e-9)
        return np.asarray(np.eye(errors.shape[-1])[is_best.argmax(-1)])
    return np.asarray(softmax(-SHARPNESS * n_persons * np.log(errors), axis=-1))


def input_mixing(slopes: Array, width: int) -> Array:
    """The mixing that adds the evidence of several inputs, each times its slope."""
    return np.asarray(slopes[:, None, None] * np.eye(width))
