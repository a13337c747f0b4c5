"""A trained model on new subjects: probabilities, flags, and the regions behind each score."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from eigenbrain.arrays import Array
from eigenbrain.cohort.cohort import Cohort
from eigenbrain.data.participants import ID
from eigenbrain.study.crossval import one_against_rest
from eigenbrain.study.patterns import distances, feature_names
from eigenbrain.study.result import prediction_columns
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


def _flags(model: TrainedModel, cohort: Cohort, departures: Array | None) -> list[list[str]]:
    flags, covariates, profile = [list[str]() for _ in cohort.ids], model.covariates, model.profile
    if covariates.site and cohort.sheet.first_named(covariates.site):
        for own, site in zip(flags, covariates.site_of(cohort.sheet)):
            own += [f"unseen site ({site or 'none given'})"] * (site not in covariates.sites)
    if covariates.levels and (covariates.regress or profile is None):
        for row in np.flatnonzero(np.isnan(covariates.matrix(cohort.sheet)).any(1)):
            flags[row].append("a covariate is empty or new, and was taken as average")
    for row in np.flatnonzero(cohort.coverage < (profile.least_coverage if profile else 1) - COVERAGE_MARGIN):
        flags[row].append(f"poor coverage ({cohort.coverage[row]:.0%} of regions)")
    if profile and departures is not None:
        for row in np.flatnonzero(distances(departures) > profile.farthest):
            flags[row].append("unlike the training set")
    return flags


def _reasons(model: TrainedModel, departures: Array, patterns: Array) -> list[list[tuple[str, float]]]:
    several = len(model.schema.features) > 1
    style = "{} – {}" if model.schema.kind == "connectomes" else "{} ({})" if several else "{}"
    names, pulls = (
        feature_names(model.schema, model.rule.layout),
        np.nan_to_num(departures.clip(-3, 3)) * patterns * np.abs(patterns),
    )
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
    data = cohort.only_input.aligned_to(model.schema, notes).values
    evidence, departures = model.conformed_evidence(cohort, data), None
    probabilities, reasons = (
        model.rule.head.probabilities(evidence),
        [list[tuple[str, float]]() for _ in cohort.ids],
    )
    if model.profile:
        departures = model.profile.departures(data, model.rule.layout)
        reasons = _reasons(model, departures, model.profile.pattern[probabilities.argmax(1)])
    flags = _flags(model, cohort, departures)
    if model.covariates.site and not cohort.sheet.first_named(model.covariates.site):
        notes.append(f"The sheet has no column {model.covariates.site}, so unseen sites cannot be flagged.")
    if model.rule.head.drift and cohort.frames is None:
        notes.append(
            "The model corrects for scan length, which these files do not give; an average length is assumed."
        )
    columns = {ID: cohort.ids, "model": model.name}
    columns |= prediction_columns(model.classes, model.positive, one_against_rest(evidence), probabilities)
    columns["flags"] = ["; ".join(own) for own in flags]
    if len(set(cohort.ids)) < len(cohort):
        columns["source"] = cohort.places
    return Prediction(model, pd.DataFrame(columns), flags, reasons, [*cohort.notes, *notes], cohort.excluded)
