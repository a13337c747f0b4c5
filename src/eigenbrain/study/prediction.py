"""A trained model on new subjects: probabilities, flags, and the regions behind each score."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from eigenbrain.arrays import Array
from eigenbrain.cohort.cohort import Cohort
from eigenbrain.data.id_column import ID
from eigenbrain.data.inputs import Input
from eigenbrain.study.covariates import Adjustment, read_columns
from eigenbrain.study.patterns import distances
from eigenbrain.study.trained import TrainedModel

#: Coverage is poor when it is this far below that of nineteen in twenty training subjects.
COVERAGE_MARGIN = 0.02
_REASONS = 5


@dataclass(frozen=True, repr=False)
class Prediction:
    """``predictions`` is a DataFrame with a row for each scan. ``flags`` and ``reasons`` follow its order."""

    model: TrainedModel
    predictions: Any
    flags: list[list[str]]
    #: The features that pull most toward the predicted class, each with its z-score against training.
    reasons: list[list[tuple[str, float]]]
    notes: list[str]
    excluded: tuple[tuple[str, str], ...]

    def __repr__(self) -> str:
        return repr(self.predictions)


def _flags(model: TrainedModel, cohort: Cohort, inputs: dict[str, Input]) -> list[list[str]]:
    flags: list[list[str]] = [[] for _ in cohort.ids]
    adjustment = model.adjustment or Adjustment()
    if adjustment.site and cohort.sheet.first_named(adjustment.site):
        for own, site in zip(flags, adjustment.site_of(cohort.sheet)):
            own += [f"unseen site ({site})"] * (site not in adjustment.sites)
    if adjustment.covariates and (adjustment.regress or not model.parts.keys() & model.imaging.keys()):
        for row in np.flatnonzero(np.isnan(read_columns(cohort, adjustment.covariates).values).any(1)):
            flags[row].append("a covariate is empty or new, and was taken as average")
    for name in inputs.keys() & model.imaging.keys():
        profile, coverage = model.parts[name].profile, inputs[name].coverage
        for row in np.flatnonzero(coverage < (profile.least_coverage if profile else 1) - COVERAGE_MARGIN):
            flags[row].append(f"poor coverage ({coverage[row]:.0%} of regions)")
        if profile:
            for row in np.flatnonzero(distances(profile.departures(inputs[name])) > profile.farthest):
                flags[row].append("unlike the training set")
    return flags


def _reasons(measured: Input, departures: Array, patterns: Array) -> list[list[tuple[str, float]]]:
    several = len(measured.description.features) > 1
    style = "{} – {}" if measured.description.kind == "connectomes" else "{} ({})" if several else "{}"
    names = measured.feature_names()
    pulls = np.nan_to_num(departures.clip(-3, 3)) * patterns * np.abs(patterns)
    return [
        [
            (style.format(*names[index]), float(own[index]))
            for index in np.argsort(-pull)[:_REASONS]
            if pull[index] > 0
        ]
        for own, pull in zip(departures, pulls)
    ]


def apply_model(model: TrainedModel, cohort: Cohort) -> Prediction:
    """Each subject is scored alone, so the rest of a batch changes nothing."""
    notes: list[str] = []
    inputs = model.inputs_of(cohort, notes)
    both = model.finish_inputs(
        inputs, cohort, lambda head, evidence: np.hstack([head.scores(evidence), head.estimates(evidence)])
    )
    width = len(next(iter(model.parts.values())).rule.head.offsets)
    scores, estimates = both[:, :width], both[:, width:]
    reasons: list[list[tuple[str, float]]] = [[] for _ in cohort.ids]
    name = next(iter(inputs))
    profile = model.parts[name].profile
    if profile and width > 1:
        reasons = _reasons(
            inputs[name], profile.departures(inputs[name]), profile.pattern[estimates.argmax(1)]
        )
    flags = _flags(model, cohort, inputs)
    if model.adjustment and model.adjustment.site and not cohort.sheet.first_named(model.adjustment.site):
        notes.append(f"The sheet has no column {model.adjustment.site}, so unseen sites cannot be flagged.")
    if any(model.parts[key].rule.head.drift and each.frames is None for key, each in inputs.items()):
        notes.append(
            "The model corrects for scan length, which these files do not give; an average length is assumed."
        )
    columns = {ID: cohort.ids, "model": model.name} | model.outcome.predicted_columns(scores, estimates)
    columns["flags"] = ["; ".join(own) for own in flags]
    if len(set(cohort.ids)) < len(cohort):
        columns["source"] = cohort.places
    return Prediction(model, pd.DataFrame(columns), flags, reasons, [*cohort.notes, *notes], cohort.excluded)
