"""A trained model on new subjects."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from eigenbrain.arrays import Array
from eigenbrain.cohort.cohort import Cohort
from eigenbrain.cohort.sessions import SESSION, visit_names
from eigenbrain.data.id_column import ID
from eigenbrain.data.inputs import Input
from eigenbrain.errors import listing
from eigenbrain.maps.norms import Deviations
from eigenbrain.study.demographics import read_terms
from eigenbrain.study.deviations import deviations_table, find_deviations, joined
from eigenbrain.study.display import notebook_html
from eigenbrain.study.flags import flag_subjects
from eigenbrain.study.reasons import Reason, find_reasons
from eigenbrain.study.standing import Outputs
from eigenbrain.study.trained import TrainedModel, batches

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
        Repeated visits add ``session``.
    deviations : DataFrame
        A row for each scan and region: ``participant_id``, ``input``, ``region``, ``z`` and ``graph_z``,
        against the model's norms. It is empty if the model has none.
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
    #: Each row's ID, with its session where that ID has several rows.
    names: list[str]
    outputs: Outputs
    #: Rows x ``model.terms``: the age and sex that the norms were matched to, or NaN.
    terms: Array
    #: The deviations in each input that has norms.
    maps: dict[str, Deviations]

    @cached_property
    def deviations(self) -> Any:
        """The content of ``deviations.tsv``."""
        return deviations_table(self.model, self.predictions, self.maps)

    def __repr__(self) -> str:
        return repr(self.predictions)

    def _repr_html_(self) -> str:
        return notebook_html(self.notes, self.predictions)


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
    for name, measured in inputs.items():
        rule = model.parts[name].rule
        if rule.serving(measured) is not rule:
            notes.append(
                f"{model.prefix(name)}The model was trained on scans. These values have no voxels, so only "
                "its regional part scored them, which may be less accurate."
            )
    return notes


def _term_notes(model: TrainedModel, terms: Array) -> list[str]:
    unknown = [name for name, column in zip(model.terms or {}, terms.T) if np.isnan(column).all()]
    if not unknown:
        return []
    return [f"The sheet does not give {listing(unknown)} as training did, so deviations do not allow for it."]


@dataclass(frozen=True, kw_only=True)
class _Scored:
    """What is kept of one batch."""

    outputs: Array
    flags: list[list[str]]
    reasons: list[list[Reason]]
    lacking: list[list[str]]
    deviations: dict[str, Deviations]
    notes: list[str]


def _score_batch(model: TrainedModel, batch: Cohort) -> _Scored:
    notes: list[str] = []
    inputs = model.inputs_of(batch, notes)
    outputs = model.finish_inputs(inputs, batch, Outputs.joined)
    return _Scored(
        outputs=outputs,
        flags=flag_subjects(model, batch, inputs),
        reasons=find_reasons(model, inputs, Outputs(outputs, model.width)),
        lacking=_lacking(model, inputs, len(batch)),
        deviations=find_deviations(model, inputs, read_terms(batch.sheet, model.terms or {})),
        notes=notes + _notes(model, batch, inputs),
    )


def _table(model: TrainedModel, cohort: Cohort, outputs: Outputs, scored: list[_Scored]) -> Any:
    columns: dict[str, Any] = {ID: cohort.ids}
    if cohort.sessions is not None:
        columns[SESSION] = cohort.sessions
    columns["model"] = model.name
    columns |= model.outcome.predicted_columns(outputs.scores, outputs.estimates, outputs.guesses)
    columns["flags"] = ["; ".join(flags) for batch in scored for flags in batch.flags]
    if len(model.parts) > 1:
        columns[LACKING] = [", ".join(names) for batch in scored for names in batch.lacking]
    if len(set(cohort.ids)) < len(cohort):
        columns["source"] = cohort.places
    return pd.DataFrame(columns)


def apply_model(model: TrainedModel, cohort: Cohort) -> Prediction:
    """Each subject is scored and checked alone, so the rest of a cohort changes nothing."""
    scored = [_score_batch(model, batch) for batch in batches(cohort)]
    outputs = Outputs(np.concatenate([batch.outputs for batch in scored]), model.width)
    terms = read_terms(cohort.sheet, model.terms or {})
    notes = [*cohort.notes, *(note for batch in scored for note in batch.notes), *_term_notes(model, terms)]
    return Prediction(
        predictions=_table(model, cohort, outputs, scored),
        flags=[flags for batch in scored for flags in batch.flags],
        reasons=[reasons for batch in scored for reasons in batch.reasons],
        model=model,
        inputs=cohort.inputs,
        notes=list(dict.fromkeys(notes)),
        excluded=cohort.excluded,
        names=visit_names(cohort.sheet),
        outputs=outputs,
        terms=terms,
        maps=joined([batch.deviations for batch in scored]),
    )
