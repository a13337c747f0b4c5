"""The ridge member, with its penalty chosen by exact leave-one-person-out."""

from typing import NamedTuple

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.models.bases import Basis
from eigenbrain.models.members import Fit
from eigenbrain.models.targets import Targets

#: For vectors with a mean squared length of 1.
PENALTIES = np.logspace(-3, 2, 11)


class Solution(NamedTuple):
    """Ridge at its best penalty."""

    penalty: float
    #: Coordinates x width.
    coefficients: Array
    #: Rows x width scores, each from the fit without that row's person.
    held_out: Array


class Ridge:
    """Ridge with a free intercept, for any outcome. All that does not depend on the outcome is done once.

    It is a member: call it with the training ``Targets``.

    Parameters
    ----------
    basis : Basis
        The fold's coordinates, such as those of ``linear_basis``.
    persons : ndarray of shape (n_training_rows,)
        A number from 0 for each row's person.
    """

    def __init__(self, basis: Basis, persons: Array) -> None:
        self.basis = basis
        #: Penalties x coordinates.
        self.gains = 1 / (basis.eigenvalues + PENALTIES[:, None])
        self.n_repeats = np.bincount(persons)[persons]
        #: Penalties x rows: one less each row's leverage.
        self.unexplained = 1 - 1 / len(persons) - self.gains @ (basis.train**2).T
        #: For each number of repeats, the persons x repeats rows and their ``(I - H_gg)⁻¹``.
        self.repeated = []
        by_person = np.argsort(persons, kind="stable")
        for size in np.unique(self.n_repeats[self.n_repeats > 1]):
            rows = by_person[self.n_repeats[by_person] == size].reshape(-1, size)
            self.repeated.append((rows, self._block_inverses(rows)))

    def _block_inverses(self, rows: Array) -> Array:
        """Penalties x persons x repeats x repeats."""
        blocks = self.basis.train[rows]
        hats = np.stack([(blocks * gain) @ blocks.mT for gain in self.gains])
        hats += 1 / len(self.basis.train)
        return np.linalg.inv(np.eye(rows.shape[1]) - hats)

    def _held_out_residuals(self, errors: Array) -> Array:
        """From the training errors, of shape ``(penalties, columns, rows)``."""
        residuals = errors / self.unexplained[:, None]
        for rows, inverses in self.repeated:
            residuals[..., rows] = np.einsum("pgij,pcgj->pcgi", inverses, errors[..., rows])
        return np.asarray(residuals)

    def solve(self, targets: Targets) -> Solution:
        """Fit at every penalty, and keep the one with the least held-out error."""
        coordinates = self.basis.train
        completion = targets.completion
        wanted = targets.centred[:, : len(completion)].T
        n_columns, n_rows = wanted.shape
        coefficients = self.gains[:, None] * (wanted @ coordinates)
        fitted = coefficients.reshape(len(PENALTIES) * n_columns, -1) @ coordinates.T
        residuals = self._held_out_residuals(wanted - fitted.reshape(len(PENALTIES), n_columns, n_rows))
        errors = ((completion.T @ residuals) ** 2).sum(1) @ targets.weights
        best = np.argmin(errors)

        # Without a person, the intercept moves against that person's outcome. It is a prior, so it goes.
        totals = np.stack([np.bincount(targets.persons, column)[targets.persons] for column in wanted])
        intercepts = -totals / (n_rows - self.n_repeats)
        held_out = wanted - residuals[best] - intercepts
        return Solution(
            penalty=float(PENALTIES[best]),
            coefficients=coefficients[best].T @ completion,
            held_out=held_out.T @ completion,
        )

    def fit_of(self, solution: Solution) -> Fit:
        """What the member has learnt, at a solution."""
        intercepts = np.zeros(solution.coefficients.shape[1])
        return Fit(
            test=self.basis.test @ solution.coefficients,
            held_out=lambda: solution.held_out,
            scorer=lambda: self.basis.collapse(solution.coefficients, intercepts),
            estimates_targets=True,
        )

    def __call__(self, targets: Targets) -> Fit:
        return self.fit_of(self.solve(targets))
