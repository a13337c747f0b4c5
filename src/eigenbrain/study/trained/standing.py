"""How a model did on its own training subjects when each was held out, and where their scores lay."""

from dataclasses import replace

import numpy as np
from scipy.special import logit

from eigenbrain.arrays import Array
from eigenbrain.errors import InputError
from eigenbrain.models.heads.linear import Head
from eigenbrain.models.outcomes import Outcome
from eigenbrain.storage.records import record
from eigenbrain.study.design.candidates import Candidate
from eigenbrain.study.design.design import Design
from eigenbrain.study.design.units import bootstrap_weights, fixed_held_out
from eigenbrain.study.evaluation.crossval import Runner
from eigenbrain.study.evaluation.folding import make_folds
from eigenbrain.study.evaluation.runs import Study
from eigenbrain.study.evaluation.splits import Scheme
from eigenbrain.study.metrics.held_out import HeldOut
from eigenbrain.study.metrics.tables import metric_table

#: The shares of a group that lie below each of its stored positions.
SHARES = np.arange(1, 20) / 20
_KEPT = ("auc", "sensitivity", "specificity", "balanced_accuracy", "kappa", "r", "mae")
_SUREST = 1e-12
_N_FOLDS = 5
#: Up to these sizes a cross-validation takes seconds. It is in small cohorts that tuning flatters most.
_MOST_ROWS = 300
_MOST_VALUES = 5_000_000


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
    #: Whether they are from folds that played no part in tuning.
    is_cross_validated: bool = False


def positions(outcome: Outcome, estimates: Array) -> Array:
    """Rows x scales: each class's log odds, the expected stage, or the predicted number."""
    if outcome.kind == "continuous":
        return estimates[:, :1]
    if outcome.kind == "ordered":
        return estimates @ np.arange(estimates.shape[1])[:, None]
    return np.asarray(logit(estimates.clip(_SUREST, 1 - _SUREST)))


def _is_quick(design: Design, candidate: Candidate) -> bool:
    n_values = sum(measured.n_values for measured in candidate.inputs.values())
    return len(design.cohort) <= _MOST_ROWS and len(design.cohort) * n_values <= _MOST_VALUES


def cross_validated(design: Design, candidate: Candidate) -> HeldOut | None:
    """Each row's predictions by a model that was tuned without it. None if that is slow or impossible."""
    if not _is_quick(design, candidate):
        return None
    scheme = Scheme("stratified", n_repeats=1, n_folds=min(_N_FOLDS, design.fewest_persons))
    try:
        folds = make_folds(design, scheme)
        scored = Runner(design, candidate).run(folds)
    except InputError:  # The cohort is too small to spare a fold.
        return None
    study = Study(design=design, candidates={}, runs={}, notes=[], weights=bootstrap_weights(design))
    return study.collect(scored, folds)


def from_tuning(design: Design, outputs: Outputs) -> HeldOut:
    """The held-out outputs that also tuned the model. On noise, their AUC is half a standard error high."""
    held_out = fixed_held_out(
        design, scores=outputs.scores, estimates=outputs.estimates, guesses=outputs.guesses
    )
    # Unlike new subjects, these also made the model, which widens the intervals.
    return replace(held_out, n_folds=design.n_persons)


def _metrics(outcome: Outcome, held_out: HeldOut) -> dict[str, tuple[float, float, float]]:
    summary = metric_table(outcome).measure(held_out.scored_rows(), outcome).summary
    return {name: (summary[name], *summary["intervals"][name]) for name in _KEPT if name in summary}


def learn_standing(design: Design, held_out: HeldOut, *, is_cross_validated: bool) -> Standing | None:
    """From one repeat of predictions for the training rows. None if a class has none."""
    observed = design.targets.values
    groups = [observed[:, None]]
    if design.counts:
        placed = positions(design.outcome, held_out.estimates[0])
        groups = [placed[held_out.is_scored & (observed == label)] for label in range(len(design.counts))]
    if not all(map(len, groups)):
        return None
    quantiles = np.stack([np.quantile(group, SHARES, axis=0) for group in groups], axis=1)
    return Standing(_metrics(design.outcome, held_out), quantiles, is_cross_validated)
