"""Whether more subjects would help: the same test folds, with parts of their training sets."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from eigenbrain.models.folds import assign_folds
from eigenbrain.study.design.design import Design
from eigenbrain.study.evaluation.splits import Fold, Folds
from eigenbrain.study.metrics.held_out import HeldOut
from eigenbrain.study.metrics.intervals import difference
from eigenbrain.study.metrics.tables import metric_table

#: Training sets are dealt into this many parts, and a point of the curve trains on some of them.
N_PARTS = 8
HALF = N_PARTS // 2
_POINTS = (1, 2, HALF, 6)
#: Persons are dealt to the parts in turn, so taking parts at even steps shares a small class out evenly.
_TURNS = (0, 4, 2, 6, 1, 5, 3, 7)
_LEAST_PERSONS = 10


def _smaller(design: Design, fold: Fold, n_parts: int) -> Fold:
    """A fold with some parts of its training set. A larger one holds every smaller one."""
    targets = design.targets.take(fold.train)
    seed = [design.plan.seed, fold.repeat, fold.number, 1]
    parts = assign_folds(targets.strata, targets.persons, N_PARTS, seed)
    return replace(fold, train=fold.train[np.isin(parts, _TURNS[:n_parts])])


def _can_train(design: Design, fold: Fold) -> bool:
    targets = design.targets.take(fold.train)
    return round(targets.n_persons) >= _LEAST_PERSONS and targets.is_learnable


def smaller_folds(design: Design, folds: Folds) -> dict[int, Folds]:
    """By number of parts, the smaller folds that can be trained on. There are none unless half can."""
    curve = {}
    for n_parts in _POINTS:
        smaller = [_smaller(design, fold, n_parts) for fold in folds.folds]
        if all(_can_train(design, fold) for fold in smaller):
            curve[n_parts] = replace(folds, folds=smaller)
    if HALF not in curve:
        return {}
    return curve


def _training_size(design: Design, folds: Folds) -> int:
    return round(np.mean([design.targets.take(fold.train).n_persons for fold in folds.folds]))


def learning_curve(
    design: Design, folds: Mapping[int, Folds], held_out: Mapping[int, HeldOut]
) -> dict[str, Any]:
    """The main metric at each training size, and the ``gain`` of the last doubling.

    Both mappings are by number of parts, and hold the whole training set too.
    """
    table = metric_table(design.outcome)
    points = {}
    draws = {}
    for n_parts in sorted(folds):
        measured = table.measure(held_out[n_parts], design.outcome)
        draws[n_parts] = measured.draws[table.main]
        points[n_parts] = {
            "persons": _training_size(design, folds[n_parts]),
            "value": measured.summary[table.main],
            "interval": measured.summary["intervals"][table.main],
        }
    gain = difference(
        draws[N_PARTS], draws[HALF], held_out[N_PARTS], design.fewest_persons, shares_training=True
    )
    gain |= {"from": points[HALF]["persons"], "to": points[N_PARTS]["persons"]}
    return {"metric": table.main, "points": list(points.values()), "gain": gain}
