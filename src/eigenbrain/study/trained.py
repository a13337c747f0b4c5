"""A model that is ready for new subjects."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.cohort.cohort import Cohort
from eigenbrain.data.description import Description
from eigenbrain.data.names import numbered
from eigenbrain.errors import InputError, listing
from eigenbrain.features.conditioning import Confounds
from eigenbrain.models.catalogue import MODELS
from eigenbrain.models.stages import Rule, StagedClassifier
from eigenbrain.storage.records import record
from eigenbrain.study.covariates import Covariates
from eigenbrain.study.design import COVARIATES, Design, require_settings_used
from eigenbrain.study.patterns import Profile, make_profile


@record("model")
class TrainedModel:
    """What ``train`` returns and ``load_model`` opens.

    Its methods take a ``Cohort``, which is aligned by name, or an array laid out like the training data.
    """

    name: str
    estimator_type: str
    parameters: dict[str, Any]
    rule: Rule
    classes: tuple[Any, ...]
    positive: int | None
    schema: Description
    covariates: Covariates
    profile: Profile | None = None
    counts: dict[str, int] | None = None
    notes: tuple[str, ...] = ()

    @cached_property
    def estimator(self) -> StagedClassifier:
        """The fitted scikit-learn estimator inside."""
        kind = {entry.estimator.__name__: entry.estimator for entry in MODELS}[self.estimator_type]
        return kind(**self.parameters).restore(self.rule, self.classes_)

    @property
    def imaging(self) -> dict[str, Description]:
        return {"input": self.schema}

    @property
    def classes_(self) -> Array:
        return np.array(self.classes)

    @property
    def kept_subjects(self) -> int:
        """How many training subjects' features the model holds. Only kernel models hold any."""
        return max(len(getattr(scorer, "subjects", ())) for scorer in self.rule.scorers.values())

    def evidence(self, subjects: Any) -> Array:
        """Subjects x classes log odds at equal priors."""
        covariates = self.covariates
        if not isinstance(subjects, Cohort):
            if covariates.regress or covariates.harmonise or self.name == COVARIATES:
                raise InputError(
                    f"This model needs the columns {listing(covariates.names)}", "Give it a Cohort."
                )
            if hasattr(subjects, "columns") and self.schema.named:
                subjects = Cohort.from_arrays(subjects, regions=subjects.columns)
            else:
                return self.estimator.evidence(subjects)
        return self.conformed_evidence(subjects, subjects.only_input.aligned_to(self.schema, []).values)

    def conformed_evidence(self, subjects: Cohort, data: Any) -> Array:
        """``evidence`` for a cohort whose ``data`` have already been through ``conform``."""
        estimator, covariates = self.estimator, self.covariates
        if self.name == COVARIATES:
            return estimator.evidence(covariates.model_input(subjects), Confounds())
        if self.rule.layout.matrices == "fisher-z":  # A cohort has already turned those into correlations.
            rule = replace(self.rule, layout=replace(self.rule.layout, matrices="correlation"))
            estimator = replace(self, rule=rule).estimator
        return estimator.evidence(data, covariates.confounds(subjects))

    def predict_proba(self, subjects: Any) -> Array:
        """Calibrated probabilities, in the order of ``classes_``."""
        return self.rule.head.probabilities(self.evidence(subjects))

    def predict(self, subjects: Any) -> Array:
        """The most probable class."""
        return np.asarray(np.take(self.classes_, self.predict_proba(subjects).argmax(1)))

    def decision_function(self, subjects: Any) -> Array:
        """Log odds with priors: of ``classes_[1]`` for two classes, else one column a class."""
        return self.rule.head.decision_function(self.evidence(subjects))

    def __repr__(self) -> str:
        return f"<TrainedModel {self.name}: {listing(self.classes)}, from {self.schema.kind} input>"


def from_estimator(estimator: StagedClassifier) -> TrainedModel:
    """Wrap an estimator that was fitted on arrays."""
    if not (isinstance(estimator, StagedClassifier) and hasattr(estimator, "rule_")):
        raise InputError(
            f"Cannot save {estimator!r}", "Give a fitted eigenbrain classifier, or the result of train."
        )
    _require_savable(estimator)
    rule, classes, kind = estimator.rule_, tuple(estimator.classes_.tolist()), type(estimator).__name__
    layout, names = rule.layout, getattr(estimator, "feature_names_in_", None)
    regions = numbered(layout.shape[0] if layout.shape else 0) if names is None else tuple(map(str, names))
    features = numbered(layout.shape[1]) if layout.kind == "regional" else ()
    schema = Description(layout.kind, regions, names is not None, features, matrices=layout.matrices)
    if layout.matrices == "fisher-z":
        schema = replace(schema, matrices="correlation", z_diagonal="not-one")
    positive = 1 if len(classes) == 2 else None
    return TrainedModel(kind, kind, estimator.get_params(), rule, classes, positive, schema, Covariates({}))


def _require_savable(estimator: StagedClassifier) -> None:
    if not estimator.can_save:
        raise InputError("The neural baselines are for evaluation only", "Train another model.")


def train_model(design: Design) -> TrainedModel:
    """Fit one model on everyone."""
    names, cohort = list(design.plan.named_models) or ["auto"], design.cohort
    if len(names) > 1:
        raise InputError(f"One file holds one model, not {listing(names)}", "Name one.")
    require_settings_used(design.plan.settings, names)
    candidate = design.candidate(names[0])
    _require_savable(estimator := candidate.estimator)
    if (least := min(design.counts.values())) < 2:
        raise InputError(
            f"A class has only {least} person ({design.counts})", "Give two or more in each class."
        )
    learnt = estimator.fit_quietly(
        candidate.data, np.take(design.classes, design.labels), design.persons, candidate.confounds
    )
    profile = None
    if candidate.name != COVARIATES:
        profile = make_profile(
            cohort.data, estimator.rule_.layout, np.asarray(learnt.held_out), cohort.coverage
        )
    return replace(
        from_estimator(estimator),
        name=candidate.name,
        positive=design.positive,
        schema=cohort.description,
        covariates=design.covariates,
        profile=profile,
        counts=design.counts,
        notes=learnt.notes,
    )
