"""Exact leave-one-person-out for least squares, from one fit on everyone. Rows are the last axis."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigenbrain.arrays import Array


class Persons:
    """The training rows, grouped by person.

    Parameters
    ----------
    persons : ndarray of shape (n_rows,)
        A number from 0 for each row's person.
    """

    def __init__(self, persons: Array) -> None:
        self.n_repeats = np.bincount(persons)[persons]
        #: They sum to 1 for each person.
        self.weights = 1 / self.n_repeats
        #: For each number of repeats above one, the persons x repeats rows.
        self.repeated = []
        for size in np.unique(self.n_repeats[self.n_repeats > 1]):
            rows = np.flatnonzero(self.n_repeats == size)
            self.repeated.append(rows[np.argsort(persons[rows], kind="stable")].reshape(-1, size))

    def totals(self, values: Array) -> Array:
        """For each row, the sum over its person's rows."""
        totals = values.copy()
        for rows in self.repeated:
            totals[..., rows] = values[..., rows].sum(-1, keepdims=True)
        return totals

    def held_out_scores(self, wanted: Array, residuals: Array) -> Array:
        """The estimates of centred targets that have these held-out residuals, less their intercepts."""
        # Without a person, the intercept moves against that person's outcome. It is a prior, so it goes.
        intercepts = -self.totals(wanted) / (len(self.weights) - self.n_repeats)
        return np.asarray(wanted - residuals - intercepts)


@dataclass(frozen=True)
class LeaveOut:
    """The blocks of a fit's ``I - H`` that belong to one person each. Leading axes hold several fits."""

    persons: Persons
    #: ``(..., rows)``: one less each row's leverage.
    diagonal: Array
    #: For each of ``persons.repeated``, the inverse blocks: ``(..., persons, repeats, repeats)``.
    inverses: Sequence[Array]

    def residuals(self, errors: Array) -> Array:
        """The residuals of the fit without each row's person, from the ``(..., rows)`` errors of the fit."""
        residuals = errors / self.diagonal
        for rows, inverses in zip(self.persons.repeated, self.inverses):
            residuals[..., rows] = np.einsum("...gij,...gj->...gi", inverses, errors[..., rows])
        return np.asarray(residuals)


def squared_errors(residuals: Array, weights: Array, completion: Array) -> Array:
    """The weighted sum of squares of ``(..., columns, rows)`` residuals, once completed to full width."""
    products = np.vecdot((residuals * weights)[..., None, :], residuals[..., None, :, :])
    return np.asarray((products * (completion @ completion.T)).sum((-2, -1)))
