"""A trained model on new subjects."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from eigenbrain.arrays import Array
from eigenbrain.cohort.cohort import Cohort
from eigenbrain.data.id_column import ID
from eigenbrain.data.inputs import Input
from eigenbrain.models.heads.linear import Head
from eigenbrain.study.flags import flag_subjects
from eigenbrain.study.reasons import Reason, find_reasons
from eigenbrain.study.trained import TrainedModel

#: For a model of several inputs, the column that names those that a subject lacks.
LACKING = "missing_inputs"


@dataclass(frozen=True, repr=False, kw_only=True)
class Prediction:
    """What ``predict`` returns. Printing it gives the table.

    Attributes
    ----------
    predictions : DataFrame
        A row for each scan: ``participant_id``, ``model``, ``predicted`` and ``flags``. Classes add
        ``probability_<class>``, and ``score`` if there are two or they have an order. A number adds
        ``lower`` and ``upper``, its 95% range. A model of several inputs adds ``missing_inputs``.
    flags : list of list of str, of length n_scans
        Why each row's prediction should not be trusted. Most rows have none.
    reasons : list of list of (str, float), of length n_scans
        The features that pull most toward each prediction, with their z-scores against the training set.
        They are empty for a model that was saved from a bare estimator.
    model : TrainedModel
    inputs : dict of str to Input
        The subjects' inputs, as they were read.
    notes : list of str
        What reading and aligning found odd, or assumed.
    excluded : tuple of (str, str)
        The ID of each row that was left out, and why.
    """

    predictions: Any
    flags: list[list[str]]
    reasons: list[list[Reason]]
    model: TrainedModel
    inputs: Mapping[str, Input]
    notes: list[str]
    excluded: tuple[tuple[str, str], ...]

    def __repr__(self) -> str:
        return repr(self.predictions)


def _all_outputs(head: Head, evidence: Array) -> Array:
    return np.hstack([evidence, head.scores(evidence), head.estimates(evidence)])


def _lacking(model: TrainedModel, inputs: Mapping[str, Input], n_rows: int) -> list[list[str]]:
    """For each row, the model's inputs that it does not have."""
    lacking: list[list[str]] = [[] for _ in range(n_rows)]
    for name in model.parts:
        available = inputs[name].available if name in inputs else np.zeros(n_rows, dtype=bool)
        for row in np.flatnonzero(~available):
            lacking[row].append(name)
    return lacking


def _notes(model: TrainedModel, cohort: Cohort, inputs: Mapping[str, Input]) -> list[str]:
    notes = []
    site = model.adjustment.site if model.adjustment else None
    if site and not cohort.sheet.first_named(site):
        notes.append(f"The sheet has no column {site}, so unseen sites cannot be flagged.")
    if any(model.parts[name].rule.head.drift and each.frames is None for name, each in inputs.items()):
        notes.append(
            "The model corrects for scan length, which these files do not give; an average length is assumed."
        )
    return notes


def apply_model(model: TrainedModel, cohort: Cohort) -> Prediction:
    """Each subject is scored and checked alone, so the rest of a batch changes nothing."""
    notes = list(cohort.notes)
    inputs = model.inputs_of(cohort, notes)
    outputs = model.finish_inputs(inputs, cohort, _all_outputs)
    width = len(next(iter(model.parts.values())).rule.head.offsets)
    evidence, scores, estimates = np.split(outputs, [width, 2 * width], axis=1)
    lacking = _lacking(model, inputs, len(cohort))
    flags = flag_subjects(model, cohort, inputs)

    columns = {ID: cohort.ids, "model": model.name} | model.outcome.predicted_columns(scores, estimates)
    columns["flags"] = ["; ".join(row_flags) for row_flags in flags]
    if len(model.parts) > 1:
        columns[LACKING] = [", ".join(names) for names in lacking]
    if len(set(cohort.ids)) < len(cohort):
        columns["source"] = cohort.places
    return Prediction(
        predictions=pd.DataFrame(columns),
        flags=flags,
        reasons=find_reasons(model, inputs, evidence=evidence, estimates=estimates),
        model=model,
        inputs=cohort.inputs,
        notes=notes + _notes(model, cohort, inputs),
        excluded=cohort.excluded,
    )
