"""Scans made into units that are independent of each other, so that repeats cannot pass for evidence."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse
from scipy.linalg import orth

from eigenbrain.arrays import Array, divide


@dataclass(frozen=True)
class Shuffles:
    """Unit ``i`` is set against the design's row ``orders[:, i]``, times ``signs[:, i]``."""

    orders: Array
    signs: Array


@dataclass(frozen=True, kw_only=True)
class Units(ABC):
    """The rows of a linear model. ``weights`` is a sparse matrix of shape ``(units, scans)``."""

    weights: sparse.csr_array

    #: Whether each person is set against themselves.
    are_within: ClassVar[bool]

    def __len__(self) -> int:
        return int(self.weights.shape[0])

    @abstractmethod
    def of(self, values: Array) -> Array:
        """Scans x features as units x features. NaN marks what is missing."""

    @abstractmethod
    def centred(self, values: Array, rows: Array) -> Array:
        """The values of some units, less the part that no shuffle changes."""

    @abstractmethod
    def count_blocks(self, rows: Array) -> int:
        """How many degrees of freedom ``centred`` takes from some units."""

    @abstractmethod
    def count_persons(self, rows: Array) -> int:
        """How many persons some units belong to."""

    @abstractmethod
    def shuffles(self, count: int, generator: np.random.Generator) -> Shuffles:
        """Rearrangements that are all equally likely if nothing goes with the outcome."""

    def scan_noise(self, values: Array) -> tuple[Array, Array] | None:
        """Where units average unequal numbers of scans: those numbers, and each feature's scan variance."""
        return None


@dataclass(frozen=True, kw_only=True)
class PersonMeans(Units):
    """A unit is the mean of a person's scans. Persons swap with others of their block, which is a site."""

    blocks: Array

    are_within = False

    def of(self, values: Array) -> Array:
        if len(self) == len(values):
            return np.asarray(self.weights @ values)
        is_known = ~np.isnan(values)
        return divide(self.weights @ np.where(is_known, values, 0), self.weights @ is_known, np.nan)

    def centred(self, values: Array, rows: Array) -> Array:
        blocks = self.blocks[rows]
        n_rows = len(rows)
        members = sparse.csc_array((np.ones(n_rows), blocks, np.arange(n_rows + 1)))
        means = divide(members @ values, np.bincount(blocks)[:, None])
        return np.asarray(values - means[blocks])

    def count_blocks(self, rows: Array) -> int:
        return int(np.count_nonzero(np.bincount(self.blocks[rows])))

    def count_persons(self, rows: Array) -> int:
        return len(rows)

    def shuffles(self, count: int, generator: np.random.Generator) -> Shuffles:
        orders = np.empty((count, len(self)), dtype=np.intp)
        for block in np.unique(self.blocks):
            members = np.flatnonzero(self.blocks == block)
            orders[:, members] = generator.permuted(np.tile(members, (count, 1)), axis=1)
        return Shuffles(orders, np.ones(orders.shape, dtype=np.float32))

    def scan_noise(self, values: Array) -> tuple[Array, Array] | None:
        is_known = ~np.isnan(values)
        n_scans = self.weights @ is_known.any(1)
        if n_scans.max() < 2:
            return None
        departures = values - self.weights.T @ self.of(values)
        n_repeats = (self.weights @ is_known - 1).clip(0).sum(0)
        return n_scans, divide(np.nansum(departures**2, axis=0), n_repeats)


@dataclass(frozen=True, kw_only=True)
class PersonChanges(Units):
    """A unit is a contrast between one person's scans. All units of a person change sign together."""

    persons: Array

    are_within = True

    def of(self, values: Array) -> Array:
        return np.asarray(self.weights @ values)

    def centred(self, values: Array, rows: Array) -> Array:
        return values

    def count_blocks(self, rows: Array) -> int:
        return 0

    def count_persons(self, rows: Array) -> int:
        return len(np.unique(self.persons[rows]))

    def shuffles(self, count: int, generator: np.random.Generator) -> Shuffles:
        signs = generator.choice(np.array([-1, 1], dtype=np.float32), (count, self.persons.max() + 1))
        return Shuffles(np.tile(np.arange(len(self)), (count, 1)), signs[:, self.persons])


def _changes(departures: Array, persons: Array) -> PersonChanges:
    """For each person, an orthonormal basis of the ways in which their own outcome varies."""
    order = np.argsort(persons, kind="stable")
    own_departures = np.split(departures[order], np.cumsum(np.bincount(persons))[:-1])
    contrasts = [orth(own, rcond=1e-9).T for own in own_departures]
    weights = sparse.csr_array(sparse.block_diag(contrasts))[:, np.argsort(order)]
    n_units = [len(contrast) for contrast in contrasts]
    return PersonChanges(weights=weights, persons=np.arange(len(contrasts)).repeat(n_units))


def make_units(tested: Array, persons: Array, sites: Array) -> Units:
    """Compare between persons or within them, wherever the outcome varies more.

    Parameters
    ----------
    tested : ndarray of shape (n_scans, n_tested)
        The outcome, as the columns of a linear model.
    persons, sites : ndarray of int, shape (n_scans,)
        Numbers from 0. A person who changed site swaps within that of their first scan.
    """
    scans = np.arange(len(persons))
    first_scans = np.unique(persons, return_index=True)[1]
    members = sparse.csr_array((np.ones(len(scans)), (persons, scans)))
    means = PersonMeans(weights=members, blocks=sites[first_scans])
    # Measured from the first scan, an outcome that never changes gives exact zeros.
    steps = tested - tested[first_scans][persons]
    departures = steps - means.of(steps)[persons]
    between = tested - departures - tested.mean(0)
    if (departures**2).sum() > (between**2).sum():
        return _changes(departures, persons)
    return means
