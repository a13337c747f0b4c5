"""The table of metrics for each kind of outcome."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from eigenbrain.arrays import Array
from eigenbrain.models.outcomes import Outcome, OutcomeKind
from eigenbrain.study.metrics.classes import measure_classes
from eigenbrain.study.metrics.continuous import measure_continuous, r2_draws, r_draws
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
    "f1": "F1",
    "brier": "Brier score",
    "r": "r",
    "r2": "R²",
    "mae": "MAE",
    "rmse": "RMSE",
    "error_slope": "Error slope",
    "range_coverage": "Range coverage",
    "added_auc": "Added AUC",
    "added_r2": "Added R²",
    "p_value": "p",
}


@dataclass(frozen=True, kw_only=True)
class MetricTable:
    """How predictions of one kind of outcome are judged."""

    measure: Callable[[HeldOut, Any], Measured]
    #: The metric that the verdict and the permutations test, its draws, and its value without any signal.
    main: str
    main_draws: Callable[[HeldOut], Array]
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
    main="auc",
    main_draws=auc_draws,
    chance=0.5,
    added="auc",
    added_draws=auc_draws,
    chance_added=0.5,
    compared=("auc", "balanced_accuracy"),
    pooling_note="The folds lack classes, so AUC pools their scores, which hold no class prior.",
)
_CONTINUOUS = MetricTable(
    measure=measure_continuous,
    main="r",
    main_draws=r_draws,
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


def with_interval(metrics: dict[str, Any], name: str) -> str:
    """A metric as text, such as ``0.912 (0.850 to 0.960)``; a dash if it does not apply."""
    if name not in metrics:
        return "-"
    ends = metrics["intervals"].get(name)
    if ends is None:
        return f"{metrics[name]:.3g}"
    style = "+.3f" if name.startswith("added") else ".3f"
    return f"{metrics[name]:{style}} ({ends[0]:{style}} to {ends[1]:{style}})"
