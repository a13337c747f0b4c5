"""Ridge in every fold, from one inverse of the whole cohort's Gram matrix for each penalty.

Let H be the inverse of the centred Gram matrix plus a penalty, without the constant direction. For training
rows T and the other rows S, the training set's own such inverse is ``H_TT - H_TS H_SS⁻¹ H_ST``. The values
and outcomes of S cancel exactly, so each fold gets what a fit on its training rows alone would give.
"""

from collections.abc import Sequence

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.models.leave_out import LeaveOut, Persons, squared_errors
from eigenbrain.models.members import Outcomes, Solved, Split
from eigenbrain.models.ridge import PENALTIES, fixed_penalties
from eigenbrain.spectral import lapack

#: The cancellation loses digits where a training set has less than this share of the cohort's variance,
_LEAST_VARIANCE = 1e-2
#: or of its mean square about zero.
_LEAST_SPREAD = 1e-5
#: An eigendecomposition takes about this many times n³ operations.
_EIGEN_COST = 8
#: Penalties near this one usually win. Trying them first lets the most others be passed over.
_LIKELY_PENALTY = 10.0


def sharing_pays(splits: Sequence[Split], n_subjects: int, n_features: int) -> bool:
    """Whether the cohort's inverses take fewer operations than a decomposition in each fold."""
    n_train = np.array([len(split.train) for split in splits], dtype=np.float64)
    n_others = n_subjects - n_train
    rank = np.minimum(n_train, n_features)
    apart = (_EIGEN_COST * rank**3 + 2 * n_train * rank**2).sum()
    together = n_subjects**3 + (n_others**3 / 3 + n_train * n_others**2).sum()
    return bool(n_others.all() and len(PENALTIES) * together < apart)


def _inverse(gram: Array, penalty: float, variance: float) -> Array:
    means = gram.mean(0)
    matrix = gram - means
    # The constant direction is lifted, or else its round-off would grow most as the matrix is inverted.
    matrix -= (means - means.mean() - variance)[:, None]
    matrix[np.diag_indices_from(matrix)] += penalty
    inverse = lapack.invert(matrix)
    inverse -= 1 / (len(gram) * (len(gram) * variance + penalty))
    return inverse


