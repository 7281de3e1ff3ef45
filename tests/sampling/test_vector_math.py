import numpy as np
import pytest

from shelfwise.sampling.vector_math import exp64, log32, log64


@pytest.mark.parametrize(
    ("ours", "exact", "kind", "points", "tolerance"),
    [
        (exp64, np.exp, np.float64, np.linspace(-700, 700, 999), 1e-13),
        (log32, np.log, np.float32, np.geomspace(1e-30, 1e30, 998), 1e-6),
        (log64, np.log, np.float64, np.geomspace(1e-300, 1e300, 998), 1e-14),
    ],
)
def test_polynomials_match_the_library(ours, exact, kind, points, tolerance):
    points = points.astype(kind)
    found = [ours(point) for point in points]
    np.testing.assert_allclose(found, exact(points.astype(float)), rtol=tolerance)
