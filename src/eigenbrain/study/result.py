"""The result of ``evaluate``, and its tables."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from eigenbrain.arrays import Array
from eigenbrain.data.participants import ID
from eigenbrain.errors import listing
from eigenbrain.formats.writing import table_bytes
from eigenbrain.study.design import COVARIATES, Design
from eigenbrain.study.evaluation import MAIN, SITES, Study, summarise
from eigenbrain.study.patterns import Explanation
from eigenbrain.study.pictures import ClassGraphs, EntropyViews, class_graphs, entropy_views
from eigenbrain.study.provenance import provenance

PREDICTIONS, BY_SITE, METRICS, PATTERN = (
    "predictions.tsv",
    "predictions_by_site.tsv",
    "metrics.json",
    "pattern.tsv",
)
METRIC_TITLES = {
    "auc": "AUC",
    "balanced_accuracy": "Balanced accuracy",
    "accuracy": "Accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "f1": "F1",
    "brier": "Brier score",
    "added_auc": "Added AUC",
    "p_value": "p",
}


def prediction_columns(
    classes: Sequence[Any], positive: int | None, scores: Array, probabilities: Array
) -> dict[str, Any]:
    """The columns that every table of predictions ends with, from rows x classes arrays."""
    return {
        "predicted": np.array(classes, dtype=object)[probabilities.argmax(1)],
        **({} if positive is None else {"score": scores[:, positive]}),
        **{f"probability_{name}": column for name, column in zip(classes, probabilities.T)},
    }


def frame_bytes(frame: Any) -> bytes:
    return table_bytes(list(frame.columns), zip(*(frame[name].tolist() for name in frame.columns)))


def with_interval(metrics: dict[str, Any], name: str) -> str:
    """A metric as text, such as ``0.912 (0.850 to 0.960)``; a dash if it does not apply."""
    if name not in metrics:
        return "-"
    ends = metrics["intervals"].get(name)
    if ends is None:
        return f"{metrics[name]:.3g}"
    style = "+.3f" if name == "added_auc" else ".3f"
    return f"{metrics[name]:{style}} ({ends[0]:{style}} to {ends[1]:{style}})"


@dataclass(frozen=True, repr=False)
class Evaluation:
    """``metrics`` is the content of ``metrics.json``, and ``predictions`` a DataFrame of held-out rows."""

    study: Study

    @property
    def design(self) -> Design:
        return self.study.design

    @cached_property
    def metrics(self) -> dict[str, Any]:
        return summarise(self.study) | provenance(self.study)

    @cached_property
    def explanation(self) -> Explanation | None:
        return self.study.explanation()

    @cached_property
    def class_graphs(self) -> ClassGraphs | None:
        return (
            None
            if self.design.cohort.description.without_voxels().kind == "graphs"
            else class_graphs(self.design)
        )

    @cached_property
    def entropy_views(self) -> EntropyViews | None:
        return (
            None
            if self.design.cohort.description.without_voxels().kind == "regional"
            else entropy_views(self.design)
        )

    @property
    def headline_metrics(self) -> dict[str, Any]:
        return dict(self.metrics["models"][self.study.headline])

    @cached_property
    def predictions(self) -> Any:
        return self._predictions(MAIN)

    @cached_property
    def predictions_by_site(self) -> Any:
        """Predictions with each site held out, or None without sites."""
        return self._predictions(SITES) if SITES in self.study.runs else None

    def _predictions(self, which: str) -> Any:
        design, run, parts = self.design, self.study.runs[which], []
        repeats, rows = np.nonzero(run.folds.assignment >= 0)
        for name in self.study.candidates:
            scores, probabilities = (
                run.gathered(name, what)[repeats, rows] for what in ("scores", "probabilities")
            )
            columns = {ID: design.cohort.ids[rows], "model": name, "repeat": repeats}
            columns |= {
                "fold": run.folds.assignment[repeats, rows],
                "label": np.take(design.classes, design.labels[rows]),
            }
            columns |= prediction_columns(design.classes, design.positive, scores, probabilities)
            if which == SITES and design.sites is not None:
                columns["site"] = design.sites[rows]
            parts.append(pd.DataFrame(columns))
        return pd.concat(parts, ignore_index=True)

    @property
    def explained_classes(self) -> list[int]:
        design = self.design
        return list(range(len(design.classes))) if design.positive is None else [design.positive]

    @cached_property
    def pattern(self) -> Any:
        """The headline model's activation pattern as a DataFrame, or None if it reads no imaging."""
        if (found := self.explanation) is None:
            return None
        titles = [
            "region",
            "other_region"
            if self.design.cohort.description.without_voxels().kind == "connectomes"
            else "feature",
        ]
        names = pd.DataFrame(found.names, columns=titles)
        parts = [
            names.assign(
                **{"class": self.design.classes[c]}, change=found.pattern[c], stability=found.stability[c]
            )
            for c in self.explained_classes
        ]
        return pd.concat(parts, ignore_index=True)

    @property
    def beats_chance(self) -> bool:
        return bool(self.headline_metrics["intervals"]["auc"][0] > 0.5)

    def verdict(self) -> list[str]:
        """The result in plain sentences."""
        design, name = self.design, self.study.headline
        own, classes = self.headline_metrics, design.classes
        task = f"the classes {listing(classes)} apart"
        if design.positive is not None:
            task = f"{classes[design.positive]} (the positive class) from {classes[1 - design.positive]}"
        low, high = own["intervals"]["auc"]
        lines = [
            f"The model {name} tells {task} with AUC {own['auc']:.3f} "
            f"(95% interval {low:.3f} to {high:.3f}), "
            f"in {design.persons.max() + 1} persons."
            + ("" if self.beats_chance else " That is not shown to be better than chance (0.5).")
        ]
        if "p_value" in own:
            lines.append(
                f"Against {design.plan.permutations} permutations of the labels, p = {own['p_value']:.3g}."
            )
        if "added_auc" in own:
            adds = "adds" if own["imaging_adds"] else "is not shown to add anything"
            lines.append(
                f"Imaging {adds} to {listing(design.covariates.names)}, which alone give AUC "
                f"{own['covariates_auc']:.3f}: the added AUC is {with_interval(own, 'added_auc')}."
            )
        elif (
            COVARIATES not in self.study.candidates
            and design.cohort.description.without_voxels().kind != "graphs"
        ):
            lines.append(
                "No covariate or site was given, so this does not show that imaging adds to age, sex or site."
            )
        if "auc" in own.get("held_out_sites", {}) and design.plan.cv != "site":
            lines.append(f"With each site held out, AUC is {with_interval(own['held_out_sites'], 'auc')}.")
        return lines

    def files(self) -> dict[str, bytes]:
        """The tables and ``metrics.json``, by file name."""
        tables = {PREDICTIONS: self.predictions, BY_SITE: self.predictions_by_site, PATTERN: self.pattern}
        text = json.dumps(self.metrics, indent=1, allow_nan=False, ensure_ascii=False) + "\n"
        return {name: frame_bytes(t) for name, t in tables.items() if t is not None} | {
            METRICS: text.encode()
        }

    def __repr__(self) -> str:
        return "\n".join(self.verdict())
