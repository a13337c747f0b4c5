"""Bose-Einstein occupations, with the regions kept apart."""

from functools import partial
from typing import Any

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.description import Description
from eigenbrain.errors import require_number
from eigenbrain.models.estimators.matrix_functions import function_views, tamed_strengths
from eigenbrain.models.estimators.view_ridges import ViewRidges
from eigenbrain.models.members import Views
from eigenbrain.models.stages import StagedClassifier, StagedRegressor
from eigenbrain.spectral.laplacians import hamiltonian
from eigenbrain.spectral.thermodynamics import occupations

_VIEW = "occupations"


def _spectra(matrices: Array, kind: str, beta: float, n_particles: float) -> list[tuple[Array, Array]]:
    positive_weights = tamed_strengths(matrices, kind).clip(0)
    energies, modes = np.linalg.eigh(hamiltonian(positive_weights))
    return [(occupations(energies, beta=beta, n_particles=n_particles), modes)]


class _Occupation(ViewRidges):
    takes = ("connectomes",)

    def __init__(
        self, beta: float = 1.0, n_particles: float = 1.0, matrices: str = "auto", n_jobs: int | None = None
    ) -> None:
        self.beta = beta
        self.n_particles = n_particles
        self.matrices = matrices
        self.n_jobs = n_jobs

    def check_parameters(self) -> None:
        super().check_parameters()
        require_number("beta", self.beta)
        require_number("n_particles", self.n_particles)

    def _views(self, data: Array, description: Description) -> Views:
        spectra = partial(
            _spectra, kind=str(description.matrices), beta=self.beta, n_particles=self.n_particles
        )
        return function_views(data, spectra, [_VIEW], self.n_jobs)


class OccupationClassifier(_Occupation, StagedClassifier):
    """Ridge on the matrix ``U diag(n) Uᵀ``, for the graph of a subject's positive connections.

    ``U`` holds the modes of the graph's Hamiltonian, and ``n`` their Bose-Einstein occupations. Unlike an
    entropy, this matrix keeps track of which region is which.

    ``X`` has shape (n_subjects, n_regions, n_regions). A row and column of NaN is a missing region.

    Parameters
    ----------
    beta : float
        The inverse temperature.
    n_particles : float
        The sum of the occupations.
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

    References
    ----------
    Wang J, Wilson RC, Hancock ER (2016). LNCS 10029, 218-228.
    """

    tag = "occupation-classifier"

    def __init__(
        self,
        beta: float = 1.0,
        n_particles: float = 1.0,
        matrices: str = "auto",
        priors: Any = "training",
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(beta=beta, n_particles=n_particles, matrices=matrices, n_jobs=n_jobs)
        self.priors = priors


class OccupationRegressor(_Occupation, StagedRegressor):
    """``OccupationClassifier`` for a number.

    ``X`` has shape (n_subjects, n_regions, n_regions). A row and column of NaN is a missing region.

    Parameters
    ----------
    beta, n_particles, matrices, n_jobs
        As for ``OccupationClassifier``.

    Attributes
    ----------
    member_weights_ : dict of str to float
        The share of each member.
    """

    tag = "occupation-regressor"
