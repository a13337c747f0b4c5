"""The ridge member, with its penalty chosen by exact leave-one-person-out."""

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.models.bases import Basis
from eigenbrain.models.members import Fit
from eigenbrain.models.targets import Targets

PENALTIES = np.logspace(-3, 2, 11)


class Ridge:
    """Ridge with a free intercept, for any outcome. All that does not depend on the outcome is done once.

    Parameters
    ----------
    basis : Basis
        The fold's coordinates, such as those of ``linear_basis``.
    persons : ndarray of shape (n_training_rows,)
        A number from 0 for each row's person.
    """

    def __init__(self, basis: Basis, persons: Array) -> None:
        n_rows = len(persons)
        self.basis = basis
        self.gains = 1 / (basis.eigenvalues + PENALTIES[:, None])
        self.rows_of_person = np.bincount(persons)[persons]
        #: Penalties x rows: one less each row's leverage.
        self.unexplained = 1 - 1 / n_rows - self.gains @ (basis.train**2).T
        #: For each number of repeats, the persons x repeats rows and their ``(I - H_gg)⁻¹``.
        self.repeated = []
        order = np.lexsort((persons, self.rows_of_person))
        for size in np.unique(self.rows_of_person[self.rows_of_person > 1]):
            rows = order[self.rows_of_person[order] == size].reshape(-1, size)
            block = basis.train[rows]
            hats = np.stack([(block * gain) @ block.swapaxes(1, 2) for gain in self.gains]) + 1 / n_rows
            self.repeated.append((rows, np.linalg.inv(np.eye(size) - hats)))

    def _held_out_residuals(self, errors: Array) -> Array:
        """From the training errors, of shape ``(penalties, columns, rows)``."""
        residuals = errors / self.unexplained[:, None]
        for rows, inverses in self.repeated:
            residuals[..., rows] = np.einsum("pgij,pcgj->pcgi", inverses, errors[..., rows])
        return np.asarray(residuals)

    def __call__(self, targets: Targets) -> Fit:
        basis = self.basis
        completion = targets.completion
        wanted = targets.centred[:, : len(completion)].T
        n_columns, n_rows = wanted.shape
        coefficients = self.gains[:, None] * (wanted @ basis.train)
        fitted = coefficients.reshape(len(PENALTIES) * n_columns, -1) @ basis.train.T
        residuals = self._held_out_residuals(wanted - fitted.reshape(len(PENALTIES), n_columns, n_rows))
        best = np.argmin(((completion.T @ residuals) ** 2).sum(1) @ targets.weights)
        # Without a person, the intercept moves against that person's outcome. It is a prior, so it goes.
        totals = np.stack([np.bincount(targets.persons, column)[targets.persons] for column in wanted])
        held_out = (wanted - residuals[best] + totals / (n_rows - self.rows_of_person)).T @ completion
        chosen = coefficients[best].T @ completion
        return Fit(
            test=basis.test @ chosen,
            held_out=lambda: held_out,
            scorer=lambda: basis.collapse(chosen, np.zeros(targets.width)),
            estimates_targets=True,
        )
