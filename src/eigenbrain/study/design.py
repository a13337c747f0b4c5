"""A cohort under a plan: who takes part, as what, and with which models."""

import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from eigenbrain.arrays import Array, natural_key
from eigenbrain.cohort.cohort import Cohort, label_column
from eigenbrain.cohort.persons import find_persons, signatures
from eigenbrain.errors import Findings, InputError, listing
from eigenbrain.features.conditioning import Confounds
from eigenbrain.models.catalogue import DEFAULT_MODELS, find_entry, make_model
from eigenbrain.models.stages import StagedClassifier
from eigenbrain.options.declaration import names_of
from eigenbrain.readers.connectomes.reader import read_adjacency
from eigenbrain.study.covariates import Covariates, learn_covariates
from eigenbrain.study.plan import Plan, check_plan, chosen_classes
from eigenbrain.study.splits import Folds, Scheme, make_folds, persons_by_class

COVARIATES = "covariates"


@dataclass(frozen=True)
class Candidate:
    """A named model with what it is given."""

    name: str
    description: str
    estimator: StagedClassifier
    data: Any
    confounds: Confounds


@dataclass(frozen=True)
class Design:
    """The cohort holds labelled rows only, sorted by ID so that the order of the files changes nothing."""

    cohort: Cohort
    plan: Plan
    classes: tuple[str, ...]
    positive: int | None
    labels: Array
    persons: Array
    covariates: Covariates

    @cached_property
    def sites(self) -> Array | None:
        return self.covariates.site_of(self.cohort.sheet) if self.plan.site else None

    @property
    def counts(self) -> dict[str, int]:
        """Persons in each class."""
        return dict(
            zip(self.classes, persons_by_class(self.labels, self.persons, len(self.classes)).tolist())
        )

    def folds(self, scheme: Scheme, skip_untrainable: bool = False) -> Folds:
        column = (self.cohort.sheet.categories(scheme.column), self.cohort.ids) if scheme.column else None
        return make_folds(
            scheme, self.labels, self.persons, self.classes, self.plan.seed, column, skip_untrainable
        )

    def candidate(self, name: str) -> Candidate:
        """The model of a name, with its settings, if it can run on this cohort."""
        cohort, settings = self.cohort, dict(self.plan.settings.get(name, {}))
        entry = find_entry(name, cohort.description.without_voxels().kind)
        if entry.reads_covariates:
            if not self.covariates.names:
                raise InputError("The covariates model has no columns", "Give --covariates or --site.")
            estimator = make_model(name, "regional", settings | {"widths": self.covariates.widths})
            return Candidate(
                name, entry.description, estimator, self.covariates.model_input(cohort), Confounds()
            )
        if isinstance(graph := settings.get("graph"), str | os.PathLike) and "." in str(graph):
            settings["graph"] = read_adjacency(graph, cohort.description)
        if cohort.description.matrices and "matrices" in entry.estimator().get_params():
            settings.setdefault("matrices", cohort.description.matrices)
        estimator, confounds = (
            make_model(name, cohort.description.without_voxels().kind, settings),
            self.covariates.confounds(cohort),
        )
        if confounds.adjusts and not estimator.has_vectors:
            cause = f"The model {name} has no feature vectors for --regress or --harmonise to act on"
            raise InputError(cause, "Choose another model, or leave the option out.")
        return Candidate(name, entry.description, estimator, cohort.data, confounds)

    def model_names(self, notes: list[str]) -> list[str]:
        """The named models or else the defaults, then the covariates alone if there are any."""
        names = list(self.plan.named_models)
        for name in () if names else DEFAULT_MODELS[self.cohort.description.without_voxels().kind]:
            if (self.plan.regress or self.plan.harmonise) and not find_entry(
                name, self.cohort.description.without_voxels().kind
            ).estimator.has_vectors:
                notes.append(f"The model {name} was not run: it has no feature vectors to adjust.")
            else:
                names.append(name)
        return list(dict.fromkeys(names + [COVARIATES] * bool(self.plan.site or self.plan.covariate_names)))


def require_settings_used(settings: Mapping[str, object], names: list[str]) -> None:
    if idle := [name for name in settings if name not in names]:
        raise InputError(
            f"--set names {listing(idle)}, which is not among the models {listing(names)}",
            "Add it with --model.",
        )


def make_design(cohort: Cohort, plan: Plan) -> Design:
    """Check a plan against a cohort. What the plan leaves open is taken from how the cohort was read."""
    if not isinstance(cohort, Cohort):
        raise InputError(
            f"Expected a Cohort, got {type(cohort).__name__}",
            "Make one with Cohort.read or Cohort.from_arrays.",
        )
    source, findings = cohort.source, Findings()
    plan = replace(
        plan,
        label=label_column(source, plan.label),
        classes=source.classes if plan.classes is None else plan.classes,
        person=plan.person or source.person,
    )
    check_plan(cohort.sheet, plan, findings, cohort.description.without_voxels().kind == "graphs")
    findings.raise_problems()
    classes, positive = chosen_classes(
        cohort.sheet, plan, cohort.description.without_voxels().kind == "graphs"
    )
    left_out = cohort.sheet.unlabelled(str(plan.label), names_of(plan.classes))
    excluded = (*cohort.excluded, *((cohort.ids[row], reason) for row, reason in left_out.items()))
    names, kept = (
        cohort.sheet.categories(str(plan.label)),
        [row for row in range(len(cohort)) if row not in left_out],
    )
    ties = signatures(cohort.data) if len(set(cohort.ids)) < len(cohort) else np.zeros(len(cohort))
    rows = np.array(sorted(kept, key=lambda row: (natural_key(str(cohort.ids[row])), ties[row], names[row])))
    cohort, labels = cohort.take(rows), np.array([classes.index(name) for name in names[rows]])
    persons = find_persons(cohort.sheet, cohort.inputs, plan.person, findings)
    with findings.collecting():
        covariates = learn_covariates(cohort, plan.covariate_names, plan.site, plan.regress, plan.harmonise)
    findings.raise_problems()
    if (spelt := Counter(cohort.sheet.text(str(plan.label)))).keys() - set(classes):
        findings.notes.append(
            f"The labels {listing(sorted(spelt))} were read as the classes {listing(classes)}."
        )
    notes = tuple(dict.fromkeys([*cohort.notes, *findings.notes]))
    cohort = replace(
        cohort, excluded=tuple(sorted(excluded, key=lambda pair: natural_key(pair[0]))), notes=notes
    )
    return Design(cohort, plan, classes, positive, labels, persons, covariates)
