"""The ridge member, with its penalty chosen by exact leave-one-person-out."""

from typing import NamedTuple

import numpy as np

from eigenbrain.arrays import Array, chunks
from eigenbrain.models.bases import Basis
from eigenbrain.models.leave_out import LeaveOut, Persons, squared_errors
from eigenbrain.models.members import Fit, Outcomes, Solved
from eigenbrain.models.targets import Targets

#: In half decades, for vectors with a mean squared length of 1.
_STEPS = np.arange(-6, 5)
PENALTIES = 10 ** (_STEPS / 2)
_VALUES_AT_ONCE = 2**16


def fixed_penalties(mean_square: float) -> Array:
    """The whole powers of √10 that are nearest to ``mean_square * PENALTIES``.

    Training sets of about one scale then try the very same penalties, and can share the work for each.
    """
    # A round scale, such as that of binary features, must not sit where round-off picks the side.
    nearest = np.floor(2 * np.log10(mean_square) + 0.499)
    return np.asarray(10 ** ((nearest + _STEPS) / 2))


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
    penalties : ndarray of shape (n_penalties,)
        Those to choose from, for coordinates with a mean squared length of 1.
    """

    def __init__(self, basis: Basis, persons: Array, penalties: Array = PENALTIES) -> None:
        self.basis = basis
        self.penalties = penalties
        self.persons = Persons(persons)
        #: Penalties x coordinates.
        self.gains = 1 / (basis.eigenvalues + penalties[:, None])
        unexplained = 1 - 1 / len(persons) - self.gains @ (basis.train**2).T
        #: It serves arrays of shape (penalties, outcomes, columns, rows).
        self.leave_out = LeaveOut(
            persons=self.persons,
            diagonal=unexplained[:, None, None],
            inverses=[self._block_inverses(rows)[:, None, None] for rows in self.persons.repeated],
        )

    def _block_inverses(self, rows: Array) -> Array:
        """Penalties x persons x repeats x repeats."""
        blocks = self.basis.train[rows]
        hats = np.stack([(blocks * gain) @ blocks.mT for gain in self.gains])
        hats += 1 / len(self.basis.train)
        return np.linalg.inv(np.eye(rows.shape[1]) - hats)

    def _solve(self, wanted: Array, completion: Array) -> tuple[Array, Array, Array]:
        """Fit outcomes x columns x rows of centred targets at every penalty.

        Returns each outcome's best penalty, and there its coefficients and its held-out scores.
        """
        coordinates = self.basis.train
        coefficients = self.gains[:, None, None] * np.tensordot(wanted, coordinates, 1)
        residuals = self.leave_out.residuals(wanted - np.tensordot(coefficients, coordinates.T, 1))
        best = squared_errors(residuals, self.persons.weights, completion).argmin(0)
        outcomes = np.arange(len(wanted))
        held_out = self.persons.held_out_scores(wanted, residuals[best, outcomes])
        return self.penalties[best], coefficients[best, outcomes], held_out

    def solve(self, targets: Targets) -> Solution:
        """Fit at every penalty, and keep the one with the least held-out error."""
        completion = targets.completion
        wanted = targets.centred[:, : len(completion)].T
        [penalty], [coefficients], [held_out] = self._solve(wanted[None], completion)
        return Solution(float(penalty), coefficients.T @ completion, held_out.T @ completion)

    def solve_all(self, outcomes: Outcomes) -> Solved:
        """The same for many outcomes of the training rows at once."""
        wanted = outcomes.centred
        test = np.empty((*wanted.shape[:2], len(self.basis.test)))
        held_out = np.empty(wanted.shape)
        for some in chunks(len(wanted), _VALUES_AT_ONCE // wanted[0].size):
            _, coefficients, held_out[some] = self._solve(wanted[some], outcomes.completion)
            test[some] = np.tensordot(coefficients, self.basis.test.T, 1)
        return Solved(test=test, held_out=held_out)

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
