"""A saved model on a labelled cohort that it never saw."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from eigenbrain.cohort.cohort import Cohort
from eigenbrain.cohort.nouns import person_noun
from eigenbrain.errors import listing
from eigenbrain.options.plan import Plan
from eigenbrain.study.design.design import Design
from eigenbrain.study.design.units import fixed_held_out
from eigenbrain.study.display import metrics_frame, notebook_html
from eigenbrain.study.evaluation.result import METRICS, PREDICTIONS, frame_bytes, json_bytes
from eigenbrain.study.evaluation.summary import figures_by_group
from eigenbrain.study.evaluation.verdict import model_verdict
from eigenbrain.study.metrics.held_out import HeldOut
from eigenbrain.study.metrics.tables import measure_model, with_interval
from eigenbrain.study.prediction.result import Prediction, apply_model
from eigenbrain.study.provenance import run_record
from eigenbrain.study.trained.model import TrainedModel
from eigenbrain.study.validation.design import check_unseen, validation_design
from eigenbrain.study.validation.differences import LARGE, imaging_shifts, trait_differences

#: The options of a plan that a validation takes.
OPTIONS = ("label", "target", "classes", "site", "by", "seed")


def _calibration(metrics: dict[str, Any]) -> list[str]:
    ideals = {"calibration_slope": 1, "calibration_intercept": 0}
    figures = [
        f"{name.removeprefix('calibration_')} {with_interval(metrics, name)}, ideally {ideal}"
        for name, ideal in ideals.items()
        if name in metrics
    ]
    if not figures:
        return []
    return [f"Its calibration has {'; and '.join(figures)}."]


@dataclass(frozen=True, repr=False, kw_only=True)
class Validation:
    """What ``validate`` returns. Printing it gives the verdict.

    Attributes
    ----------
    metrics : dict
        The content of ``metrics.json``: as for ``evaluate``, with ``cohorts`` for how the two differ.
    predictions : DataFrame
        A row for each scan: the columns of ``predict``, with the true ``label`` or ``observed`` value.
    prediction : Prediction
        What ``predict`` makes of the same scans.
    overlap : str
        What the search for training subjects found, or that it could not be made.
    """

    design: Design
    prediction: Prediction
    overlap: str
    #: The model's file, if it came from one.
    model_file: str | None = None

    @property
    def model(self) -> TrainedModel:
        """The model that was tested."""
        return self.prediction.model

    @cached_property
    def held_out(self) -> HeldOut:
        """The predictions, as metrics take them."""
        outputs = self.prediction.outputs
        return fixed_held_out(
            self.design, scores=outputs.scores, estimates=outputs.estimates, guesses=outputs.guesses
        )

    @cached_property
    def model_metrics(self) -> dict[str, Any]:
        """The model's part of ``metrics``."""
        summary = measure_model(self.held_out, self.design.outcome).summary
        return summary | figures_by_group(self.design, self.held_out)

    @property
    def n_flagged(self) -> int:
        """How many scans ``predict`` would flag. All of them count in the metrics."""
        return sum(map(bool, self.prediction.flags))

    @cached_property
    def metrics(self) -> dict[str, Any]:
        """The content of ``metrics.json``."""
        design = self.design
        options = {name: getattr(design.plan, name) for name in (*OPTIONS, "person")}
        notes = [*self.prediction.notes, self.overlap]
        cohorts = {
            "training_persons": self.model.n_persons,
            "traits": trait_differences(self.model, design),
            "imaging_shift": imaging_shifts(self.model, design),
            "flagged_scans": self.n_flagged,
        }
        return {
            "headline": self.model.name,
            **design.outcome.summary(),
            "models": {self.model.name: self.model_metrics},
            "cohorts": cohorts,
            **run_record(design, "validate", options, notes, model=self.model_file or "model"),
        }

    @cached_property
    def predictions(self) -> Any:
        """A DataFrame with a row for each scan."""
        table = self.prediction.predictions.copy()
        [(name, truth)] = self.design.outcome.observed_columns(self.design.targets.values).items()
        table.insert(table.columns.get_loc("predicted"), name, truth)
        return table

    def _differences(self) -> list[str]:
        cohorts = self.metrics["cohorts"]
        names = [
            row["name"] for row in cohorts["traits"] if abs(row.get("standardised_difference", 1)) >= LARGE
        ]
        for name, shift in cohorts["imaging_shift"].items():
            if shift["median"] >= max(LARGE, 3 * shift["by_chance"]):
                names.append(f"the values of {name}")
        sentences = []
        if names:
            sentences.append(f"This cohort differs from the training set in {listing(dict.fromkeys(names))}.")
        if self.n_flagged:
            n_scans = len(self.design.cohort)
            sentences.append(f"{self.n_flagged} of {n_scans} scans are flagged, and count in these figures.")
        return sentences

    def verdict(self) -> list[str]:
        """The result in plain sentences."""
        metrics = self.model_metrics
        noun = person_noun(self.design.cohort.inputs.values())
        lines = model_verdict(self.model.name, self.design.outcome, metrics, self.design.n_persons, noun)
        return [*lines, *_calibration(metrics), *self._differences(), self.overlap]

    def files(self) -> dict[str, bytes]:
        """The content of the table and of ``metrics.json``, by file name."""
        return {PREDICTIONS: frame_bytes(self.predictions), METRICS: json_bytes(self.metrics)}

    def __repr__(self) -> str:
        return "\n".join(self.verdict())

    def _repr_html_(self) -> str:
        return notebook_html(self.verdict(), metrics_frame(self.metrics["models"]))


def validate_model(model: TrainedModel, cohort: Cohort, plan: Plan, model_file: str | None) -> Validation:
    """Nothing is fitted: the model, its threshold and its calibration stay as they were saved."""
    design = validation_design(model, cohort, plan)
    overlap = check_unseen(model, design.cohort)
    prediction = apply_model(model, design.cohort)
    return Validation(design=design, prediction=prediction, overlap=overlap, model_file=model_file)
