"""How a head would rank a fold's test rows, for many outcomes of two classes at once.

A permutation test asks nothing more of a fold. Within one, only the members' weights and the drift with scan
length change the order: calibration and priors do not.
"""

from collections.abc import Mapping

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.models.association import goes_with_outcome
from eigenbrain.models.heads.linear import Weighting, member_weights
from eigenbrain.models.learning import length_drift
from eigenbrain.models.members import Solved, Split
from eigenbrain.models.targets import ContinuousTargets, Targets


def _remove_drift(held_out: Array, test: Array, signs: Array, split: Split) -> None:
    """From outcomes x members x rows scores, in place, for the outcomes that scan length goes with."""
    if split.frames is None or not np.ptp(split.frames[split.train]) > 0:
        return
    frames = split.frames[split.train]
    # Between two variables, the test is the same from either side.
    revealed = goes_with_outcome(signs.T, ContinuousTargets(1 / frames, split.persons))
    if not revealed.any():
        return

    def as_members(scores: Array) -> Array:
        return np.asarray(scores[revealed].reshape(-1, scores.shape[-1]).T[..., None])

    drift = length_drift(as_members(held_out), frames, as_members(test), split)
    for scores, rows in ((held_out, split.train), (test, split.test)):
        scores[revealed] -= drift(split.frames[rows]).T.reshape(-1, *scores.shape[1:])


def ranking_scores(
    solved: Mapping[str, Solved], split: Split, targets: Targets, labels: Array, weighting: Weighting
) -> Array:
    """Scores that order the test rows as the head's would.

    Parameters
    ----------
    solved : dict of str to Solved
    split : Split
    targets : Targets
        Any of the training rows, for their persons.
    labels : ndarray of shape (n_outcomes, n_training_rows)
        The outcomes that were solved, as 0 and 1.
    weighting : {"softmax", "best", "equal"}

    Returns
    -------
    ndarray of shape (n_outcomes, n_test_rows, 2)
    """
    held_out = np.concatenate([member.held_out for member in solved.values()], axis=1)
    test = np.concatenate([member.test for member in solved.values()], axis=1)
    signs = 1.0 - 2.0 * labels
    signs -= signs.mean(1, keepdims=True)
    _remove_drift(held_out, test, signs, split)
    misses = np.subtract(held_out, signs[:, None], out=held_out)
    errors = np.square(misses, out=misses) @ targets.weights / targets.n_persons
    weights = member_weights(errors, targets.n_persons, weighting)
    toward_first = np.einsum("om,omr->or", weights, test[..., : split.n_tested])
    return np.asarray(toward_first[..., None] * targets.completion)
