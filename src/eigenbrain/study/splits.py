"""The outer folds. A person is never on both sides of one."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigenbrain.arrays import Array, natural_key
from eigenbrain.errors import InputError
from eigenbrain.models.targets import assign_folds

#: Tuning and calibration hold one training person out, so each class needs this many.
LEAST_TRAINING = 2


@dataclass(frozen=True)
class Scheme:
    """``kind`` is stratified, loo, site or column."""

    kind: str
    repeats: int = 1
    count: int = 0
    column: str | None = None

    def describe(self) -> str:
        return {
            "stratified": f"stratified {self.count}-fold cross-validation"
            + f", repeated {self.repeats} times" * (self.repeats > 1),
            "loo": "leave-one-person-out cross-validation",
            "site": "cross-validation with each site held out",
            "column": f"cross-validation on the folds in column {self.column}",
        }[self.kind]


def parse_cv(cv: object, site: str | None) -> Scheme:
    """From ``REPEATSxFOLDS``, a number of folds, ``loo``, ``site`` or ``column:NAME``."""
    text = str(cv).strip()
    if counts := re.fullmatch(r"(?:([1-9]\d{0,2})[xX])?([2-9]|[1-9]\d{1,4})", text):
        return Scheme("stratified", int(counts[1] or 1), int(counts[2]))
    if text.lower() == "site" and site is None:
        raise InputError("--cv site needs the sites", "Name their column with --site.")
    if text.lower() in ("loo", "site"):
        return Scheme(text.lower(), column=site if text.lower() == "site" else None)
    if text.startswith("column:"):
        return Scheme("column", column=text.removeprefix("column:"))
    raise InputError(f"--cv cannot be {text!r}", "Give REPEATSxFOLDS such as 5x5, loo, site or column:NAME.")


@dataclass(frozen=True)
class Fold:
    repeat: int
    number: int
    train: Array
    test: Array
    #: Its site, or its value in the fold column.
    name: str


@dataclass(frozen=True)
class Folds:
    """``pooled`` says that folds lack classes, so that AUC must compare scores across them."""

    scheme: Scheme
    folds: list[Fold]
    rows: int
    pooled: bool

    @cached_property
    def assignment(self) -> Array:
        """Repeats x rows fold numbers, with -1 for a row that is never tested."""
        numbers = np.full((self.scheme.repeats, self.rows), -1)
        for fold in self.folds:
            numbers[fold.repeat, fold.test] = fold.number
        return numbers

    @property
    def groups(self) -> Array:
        """Repeats x rows: the sets within which AUC compares scores."""
        return self.assignment * (not self.pooled)


def persons_by_class(labels: Array, persons: Array, count: int) -> Array:
    """How many persons each class has."""
    return np.bincount(np.unique(persons * count + labels) % count, minlength=count)


def _given_folds(scheme: Scheme, values: Array, persons: Array, ids: Array) -> list[Fold]:
    first = np.unique(persons, return_index=True)[1][persons]
    for row in np.flatnonzero(values == "")[:1]:
        raise InputError(f"The column {scheme.column} has no value", "Fill it in.", subject=ids[row])
    for row in np.flatnonzero(values != values[first])[: int(scheme.kind == "column")]:
        cause = (
            f"The column {scheme.column} puts this person in the folds {values[first[row]]} and {values[row]}"
        )
        raise InputError(cause, "Keep each person in one fold.", subject=ids[row])
    # A person scanned at two sites is tested with the first, and trains for neither.
    folds = []
    for number, name in enumerate(sorted(set(values[first]), key=natural_key)):
        train = ~np.isin(persons, persons[values == name])
        folds.append(Fold(0, number, np.flatnonzero(train), np.flatnonzero(values[first] == name), name))
    return folds


def make_folds(
    scheme: Scheme,
    labels: Array,
    persons: Array,
    classes: tuple[str, ...],
    seed: int = 0,
    column: tuple[Array, Array] | None = None,
    skip_untrainable: bool = False,
) -> Folds:
    """``column`` holds the values of the scheme's column, and the IDs for messages."""
    sizes = persons_by_class(labels, persons, len(classes))
    if sizes.min() < scheme.count:
        smaller = f"--cv {scheme.repeats}x{sizes.min()}, --cv loo, or " * bool(sizes.min() > LEAST_TRAINING)
        cause = (
            f"The class {classes[sizes.argmin()]} has {sizes.min()} persons, too few for {scheme.count} folds"
        )
        raise InputError(cause, f"Try {smaller}--classes without it.")
    if column is not None:
        folds = _given_folds(scheme, column[0], persons, column[1])
    else:
        repeats = [
            assign_folds(labels, persons, scheme.count, [seed, repeat]) if scheme.count else persons
            for repeat in range(scheme.repeats)
        ]
        folds = [
            Fold(
                repeat,
                number,
                np.flatnonzero(numbers != number),
                np.flatnonzero(numbers == number),
                str(number),
            )
            for repeat, numbers in enumerate(repeats)
            for number in range(numbers.max() + 1)
        ]
    usable = []
    for fold in folds:
        left = persons_by_class(labels[fold.train], persons[fold.train], len(classes))
        if left.min() >= LEAST_TRAINING:
            usable.append(fold)
        elif not skip_untrainable:
            held = f"{scheme.column} {fold.name}" if scheme.column else "a fold"
            raise InputError(
                f"With {held} held out, the class {classes[left.argmin()]} "
                f"has {left.min()} persons to train on, "
                f"too few (it needs {LEAST_TRAINING})",
                "Choose another --cv, or --classes without it.",
            )
    mixed = sum(len(fold.test) for fold in usable if len(np.unique(labels[fold.test])) > 1)
    # A site's scores are never compared with another's while any site can be scored alone.
    pooled = not mixed if scheme.kind == "site" else 2 * mixed < scheme.repeats * len(labels)
    return Folds(scheme, usable, len(labels), pooled)
