import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose

from shelfwise.sampling.choice.lanes import LANES, as_lanes, from_lanes, to_lanes, zeros
from shelfwise.sampling.choice.triangles import PANEL, factorise, retrace_factor


@numba.njit
def there_and_back(precision, curvature, vectors, matrices, reciprocal, panel):
    root, through = as_lanes(matrices)[0], as_lanes(matrices)[1]
    factorise(precision, as_lanes(curvature), root, as_lanes(reciprocal), as_lanes(panel))
    retrace_factor(root, as_lanes(reciprocal), as_lanes(vectors), through, as_lanes(panel))


@pytest.mark.parametrize("size", [1, 3, 4, 5, 8, 11, 30])
def test_panels_agree_with_lapack(size):
    rng = np.random.default_rng(size)
    roots = rng.normal(0, size**-0.5, (LANES + 1, size, size))
    squares = (roots @ roots.mT + np.eye(size)).astype(np.float32)
    vectors = rng.normal(size=(LANES, 4, size))
    matrices, reciprocal = zeros(2, size + PANEL, size + PANEL), zeros(size)
    given = squares[0], to_lanes(squares[1:])[0], to_lanes(vectors)[0]
    for _ in range(2):  # what one block leaves behind must not reach the next
        there_and_back(*given, matrices, reciprocal, zeros(size + PANEL, PANEL))

    root, through = from_lanes(matrices[None])[:, :, :size, :size].swapaxes(0, 1)
    expected = np.linalg.cholesky(squares[0] + squares[1:].astype(float))
    assert_allclose(root, np.tril(expected, -1), atol=1e-5)
    assert_allclose(1 / reciprocal.T, expected.diagonal(axis1=1, axis2=2), rtol=1e-5)

    centre, deviation, slope, shift_slope = vectors.swapaxes(0, 1)
    gradient = deviation[:, :, None] * slope[:, None] + shift_slope[:, :, None] * centre[:, None]
    gradient += np.eye(size) * reciprocal.T[:, None]
    assert_allclose(np.tril(through @ expected), -np.tril(gradient), atol=1e-4)
    assert_allclose(through, through.mT)
