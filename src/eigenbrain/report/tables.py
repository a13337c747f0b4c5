"""The report's tables, as text."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from eigenbrain.cohort.cohort import Cohort
from eigenbrain.data.inputs import Input
from eigenbrain.data.participants import Sheet
from eigenbrain.errors import by_reason, listing
from eigenbrain.models.outcomes import Classes
from eigenbrain.options.declaration import names_of
from eigenbrain.study.design.design import Design
from eigenbrain.study.evaluation.result import Evaluation
from eigenbrain.study.metrics.tables import METRIC_TITLES, metric_table, with_interval

_MOST_NAMED = 500
_MOST_LETTERS = 30
_CLASS = "class in this study"
_OF_USE = {
    "ppv": "The share of positive calls that are right",
    "npv": "The share of negative calls that are right",
    "calibration_slope": "1 is right. Below 1, predictions are too extreme; above 1, too cautious",
    "calibration_intercept": "0 is right. Below 0, predictions are too high on average; above 0, too low",
}
_OF_GROUPS = (
    "auc",
    "kappa",
    "balanced_accuracy",
    "sensitivity",
    "specificity",
    "brier",
    "r",
    "r2",
    "mae",
    "range_coverage",
)


@dataclass(frozen=True)
class Figures:
    """A cell that holds a figure, with its interval below it."""

    value: str
    interval: str


Row = Sequence[str | Figures]


@dataclass(frozen=True)
class Table:
    """A table without rows is not shown. The first cell of a row is its title."""

    header: Sequence[str]
    rows: Sequence[Row]


def count_persons(metrics: Mapping[str, Any]) -> int:
    """How many persons some metrics are of."""
    persons = metrics["persons"]
    if isinstance(persons, Mapping):
        return int(sum(persons.values()))
    return int(persons)


def _metric_cell(metrics: Mapping[str, Any], name: str) -> Figures:
    value, _, ends = with_interval(dict(metrics), name).partition(" ")
    return Figures(value, ends.strip("()"))


def _difference_cell(gap: Mapping[str, Any] | None) -> Figures:
    if gap is None:
        return Figures("-", "")
    low, high = gap["interval"]
    return Figures(f"{gap['difference']:+.3f}", f"{low:+.3f} to {high:+.3f}")


def _persons_cell(metrics: Mapping[str, Any]) -> Figures:
    persons = metrics["persons"]
    by_class = ""
    if isinstance(persons, Mapping):
        by_class = ", ".join(f"{count} {name}" for name, count in persons.items())
        if len(by_class) > _MOST_LETTERS:
            by_class = " + ".join(map(str, persons.values()))
    return Figures(str(count_persons(metrics)), by_class)


def metrics_table(
    heading: str, rows: Mapping[str, Mapping[str, Any]], *, shown: Collection[str] = (), counted: bool = False
) -> Table:
    """The metrics that any of the rows has, of those ``shown``. With ``counted``, their persons too.

    By default it shows all but those of ``use_table``.
    """
    shown = shown or METRIC_TITLES.keys() - _OF_USE
    names = [name for name in METRIC_TITLES if name in shown and any(name in each for each in rows.values())]
    header = [heading, *(METRIC_TITLES[name] for name in names)]
    if counted:
        header.insert(1, "Persons")
    body = []
    for title, metrics in rows.items():
        cells: list[str | Figures] = [title, *(_metric_cell(metrics, name) for name in names)]
        if counted:
            cells.insert(1, _persons_cell(metrics))
        body.append(cells)
    return Table(header, body)


def groups_table(heading: str, rows: Mapping[str, Mapping[str, Any]]) -> Table:
    """The leading metrics of some groups of persons."""
    return metrics_table(heading, rows, shown=_OF_GROUPS, counted=True)


def use_table(metrics: Mapping[str, Any]) -> Table:
    """One model's predictive values and calibration, and how to read each."""
    rows: list[Row] = [
        [METRIC_TITLES[name], _metric_cell(metrics, name), meaning]
        for name, meaning in _OF_USE.items()
        if name in metrics
    ]
    return Table(["Measure", "Value", "Meaning"], rows)


