"""Values that many subjects lack are set aside for everyone: who lacks them can betray the outcome."""

from dataclasses import replace

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.inputs import Input, Voxels
from eigenbrain.errors import InputError, listing
from eigenbrain.models.association import goes_with_outcome
from eigenbrain.models.targets import Targets

#: A value that over this share of subjects lack is sparse. One subject alone never makes it so.
MOST_LACKING = 0.05
#: Past this share of sparse values, gaps are everywhere, and setting them all aside would lose the study.
_WIDESPREAD = 0.25


def _sparse(known: Array, targets: Targets) -> Array:
    """Which of subjects x values to set aside. One that nobody has needs no setting aside."""
    is_measured = known.any(0)
    sparse = np.flatnonzero(is_measured & ((~known).sum(0) > max(1, MOST_LACKING * len(known))))
    if len(sparse) <= _WIDESPREAD * is_measured.sum():
        return sparse
    # Only gaps are set against the outcome here, never values, so this cannot flatter a model.
    if goes_with_outcome(known.mean(1, keepdims=True), targets)[0]:
        return sparse
    return sparse[goes_with_outcome(known[:, sparse], targets)]


def _checked_sparse(name: str, known: Array, targets: Targets) -> Array:
    sparse = _sparse(known, targets)
    if sparse.size and known.any(0).sum() - len(sparse) < 2:
        cause = f"In the input {name}, the gaps go with the outcome and touch nearly every region"
        raise InputError(
            cause, "They would pose as an effect. Leave out the subjects who have the most gaps."
        )
    return sparse


def without_sparse_regions(name: str, measured: Input, targets: Targets, notes: list[str]) -> Input:
    """An input whose sparse values are missing for everyone."""
    rows = measured.available
    targets = targets.take(rows)
    lacking = f"Over {MOST_LACKING:.0%} of subjects lack"
    sparse = _checked_sparse(name, measured.known[rows], targets)
    if sparse.size:
        titles = np.take(measured.known_titles(), sparse)
        notes.append(
            f"{lacking} these parts of {name}, which were set aside for everyone: {listing(titles)}."
        )
        description = replace(measured.description, set_aside=tuple(sparse.tolist()))
        measured = replace(measured, description=description).without_set_aside()
    if isinstance(measured, Voxels):
        sparse = _checked_sparse(name, ~np.isnan(measured.voxels)[rows], targets)
        if sparse.size:
            notes.append(f"{lacking} {len(sparse)} voxels of {name}, which were set aside for everyone.")
            measured = measured.without_points(sparse)
    return measured
