"""Scan length in the scores: short scans give noisier, and so recognisable, connectomes."""

from dataclasses import replace

import numpy as np

from eigenbrain.arrays import Array, divide
from eigenbrain.models.association import goes_with_outcome
from eigenbrain.models.targets import Targets
from eigenbrain.storage.records import record

LENGTH_NOTE = "Scan length goes with the outcome, so what length can cause was taken out of the scores."
#: Probes come from simulated series, and real ones may drift further.
_MARGIN = 1.5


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
    """Whether scan length goes with the training outcome."""
    if frames is None or not np.ptp(frames) > 0:
        return False
    return bool(goes_with_outcome(1 / frames[:, None], targets)[0])


def fit_length_drift(held_out: Array, frames: Array) -> LengthDrift:
    """Regress rows x members x width held-out scores on scan length."""
    terms = _length_terms(frames)
    centre = terms.mean(0)
    slopes = np.tensordot(np.linalg.pinv(terms - centre, rtol=1e-8), held_out, 1)
    return LengthDrift(
        shortest=float(frames.min()), longest=float(frames.max()), centre=centre, slopes=slopes
    )


def caused_part(drift: LengthDrift, *, caused: Array, expected: Array) -> LengthDrift:
    """A drift cut down to what length can cause. The rest is the outcome itself, which goes with length.

    Both arrays are probes x members x width: how shortening a scan changed its scores, and how the drift says
    that it should have.
    """
    power = np.einsum("pmw,pmw->m", expected, expected)
    shares = divide(np.einsum("pmw,pmw->m", caused, expected), power)
    misfits = np.einsum("pmw,pmw->pm", caused - shares[:, None] * expected, expected)
    errors = divide(np.sqrt((misfits**2).sum(0)), power)
    kept = np.clip(_MARGIN * (shares + 2 * errors), 0, 1)
    return replace(drift, slopes=drift.slopes * kept[:, None])
