import numpy as np
import pytest
from scipy import sparse

from shelfwise.sampling.latent.cholesky import factorise, solve_lower, solve_upper
from shelfwise.sampling.latent.inverse import selected_inverse
from shelfwise.sampling.latent.pattern import analyse
from shelfwise.sampling.latent.rows import SparseRows, cross_product, quadratic_forms


def ordered_problem(levels, seed=0):
    rng = np.random.default_rng(seed)
    groups = [np.eye(count)[rng.integers(count, size=200)] for count in levels]
    design = np.hstack(groups) * rng.normal(size=(200, sum(levels)))
    matrix = design.T @ design + np.eye(sum(levels))
    order, pattern = analyse(sparse.csr_array(matrix))
    places = pattern.rows, np.repeat(np.arange(len(order)), np.diff(pattern.start))
    return design[:, order], matrix[np.ix_(order, order)], pattern, places


@pytest.mark.parametrize("levels", [(1,), (40,), (150, 20, 3, 1), (60, 60), (90, 50, 30, 10)])
def test_factor_solves_and_inverse_match_dense_algebra(levels):
    design, matrix, pattern, places = ordered_problem(levels)
    factor, dense = matrix[places], np.linalg.cholesky(matrix)
    assert factorise(pattern, factor) == pytest.approx(np.log(dense.diagonal()).sum())

    vector = np.cos(np.arange(len(matrix)))
    for solve, triangle in ((solve_lower, dense), (solve_upper, dense.T)):
        solution = vector.copy()
        solve(pattern, factor, solution)
        np.testing.assert_allclose(triangle @ solution, vector, atol=1e-10)

    inverse, exact = selected_inverse(pattern, factor), np.linalg.inv(matrix)
    np.testing.assert_allclose(inverse, exact[places], atol=1e-12)
    rows, weights = SparseRows.of(sparse.csr_array(design)), np.arange(200.0)
    product = cross_product(pattern, rows, weights)
    np.testing.assert_allclose(product, (design.T * weights @ design)[places], atol=1e-9)
    variances = quadratic_forms(pattern, rows, inverse)
    np.testing.assert_allclose(variances, np.diag(design @ exact @ design.T), atol=1e-12)


def test_crossed_groups_use_both_the_sparse_head_and_the_dense_tail():
    _, matrix, pattern, _ = ordered_problem((90, 50, 30, 10))
    assert len(pattern.update_entry) > 0
    assert 10 < pattern.head < len(matrix) - 10


@pytest.mark.parametrize("column", [0, -1])
def test_a_matrix_that_is_not_definite_gives_nan(column):
    _, matrix, pattern, places = ordered_problem((90, 50, 30, 10))
    matrix[column, column] = -1
    assert np.isnan(factorise(pattern, matrix[places]))
