"""The models of a study, each with an estimator for every input that it reads."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from eigenbrain.cohort.cohort import Cohort
from eigenbrain.data.inputs import Input
from eigenbrain.errors import InputError, listing
from eigenbrain.features.conditioning import Confounds
from eigenbrain.models.catalogue import (
    BASELINE,
    DEFAULT_MODELS,
    RECOMMENDED,
    Entry,
    build,
    entries_for,
    entries_for_covariates,
    unusable,
)
from eigenbrain.models.stages import StagedEstimator
from eigenbrain.options.plan import Plan
from eigenbrain.readers.connectomes.files import read_adjacency
from eigenbrain.study.design.covariates import read_columns
from eigenbrain.study.design.design import Design
from eigenbrain.study.design.own_models import own_entries


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """A named model with what it is given. The three mappings are by input name."""

    name: str
    inputs: dict[str, Input]
    estimators: dict[str, StagedEstimator]
    descriptions: dict[str, str]
    #: For its imaging inputs.
    confounds: Confounds
    notes: tuple[str, ...] = ()

    @property
    def reads_imaging(self) -> bool:
        """Whether any of its inputs is imaging."""
        return any(each.is_imaging for each in self.inputs.values())

    @property
    def description(self) -> str:
        """What the model is, as the Methods text says it."""
        if len(self.descriptions) == 1:
            return next(iter(self.descriptions.values()))
        parts = "; ".join(f"for {name}, {text}" for name, text in self.descriptions.items())
        return f"a stack, with non-negative weights from held-out scores, of one model an input ({parts})"


def _imaging_entries(design: Design, name: str) -> dict[str, Entry]:
    """The model's entry for each imaging input that it takes."""
    if name in design.plan.own_models:
        return own_entries(design, name)
    choices = {
        key: entries_for(each.kinds, design.outcome.kind) for key, each in design.cohort.inputs.items()
    }
    return {key: entries[name] for key, entries in choices.items() if name in entries}


def _entries(design: Design, name: str) -> tuple[dict[str, Entry], dict[str, Input]]:
    """The model's entry for each input that it reads, and those inputs."""
    outcome = design.outcome.kind
    of_covariates = entries_for_covariates(outcome)
    if name in of_covariates:
        if not design.baseline.regions:
            raise InputError(f"The model {name} has no columns", "Give --covariates or --site.")
        columns = read_columns(design.cohort, design.baseline, serves_everyone=True)
        return {name: of_covariates[name]}, {name: columns}
    entries = _imaging_entries(design, name)
    if not entries:
        raise unusable(name, [kind for each in design.cohort.inputs.values() for kind in each.kinds], outcome)
    for key, measured in design.inputs.items():
        if not measured.is_imaging:
            entries[key] = entries_for(measured.kinds, outcome)[RECOMMENDED]
    return entries, {
        key: design.inputs[key].narrowed(entry.estimator.takes) for key, entry in entries.items()
    }


def _settings(plan: Plan, name: str, inputs: Sequence[Input]) -> dict[str, Any]:
    """A model's settings, with a graph that is given as a file read."""
    settings = plan.settings_of(name)
    graph = settings.get("graph")
    if isinstance(graph, str | os.PathLike) and "." in str(graph):
        regional = next((each for each in inputs if "regional" in each.kinds), inputs[0])
        settings["graph"] = read_adjacency(graph, regional.description)
    return settings


def make_candidate(design: Design, name: str) -> Candidate:
    """The model of a name, with its settings, if it can run on this cohort."""
    entries, inputs = _entries(design, name)
    estimators = build(name, list(entries.values()), _settings(design.plan, name, list(inputs.values())))
    confounds = design.adjustment.confounds(design.cohort)
    if confounds.adjusts and not all(estimator.has_vectors for estimator in estimators):
        cause = f"The model {name} has no feature vectors for --regress or --harmonise to act on"
        raise InputError(cause, "Choose another model, or leave the option out.")
    unread = [key for key in design.inputs if key not in inputs]
    notes = []
    if unread and any(each.is_imaging for each in inputs.values()):
        notes.append(f"The model {name} does not take the input {listing(unread)}, and ran without it.")
    built = dict(zip(entries, estimators))
    descriptions = {
        key: entry.in_words(built[key], inputs[key], design.outcome, design.targets)
        for key, entry in entries.items()
    }
    return Candidate(
        name=name,
        inputs=inputs,
        estimators=built,
        descriptions=descriptions,
        confounds=confounds,
        notes=tuple(notes),
    )


def _default_names(design: Design, notes: list[str]) -> list[str]:
    """The default models that take every input."""
    names = []
    adjusts = design.plan.regress or design.plan.harmonise
    for name in DEFAULT_MODELS[design.outcome.kind]:
        entries = _imaging_entries(design, name)
        if len(entries) < len(design.cohort.inputs):
            continue
        if adjusts and not all(entry.estimator.has_vectors for entry in entries.values()):
            notes.append(f"The model {name} was not run: it has no feature vectors to adjust.")
        else:
            names.append(name)
    return names


def require_settings_used(design: Design, names: Sequence[str]) -> None:
    """Refuse settings for a model that does not run."""
    idle = [name for name in design.plan.settings or {} if name not in names]
    if idle:
        cause = f"--set names {listing(idle)}, which is not among the models {listing(names)}"
        raise InputError(cause, "Run that model too, or leave the setting out.")


def study_candidates(design: Design, notes: list[str]) -> dict[str, Candidate]:
    """The named models or else the defaults, and then the covariates alone if there are any."""
    names = list(design.plan.named_models) or _default_names(design, notes)
    if design.has_baseline:
        names.append(BASELINE)
    names = list(dict.fromkeys(names))
    require_settings_used(design, names)
    candidates = {name: make_candidate(design, name) for name in names}
    notes += [note for candidate in candidates.values() for note in candidate.notes]
    return candidates


def check_without_outcome(cohort: Cohort, plan: Plan) -> None:
    """Refuse a model that takes no input of the cohort, or a bad setting, before an outcome is named."""
    kinds = [kind for each in cohort.inputs.values() for kind in each.kinds]
    usable = (
        entries_for(kinds, "continuous") | entries_for(kinds, "classes") | entries_for_covariates("classes")
    )
    for name in (*plan.named_models, *(plan.settings or {})):
        if name not in usable:
            raise unusable(name, kinds, "classes")
        build(name, [usable[name]], _settings(plan, name, list(cohort.inputs.values())))
