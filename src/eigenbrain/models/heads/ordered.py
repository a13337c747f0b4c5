"""The head for ordered classes.

One score with cut-points suits stages that lie on a line, and free classes suit those that do not. Both are
linear in the members' scores, so they are fitted side by side, and held-out error weighs the two.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from eigenbrain.arrays import Array
from eigenbrain.models.heads.classes import ClassHead, align_members, calibrated, fit_class_head
from eigenbrain.models.heads.linear import HeadSettings, member_weights
from eigenbrain.models.targets import ClassTargets, ContinuousTargets


def _one_score_head(
    plain: ClassHead,
    held_out: Array,
    estimates_targets: Sequence[bool],
    targets: ClassTargets,
    settings: HeadSettings,
) -> ClassHead:
    """Log odds that rise with the stage times one score, so that the classes follow each other along it."""
    stages = np.arange(targets.n_classes) - (targets.n_classes - 1) / 2
    stage_targets = ContinuousTargets(stages[targets.values], targets.persons)
    # A member's estimates of the ±1 targets, summed by stage, are its estimate of twice the stage.
    aligned = align_members(held_out, estimates_targets, targets)
    to_stage = np.array([member.matrix @ stages / 2 for member in aligned])
    estimates = np.einsum("rmc,mc->mr", held_out, to_stage)
    errors = np.array([stage_targets.error((each - each.mean())[:, None]) for each in estimates])
    weights = member_weights(errors, targets.n_persons, settings.weighting)
    mixing = (weights[:, None] * to_stage)[:, :, None] * stages
    return calibrated(replace(plain, weights=weights, mixing=mixing), held_out, targets)


def _ranked_error(head: ClassHead, held_out: Array, targets: ClassTargets) -> float:
    """The ranked probability score, in which a miss by two stages costs more than a miss by one."""
    predicted = softmax(head.evidence(held_out), axis=1).cumsum(1)
    observed = targets.values[:, None] <= np.arange(targets.n_classes)
    return float(np.average(((predicted - observed) ** 2).sum(1), weights=targets.balanced_weights))


def fit_ordered_head(
    plain: ClassHead,
    held_out: Array,
    estimates_targets: Sequence[bool],
    targets: ClassTargets,
    settings: HeadSettings,
) -> ClassHead:
    """From the members' held-out scores, of shape ``(rows, members, classes)``."""
    free = fit_class_head(plain, held_out, estimates_targets, targets, settings)
    if settings.weighting == "raw" or targets.n_classes == 2:
        return free
    heads = (free, _one_score_head(plain, held_out, estimates_targets, targets, settings))
    errors = np.array([_ranked_error(head, held_out, targets) for head in heads])
    shares = member_weights(errors, targets.n_persons, "softmax")
    blend = replace(
        plain,
        weights=np.tensordot(shares, [head.weights for head in heads], 1),
        mixing=np.tensordot(shares, [head.mixing for head in heads], 1),
    )
    return calibrated(blend, held_out, targets)