class _Search:
    """One fold's search for each outcome's best penalty."""

    def __init__(self, gram: Array, split: Split, outcomes: Outcomes) -> None:
        n_outcomes, n_columns, n_subjects = outcomes.centred.shape
        self.split = split
        self.outcomes = outcomes
        self.persons = Persons(split.persons)
        self.others = np.setdiff1d(np.arange(n_subjects), split.train)
        shares = np.bincount(split.train, minlength=len(gram)) / len(split.train)
        #: Each row's inner product with the training mean.
        self.with_mean = gram @ shares
        self.mean_square = float(shares @ (gram.diagonal() - self.with_mean))
        #: For each outcome, the least held-out error so far, its penalty, and the training rows' weights.
        self.errors = np.full(n_outcomes, np.inf)
        self.best = np.zeros(n_outcomes)
        self.duals = np.zeros((n_outcomes, n_columns, len(split.train)))
        self.leave_outs: dict[float, LeaveOut] = {}

    def _least_errors(self, duals: Array, penalty: float, inverse: Array, of_others: Array) -> Array:
        """A cheap lower bound on the held-out errors.

        No eigenvalue of H is above ``1 / penalty``, which bounds the diagonal that residuals are divided by.
        No eigenvalue of a person's block is above its trace.
        """
        train = self.split.train
        ceilings = inverse.diagonal() - penalty * np.einsum("sn,sn->n", of_others, of_others)
        weights = np.zeros(len(inverse))
        weights[train] = self.persons.weights / self.persons.totals(ceilings[train]) ** 2
        return squared_errors(duals, weights, self.outcomes.completion)

    def _leave_out(self, inverse: Array, factor: Array, of_others: Array) -> LeaveOut:
        """The persons' blocks of the training set's own inverse. This is the costly step."""
        train = self.split.train
        lost = lapack.solve_lower(factor, of_others.take(train, axis=1))
        inverses = []
        for rows in self.persons.repeated:
            blocks = inverse[train[rows][:, :, None], train[rows][:, None, :]]
            inverses.append(np.linalg.inv(blocks - np.einsum("sgi,sgj->gij", lost[:, rows], lost[:, rows])))
        diagonal = inverse.diagonal()[train] - np.einsum("st,st->t", lost, lost)
        return LeaveOut(self.persons, diagonal, inverses)

    def consider(self, penalty: float, inverse: Array, cohort_duals: Array) -> None:
        """Keep a penalty for the outcomes that it serves best. ``cohort_duals`` are ``H y``."""
        of_others = inverse[self.others]
        factor = lapack.factorise(of_others.take(self.others, axis=1))
        misses = lapack.solve_factored(factor, cohort_duals.take(self.others, axis=-1))
        duals = np.tensordot(misses, of_others, 1)
        np.subtract(cohort_duals, duals, out=duals)

        contenders = np.flatnonzero(self._least_errors(duals, penalty, inverse, of_others) < self.errors)
        if not contenders.size:
            return
        duals = duals[contenders].take(self.split.train, axis=-1)
        leave_out = self._leave_out(inverse, factor, of_others)
        errors = squared_errors(leave_out.residuals(duals), self.persons.weights, self.outcomes.completion)

        is_better = errors < self.errors[contenders]
        improved = contenders[is_better]
        self.errors[improved] = errors[is_better]
        self.best[improved] = penalty
        self.duals[improved] = duals[is_better]
        self.leave_outs[penalty] = leave_out

    def solved(self, gram: Array) -> Solved:
        """The scores at the best penalties. It ends the search."""
        train = self.split.train
        kernel = gram[self.split.test].take(train, axis=1) - self.with_mean[train]
        kernel -= kernel.mean(1, keepdims=True)
        test = np.tensordot(self.duals, kernel.T, 1)
        residuals = self.duals  # In place, since there may be thousands of outcomes.
        for penalty, leave_out in self.leave_outs.items():
            chosen = self.best == penalty
            residuals[chosen] = leave_out.residuals(self.duals[chosen])
        residuals[:] = self.persons.held_out_scores(self.outcomes.take(train).centred, residuals)
        return Solved(test=test, held_out=residuals)


def ridge_in_every_fold(gram: Array, splits: Sequence[Split], outcomes: Outcomes) -> list[Solved] | None:
    """What ``Ridge`` with ``fixed_penalties`` gives in each fold, or None where this way cannot give it.

    Parameters
    ----------
    gram : ndarray of shape (n_rows, n_rows)
        Rows past the subjects' may be tested, and never train.
    splits : sequence of Split
        Each leaves some subjects out of training.
    outcomes : Outcomes
        Of every subject.

    Returns
    -------
    list of Solved, or None
    """
    if any(np.bincount(split.train).max() > 1 for split in splits):  # A row that trains twice counts twice.
        return None
    n_subjects = outcomes.centred.shape[-1]
    cohort = gram[:n_subjects, :n_subjects]
    about_zero = cohort.diagonal().mean()
    variance = about_zero - cohort.mean()
    searches = [_Search(gram, split, outcomes) for split in splits]
    least = min(search.mean_square for search in searches)
    if least <= max(_LEAST_VARIANCE * variance, _LEAST_SPREAD * about_zero):
        return None

    grids = [fixed_penalties(search.mean_square) for search in searches]
    penalties = np.unique(grids)
    for penalty in penalties[np.argsort(np.abs(np.log(penalties / (_LIKELY_PENALTY * variance))))]:
        inverse = _inverse(cohort, penalty, variance)
        cohort_duals = np.tensordot(outcomes.centred, inverse, 1)
        for search, grid in zip(searches, grids):
            if penalty in grid:
                search.consider(penalty, inverse, cohort_duals)
        del inverse  # Before the next one is made.
    return [search.solved(gram) for search in searches]
