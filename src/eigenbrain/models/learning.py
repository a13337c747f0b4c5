"""The learn stage: members are fitted, and a head weights and calibrates them on held-out scores."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from eigenbrain.arrays import Array, is_complete
from eigenbrain.errors import InputError
from eigenbrain.models.heads.length import (
    LENGTH_NOTE,
    LengthDrift,
    caused_part,
    fit_length_drift,
    length_reveals_outcome,
)
from eigenbrain.models.heads.linear import Head, HeadSettings
from eigenbrain.models.members import Fit, Split
from eigenbrain.models.outcomes import Outcome
from eigenbrain.models.targets import Targets


@dataclass(frozen=True)
class Learnt:
    """A model fitted on one fold, with its evidence on the test rows and on held-out training rows."""

    head: Head
    fits: Mapping[str, Fit]
    evidence: Array
    #: NaN for a row that has none.
    held_out: Array
    notes: tuple[str, ...]


def _frames(split: Split, rows: Array) -> Array | None:
    if split.frames is None:
        return None
    return np.asarray(split.frames[rows])


def _test_scores(fits: Mapping[str, Fit]) -> Array:
    return np.stack([fit.test for fit in fits.values()], axis=1)


def length_drift(held_out: Array, frames: Array, test: Array, split: Split) -> LengthDrift:
    """How held-out scores go with scan length, as far as the probes show that length can cause it.

    ``held_out`` and ``test`` are rows x members x width.
    """
    drift = fit_length_drift(held_out, frames)
    if split.frames is None or not split.n_probes:
        return drift
    whole, cut = np.split(test[split.n_tested :], 2)
    whole_frames, cut_frames = np.split(split.frames[split.test[split.n_tested :]], 2)
    return caused_part(drift, caused=cut - whole, expected=drift(cut_frames) - drift(whole_frames))


def _fit_head(
    scores: Array,
    fits: Mapping[str, Fit],
    outcome: Outcome,
    targets: Targets,
    split: Split,
    settings: HeadSettings,
) -> Head:
    """From the rows x members x width held-out scores of the training rows."""
    known = is_complete(scores, axis=(1, 2))
    if not known.any():
        raise InputError("Too few persons to tune or calibrate", "Give at least two in each class.")
    usable = scores[known]
    frames = _frames(split, split.train)
    drift = None
    if frames is not None and length_reveals_outcome(frames, targets):
        drift = length_drift(usable, frames[known], _test_scores(fits), split)
        usable = usable - drift(frames[known])
    estimates_targets = [fit.estimates_targets for fit in fits.values()]
    plain = outcome.plain_head(targets, settings)
    head = outcome.fit_head(plain, usable, estimates_targets, targets.take(known), settings)
    return replace(head, drift=drift)


def combine_fits(
    fits: Mapping[str, Fit],
    *,
    outcome: Outcome,
    targets: Targets,
    split: Split,
    settings: HeadSettings,
) -> Learnt:
    """Put a head on some fitted members."""
    train_frames = _frames(split, split.train)
    if settings.calibrate or settings.weighting != "raw" or length_reveals_outcome(train_frames, targets):
        scores = np.stack([fit.held_out() for fit in fits.values()], axis=1)
        head = _fit_head(scores, fits, outcome, targets, split, settings)
        held_out = head.evidence(scores, train_frames)
    else:
        head = outcome.plain_head(targets, settings)
        held_out = np.full((len(split.train), targets.width), np.nan)
    notes = [note for fit in fits.values() for note in fit.notes]
    if head.drift is not None:
        notes.append(LENGTH_NOTE)
    tested = slice(split.n_tested)
    return Learnt(
        head=head,
        fits=fits,
        evidence=head.evidence(_test_scores(fits)[tested], _frames(split, split.test[tested])),
        held_out=held_out,
        notes=tuple(dict.fromkeys(notes)),
    )