def subgroup_rows(metrics: Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
    """A model's metrics in each group of each column, under titles such as "age: under 70"."""
    by_column = dict(metrics.get("subgroups", {}))
    if not {"sex", "gender"} & {column.casefold() for column in by_column}:
        by_column["Sex"] = metrics.get("by_sex", {})
    return {
        f"{column}: {name}": each for column, groups in by_column.items() for name, each in groups.items()
    }


def comparisons_table(result: Evaluation) -> Table:
    """The headline model less each other model."""
    names = metric_table(result.design.outcome).compared
    rows: list[Row] = [
        [f"{pair['first']} − {pair['second']}", *(_difference_cell(pair.get(name)) for name in names)]
        for pair in result.metrics["comparisons"]
        if pair["first"] == result.study.headline
    ]
    return Table(["Paired difference", *(METRIC_TITLES[name] for name in names)], rows)


def pairs_table(models: Mapping[str, Mapping[str, Any]]) -> Table:
    """Each model's AUC between every two classes."""
    by_model = {
        model: metrics["pairwise_auc"] | {"intervals": metrics["intervals"]["pairwise_auc"]}
        for model, metrics in models.items()
        if "pairwise_auc" in metrics
    }
    pairs = next(iter(models.values())).get("pairwise_auc", {})
    rows = [[pair, *(_metric_cell(aucs, pair) for aucs in by_model.values())] for pair in pairs]
    return Table(["AUC between", *by_model], rows)


def inputs_table(result: Evaluation) -> Table:
    """Each input of the headline model alone, and what it adds to the others."""
    title = METRIC_TITLES[metric_table(result.design.outcome).added]
    rows = []
    for name, figures in result.headline_metrics.get("inputs", {}).items():
        summary = result.design.inputs[name].summary()
        n_persons = str(count_persons(figures["metrics_alone"]))
        rows.append(
            [name, summary, n_persons, _metric_cell(figures, "alone"), _metric_cell(figures, "added")]
        )
    return Table(["Input", "Holds", "Persons", f"{title} alone", f"Added {title}"], rows)


def _with_classes(sheet: Sheet, outcome: Classes) -> Sheet:
    names = {label: outcome.names[position] for label, position in outcome.positions.items()}
    labels = sheet.levels_as(str(outcome.column), list(names))
    return sheet.with_columns({_CLASS: np.array([names.get(label, label) for label in labels], dtype=object)})


def _by_class(cohort: Cohort, outcome: Classes) -> Cohort:
    """A cohort with a column of the outcome's own classes, which may merge the sheet's labels."""
    left_out = cohort.left_out
    if left_out is not None:
        left_out = replace(left_out, sheet=_with_classes(left_out.sheet, outcome))
    return replace(cohort, sheet=_with_classes(cohort.sheet, outcome), left_out=left_out)


def _persons_row(design: Design, headings: Sequence[str]) -> list[str]:
    if not design.counts:
        return ["Persons", str(design.n_persons)]
    return ["Persons", *(str(design.counts.get(heading, "-")) for heading in headings)]


def census_table(design: Design) -> Table:
    """Who took part, with the classes in the outcome's order; or with the spread of a number."""
    outcome = design.outcome
    named = [design.plan.person, *design.adjustment.covariate_names, *names_of(design.plan.with_)]
    columns = [name for name in named if name and design.cohort.sheet.first_named(name)]
    if isinstance(outcome, Classes):
        census = _by_class(design.cohort, outcome).census(_CLASS, design.adjustment.site, columns=columns)
    else:
        census = design.cohort.census(None, design.adjustment.site, columns=columns)
    order = [0, *(census.header.index(name, 1) for name in design.counts if name in census.header[1:])]
    order += [column for column in range(len(census.header)) if column not in order]
    rows = [[row[column] for column in order] for row in census.rows]
    if not design.counts and outcome.describe().casefold() != "age":  # The census has age in any case.
        low, median, high = np.quantile(design.targets.values, [0, 0.5, 1])
        rows.insert(1, [f"{outcome.describe()}: median (range)", f"{median:.4g} ({low:.4g} to {high:.4g})"])
    if design.n_persons < len(design.cohort):
        rows.insert(0, _persons_row(design, [census.header[column] for column in order[1:]]))
    return Table([census.header[column] for column in order], rows)


def reading_table(inputs: Mapping[str, Input]) -> Table:
    """What the reader took for what."""
    rows = [
        [name, choice.topic, choice.value, choice.basis]
        for name, measured in inputs.items()
        for choice in measured.choices
    ]
    if len(inputs) == 1:
        return Table(["", "Taken as", "Basis"], [row[1:] for row in rows])
    return Table(["Input", "", "Taken as", "Basis"], rows)


def exclusions_table(excluded: Iterable[tuple[str, str]]) -> Table:
    """Who was left out, by reason."""
    groups = by_reason(excluded)
    rows = [[reason, str(len(names)), listing(names, _MOST_NAMED)] for reason, names in groups.items()]
    return Table(["Left out because", "Count", "IDs"], rows)
