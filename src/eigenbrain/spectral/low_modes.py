"""The few lowest modes of a graph, at a fraction of the cost of all of them."""

import numpy as np
from scipy.linalg.lapack import dsyevx
from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh

from eigenbrain.arrays import Array
from eigenbrain.spectral.lapack import is_definite, symmetric_product

#: From this many nodes, Lanczos iteration beats a reduction of the whole matrix.
LEAST_LANCZOS_NODES = 450
#: Past this many restarts the reduction would have been quicker.
_MOST_RESTARTS = 20
#: The smallest gap, as a share of the largest eigenvalue, that single precision can tell from none.
_RESOLUTION = 1e-5

#: Rising eigenvalues, and their eigenvectors as columns.
Modes = tuple[Array, Array]


def eigenvalue_ceiling(laplacian: Array) -> float:
    """No eigenvalue is larger."""
    return float(2 * laplacian.diagonal().max())


def _holds_all_below(laplacian: Array, vectors: Array, level: float) -> bool:
    """Whether these eigenvectors are the only ones below a level. Lifting them then leaves none there."""
    ceiling = eigenvalue_ceiling(laplacian)
    rough = vectors.astype(np.float32)
    lifted = rough @ rough.T.copy()
    lifted += np.multiply(laplacian, 1 / ceiling, dtype=np.float32)
    lifted[np.diag_indices_from(lifted)] -= level / ceiling
    return is_definite(lifted)


def _lanczos_modes(laplacian: Array, count: int) -> Modes | None:
    """None if the iteration is slow, or may have missed a mode, as it does among equal eigenvalues."""
    ceiling = eigenvalue_ceiling(laplacian)
    laplacian = np.require(laplacian, np.float64, ["C", "W"])

    def turned_over(vector: Array) -> Array:  # ARPACK's tolerance is relative, so it cannot converge on 0.
        return ceiling * vector - symmetric_product(laplacian, vector)

    try:
        values, vectors = eigsh(
            LinearOperator(laplacian.shape, turned_over, dtype=np.float64),
            k=count,
            which="LA",
            v0=np.random.default_rng(0).normal(size=len(laplacian)),
            ncv=count + 30,
            maxiter=_MOST_RESTARTS,
            tol=1e-9,
        )
    except ArpackError:
        return None
    values = ceiling - values[::-1]
    vectors = vectors[:, ::-1]
    is_resolved = values[-1] - values[-2] > _RESOLUTION * ceiling
    if is_resolved and _holds_all_below(laplacian, vectors[:, :-1], level=values[-2:].mean()):
        return values, vectors
    return None


def lowest_modes(laplacian: Array, count: int) -> Modes | None:
    """The ``count`` lowest, or None if only a full decomposition can give them."""
    if len(laplacian) >= LEAST_LANCZOS_NODES:
        modes = _lanczos_modes(laplacian, count)
        if modes is not None:
            return modes
    values, vectors, _, _, failed = dsyevx(laplacian.T, range="I", iu=count, lower=True)
    if failed:
        return None
    return values[:count], vectors
