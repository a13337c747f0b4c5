"""Ridge on a bank of spectral filters of each subject's connectome."""

from functools import partial
from typing import Any

import numpy as np

from eigenbrain.arrays import Array, divide, with_diagonal
from eigenbrain.data.description import Description
from eigenbrain.errors import require_number
from eigenbrain.features.connectivity import as_strengths, present_regions
from eigenbrain.models.estimators.matrix_functions import function_views, tamed_strengths
from eigenbrain.models.estimators.view_ridges import ViewRidges
from eigenbrain.models.members import Views
from eigenbrain.models.stages import StagedClassifier, StagedRegressor
from eigenbrain.spectral.laplacians import normalised_laplacian

_FILTERS = ("sqrt", "log", "heat")
_ROUND_OFF = 1e-10  # The square root would blow a zero eigenvalue's round-off up to 1e-8.


def _spectra(matrices: Array, kind: str, shift: float, diffusion_time: float) -> list[tuple[Array, Array]]:
    strengths = tamed_strengths(matrices, kind)
    off_diagonal = strengths
    if kind == "weights":
        # I + D^(-1/2) W D^(-1/2) is semi-definite with a unit diagonal, like a correlation.
        off_diagonal = -normalised_laplacian(np.abs(strengths)) * np.sign(strengths)
    values, vectors = np.linalg.eigh(with_diagonal(off_diagonal, 1))
    values[values < _ROUND_OFF] = 0
    frequencies, modes = np.linalg.eigh(normalised_laplacian(strengths.clip(0)))
    return [
        (np.sqrt(values), vectors),
        (np.log(values + shift), vectors),
        (np.exp(-diffusion_time * frequencies), modes),
    ]


def _scale_views(matrices: Array, kind: str) -> Views:
    """What the filters discard, as subjects x regions."""
    if kind == "covariance":
        variances = np.diagonal(matrices, axis1=1, axis2=2)
        return {"scale": np.log(np.where(variances > 0, variances, np.nan))}
    if kind != "weights":
        return {}
    weights = as_strengths(matrices, kind)
    totals = np.abs(weights).sum(2)
    relative_totals = divide(totals, totals.mean(1, keepdims=True))
    present = present_regions(matrices)
    return {
        "scale": np.where(present, np.log1p(relative_totals), np.nan),
        "degree": np.where(present, (weights != 0).mean(2), np.nan),
    }


class _FilterBank(ViewRidges):
    takes = ("connectomes",)

    def __init__(
        self,
        shift: float = 0.1,
        diffusion_time: float = 10.0,
        matrices: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self.shift = shift
        self.diffusion_time = diffusion_time
        self.matrices = matrices
        self.n_jobs = n_jobs

    def check_parameters(self) -> None:
        super().check_parameters()
        require_number("shift", self.shift)
        require_number("diffusion_time", self.diffusion_time)

    def _views(self, data: Array, description: Description) -> Views:
        kind = str(description.matrices)
        spectra = partial(_spectra, kind=kind, shift=self.shift, diffusion_time=self.diffusion_time)
        return function_views(data, spectra, _FILTERS, self.n_jobs) | _scale_views(data, kind)


class FilterBankClassifier(_FilterBank, StagedClassifier):
    """Three ridge members, on ``sqrt(C)``, ``log(C + shift I)`` and ``exp(-diffusion_time L)``.

    Further members read what the filters discard: each region's log variance for covariances, or its
    strength and degree for weights.

    ``X`` has shape (n_subjects, n_regions, n_regions). A row and column of NaN is a missing region.

    Parameters
    ----------
    shift : float
        Keeps the logarithm of a singular matrix finite.
    diffusion_time : float
        Of heat on the graph of positive connections.
    matrices : {"auto", "correlation", "fisher-z", "covariance", "weights"}
        What connectomes hold.
    priors : {"training", "equal"} or array of shape (n_classes,)
    n_jobs : int, optional
        Cores for the spectra; -1 for all.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    member_weights_ : dict of str to float
        The share of each member.

    Examples
    --------
    >>> from eigenbrain.simulate import simulate_connectomes
    >>> cohort = simulate_connectomes(subjects=60, effect=2.0)
    >>> model = FilterBankClassifier().fit(cohort.data[:40], cohort.labels[:40])
    >>> model.score(cohort.data[40:], cohort.labels[40:]) > 0.8
    True
    """

    tag = "filter-bank-classifier"

    def __init__(
        self,
        shift: float = 0.1,
        diffusion_time: float = 10.0,
        matrices: str = "auto",
        priors: Any = "training",
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(shift=shift, diffusion_time=diffusion_time, matrices=matrices, n_jobs=n_jobs)
        self.priors = priors


class FilterBankRegressor(_FilterBank, StagedRegressor):
    """``FilterBankClassifier`` for a number.

    ``X`` has shape (n_subjects, n_regions, n_regions). A row and column of NaN is a missing region.

    Parameters
    ----------
    shift, diffusion_time, matrices, n_jobs
        As for ``FilterBankClassifier``.

    Attributes
    ----------
    member_weights_ : dict of str to float
        The share of each member.
    """

    tag = "filter-bank-regressor"
