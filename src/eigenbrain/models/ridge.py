"""The ridge member, with its penalty chosen by exact leave-one-person-out."""

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.models.bases import Basis
from eigenbrain.models.stages import Fit
from eigenbrain.models.targets import Targets

PENALTIES = np.logspace(-3, 2, 11)


class Ridge:
    """Ridge with a free intercept. All that does not depend on labels is done once, here."""

    def __init__(self, basis: Basis, persons: Array) -> None:
        self.basis, count = basis, len(persons)
        self.gains = 1 / (basis.eigenvalues + PENALTIES[:, None])
        self.sizes = np.bincount(persons)[persons]
        self.single = 1 - 1 / count - self.gains @ (basis.train**2).T
        self.repeated = []
        order = np.lexsort((persons, self.sizes))
        for size in np.unique(self.sizes[self.sizes > 1]):
            rows = order[self.sizes[order] == size].reshape(-1, size)
            block = basis.train[rows]
            hats = np.stack([(block * gain) @ block.swapaxes(1, 2) for gain in self.gains]) + 1 / count
            self.repeated.append((rows, np.linalg.inv(np.eye(size) - hats)))

    def __call__(self, targets: Targets) -> Fit:
        basis, count = self.basis, len(targets.labels)
        # The targets of a row sum to zero, so the last class comes free.
        signs = targets.signs[:, :-1].T
        coefficients = self.gains[:, None] * (signs @ basis.train)
        fitted = coefficients.reshape(len(PENALTIES) * len(signs), -1) @ basis.train.T
        errors = signs - fitted.reshape(len(PENALTIES), len(signs), count)
        residuals = errors / self.single[:, None]
        for rows, inverses in self.repeated:  # (I - H_gg)⁻¹ e_g
            residuals[..., rows] = np.einsum("pgij,pcgj->pcgi", inverses, errors[..., rows])
        best = np.argmin(((residuals**2).sum(1) + residuals.sum(1) ** 2) @ targets.weights)
        # Without a person, the intercept moves against that person's label. It is a prior, so it goes.
        totals = np.stack([np.bincount(targets.persons, row)[targets.persons] for row in signs])
        held_out = _with_last_class(signs - residuals[best] + totals / (count - self.sizes))
        chosen = _with_last_class(coefficients[best])
        return Fit(
            basis.test @ chosen,
            lambda: held_out,
            lambda: basis.collapse(chosen, np.zeros(targets.n_classes)),
            estimates_targets=True,
        )


def _with_last_class(rows: Array) -> Array:
    return np.vstack([rows, -rows.sum(0)]).T
