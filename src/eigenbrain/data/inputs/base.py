"""What every kind of input can do."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import Any, ClassVar, Self

import numpy as np

from eigenbrain.arrays import Array, Kind
from eigenbrain.data.choices import Choice
from eigenbrain.data.description import Description
from eigenbrain.data.registration import Registration
from eigenbrain.errors import InputError, listing


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Input(ABC):
    """One measurement of every subject, with what it means. Any estimator takes one as ``X``.

    Attributes
    ----------
    values : ndarray of shape (n_subjects, ...) or list of graphs
        NaN marks what is missing.
    description : Description
        The regions, the features, and how the values were made.
    frames : ndarray of shape (n_subjects,) or None
        The length of each scan, where known.
    mean_fd : ndarray of shape (n_subjects,) or None
        Each scan's mean framewise displacement in millimetres, before censoring, where known.
    places : ndarray of shape (n_subjects,) or None
        Where each row came from.
    choices : tuple of Choice
        What the reader took for what.
    registration : Registration or None
        The mean scan and the worst-fitting one, where the input was read from volumes.
    """

    values: Any
    description: Description
    frames: Array | None = None
    mean_fd: Array | None = None
    places: Array | None = None
    choices: tuple[Choice, ...] = ()
    registration: Registration | None = None

    #: The kinds that it can serve as, the richest first.
    kinds: ClassVar[tuple[Kind, ...]]
    is_imaging: ClassVar[bool] = True
    #: Headings for the two parts of each of ``feature_names``.
    feature_headings: ClassVar[tuple[str, str]] = ("region", "feature")
    #: The fields that have an entry for each subject.
    _by_row: ClassVar[tuple[str, ...]] = ("values", "frames", "mean_fd", "places")

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self)} scans: {self.summary()}>"

    def __getitem__(self, key: Any) -> Self:
        """``take``, as scikit-learn's splitters call it."""
        rows = key[0] if isinstance(key, tuple) else key
        return self.take(np.atleast_1d(np.arange(len(self))[rows]))

    @property
    def shape(self) -> tuple[int, ...]:
        """Subjects, and then the shape of one subject's values."""
        return (len(self), *self.description.shape)

    @property
    def n_values(self) -> int:
        """How many numbers one subject has; 0 for graphs, which differ."""
        if not self.description.shape:
            return 0
        return prod(self.description.shape)

    @abstractmethod
    def summary(self) -> str:
        """Its kind and size in a few words."""

    @abstractmethod
    def in_words(self) -> str:
        """What the values are, as a Methods text would put it after "The data were"."""

    @abstractmethod
    def vectors(self) -> Array:
        """Each subject as plain features: ``(subjects, features)``, with NaN for a missing value."""

    def telling_vectors(self) -> Array:
        """``vectors``, with whatever more it takes to tell one subject from another."""
        return self.vectors()

    @abstractmethod
    def feature_names(self) -> list[tuple[str, str]]:
        """A two-part name for each column of ``vectors``."""

    def feature_title(self, name: tuple[str, str]) -> str:
        """One of ``feature_names`` as a reader would say it."""
        place, feature = name
        if len(self.description.features) > 1:
            return f"{place} ({feature})"
        return place

    def feature_regions(self) -> Array:
        """The regions that each feature lies in or between: ``(features, 1 or 2)``."""
        return np.arange(len(self.description.regions)).repeat(len(self.description.features))[:, None]

    @abstractmethod
    def aligned_to(self, trained: Description, notes: list[str]) -> "Input":
        """These subjects laid out like a model's training data. What was assumed joins ``notes``."""

    @abstractmethod
    def _present(self) -> Array: ...

    @cached_property
    def present(self) -> Array:
        """Which regions have values: ``(subjects, regions)``."""
        return self._present()

    @property
    def known(self) -> Array:
        """Subjects x whatever can be missing by itself: a region, or one feature of a region."""
        return self.present

    def known_titles(self) -> list[str]:
        """A name for each column of ``known``."""
        return self.region_titles

    def without_set_aside(self) -> Self:
        """This input, with what its description sets aside missing for everyone."""
        if not self.description.set_aside:
            return self
        return self._blanked(list(self.description.set_aside))

    def _blanked(self, positions: list[int]) -> Self:
        """This input without some columns of ``known``."""
        raise NotImplementedError

    @property
    def coverage(self) -> Array:
        """The share of regions that each subject has."""
        if not self.present.size:
            return np.ones(len(self))
        return np.asarray(self.present.mean(1))

    @property
    def available(self) -> Array:
        """Which subjects have this input at all."""
        return self.coverage > 0

    @property
    def region_titles(self) -> list[str]:
        """The regions' names, with a word before bare numbers."""
        regions = self.description.regions
        if self.description.named and not regions[0].isdecimal():
            return list(regions)
        return [f"region {region}" for region in regions]

    def _with_rows(self, change: Any) -> Self:
        arrays = {name: getattr(self, name) for name in self._by_row}
        return replace(self, **{name: change(array) for name, array in arrays.items() if array is not None})

    def take(self, rows: Array) -> Self:
        """Some of the subjects, in a given order."""
        if np.array_equal(rows, np.arange(len(self))):
            return self
        return self._with_rows(lambda array: array[rows])

    def only_available(self) -> Self:
        """The subjects who have this input."""
        return self.take(np.flatnonzero(self.available))

    def spread(self, rows: Array) -> Self:
        """``take``, where the row -1 gives a subject who lacks this input."""

        def with_gaps(array: Array) -> Array:
            taken = array[rows]
            taken[rows < 0] = "" if taken.dtype == object else np.nan
            return np.asarray(taken)

        return self._with_rows(with_gaps)

    def narrowed(self, kinds: Collection[Kind]) -> "Input":
        """This input as one of the kinds that a model takes."""
        if self.description.kind not in kinds:
            cause = f"The model takes {listing(kinds)} input, not {self.description.kind}"
            raise InputError(cause, "Choose another model.")
        return self
