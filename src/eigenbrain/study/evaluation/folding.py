"""Dealing a design's persons into the folds of a scheme."""

from dataclasses import replace

import numpy as np

from eigenbrain.arrays import Array, codes
from eigenbrain.errors import InputError
from eigenbrain.models.folds import assign_folds, assign_folds_within_sites
from eigenbrain.models.targets import LEAST_A_CLASS
from eigenbrain.study.design.design import Design
from eigenbrain.study.evaluation.given_folds import column_folds, splitter_folds
from eigenbrain.study.evaluation.splits import Fold, Folds, Scheme

#: Folds of up to this many persons lack a class by chance, and larger ones by design.
_TINY_FOLD = 2


def varies_within(groups: Array, values: Array) -> bool:
    """Whether any group of rows holds two different values."""
    return any(np.ptp(values[groups == name]) > 0 for name in np.unique(groups))


def unmixed(design: Design, group: str) -> str:
    """Why sites or folds that each have one outcome give no figure."""
    what = "class" if design.counts else "value"
    return (
        f"Each {group} has one {what} only, so a difference between {group}s cannot be told from the outcome"
    )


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


def _fold_numbers(design: Design, scheme: Scheme, repeat: int) -> Array:
    targets = design.targets
    seed = [design.plan.seed, repeat]
    if scheme.kind == "loo":
        return targets.persons
    if design.sites is None or not design.counts:
        return assign_folds(targets.strata, targets.persons, scheme.n_folds, seed)
    return assign_folds_within_sites(targets.strata, targets.persons, design.sites, scheme.n_folds, seed)


def _folds_of(numbers_by_repeat: list[Array]) -> list[Fold]:
    folds = []
    for repeat, numbers in enumerate(numbers_by_repeat):
        for number in np.unique(numbers).tolist():
            train = np.flatnonzero(numbers != number)
            test = np.flatnonzero(numbers == number)
            folds.append(Fold(repeat, number, train=train, test=test, name=str(number)))
    return folds


def _dealt_folds(design: Design, scheme: Scheme) -> list[Fold]:
    _require_enough_for(design, scheme)
    return _folds_of([_fold_numbers(design, scheme, repeat) for repeat in range(scheme.n_repeats)])


def deals_anew_for_permutations(design: Design, folds: Folds) -> bool:
    """Whether permutations need folds that were dealt without the outcome.

    Folds that are balanced for the true outcome are not so for a shuffled one, which then does worse where
    scans show their site.
    """
    return design.sites is not None and folds.scheme.kind == "stratified"


def folds_for_permutations(design: Design, folds: Folds) -> Folds:
    """The folds on which the true outcome is set against its permutations."""
    if not deals_anew_for_permutations(design, folds):
        return folds
    scheme = folds.scheme
    numbers = [
        assign_folds(codes(design.sites), design.targets.persons, scheme.n_folds, [design.plan.seed, repeat])
        for repeat in range(scheme.n_repeats)
    ]
    return replace(folds, folds=_folds_of(numbers))


def _all_folds(design: Design, scheme: Scheme) -> tuple[Scheme, list[Fold]]:
    """The folds, and the scheme with what only they show."""
    if scheme.splitter is not None:
        folds = splitter_folds(design, scheme.splitter.given)
        return replace(scheme, n_repeats=folds[-1].repeat + 1), folds
    if scheme.column is None:
        return scheme, _dealt_folds(design, scheme)
    folds = column_folds(design, scheme)
    if scheme.kind == "column" and len(folds) == 1:
        scheme = replace(scheme, kind="test set")
    return scheme, folds


def _is_mixed(fold: Fold, design: Design) -> bool:
    return bool(np.ptp(design.targets.values[fold.test]) > 0)


def _require_mixed(design: Design, scheme: Scheme, folds: list[Fold]) -> None:
    """Refuse folds that give no figure, or one that only says which of them look alike."""
    if any(_is_mixed(fold, design) for fold in folds):
        return
    remedy = "Choose another --cv."
    if len(folds) == 1:
        raise InputError("Every test subject has the same outcome, so there is nothing to rank", remedy)
    if scheme.kind == "site":
        raise InputError(unmixed(design, "site"), remedy)
    sizes = [len(np.unique(design.targets.persons[fold.test])) for fold in folds]
    if np.mean(sizes) > _TINY_FOLD:
        raise InputError(unmixed(design, "fold"), remedy)


def _is_pooled(design: Design, scheme: Scheme, folds: list[Fold]) -> bool:
    if scheme.kind == "site":  # One site's scores are never compared with another's.
        return False
    n_in_mixed_folds = sum(len(fold.test) for fold in folds if _is_mixed(fold, design))
    return 2 * n_in_mixed_folds < sum(len(fold.test) for fold in folds)


def make_folds(design: Design, scheme: Scheme, optional: bool = False) -> Folds:
    """The folds of a scheme. Unless they are ``optional``, those that cannot work are refused."""
    scheme, folds = _all_folds(design, scheme)
    usable = []
    for fold in folds:
        training = design.targets.take(fold.train)
        if fold.train.size and training.is_learnable:
            usable.append(fold)
        elif not optional:
            held_out = f"{scheme.column} {fold.name}" if scheme.column else "a fold"
            cause = f"With {held_out} held out, {design.outcome.shortfall(training)}"
            raise InputError(cause, "Choose another --cv, or leave a small class out with --classes.")
    if not optional:
        _require_mixed(design, scheme, usable)
    return Folds(scheme, usable, n_rows=len(design.cohort), pooled=_is_pooled(design, scheme, usable))
