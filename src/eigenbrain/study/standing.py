"""How a model did on its own training subjects when each was held out, and where their scores lay."""

from dataclasses import replace

import numpy as np
from scipy.special import logit

from eigenbrain.arrays import Array, is_complete
from eigenbrain.models.heads.linear import Head
from eigenbrain.models.outcomes import Outcome
from eigenbrain.storage.records import record
from eigenbrain.study.design import Design
from eigenbrain.study.metrics.tables import metric_table
from eigenbrain.study.units import fixed_held_out

#: The shares of a group that lie below each of its stored positions.
SHARES = np.arange(1, 20) / 20
_KEPT = ("auc", "sensitivity", "specificity", "balanced_accuracy", "kappa", "r", "mae")
_SUREST = 1e-12


class Outputs:
    """All that a head makes of some rows' evidence. Each array has a row for each of them."""

    def __init__(self, joined: Array, width: int) -> None:
        self.evidence, self.scores, self.guesses, self.estimates = np.split(
            joined, [width, 2 * width, 2 * width + 1], axis=1
        )

    @staticmethod
    def joined(head: Head, evidence: Array) -> Array:
        """The ``finish`` that gives them side by side."""
        return np.hstack([evidence, head.scores(evidence), head.guesses(evidence), head.estimates(evidence)])


@record("standing")
class Standing:
    """Summaries of the training subjects' held-out scores. No subject's own score is kept."""

    #: Each figure, and the ends of its 95% interval.
    metrics: dict[str, tuple[float, float, float]]
    #: Shares x groups x scales: the quantiles of each class's ``positions``, or those of a numeric outcome.
    quantiles: Array


def positions(outcome: Outcome, estimates: Array) -> Array:
    """Rows x scales: each class's log odds, the expected stage, or the predicted number."""
    if outcome.kind == "continuous":
        return estimates[:, :1]
    if outcome.kind == "ordered":
        return estimates @ np.arange(estimates.shape[1])[:, None]
    return np.asarray(logit(estimates.clip(_SUREST, 1 - _SUREST)))


def _metrics(design: Design, outputs: Outputs) -> dict[str, tuple[float, float, float]]:
    held_out = fixed_held_out(
        design, scores=outputs.scores, estimates=outputs.estimates, guesses=outputs.guesses
    )
    # Unlike new subjects, these also made the model, which widens the intervals.
    held_out = replace(held_out, n_folds=design.n_persons)
    summary = metric_table(design.outcome).measure(held_out.scored_rows(), design.outcome).summary
    return {name: (summary[name], *summary["intervals"][name]) for name in _KEPT if name in summary}


def learn_standing(design: Design, outputs: Outputs) -> Standing | None:
    """From every training row's held-out outputs, NaN where it has none. None if a class has none."""
    observed = design.targets.values
    groups = [observed[:, None]]
    if design.counts:
        is_scored = is_complete(outputs.scores, axis=1)
        placed = positions(design.outcome, outputs.estimates)
        groups = [placed[is_scored & (observed == label)] for label in range(len(design.counts))]
    if not all(map(len, groups)):
        return None
    quantiles = np.stack([np.quantile(group, SHARES, axis=0) for group in groups], axis=1)
    return Standing(_metrics(design, outputs), quantiles)
