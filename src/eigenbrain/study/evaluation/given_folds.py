"""Folds that the user gives: as a column of the sheet, or as a scikit-learn splitter."""

import warnings
from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np
from sklearn.model_selection import PredefinedSplit

from eigenbrain.arrays import Array, natural_key
from eigenbrain.errors import InputError, listing
from eigenbrain.study.design.design import Design
from eigenbrain.study.evaluation.splits import Fold, Scheme

_TRAIN_WORDS = {"train", "training"}
_TEST_WORDS = {"test", "testing"}
#: Beyond one split for each person.
_MOST_SPLITS = 1000


def _fold_names(design: Design, scheme: Scheme) -> Array:
    if scheme.kind == "site" and design.sites is not None:
        return design.sites
    values = design.cohort.sheet.categories(str(scheme.column))
    empty_rows = np.flatnonzero(values == "")
    if empty_rows.size:
        subject = design.cohort.ids[empty_rows[0]]
        raise InputError(f"The column {scheme.column} has no value", "Fill it in.", subject=subject)
    return values


def _names_to_test(names: list[str], column: str | None) -> list[str]:
    """All of a column's folds, or only the test set where the column says which rows train."""
    words = {name.casefold() for name in names}
    if not words & _TRAIN_WORDS:
        return names
    if len(names) != 2 or not words & _TEST_WORDS:
        cause = f"The column {column} holds {listing(names)}, so it is unclear which rows to test"
        raise InputError(cause, "Mark each row train or test. Tuning needs no validation set.")
    return [name for name in names if name.casefold() in _TEST_WORDS]


def column_folds(design: Design, scheme: Scheme) -> list[Fold]:
    """A fold for each site, or for each value of the scheme's column."""
    persons = design.targets.persons
    values = _fold_names(design, scheme)
    # A person scanned at two sites is tested with the first, and trains for neither.
    first_values = values[np.unique(persons, return_index=True)[1][persons]]
    names = sorted(set(first_values.tolist()), key=natural_key)
    if scheme.kind == "column":
        split_rows = np.flatnonzero(values != first_values)
        if split_rows.size:
            row = split_rows[0]
            cause = (
                f"The column {scheme.column} puts this person in the folds "
                f"{first_values[row]} and {values[row]}"
            )
            raise InputError(cause, "Keep each person in one fold.", subject=design.cohort.ids[row])
        names = _names_to_test(names, scheme.column)
    folds = []
    for number, name in enumerate(names):
        train = np.flatnonzero(~np.isin(persons, persons[values == name]))
        folds.append(Fold(0, number, train=train, test=np.flatnonzero(first_values == name), name=name))
    return folds


def _splits(design: Design, given: Any) -> tuple[Iterable[Any], Array]:
    """The splits, and for each row that they count, its row in the design; -1 if it has no outcome."""
    order = np.argsort(design.given_rows)
    if hasattr(given, "split") and not isinstance(given, PredefinedSplit):
        targets = design.targets.take(order)
        return given.split(np.zeros((len(order), 1)), targets.values, targets.persons), order
    rows = np.full(design.n_given, -1)
    rows[design.given_rows] = np.arange(len(order))
    if isinstance(given, PredefinedSplit):
        return given.split(), rows
    return given, rows


def _row_pairs(design: Design, given: Any) -> list[list[Array]]:
    """The training and test rows of each split, as rows of the design."""
    limit = design.n_persons + _MOST_SPLITS
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The groups parameter is ignored")
            splits, rows = _splits(design, given)
            pairs = [
                (rows[np.asarray(train)], rows[np.asarray(test)]) for train, test in islice(splits, limit + 1)
            ]
    except (TypeError, ValueError, IndexError) as error:
        remedy = "Give a scikit-learn splitter, or pairs of training and test rows that count from 0."
        raise InputError(f"--cv gives no usable splits: {str(error).rstrip('.')}", remedy) from error
    if not 0 < len(pairs) <= limit:
        raise InputError(f"--cv must give from 1 to {limit} splits", "A generator can be used only once.")
    return [[np.unique(side[side >= 0]) for side in pair] for pair in pairs]


def _require_persons_apart(design: Design, train: Array, test: Array) -> None:
    persons = design.targets.persons
    leaked = test[np.isin(persons[test], persons[train])]
    if leaked.size:
        raise InputError(
            "A split of --cv both trains on this person and tests them",
            "Use a splitter that takes groups, such as StratifiedGroupKFold; it is given the persons.",
            subject=design.cohort.ids[leaked[0]],
        )


def splitter_folds(design: Design, given: Any) -> list[Fold]:
    """A splitter's folds. A new repeat starts where a row is tested again."""
    folds: list[Fold] = []
    repeat = 0
    number = 0
    is_tested = np.zeros(len(design.cohort), dtype=bool)
    for train, test in _row_pairs(design, given):
        _require_persons_apart(design, train, test)
        if is_tested[test].any():
            repeat += 1
            number = 0
            is_tested[:] = False
        if test.size:
            folds.append(Fold(repeat, number, train=train, test=test, name=str(number)))
            is_tested[test] = True
            number += 1
    if not folds:
        raise InputError("--cv tests no row that has an outcome", "Give other splits.")
    return folds
