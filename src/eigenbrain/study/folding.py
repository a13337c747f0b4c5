"""Dealing a design's persons into the folds of a scheme."""

import numpy as np

from eigenbrain.arrays import Array, natural_key
from eigenbrain.errors import InputError
from eigenbrain.models.folds import assign_folds
from eigenbrain.models.targets import LEAST_A_CLASS
from eigenbrain.study.design import Design
from eigenbrain.study.splits import Fold, Folds, Scheme


def _given_folds(design: Design, scheme: Scheme) -> list[Fold]:
    persons = design.targets.persons
    ids = design.cohort.ids
    if scheme.kind == "site" and design.sites is not None:
        values = design.sites
    else:
        values = design.cohort.sheet.categories(str(scheme.column))
    empty_rows = np.flatnonzero(values == "")
    if empty_rows.size:
        raise InputError(
            f"The column {scheme.column} has no value", "Fill it in.", subject=ids[empty_rows[0]]
        )
    # A person scanned at two sites is tested with the first, and trains for neither.
    first_values = values[np.unique(persons, return_index=True)[1][persons]]
    split_rows = np.flatnonzero(values != first_values)
    if scheme.kind == "column" and split_rows.size:
        row = split_rows[0]
        cause = (
            f"The column {scheme.column} puts this person in the folds {first_values[row]} and {values[row]}"
        )
        raise InputError(cause, "Keep each person in one fold.", subject=ids[row])
    folds = []
    for number, name in enumerate(sorted(set(first_values.tolist()), key=natural_key)):
        train = np.flatnonzero(~np.isin(persons, persons[values == name]))
        folds.append(Fold(0, number, train=train, test=np.flatnonzero(first_values == name), name=name))
    return folds


def _require_enough_for(design: Design, scheme: Scheme) -> None:
    """Each class needs a person for every fold, and so does a cohort without classes."""
    counts = design.counts
    if not counts:
        if design.n_persons < scheme.n_folds:
            cause = f"There are {design.n_persons} persons, too few for {scheme.n_folds} folds"
            raise InputError(cause, "Try `--cv loo`.")
        return
    smallest = min(counts, key=counts.__getitem__)
    size = counts[smallest]
    if size < scheme.n_folds:
        remedy = "Try --classes without it."
        if size > LEAST_A_CLASS:
            remedy = f"Try `--cv {scheme.n_repeats}x{size}`, `--cv loo`, or --classes without it."
        raise InputError(
            f"The class {smallest} has {size} persons, too few for {scheme.n_folds} folds", remedy
        )


def _dealt_folds(design: Design, scheme: Scheme) -> list[Fold]:
    _require_enough_for(design, scheme)
    targets = design.targets
    folds = []
    for repeat in range(scheme.n_repeats):
        numbers = targets.persons
        if scheme.kind == "stratified":
            numbers = assign_folds(
                targets.strata, targets.persons, scheme.n_folds, [design.plan.seed, repeat]
            )
        for number in range(numbers.max() + 1):
            train = np.flatnonzero(numbers != number)
            folds.append(
                Fold(repeat, number, train=train, test=np.flatnonzero(numbers == number), name=str(number))
            )
    return folds


def _is_pooled(scheme: Scheme, folds: list[Fold], values: Array) -> bool:
    n_in_mixed_folds = sum(len(fold.test) for fold in folds if len(np.unique(values[fold.test])) > 1)
    if (
        scheme.kind == "site"
    ):  # A site's scores are never compared with another's while any can be scored alone.
        return n_in_mixed_folds == 0
    return 2 * n_in_mixed_folds < scheme.n_repeats * len(values)


def make_folds(design: Design, scheme: Scheme, skip_untrainable: bool = False) -> Folds:
    """The folds of a scheme. One that leaves too few persons to train on is refused, or else skipped."""
    folds = _given_folds(design, scheme) if scheme.column else _dealt_folds(design, scheme)
    usable = []
    for fold in folds:
        training = design.targets.take(fold.train)
        if training.is_learnable:
            usable.append(fold)
        elif not skip_untrainable:
            held_out = f"{scheme.column} {fold.name}" if scheme.column else "a fold"
            cause = f"With {held_out} held out, {design.outcome.shortfall(training)}"
            raise InputError(cause, "Choose another --cv, or leave a small class out with --classes.")
    return Folds(
        scheme, usable, n_rows=len(design.cohort), pooled=_is_pooled(scheme, usable, design.targets.values)
    )
