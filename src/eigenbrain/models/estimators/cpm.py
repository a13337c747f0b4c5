"""Connectome-based predictive modelling, as published."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from eigenbrain.arrays import Array, divide
from eigenbrain.errors import require_number
from eigenbrain.models.bases import conditioned
from eigenbrain.models.estimators.plain_values import PlainValues
from eigenbrain.models.heads.linear import Weighting
from eigenbrain.models.members import Embedding, Fit, Member, Split
from eigenbrain.models.scorers import LinearScorer
from eigenbrain.models.stages import StagedRegressor
from eigenbrain.models.targets import Targets
from eigenbrain.models.tuning import cross_fitted

NO_EDGES_NOTE = "No connection passed the p threshold of cpm, so it predicted the training mean."


class _Network(NamedTuple):
    """A fitted model as edges x 1 weights, which give the outcome less its mean."""

    weights: Array
    intercepts: Array


class _Edges:
    """Training subjects x edges. A subset of them is given by row weights, so that nothing is copied."""

    def __init__(self, values: Array) -> None:
        self.centre = values.mean(0)
        self.centred = values - self.centre
        self.squares = self.centred**2

    def fit(self, outcome: Array, row_weights: Array, p_threshold: float) -> _Network:
        n_persons = row_weights.sum()
        shares = row_weights / n_persons
        outcome = outcome - shares @ outcome
        means, covariances = np.stack([shares, shares * outcome]) @ self.centred
        mean_squares = shares @ self.squares
        variances = mean_squares - means**2
        variances[variances <= 1e-12 * mean_squares + 1e-24 * self.centre**2] = 0
        correlations = divide(covariances, np.sqrt(variances * (shares @ outcome**2)))

        n_free = max(n_persons - 2, 1)
        critical_t = stdtrit(n_free, 1 - p_threshold / 2)
        critical_r = np.sqrt(1 - n_free / (n_free + critical_t**2))
        chosen = np.column_stack([correlations > critical_r, correlations < -critical_r]).astype(np.float64)
        sums = self.centred @ chosen - means @ chosen
        roots = np.sqrt(shares)[:, None]
        slopes = np.linalg.lstsq(roots * sums, roots * outcome[:, None])[0]
        weights = chosen @ slopes
        return _Network(weights, intercepts=-(self.centre + means) @ weights)


class CPMRegressor(PlainValues, StagedRegressor):
    """Least squares on two sums: of the connections that rise with the outcome, and of those that fall.

    ``X`` has shape (n_subjects, n_regions, n_regions). A row and column of NaN is a missing region.

    Parameters
    ----------
    p_threshold : float
        A connection counts if its Pearson correlation with the training outcome has a two-sided p below this.
    matrices : {"auto", "correlation", "fisher-z", "covariance", "weights"}
        What connectomes hold.

    Attributes
    ----------
    member_weights_ : dict of str to float
        The share of each member.

    References
    ----------
    Shen X, Finn ES, Scheinost D, et al. (2017). Nature Protocols 12(3), 506-518.
    """

    takes = ("connectomes",)
    tag = "cpm"

    def __init__(self, p_threshold: float = 0.01, matrices: str = "auto") -> None:
        self.p_threshold = p_threshold
        self.matrices = matrices

    def check_parameters(self) -> None:
        super().check_parameters()
        require_number("p_threshold", self.p_threshold, most=1)

    def _weighting(self) -> Weighting:
        return "raw"

    def prepare(self, embedding: Embedding, split: Split) -> dict[str, Member]:
        conditioner, train, test = conditioned(embedding, "values", split)
        edges = _Edges(train)

        def learn(targets: Targets) -> Fit:
            def score(inner: Array, held_out: Array) -> Array:
                row_weights = np.zeros(len(train))
                row_weights[inner] = targets.weights[inner]
                weights, intercepts = edges.fit(targets.values, row_weights, self.p_threshold)
                return np.asarray(train[held_out] @ weights + intercepts)

            weights, intercepts = edges.fit(targets.values, targets.weights, self.p_threshold)
            return Fit(
                test=test @ weights + intercepts,
                held_out=cache(lambda: cross_fitted(targets, score)),
                scorer=lambda: LinearScorer("values", conditioner, weights, intercepts),
                estimates_targets=True,
                notes=() if weights.any() else (NO_EDGES_NOTE,),
            )

        return {"networks": learn}
