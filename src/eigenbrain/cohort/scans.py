"""A sheet and its inputs, row by row: what a cohort holds, and what is gathered to make one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.cohort.sessions import sessions_of
from eigenbrain.data.description import Description
from eigenbrain.data.inputs import Input
from eigenbrain.data.participants import Sheet
from eigenbrain.errors import InputError, listing


def _worst(measures: Iterable[Array | None], worse: np.ufunc) -> Array | None:
    known = [measure for measure in measures if measure is not None]
    if not known:
        return None
    return np.asarray(worse.reduce(known))


def mean_displacement(inputs: Iterable[Input]) -> Array | None:
    """Each scan's mean displacement in millimetres; of several inputs, the largest."""
    return _worst((measured.mean_fd for measured in inputs), np.fmax)


def frames_kept(inputs: Iterable[Input]) -> Array | None:
    """Each scan's number of frames after censoring; of several inputs, the smallest."""
    return _worst((measured.frames for measured in inputs), np.fmin)


@dataclass(frozen=True)
class LeftOut:
    """The scans that a limit on motion or length left out: their rows of the sheet, and why."""

    sheet: Sheet
    reasons: Array


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Scans:
    """The sheet and every input have a row for each scan. ``hashes`` are those of the files read."""

    inputs: Mapping[str, Input]
    sheet: Sheet
    hashes: Mapping[str, str] = field(default_factory=dict)
    left_out: LeftOut | None = None

    def __len__(self) -> int:
        return len(self.sheet.ids)

    def summary(self) -> str:
        """The kind and size of each input, in a few words."""
        if len(self.inputs) == 1:
            return self.only_input.summary()
        return "; ".join(f"{name} ({each.summary()})" for name, each in self.inputs.items())

    @property
    def only_input(self) -> Input:
        """The input of a cohort that has one."""
        if len(self.inputs) > 1:
            cause = f"This cohort has several inputs: {listing(self.inputs)}"
            raise InputError(cause, "Take one from cohort.inputs.")
        return next(iter(self.inputs.values()))

    @property
    def data(self) -> Any:
        """The only input's values, as estimators take them. NaN marks a missing region.

        The shape is (n_scans, n_regions, n_features) or (n_scans, n_regions, n_regions); graphs are a list.
        """
        return self.only_input.values

    @property
    def description(self) -> Description:
        """What the only input's values mean."""
        return self.only_input.description

    @property
    def regions(self) -> tuple[str, ...]:
        """The only input's regions, in the order of ``data``."""
        return self.description.regions

    @property
    def frames(self) -> Array | None:
        """The length of each scan of the only input, where known: shape (n_scans,)."""
        return self.only_input.frames

    @property
    def mean_fd(self) -> Array | None:
        """Each scan's mean framewise displacement in mm, where confounds gave it: shape (n_scans,)."""
        return mean_displacement(self.inputs.values())

    @property
    def sessions(self) -> Array | None:
        """Each scan's session as text, from the sheet or the file names, if any has one: shape (n_scans,)."""
        return sessions_of(self.sheet)

    @property
    def ids(self) -> Array:
        """Each scan's ID as text: shape (n_scans,)."""
        return self.sheet.ids

    @property
    def coverage(self) -> Array:
        """The share of regions that each scan has, over the inputs that it has: shape (n_scans,)."""
        shares = sum(each.coverage for each in self.inputs.values())
        counts = sum(each.available for each in self.inputs.values())
        return np.asarray(shares / np.maximum(counts, 1))

    @property
    def places(self) -> Array:
        """Where each scan came from: shape (n_scans,)."""
        columns = [each.places for each in self.inputs.values() if each.places is not None]
        return np.array(["; ".join(filter(None, row)) for row in zip(*columns)], dtype=object)

    def column(self, name: str) -> Array:
        """A column of the sheet, to serve as ``y`` for an estimator.

        Parameters
        ----------
        name : str
            Its heading.

        Returns
        -------
        ndarray of str, shape (n_scans,)
            Each value under its commonest spelling.
        """
        return self.sheet.categories(name).astype(str)

    def take(self, rows: Array) -> Self:
        """Some of the scans.

        Parameters
        ----------
        rows : array of int, shape (n_taken,)
            Their positions, in the order wanted.

        Returns
        -------
        Cohort
        """
        inputs = {name: each.take(rows) for name, each in self.inputs.items()}
        return replace(self, inputs=inputs, sheet=self.sheet.take(rows))


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Gathered(Scans):
    """Scans that are yet to become a cohort."""

    #: For each input, why each ID that lacks it does, where a reader said.
    lacking: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
