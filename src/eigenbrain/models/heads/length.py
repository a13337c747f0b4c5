"""Scan length in the scores: short scans give noisier, and so recognisable, connectomes."""

import numpy as np
from scipy.special import fdtrc

from eigenbrain.arrays import Array, divide
from eigenbrain.models.targets import Targets
from eigenbrain.storage.records import record

SIGNIFICANCE = 0.05
LENGTH_NOTE = "Scan length goes with the outcome, so its effect was taken out of the scores."


def _length_terms(frames: Array) -> Array:
    return np.stack([np.log(frames), 100 / frames], axis=1)


@record("length-drift")
class LengthDrift:
    """How each member's scores drift with scan length. ``slopes`` is terms x members x width."""

    shortest: float
    longest: float
    centre: Array
    slopes: Array

    def __call__(self, frames: Array | None) -> Array:
        """The drift as rows x members x width. It is zero where the length is not known."""
        if frames is None:
            return np.zeros(self.slopes.shape[1:])
        terms = _length_terms(frames.clip(self.shortest, self.longest)) - self.centre
        return np.tensordot(np.nan_to_num(terms), self.slopes, 1)


def length_reveals_outcome(frames: Array | None, targets: Targets) -> bool:
    """Whether scan length goes with the training outcome, by an F test in which each person counts once."""
    if frames is None or not np.ptp(frames) > 0:
        return False
    roots = np.sqrt(targets.weights)
    noise = roots * (1 / frames - np.average(1 / frames, weights=targets.weights))
    n_free = len(targets.completion)
    design = roots[:, None] * np.column_stack([np.ones(len(frames)), targets.centred[:, :n_free]])
    explained = ((design @ np.linalg.lstsq(design, noise)[0]) ** 2).sum()
    n_spare = max(1, targets.n_persons - n_free - 1)
    ratio = divide(explained / n_free, (noise @ noise - explained) / n_spare, np.inf)
    return bool(fdtrc(n_free, n_spare, ratio) < SIGNIFICANCE)


def fit_length_drift(held_out: Array, frames: Array) -> LengthDrift:
    """Regress rows x members x width held-out scores on scan length."""
    terms = _length_terms(frames)
    centre = terms.mean(0)
    slopes = np.tensordot(np.linalg.pinv(terms - centre, rtol=1e-8), held_out, 1)
    return LengthDrift(
        shortest=float(frames.min()), longest=float(frames.max()), centre=centre, slopes=slopes
    )
