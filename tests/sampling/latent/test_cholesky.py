import numpy as np
import pytest
from scipy import sparse

from shelfwise.sampling.latent.cholesky import factorise, solve_lower, solve_upper
from shelfwise.sampling.latent.inverse import selected_inverse
from shelfwise.sampling.latent.pattern import analyse, entries_of
from shelfwise.sampling.latent.rows import SparseRows, cross_product, quadratic_forms


def ordered_problem(levels, seed=0):
    rng = np.random.default_rng(seed)
    groups = [np.eye(count)[rng.integers(count, size=200)] for count in levels]
    design = np.hstack(groups) * rng.normal(size=(200, sum(levels)))
    matrix = design.T @ design + np.eye(sum(levels))
    order, pattern = analyse(sparse.csr_array(matrix))
    return design[:, order], matrix[np.ix_(order, order)], pattern


def elements(pattern):
    """The (rows, columns) of all that the pattern holds, and the entries that hold them."""
    pairs = [
        (row, column)
        for column, panel in enumerate(pattern.panel_of)
        for row in pattern.rows[pattern.row_start[panel] : pattern.row_start[panel + 1]]
        if row >= column
    ]
    places = tuple(np.array(pairs, np.uint32).T.copy())
    return places, entries_of(pattern, *places)


def on_pattern(matrix, pattern):
    (places, entries), values = elements(pattern), np.zeros(pattern.start[-1])
    values[entries] = matrix[places]
    return values


@pytest.mark.parametrize(
    "levels", [(1,), (40,), (4, 4), (16, 16), (150, 20, 3, 1), (60, 60), (90, 50, 30, 10)]
)
def test_factor_solves_and_inverse_match_dense_algebra(levels):
    design, matrix, pattern = ordered_problem(levels)
    places, entries = elements(pattern)
    factor, dense = on_pattern(matrix, pattern), np.linalg.cholesky(matrix)
    assert factorise(pattern, factor) == pytest.approx(np.log(dense.diagonal()).sum())

    vector = np.cos(np.arange(len(matrix)))
    for solve, triangle in ((solve_lower, dense), (solve_upper, dense.T)):
        solution = vector.copy()
        solve(pattern, factor, solution)
        np.testing.assert_allclose(triangle @ solution, vector, atol=1e-10)

    inverse, exact = selected_inverse(pattern, factor), np.linalg.inv(matrix)
    np.testing.assert_allclose(inverse[entries], exact[places], atol=1e-12)
    rows, weights = SparseRows.of(sparse.csr_array(design)), np.arange(200.0)
    product = cross_product(pattern, rows, weights)
    np.testing.assert_allclose(product, on_pattern(design.T * weights @ design, pattern), atol=1e-9)
    variances = quadratic_forms(pattern, rows, inverse)
    np.testing.assert_allclose(variances, np.diag(design @ exact @ design.T), atol=1e-12)


def test_crossed_groups_give_narrow_and_wide_panels_that_stay_sparse():
    _, matrix, pattern = ordered_problem((90, 50, 30, 10))
    widths = np.diff(pattern.first)
    assert (widths.min(), widths.max()) == (1, 32)
    assert pattern.start[-1] < matrix.size / 3


@pytest.mark.parametrize("column", [0, -1])
def test_a_matrix_that_is_not_definite_gives_nan(column):
    _, matrix, pattern = ordered_problem((90, 50, 30, 10))
    matrix[column, column] = -1
    assert np.isnan(factorise(pattern, on_pattern(matrix, pattern)))


def test_fill_keeps_its_place_where_the_ordering_library_finds_it_too_small_to_tell():
    size = 1500
    step = sparse.eye_array(size, k=1) + sparse.eye_array(size, k=1 - size)
    ring = sparse.csr_array(2.001 * sparse.eye_array(size) - step - step.T)
    order, pattern = analyse(ring)
    factor = on_pattern(ring.toarray()[np.ix_(order, order)], pattern)
    eigenvalues = 2.001 - 2 * np.cos(2 * np.pi * np.arange(size) / size)
    assert factorise(pattern, factor) == pytest.approx(np.log(eigenvalues).sum() / 2)
