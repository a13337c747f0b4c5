"""Metrics of predicted classes, with or without an order."""

from itertools import combinations
from typing import Any

import numpy as np

from eigenbrain.arrays import Array, mean_present
from eigenbrain.models.outcomes import Classes, expected_stage
from eigenbrain.study.metrics import decisions
from eigenbrain.study.metrics.calibration import SCALES, class_calibration, decision_curve
from eigenbrain.study.metrics.correlations import rank_correlation
from eigenbrain.study.metrics.decisions import Confusion, confusion_of
from eigenbrain.study.metrics.held_out import HeldOut, Measured
from eigenbrain.study.metrics.intervals import Bounded, Scale, with_intervals
from eigenbrain.study.metrics.ranking import auc_draws, class_auc, pair_auc


def pair_name(first: object, second: object) -> str:
    """The key of two classes under ``pairwise_auc``."""
    return f"{first} vs {second}"


def _auc_scale(n_first: int, n_second: int) -> Bounded:
    # Near 1, an AUC varies as a share of twice the smaller side does (Hanley and McNeil 1982).
    return Bounded(2 * min(n_first, n_second))


def _class_scales(sizes: Array, label: int) -> dict[str, Scale]:
    n_members = sizes[label]
    n_others = sizes.sum() - n_members
    return {
        "auc": _auc_scale(n_members, n_others),
        "sensitivity": Bounded(n_members),
        "specificity": Bounded(n_others),
        "f1": Bounded(n_members),
    }


def _overall_scales(sizes: Array, positive: int | None) -> dict[str, Scale]:
    n_balanced = sizes[sizes > 0].min() * len(sizes)
    scales: dict[str, Scale] = {
        "auc": Bounded(n_balanced),
        "balanced_accuracy": Bounded(n_balanced),
        "accuracy": Bounded(sizes.sum()),
        "f1": Bounded(n_balanced),
        "brier": Bounded(sizes.sum()),
        "kappa": Bounded(sizes.sum(), lowest=-1),
        "spearman": Bounded(sizes.sum(), lowest=-1),
    }
    if positive is not None:
        scales |= _class_scales(sizes, positive)
    return scales


def _brier_draws(held_out: HeldOut) -> Array:
    """Half the squared error summed over classes, which for two is the usual Brier score."""
    truth = np.eye(held_out.estimates.shape[2])[held_out.observed]
    return held_out.mean(((held_out.estimates - truth) ** 2).sum(2) / 2)


def _draws_by_class(held_out: HeldOut, tables: Confusion) -> dict[str, Array]:
    """Classes x repeats x weightings, for the metrics that set one class against the rest."""
    n_classes = len(tables.by_repeat)
    if n_classes == 2:
        aucs = [auc_draws(held_out)] * 2
    else:
        aucs = [class_auc(held_out, label) for label in range(n_classes)]
    return {
        "auc": np.array(aucs),
        "sensitivity": tables.draws(decisions.sensitivities),
        "specificity": tables.draws(decisions.specificities),
        "f1": tables.draws(decisions.f1_scores),
    }


def _overall_draws(
    held_out: HeldOut, outcome: Classes, tables: Confusion, by_class: dict[str, Array]
) -> dict[str, Array]:
    draws = {
        "auc": by_class["auc"][0],
        "balanced_accuracy": by_class["sensitivity"].mean(0),
        "accuracy": tables.draws(decisions.accuracy),
    }
    if outcome.positive is None:
        draws["auc"] = mean_present(by_class["auc"], otherwise=np.nan)
        draws["f1"] = mean_present(by_class["f1"], otherwise=np.nan)
    else:
        draws |= {name: values[outcome.positive] for name, values in by_class.items()}
    draws["brier"] = _brier_draws(held_out.in_population())
    if outcome.kind == "ordered" and np.ptp(held_out.observed) > 0:
        draws["spearman"] = rank_correlation(held_out, expected_stage(held_out.scores), held_out.observed)
        draws["kappa"] = tables.draws(decisions.weighted_kappa)
    return draws


def _predictive_draws(held_out: HeldOut, tables: Confusion, positive: int) -> dict[str, Array]:
    values = tables.weighted(held_out.class_weights).draws(decisions.predictive_values)
    return {"ppv": values[positive], "npv": values[1 - positive]}


def _per_class(
    held_out: HeldOut, outcome: Classes, sizes: Array, by_class: dict[str, Array]
) -> dict[str, Any]:
    figures = {}
    for label, name in enumerate(outcome.names):
        draws = {metric: values[label] for metric, values in by_class.items()}
        figures[name] = with_intervals(draws, _class_scales(sizes, label), held_out)
    return figures


def _pairwise_aucs(held_out: HeldOut, outcome: Classes, sizes: Array) -> dict[str, Any]:
    draws = {}
    scales = {}
    for first, second in combinations(np.flatnonzero(sizes).tolist(), 2):
        name = pair_name(outcome.names[first], outcome.names[second])
        draws[name] = pair_auc(held_out, first, second)
        scales[name] = _auc_scale(sizes[first], sizes[second])
    return with_intervals(draws, scales, held_out)


def use_of_classes(held_out: HeldOut, outcome: Classes) -> dict[str, Any]:
    """The positive class's calibration and decision curve; of several classes, each one's calibration."""
    population = held_out.in_population()
    if outcome.positive is None:
        by_class = {
            name: with_intervals(class_calibration(population, label), SCALES, held_out)
            for label, name in enumerate(outcome.names)
        }
        return {"per_class": by_class}
    figures = with_intervals(class_calibration(population, outcome.positive), SCALES, held_out)
    return figures | {"decision_curve": decision_curve(population, outcome.positive)}


def measure_classes(held_out: HeldOut, outcome: Classes) -> Measured:
    """All metrics. One that cannot be computed is left out."""
    tables = confusion_of(held_out, outcome)
    confusion = tables.by_weighting[..., 0].round(9)
    # A subgroup can hold some of a person's rows, who then still counts as one.
    sizes = np.bincount(held_out.observed, held_out.weights[:, 0] * held_out.is_scored, len(outcome.names))
    sizes = np.ceil(sizes - 1e-6).astype(int)
    by_class = _draws_by_class(held_out, tables)
    draws = _overall_draws(held_out, outcome, tables, by_class)
    scales = _overall_scales(sizes, outcome.positive)
    if outcome.positive is not None and sizes.all():
        draws |= _predictive_draws(held_out, tables, outcome.positive)
        n_called = confusion.sum(0).clip(1)
        scales |= {"ppv": Bounded(n_called[outcome.positive]), "npv": Bounded(n_called[1 - outcome.positive])}
    summary = with_intervals(draws, scales, held_out)
    summary["persons"] = dict(zip(outcome.names, sizes.tolist()))
    summary["confusion"] = {
        name: dict(zip(outcome.names, row)) for name, row in zip(outcome.names, confusion.tolist())
    }
    if outcome.positive is None:
        summary["per_class"] = _per_class(held_out, outcome, sizes, by_class)
    if len(outcome.names) > 2:
        pairs = _pairwise_aucs(held_out, outcome, sizes)
        summary["intervals"]["pairwise_auc"] = pairs.pop("intervals")
        summary["pairwise_auc"] = pairs
    return Measured(summary, draws)
