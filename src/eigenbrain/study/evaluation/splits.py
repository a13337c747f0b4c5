"""The outer folds. A person is never on both sides of one."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.errors import InputError
from eigenbrain.options.splitter import Splitter


@dataclass(frozen=True)
class Scheme:
    """How folds are made. ``column`` holds the sites or the given folds."""

    kind: Literal["stratified", "loo", "site", "column", "test set", "splitter"]
    n_repeats: int = 1
    n_folds: int = 0
    column: str | None = None
    splitter: Splitter | None = None

    def describe(self) -> str:
        """The scheme as the Methods text names it."""
        stratified = f"stratified {self.n_folds}-fold cross-validation"
        if self.n_repeats > 1:
            stratified += f", repeated {self.n_repeats} times"
        return {
            "stratified": stratified,
            "loo": "leave-one-person-out cross-validation",
            "site": "cross-validation with each site held out",
            "column": f"cross-validation on the folds in column {self.column}",
            "test set": f"one split into the training and test rows that column {self.column} marks",
            "splitter": f"cross-validation with {self.splitter}",
        }[self.kind]


def parse_cv(cv: object, site: str | None) -> Scheme:
    """From ``REPEATSxFOLDS``, a number of folds, ``loo``, ``site`` or ``column:NAME``, or a splitter."""
    if isinstance(cv, Splitter):
        return Scheme("splitter", splitter=cv)
    text = str(cv).strip()
    counts = re.fullmatch(r"(?:([1-9]\d{0,2})[xX])?([2-9]|[1-9]\d{1,4})", text)
    if counts:
        return Scheme("stratified", n_repeats=int(counts[1] or 1), n_folds=int(counts[2]))
    if text.lower() == "loo":
        return Scheme("loo")
    if text.lower() == "site":
        if site is None:
            raise InputError("`--cv site` needs the sites", "Name their column with --site.")
        return Scheme("site", column=site)
    if text.startswith("column:"):
        return Scheme("column", column=text.removeprefix("column:"))
    raise InputError(f"--cv cannot be {text!r}", "Give REPEATSxFOLDS such as 5x5, loo, site or column:NAME.")


@dataclass(frozen=True)
class Fold:
    """The training and test rows of one fold. ``name`` is its site, or its value in the fold column."""

    repeat: int
    number: int
    train: Array
    test: Array
    name: str


@dataclass(frozen=True)
class Folds:
    """``pooled`` says that the folds are too small to be scored alone, so that scores meet across them."""

    scheme: Scheme
    folds: list[Fold]
    n_rows: int
    pooled: bool

    @property
    def n_folds(self) -> int:
        """How many folds a repeat has, at least."""
        return len(self.folds) // self.scheme.n_repeats

    @cached_property
    def assignment(self) -> Array:
        """Repeats x rows fold numbers, with -1 for a row that a repeat does not test."""
        numbers = np.full((self.scheme.n_repeats, self.n_rows), -1)
        for fold in self.folds:
            numbers[fold.repeat, fold.test] = fold.number
        return numbers

    @property
    def groups(self) -> Array:
        """Repeats x rows: the sets within which AUC compares scores, and -1 for a row that is not tested."""
        if self.pooled:
            return self.assignment.clip(max=0)
        return self.assignment

    def gather(self, values: list[Array]) -> Array:
        """Each fold's test rows x columns as repeats x rows x columns. An untested row is NaN."""
        whole = np.full((self.scheme.n_repeats, self.n_rows, values[0].shape[1]), np.nan)
        for fold, part in zip(self.folds, values, strict=True):
            whole[fold.repeat, fold.test] = part
        return whole
