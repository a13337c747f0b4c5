"""The table of metrics for each kind of outcome."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from eigenbrain.arrays import Array
from eigenbrain.models.outcomes import Outcome, OutcomeKind
from eigenbrain.study.metrics.classes import measure_classes, use_of_classes
from eigenbrain.study.metrics.continuous import fair_r_draws, measure_continuous, r2_draws, use_of_numbers
from eigenbrain.study.metrics.held_out import HeldOut, Measured
from eigenbrain.study.metrics.ranking import auc_draws

#: Every figure that a table of models can show, in order.
METRIC_TITLES = {
    "auc": "AUC",
    "spearman": "Spearman's ρ",
    "kappa": "Weighted κ",
    "balanced_accuracy": "Balanced accuracy",
    "accuracy": "Accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
    "f1": "F1",
    "brier": "Brier score",
    "r": "r",
    "r2": "R²",
    "mae": "MAE",
    "rmse": "RMSE",
    "error_slope": "Error slope",
    "range_coverage": "Range coverage",
    "calibration_slope": "Calibration slope",
    "calibration_intercept": "Calibration intercept",
    "added_auc": "Added AUC",
    "added_r2": "Added R²",
    "p_value": "p",
}


@dataclass(frozen=True, kw_only=True)
class MetricTable:
    """How predictions of one kind of outcome are judged."""

    measure: Callable[[HeldOut, Any], Measured]
    #: What only a model as a whole is measured by, and not each subgroup: calibration and net benefit.
    measure_use: Callable[[HeldOut, Any], dict[str, Any]]
    #: The metric of the verdict, the draws by which permutations test it, and its value without any signal.
    main: str
    tested_draws: Callable[[HeldOut], Array]
    chance: float
    #: The metric in which an input adds to others, its draws, and its value without any signal.
    added: str
    added_draws: Callable[[HeldOut], Array]
    chance_added: float
    #: The metrics in which models are compared.
    compared: tuple[str, ...]
    pooling_note: str


_CLASSES = MetricTable(
    measure=measure_classes,
    measure_use=use_of_classes,
    main="auc",
    tested_draws=auc_draws,
    chance=0.5,
    added="auc",
    added_draws=auc_draws,
    chance_added=0.5,
    compared=("auc", "balanced_accuracy"),
    pooling_note="The folds lack classes, so AUC pools their scores, which hold no class prior.",
)
_CONTINUOUS = MetricTable(
    measure=measure_continuous,
    measure_use=use_of_numbers,
    main="r",
    tested_draws=fair_r_draws,
    chance=0.0,
    added="r2",
    added_draws=r2_draws,
    chance_added=0.0,
    compared=("r", "mae"),
    pooling_note="Each fold holds one person, so r pools scores without their fold's mean and scale.",
)
_TABLES: dict[OutcomeKind, MetricTable] = {
    "classes": _CLASSES,
    "ordered": replace(_CLASSES, compared=("auc", "spearman", "kappa", "balanced_accuracy")),
    "continuous": _CONTINUOUS,
}


def metric_table(outcome: Outcome) -> MetricTable:
    """The table of an outcome."""
    return _TABLES[outcome.kind]


def beats_chance(outcome: Outcome, metrics: dict[str, Any]) -> bool:
    """Whether the interval of a model's main metric lies above chance."""
    table = metric_table(outcome)
    return table.main in metrics and bool(metrics["intervals"][table.main][0] > table.chance)


def joined(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    """Two sets of metrics as one, with the dicts that both hold, such as ``intervals``, joined too."""
    shared = {key: joined(first[key], second[key]) for key in first.keys() & second.keys()}
    return first | second | shared


def measure_model(held_out: HeldOut, outcome: Outcome) -> Measured:
    """Every metric of one model, with its calibration and decision curve."""
    table = metric_table(outcome)
    measured = table.measure(held_out, outcome)
    return replace(measured, summary=joined(measured.summary, table.measure_use(held_out, outcome)))


def with_interval(metrics: dict[str, Any], name: str) -> str:
    """A metric as text, such as ``0.912 (0.850 to 0.960)``; a dash if it does not apply."""
    if name not in metrics:
        return "-"
    ends = metrics["intervals"].get(name)
    if ends is None:
        return f"{metrics[name]:.3g}"
    style = "+.3f" if name.startswith("added") else ".3f"
    return f"{metrics[name]:{style}} ({ends[0]:{style}} to {ends[1]:{style}})"
