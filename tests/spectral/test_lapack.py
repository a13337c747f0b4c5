import numpy as np
import pytest

from eigenbrain.spectral import lapack


@pytest.mark.parametrize("size", [1, 7, 300])
def test_factors_solve_and_invert_as_numpy_does(size):
    generator = np.random.default_rng(size)
    vectors = generator.normal(size=(size, size + 5))
    matrix = vectors @ vectors.T
    columns = generator.normal(size=(size, 3))
    factor = lapack.factorise(matrix.copy())
    assert np.allclose(np.tril(factor), np.linalg.cholesky(matrix))
    assert np.allclose(np.tril(factor) @ lapack.solve_lower(factor, columns.copy()), columns)
    assert np.allclose(lapack.solve_factored(factor, columns.T.copy()) @ matrix, columns.T)
    assert np.allclose(lapack.symmetric_product(matrix, columns[:, 0]), matrix @ columns[:, 0])
    assert lapack.is_definite(np.float32(matrix + np.eye(size)))
    assert not lapack.is_definite(np.float32(matrix - matrix[-1, -1] * 1.1 * np.eye(size)))
    assert np.allclose(lapack.invert(matrix.copy()) @ matrix, np.eye(size))


def test_a_pivoted_factor_finds_the_rank():
    vectors = np.random.default_rng(0).normal(size=(20, 4))
    factor, pivots = lapack.pivoted_factor(vectors @ vectors.T, 1e-10)
    assert factor.shape == (20, 4)
    assert np.allclose(factor @ factor.T, vectors @ vectors.T)
    assert not np.triu(factor[pivots], 1).any()


def test_unfit_matrices_are_refused():
    with pytest.raises(np.linalg.LinAlgError):
        lapack.factorise(-np.eye(3))
    for unfit in (np.eye(6)[::2, ::2], np.eye(3, dtype=np.float32)):
        with pytest.raises(TypeError):
            lapack.factorise(unfit)
