"""How well one model predicts, whether on held-out folds or on a new cohort."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from eigenbrain.models.outcomes import Classes, Outcome
from eigenbrain.study.evaluation.explanation import contrasted_classes
from eigenbrain.study.evaluation.result import Evaluation
from eigenbrain.study.metrics.held_out import HeldOut


@dataclass(frozen=True, kw_only=True)
class Performance:
    """All that the figures and tables of one model's performance are made from.

    Attributes
    ----------
    name : str
        The model's name.
    outcome : Outcome
    held_out : HeldOut
        Its predictions for subjects that it was not trained on.
    metrics : dict
        As under ``models.NAME`` in ``metrics.json``.
    rivals : dict of str to HeldOut
        Other models' predictions for the same subjects.
    baseline : dict
        The metrics of a model without imaging, if there was one.
    """

    name: str
    outcome: Outcome
    held_out: HeldOut
    metrics: Mapping[str, Any]
    rivals: Mapping[str, HeldOut] = field(default_factory=dict)
    baseline: Mapping[str, Any] = field(default_factory=dict)

    @property
    def contrasted(self) -> list[int]:
        """The classes that get a curve against the rest. A number has none."""
        if not isinstance(self.outcome, Classes):
            return []
        return contrasted_classes(self.outcome)

    @property
    def first_repeat(self) -> HeldOut:
        """The rows that the first repeat scored. A mean over repeats would look better than any model is."""
        return self.held_out.take(self.held_out.is_tested[0])


def headline_performance(result: Evaluation) -> Performance:
    """That of a study's headline model, beside the study's other models."""
    study = result.study
    baseline = {}
    if study.baseline not in (None, study.headline):
        baseline = result.metrics["models"][study.baseline]
    return Performance(
        name=study.headline,
        outcome=study.design.outcome,
        held_out=study.held_out(study.headline),
        metrics=result.headline_metrics,
        rivals={name: study.held_out(name) for name in study.candidates if name != study.headline},
        baseline=baseline,
    )
