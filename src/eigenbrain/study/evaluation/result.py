"""The result of ``evaluate``, and its tables."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from eigenbrain.data.id_column import ID
from eigenbrain.formats.tables.writing import table_bytes
from eigenbrain.study.design.design import Design
from eigenbrain.study.display import metrics_frame, notebook_html
from eigenbrain.study.evaluation.explanation import Explanation, explain_study
from eigenbrain.study.evaluation.runs import MAIN, SITES, Study
from eigenbrain.study.evaluation.summary import summarise
from eigenbrain.study.evaluation.verdict import verdict
from eigenbrain.study.metrics.tables import beats_chance
from eigenbrain.study.pictures.class_graphs import ClassGraphs, class_graphs
from eigenbrain.study.pictures.entropy import EntropyViews, entropy_views
from eigenbrain.study.provenance import provenance

PREDICTIONS = "predictions.tsv"
BY_SITE = "predictions_by_site.tsv"
METRICS = "metrics.json"
PATTERN = "pattern.tsv"


def frame_bytes(frame: Any) -> bytes:
    """A DataFrame as a TSV file."""
    return table_bytes(list(frame.columns), zip(*(frame[name].tolist() for name in frame.columns)))


def json_bytes(content: dict[str, Any]) -> bytes:
    """Plain data as a JSON file."""
    return (json.dumps(content, indent=1, allow_nan=False, ensure_ascii=False) + "\n").encode()


@dataclass(frozen=True, repr=False)
class Evaluation:
    """What ``evaluate`` returns. Printing it gives the verdict.

    Attributes
    ----------
    metrics : dict
        The content of ``metrics.json``.
    predictions : DataFrame
        A row for each model, repeat and scan, from the fold that held the scan out.
    predictions_by_site : DataFrame or None
        The same with each site held out.
    pattern : DataFrame or None
        The headline model's activation pattern, with a row for each feature of each imaging input.
    """

    study: Study

    @property
    def design(self) -> Design:
        """Who took part, with what outcome."""
        return self.study.design

    @cached_property
    def metrics(self) -> dict[str, Any]:
        """The content of ``metrics.json``."""
        return summarise(self.study) | provenance(self.study)

    @property
    def headline_metrics(self) -> dict[str, Any]:
        """The metrics of the model that was named first."""
        return dict(self.metrics["models"][self.study.headline])

    @cached_property
    def predictions(self) -> Any:
        """A DataFrame of held-out predictions."""
        return self._predictions(MAIN)

    @cached_property
    def predictions_by_site(self) -> Any:
        """The predictions with each site held out, or None without sites."""
        if SITES not in self.study.runs:
            return None
        return self._predictions(SITES)

    def _predictions(self, run: str) -> Any:
        design = self.design
        assignment = self.study.runs[run].folds.assignment
        repeats, rows = np.nonzero(assignment >= 0)
        sessions = design.cohort.sessions
        tables = []
        for model in self.study.candidates:
            held_out = self.study.held_out(model, run)
            columns: dict[str, Any] = {ID: design.cohort.ids[rows]}
            if sessions is not None:
                columns["session"] = sessions[rows]
            columns |= {
                "model": model,
                "repeat": repeats,
                "fold": assignment[repeats, rows],
            }
            columns |= design.outcome.observed_columns(held_out.observed[rows])
            columns |= design.outcome.predicted_columns(
                held_out.scores[repeats, rows],
                held_out.estimates[repeats, rows],
                held_out.guesses[repeats, rows],
            )
            if run == SITES and design.sites is not None:
                columns["site"] = design.sites[rows]
            tables.append(pd.DataFrame(columns))
        return pd.concat(tables, ignore_index=True)

    @cached_property
    def explanation(self) -> Explanation | None:
        """What drives the headline model, if it reads imaging."""
        return explain_study(self.study)

    @cached_property
    def pattern(self) -> Any:
        """The headline model's activation pattern as a DataFrame, or None if it reads no imaging."""
        if self.explanation is None:
            return None
        return self.explanation.table()

    @cached_property
    def class_graphs(self) -> ClassGraphs | None:
        """The numbers behind the pictures of each class's graph, where they apply."""
        return class_graphs(self.design)

    @cached_property
    def entropy_views(self) -> EntropyViews | None:
        """The numbers behind the pictures of the entropy kernel, where they apply."""
        return entropy_views(self.design)

    @property
    def beats_chance(self) -> bool:
        """Whether the headline model's interval lies above chance."""
        return beats_chance(self.design.outcome, self.headline_metrics)

    def verdict(self) -> list[str]:
        """The result in plain sentences."""
        return verdict(self.study, self.headline_metrics)

    def files(self) -> dict[str, bytes]:
        """The content of the tables and of ``metrics.json``, by file name."""
        tables = {PREDICTIONS: self.predictions, BY_SITE: self.predictions_by_site, PATTERN: self.pattern}
        files = {name: frame_bytes(table) for name, table in tables.items() if table is not None}
        return files | {METRICS: json_bytes(self.metrics)}

    def __repr__(self) -> str:
        return "\n".join(self.verdict())

    def _repr_html_(self) -> str:
        return notebook_html(self.verdict(), metrics_frame(self.metrics["models"]))
