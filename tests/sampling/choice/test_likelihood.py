import numpy as np
import pytest
from monte_carlo import finite_differences
from numpy.testing import assert_allclose

from shelfwise.sampling.choice.lanes import LANES, from_lanes, to_lanes, zeros
from shelfwise.sampling.choice.likelihood import derivatives, pack


@pytest.mark.parametrize(
    ("features", "gaps", "size"), [(1, False, 1), (1, True, 1), (3, True, 1), (2, False, 60)]
)
def test_value_and_gradient_agree_with_plain_float64(
    random_choices, plain_likelihood, features, gaps, size
):
    choices = random_choices(LANES + 7, 150, features=features, gaps=gaps)
    trips, seats = pack(choices)
    seated = np.random.default_rng(1).normal(0, size, (2 * LANES, 4 + features)).astype(np.float32)
    terms = np.arange(4 + features)
    value, gradient = derivatives(trips, terms, to_lanes(seated), zeros(2, len(terms), len(terms)))

    own = seated[seats].astype(float)

    def plain(flat):
        return plain_likelihood(choices, flat.reshape(own.shape)).sum()

    assert value == pytest.approx(plain(own.ravel()), rel=1e-6)
    expected = finite_differences(plain, own.ravel())
    assert_allclose(from_lanes(gradient)[seats].ravel(), expected, atol=1e-4)
    assert not np.delete(from_lanes(gradient), seats, axis=0).any()


def test_curvature_is_the_logit_information(random_choices):
    choices = random_choices(1, 200, features=2, gaps=False)
    trips, _ = pack(choices)
    curvature = zeros(1, 2, 2)
    derivatives(trips, np.array([4, 5]), np.zeros((2, 1)), curvature)
    information = sum(np.cov(trip, ddof=0) for trip in choices.features)
    assert_allclose(from_lanes(curvature)[0], information, atol=0.005 * information.max())
