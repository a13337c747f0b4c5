"""The weights of the rows in many bootstrap samples, held in a byte each."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from eigenbrain.arrays import Array, chunks

_ROWS_AT_ONCE = 1024


@dataclass(frozen=True)
class Weightings:
    """Stands for the rows x weightings array ``counts * shares[:, None]``, which can dwarf the cohort's data.

    ``[rows]`` gives fewer rows, and ``[rows, weightings]`` plain numbers. ``values @ weightings`` sums.
    """

    #: Rows x weightings: how often each row's person was drawn.
    counts: Array
    #: What each row weighs when its person is drawn once.
    shares: Array

    #: NumPy then leaves ``@`` to this class.
    __array_ufunc__ = None

    @property
    def shape(self) -> tuple[int, ...]:
        """Rows, and weightings."""
        return tuple(self.counts.shape)

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, tuple):
            return Weightings(self.counts[index], self.shares[index])
        return self.counts[index] * np.broadcast_to(self.shares[:, None], self.shape)[index]

    def __mul__(self, column: Array) -> "Weightings":
        return Weightings(self.counts, self.shares * column[:, 0])

    def __rmatmul__(self, values: Array) -> Array:
        sums = np.zeros((*values.shape[:-1], self.shape[1]))
        for rows in chunks(len(self.counts), _ROWS_AT_ONCE):
            sums += (values[..., rows] * self.shares[rows]) @ self.counts[rows].astype(np.float64)
        return sums
