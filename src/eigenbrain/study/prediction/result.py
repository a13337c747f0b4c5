"""A trained model on new subjects."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from eigenbrain.arrays import Array
from eigenbrain.cohort.cohort import Cohort
from eigenbrain.cohort.sessions import SESSION, visit_names
from eigenbrain.data.id_column import ID
from eigenbrain.data.inputs import Input
from eigenbrain.data.participants import Sheet
from eigenbrain.errors import InputError, listing
from eigenbrain.maps.norms import Deviations
from eigenbrain.study.display import notebook_html
from eigenbrain.study.prediction.deviations import deviations_table, find_deviations, joined
from eigenbrain.study.prediction.flags import flag_subjects
from eigenbrain.study.prediction.reasons import Reason, find_reasons
from eigenbrain.study.trained.demographics import read_terms
from eigenbrain.study.trained.model import TrainedModel, batches
from eigenbrain.study.trained.standing import Outputs

#: For a model of several inputs, the column that names those that a subject lacks.
LACKING = "missing_inputs"
#: Where an ID has several rows, the column that says which file or line each came from.
_SOURCE = "source"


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
        How each input was read. They hold no subjects.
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
    #: The notes that bear on every score, and name no subject.
    caveats: list[str]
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


def _require_columns(model: TrainedModel, sheet: Sheet) -> None:
    needed = model.adjustment.needed_columns if model.adjustment else ()
    absent = [name for name in needed if not sheet.first_named(name)]
    if absent:
        cause = f"The model adjusts each scan for {listing(needed)}, and the sheet lacks {listing(absent)}"
        raise InputError(cause, "Add each column, under its name in training.", sheet.table.path)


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


def _table(model: TrainedModel, batch: Cohort, outputs: Outputs) -> Any:
    columns: dict[str, Any] = {ID: batch.ids}
    if batch.sessions is not None:
        columns[SESSION] = batch.sessions
    columns["model"] = model.name
    columns |= model.outcome.predicted_columns(outputs.scores, outputs.estimates, outputs.guesses)
    return pd.DataFrame(columns)


@dataclass
class _Tally:
    """What is kept of each batch, so that its values need not be."""

    model: TrainedModel
    tables: list[Any] = field(default_factory=list)
    outputs: list[Array] = field(default_factory=list)
    terms: list[Array] = field(default_factory=list)
    maps: list[dict[str, Deviations]] = field(default_factory=list)
    flags: list[list[str]] = field(default_factory=list)
    reasons: list[list[Reason]] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)
    excluded: list[tuple[str, str]] = field(default_factory=list)
    inputs: dict[str, Input] = field(default_factory=dict)

    def add(self, cohort: Cohort) -> None:
        self.names += visit_names(cohort.sheet)
        self.notes += cohort.notes
        self.excluded += cohort.excluded
        for name, measured in cohort.inputs.items():
            choices = (*self.inputs.get(name, measured).choices, *measured.choices)
            self.inputs[name] = replace(measured[:0], choices=tuple(dict.fromkeys(choices)))
        for batch in batches(cohort):
            self._score(batch)

    def _score(self, batch: Cohort) -> None:
        model = self.model
        _require_columns(model, batch.sheet)
        inputs = model.inputs_of(batch, self.caveats)
        joined_outputs = model.finish_inputs(inputs, batch, Outputs.joined)
        outputs = Outputs(joined_outputs, model.width)
        flags = flag_subjects(model, batch, inputs)
        terms = read_terms(batch.sheet, model.terms or {})
        table = _table(model, batch, outputs)
        table["flags"] = ["; ".join(row_flags) for row_flags in flags]
        if len(model.parts) > 1:
            table[LACKING] = [", ".join(names) for names in _lacking(model, inputs, len(batch))]
        table[_SOURCE] = list(batch.places) or ""
        self.tables.append(table)
        self.outputs.append(joined_outputs)
        self.terms.append(terms)
        self.maps.append(find_deviations(model, inputs, terms))
        self.flags += flags
        self.reasons += find_reasons(model, inputs, outputs)
        self.caveats += _notes(model, batch, inputs)

    def prediction(self) -> Prediction:
        table = pd.concat(self.tables, ignore_index=True).fillna({SESSION: ""})
        if table[ID].is_unique:
            del table[_SOURCE]
        terms = np.concatenate(self.terms)
        return Prediction(
            predictions=table,
            flags=self.flags,
            reasons=self.reasons,
            model=self.model,
            inputs=self.inputs,
            notes=list(dict.fromkeys(self.notes + self.caveats + _term_notes(self.model, terms))),
            excluded=tuple(dict.fromkeys(self.excluded)),
            names=self.names,
            caveats=list(dict.fromkeys(self.caveats)),
            outputs=Outputs(np.concatenate(self.outputs), self.model.width),
            terms=terms,
            maps=joined(self.maps),
        )


def apply_in_parts(model: TrainedModel, parts: Iterable[Cohort]) -> Prediction:
    """``apply_model`` on a cohort that is read one part at a time. An ID's rows must share a part."""
    tally = _Tally(model)
    for part in parts:
        tally.add(part)
        del part  # Before the next is read.
    return tally.prediction()


def apply_model(model: TrainedModel, cohort: Cohort) -> Prediction:
    """Each subject is scored and checked alone, so the rest of a cohort changes nothing."""
    return apply_in_parts(model, [cohort])
