"""Graph Laplacians and their spectra. Every function broadcasts over leading axes."""

import numpy as np
from numpy.typing import ArrayLike

from eigenbrain.arrays import Array, divide, with_diagonal


def laplacian(adjacency: ArrayLike) -> Array:
    """The combinatorial Laplacian ``D - W``. Self-loops are ignored.

    >>> laplacian([[0, 2], [2, 0]])
    array([[ 2., -2.],
           [-2.,  2.]])
    """
    weights = with_diagonal(np.asarray(adjacency), 0)
    return with_diagonal(0 - weights, weights.sum(-1))


def normalised_laplacian(adjacency: ArrayLike) -> Array:
    """``I - D^(-1/2) W D^(-1/2)``, with a zero row for an isolated node. Self-loops are ignored."""
    weights = with_diagonal(np.asarray(adjacency), 0)
    degrees = weights.sum(-1)
    scale = divide(1.0, np.sqrt(degrees))
    weights *= -scale[..., :, None]
    weights *= scale[..., None, :]
    return with_diagonal(weights, degrees > 0)


def laplacian_spectrum(adjacency: ArrayLike) -> Array:
    """A graph's energies: the eigenvalues of its normalised Laplacian, rising from 0 to at most 2.

    >>> laplacian_spectrum(np.ones((3, 3))).round(12) + 0
    array([0. , 1.5, 1.5])
    """
    return np.linalg.eigvalsh(normalised_laplacian(adjacency))


LAPLACIANS = {"combinatorial": laplacian, "normalised": normalised_laplacian}
