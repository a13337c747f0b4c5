"""Probes: shortened copies of some subjects' scans, which show what scan length alone does to a score."""

from dataclasses import dataclass, field, replace

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.inputs import Input
from eigenbrain.features.shortening import frames_per_sample, shortened
from eigenbrain.models.heads.length import length_reveals_outcome
from eigenbrain.models.targets import Targets
from eigenbrain.runtime import parallel_map

_MOST_PROBES = 40
_SHORT_QUANTILE = 0.1


@dataclass(frozen=True)
class Probed:
    """An input with probes as further rows, and the row that each probe is a copy of."""

    measured: Input
    originals: Array = field(default_factory=lambda: np.array([], dtype=np.intp))


def needs_probes(measured: Input, train: Array, targets: Targets) -> bool:
    """Whether a fold's head will correct for scan length. ``targets`` are those of the training rows."""
    if measured.frames is None:
        return False
    has_input = measured.available[train]
    if not targets.take(has_input).is_learnable:
        return False
    return length_reveals_outcome(measured.frames[train[has_input]], targets.take(has_input))


def with_probes(measured: Input) -> Probed:
    """Where scans differ in length, add copies of long ones that are cut to the length of the short ones."""
    frames = measured.frames
    description = measured.description
    if frames is None or not np.ptp(frames) > 0 or description.matrices not in ("correlation", "covariance"):
        return Probed(measured)
    short = np.quantile(frames, _SHORT_QUANTILE, method="lower")
    if short == frames.max():
        short = frames.min()
    long_rows = np.flatnonzero((frames > short) & (frames >= np.median(frames)))
    originals = long_rows[:: int(np.ceil(len(long_rows) / _MOST_PROBES))]
    per_sample = frames_per_sample(measured.values, frames, description.matrices)
    measure = description.connectivity or description.matrices

    def copy_of(matrix: Array, n_frames: int, seed: int) -> Array:
        return shortened(
            matrix, measure, n_frames=n_frames, n_kept=int(short), per_sample=per_sample, seed=seed
        )

    tasks = [(measured.values[row], int(frames[row]), seed) for seed, row in enumerate(originals)]
    copies = list(parallel_map(copy_of, tasks, "Probes of scan length"))
    extended = replace(
        measured,
        values=np.concatenate([measured.values, copies]),
        frames=np.append(frames, np.full(len(copies), short)),
        places=None,
    )
    return Probed(extended, originals)
