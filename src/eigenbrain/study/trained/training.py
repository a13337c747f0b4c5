"""Fitting one model on everyone, and wrapping an estimator that a user has fitted."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.errors import InputError, listing
from eigenbrain.models.catalogue import BY_TAG, RECOMMENDED
from eigenbrain.models.estimators.stacked import StackedEstimator
from eigenbrain.models.stages import StagedEstimator
from eigenbrain.spelling import spelt
from eigenbrain.study.design.candidates import Candidate, make_candidate, require_settings_used
from eigenbrain.study.design.design import Design
from eigenbrain.study.trained.model import TrainedModel, TrainedPart
from eigenbrain.study.trained.summaries import with_summaries
from eigenbrain.study.trained.training_set import describe_training_set


def _require_savable(estimator: StagedEstimator) -> None:
    kind = type(estimator)
    if kind in BY_TAG.values():
        return
    if kind.__module__.startswith("eigenbrain."):
        raise InputError(f"{kind.__name__} is for evaluation only", "Train another model.")
    cause = (
        f"{kind.__name__} is not one of eigenbrain's own models, so a model file of it could not be loaded"
    )
    raise InputError(cause, "Keep it with pickle or joblib instead.")


def _wrap(name: str, fitted: Mapping[str, Any], stacks: Any) -> TrainedModel:
    for estimator in fitted.values():
        _require_savable(estimator)
    descriptions = {key: estimator.rule_.description for key, estimator in fitted.items()}
    return TrainedModel(
        name=name,
        outcome=next(iter(fitted.values())).outcome_,
        imaging={key: each for key, each in descriptions.items() if not each.origins},
        parts={key: TrainedPart(each.tag, each.get_params(), each.rule_) for key, each in fitted.items()},
        stacks=stacks,
    )


def from_estimator(estimator: Any) -> TrainedModel:
    """Wrap an estimator that was fitted on arrays."""
    name = type(estimator).__name__
    if isinstance(estimator, StackedEstimator) and hasattr(estimator, "stacks_"):
        return _wrap(name, estimator.estimators_, estimator.stacks_)
    if isinstance(estimator, StagedEstimator) and hasattr(estimator, "rule_"):
        return _wrap(name, {estimator.rule_.description.kind: estimator}, None)
    raise InputError(
        f"Cannot save {estimator!r}", "Give a fitted eigenbrain estimator, or the result of train."
    )


def _fit(design: Design, candidate: Candidate) -> tuple[TrainedModel, dict[str, Array]]:
    """The bare model, and each input's held-out evidence on the rows that have it."""
    if len(candidate.inputs) > 1:
        stacked = StackedEstimator(candidate.estimators)
        stacked.priors = next(iter(candidate.estimators.values())).priors
        fitted = stacked.fit_outcome(candidate.inputs, design.outcome, design.targets, candidate.confounds)
        model = _wrap(candidate.name, stacked.estimators_, stacked.stacks_)
        return replace(model, notes=fitted.notes), fitted.held_out
    [(name, measured)] = candidate.inputs.items()
    rows = np.flatnonzero(measured.available)
    targets = design.targets.take(rows)
    if not targets.is_learnable:
        raise InputError(f"Cannot train: {design.outcome.shortfall(targets)}", "Give more subjects.")
    confounds = candidate.confounds.for_input(measured.is_imaging, rows)
    learnt = candidate.estimators[name].fit_outcome(measured.take(rows), design.outcome, targets, confounds)
    model = _wrap(candidate.name, candidate.estimators, None)
    return replace(model, notes=learnt.notes), {name: learnt.held_out}


def _unused_covariates(design: Design, candidate: Candidate) -> list[str]:
    names = design.adjustment.covariate_names
    if not names or design.adjustment.needed_columns or not candidate.reads_imaging:
        return []
    return [
        spelt(
            f"The model does not use the covariates {listing(names)}. To predict from them too, give them "
            "with --with; to take their effect out of the features, add --regress."
        )
    ]


def train_model(design: Design) -> TrainedModel:
    """Fit one model on everyone."""
    names = design.plan.named_models or (RECOMMENDED,)
    if len(names) > 1:
        raise InputError(f"One file holds one model, not {listing(names)}", "Name one.")
    require_settings_used(design, names)
    candidate = make_candidate(design, names[0])
    for estimator in candidate.estimators.values():
        _require_savable(estimator)
    model, held_out = _fit(design, candidate)
    model = with_summaries(model, design, candidate, held_out)
    # A model without imaging still reads scans, for their coverage and length.
    all_imaging = {name: each.description.without_voxels() for name, each in design.cohort.inputs.items()}
    return replace(
        model,
        imaging=model.imaging or all_imaging,
        adjustment=design.adjustment,
        counts=design.counts,
        n_persons=design.n_persons,
        training_set=describe_training_set(design, candidate.inputs),
        cohort_notes=design.cohort.notes,
        notes=(*candidate.notes, *model.notes, *_unused_covariates(design, candidate)),
    )
