import numpy as np
import pytest
from scipy import stats

from shelfwise.sampling.latent.moves import Tuning
from shelfwise.sampling.latent.proposal import Proposal, place

STANDARD = Proposal.of(np.tile(np.arange(-5, 6) / 2, (2, 1)), np.eye(2))


def draws_of(proposal, rng):
    draws = np.empty((20_000, 2))
    for row in draws:
        place(proposal, rng.standard_normal(2), row)
    return draws


def test_refitting_finds_a_shift_a_width_and_a_correlation():
    rng = np.random.default_rng(0)
    history = rng.multivariate_normal([0.3, 0], [[1, 0.35], [0.35, 0.5]], (4, 2000))
    draws = draws_of(STANDARD.refitted(history), rng)
    np.testing.assert_allclose(draws.mean(axis=0), [0.3, 0], atol=0.05)
    np.testing.assert_allclose(draws.std(axis=0), [1.09**0.5, 0.5**0.5], atol=0.06)
    assert np.corrcoef(draws.T)[0, 1] == pytest.approx(0.48, abs=0.05)


def test_refitting_covers_a_long_tail():
    rng, skewed = np.random.default_rng(0), stats.gumbel_l()
    draws = draws_of(STANDARD.refitted(skewed.rvs((4, 2000, 2), rng)), rng)
    # A normal with the same mean and sd would put half as many there.
    assert np.mean(draws < skewed.ppf(0.02)) > 0.017


@pytest.mark.parametrize("steps", [2, 3, 4, 9, 64])
def test_a_trajectory_is_reversible_and_sums_a_curve_better_than_even_steps(steps):
    tuning = Tuning(1, 0, None, None).with_steps(steps)
    for shares in tuning.turns, tuning.kicks:
        np.testing.assert_allclose(shares, shares[::-1], atol=1e-9)
        assert shares.sum() == pytest.approx(1)
    points, even = np.cumsum([0, *tuning.turns]), np.linspace(0, 1, steps + 1)
    error = tuning.kicks @ np.sin(2 * points) - np.sin(1) ** 2
    assert abs(error) < 0.55 * abs(np.trapezoid(np.sin(2 * even), even) - np.sin(1) ** 2)
