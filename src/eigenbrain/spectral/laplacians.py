"""Graph Laplacians and their spectra. Every function broadcasts over leading axes."""

import numpy as np
from numpy.typing import ArrayLike

from eigenbrain.arrays import Array, divide, with_diagonal


def _set_diagonal(matrices: Array, values: Array) -> Array:
    """``with_diagonal`` in place, which spares a copy."""
    np.einsum("...ii->...i", matrices)[...] = values
    return matrices


def laplacian(adjacency: ArrayLike) -> Array:
    """The combinatorial Laplacian ``D - W``.

    Parameters
    ----------
    adjacency : array_like of shape (..., n_nodes, n_nodes)
        Symmetric weights that are not negative. Self-loops are ignored.

    Returns
    -------
    ndarray of shape (..., n_nodes, n_nodes)

    Examples
    --------
    >>> laplacian([[0, 2], [2, 0]])
    array([[ 2., -2.],
           [-2.,  2.]])
    """
    weights = with_diagonal(np.asarray(adjacency), 0)
    degrees = weights.sum(-1)
    return _set_diagonal(np.subtract(0, weights, out=weights), degrees)


def hamiltonian(adjacency: ArrayLike, isolated_energy: float = 1.0) -> Array:
    """``I - D^(-1/2) W D^(-1/2)``, whose eigenvalues are a graph's energies.

    Parameters
    ----------
    adjacency : array_like of shape (..., n_nodes, n_nodes)
        Symmetric weights that are not negative. Self-loops are ignored.
    isolated_energy : float
        The diagonal entry of a node without edges. With 0, each such node is one more ground state, and an
        entropy mostly counts them.

    Returns
    -------
    ndarray of shape (..., n_nodes, n_nodes)

    References
    ----------
    Wang J, Wilson RC, Hancock ER (2016). fMRI activation network analysis using Bose-Einstein entropy.
    LNCS 10029, 218-228.
    """
    weights = with_diagonal(np.asarray(adjacency), 0)
    degrees = weights.sum(-1)
    scale = divide(1.0, np.sqrt(degrees))
    weights *= -scale[..., :, None]
    weights *= scale[..., None, :]
    return _set_diagonal(weights, np.where(degrees > 0, 1.0, isolated_energy))


def normalised_laplacian(adjacency: ArrayLike) -> Array:
    """``D^(-1/2) (D - W) D^(-1/2)``. Unlike in ``hamiltonian``, an isolated node has a row of zeros.

    Parameters
    ----------
    adjacency : array_like of shape (..., n_nodes, n_nodes)
        Symmetric weights that are not negative. Self-loops are ignored.

    Returns
    -------
    ndarray of shape (..., n_nodes, n_nodes)
    """
    return hamiltonian(adjacency, isolated_energy=0.0)


def laplacian_spectrum(adjacency: ArrayLike, isolated_energy: float = 1.0) -> Array:
    """A graph's energies: the eigenvalues of its ``hamiltonian``.

    Parameters
    ----------
    adjacency : array_like of shape (..., n_nodes, n_nodes)
        Symmetric weights that are not negative. Self-loops are ignored.
    isolated_energy : float
        The energy of a node without edges. With 0, this is the spectrum of ``normalised_laplacian``.

    Returns
    -------
    ndarray of shape (..., n_nodes)
        Rising, between 0 and 2.

    Examples
    --------
    >>> laplacian_spectrum([[0, 1, 0], [1, 0, 0], [0, 0, 0]]).round(12) + 0
    array([0., 1., 2.])
    """
    return np.linalg.eigvalsh(hamiltonian(adjacency, isolated_energy))


LAPLACIANS = {"combinatorial": laplacian, "normalised": normalised_laplacian}
