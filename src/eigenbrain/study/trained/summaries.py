"""What a model keeps of its training set besides its weights: profiles, norms, ranges and its standing."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from eigenbrain.arrays import Array, is_complete
from eigenbrain.data.inputs import Input
from eigenbrain.maps.norms import FEWEST_CONTROLS, fit_norms, has_regions, regional_measures
from eigenbrain.maps.profile import make_profile
from eigenbrain.models.fusion import through_stacks
from eigenbrain.models.outcomes import Classes
from eigenbrain.study.design.candidates import Candidate
from eigenbrain.study.design.design import Design
from eigenbrain.study.trained.demographics import learn_ranges, learn_terms, read_terms, rounded_range
from eigenbrain.study.trained.model import TrainedModel, TrainedPart
from eigenbrain.study.trained.standing import Outputs, Standing, cross_validated, from_tuning, learn_standing


def _controls(design: Design) -> Array:
    """Which rows the norms are of: the controls, or everyone where the outcome is a number."""
    if isinstance(design.outcome, Classes):
        return np.asarray(design.targets.values == design.outcome.controls)
    return np.ones(len(design.targets.values), dtype=bool)


def _summarised(
    part: TrainedPart, design: Design, measured: Input, *, held_out: Array, terms: Array
) -> TrainedPart:
    rows = np.flatnonzero(measured.available)
    measured = measured.take(rows)
    profile = make_profile(measured, held_out)
    is_control = _controls(design)[rows]
    persons = design.targets.persons[rows][is_control]
    if not has_regions(measured) or len(np.unique(persons)) < FEWEST_CONTROLS:
        return replace(part, profile=profile)
    values = regional_measures(measured, profile)[is_control]
    return replace(part, profile=profile, norms=fit_norms(values, terms[rows][is_control], persons))


def _held_out_outputs(
    model: TrainedModel, inputs: Mapping[str, Input], held_out: Mapping[str, Array]
) -> Outputs:
    """The whole model's held-out outputs for every training row, and NaN for a row that has none."""
    n_rows = len(next(iter(inputs.values())))
    evidence = np.full((n_rows, len(model.parts), model.width), np.nan)
    for position, name in enumerate(model.parts):
        evidence[inputs[name].available, position] = held_out[name]
    is_scored = np.asarray(is_complete(evidence, axis=2).any(1))
    if model.stacks:
        joined = through_stacks(evidence, model.stacks.__getitem__, Outputs.joined)
    else:
        [part] = model.parts.values()
        joined = Outputs.joined(part.rule.head, np.nan_to_num(evidence[:, 0]))
    return Outputs(np.where(is_scored[:, None], joined, np.nan), model.width)


def _standing(
    model: TrainedModel, design: Design, candidate: Candidate, held_out: Mapping[str, Array]
) -> Standing | None:
    fair = cross_validated(design, candidate)
    if fair is not None:
        return learn_standing(design, fair, is_cross_validated=True)
    outputs = _held_out_outputs(model, candidate.inputs, held_out)
    return learn_standing(design, from_tuning(design, outputs), is_cross_validated=False)


def _columns_read(design: Design, inputs: Mapping[str, Input]) -> list[str]:
    """The columns of the sheet that predictions depend on."""
    names = list(design.adjustment.covariate_names) if design.adjustment.needed_columns else []
    for measured in inputs.values():
        description = measured.description
        columns = zip(description.regions, description.levels, description.origins)
        names += [name for name, levels, origin in columns if levels is None and origin == "sheet"]
    return names


def with_summaries(
    model: TrainedModel, design: Design, candidate: Candidate, held_out: Mapping[str, Array]
) -> TrainedModel:
    """From each input's held-out evidence on the rows that have it."""
    inputs = candidate.inputs
    sheet = design.cohort.sheet
    terms = learn_terms(sheet, design.adjustment.covariate_names, _controls(design))
    values = read_terms(sheet, terms)
    parts = {
        name: _summarised(part, design, inputs[name], held_out=held_out[name], terms=values)
        for name, part in model.parts.items()
    }
    if not any(part.norms for part in parts.values()):
        terms = {}
    motion = design.cohort.mean_fd
    return replace(
        model,
        parts=parts,
        standing=_standing(model, design, candidate, held_out),
        terms=terms,
        ranges=learn_ranges(sheet, [*terms, *_columns_read(design, inputs)]),
        most_motion=None if motion is None else rounded_range(motion)[1],
    )
