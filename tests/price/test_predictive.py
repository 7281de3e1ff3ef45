import numpy as np
import pytest
from scipy import integrate, stats

from shelfwise.price.predictive import NORMAL_DF, Predictive, draw_moments, log_density


def convolved(function, gap, variance, df):
    normal = stats.norm(0, np.sqrt(variance))
    reach = 10 * normal.std()
    return integrate.quad(
        lambda x: normal.pdf(x) * function(gap - x, df, scale=0.3), -reach, reach
    )[0]


@pytest.mark.parametrize("df", [4.0, 9.0, 200.0, NORMAL_DF])
@pytest.mark.parametrize("variance", [0.001, 0.2])
def test_density_and_quantile_match_numerical_convolution(df, variance):
    gaps = np.array([0.0, 0.5, 1.5] + [8.0] * (df < 10))
    found = log_density(gaps, np.full(len(gaps), variance), np.full(len(gaps), 0.3), df)
    exact = np.log([convolved(stats.t.pdf, gap, variance, df) for gap in gaps])
    np.testing.assert_allclose(found[:3], exact[:3], atol=0.01)
    np.testing.assert_allclose(found, exact, rtol=0.02, atol=0.01)

    predictive = Predictive(*np.array([[0.0], [variance], [0.3], [df]]))
    assert convolved(stats.t.cdf, predictive.reach(0.95)[0], variance, df) == pytest.approx(
        0.95, abs=5e-4
    )


@pytest.mark.parametrize("df", [5.0, NORMAL_DF])
def test_one_distribution_matches_the_mixture_over_draws(df):
    rng = np.random.default_rng(0)
    centre, scale = rng.normal(1, 0.2, 400_000), rng.lognormal(-1, 0.25, 400_000)
    variance = rng.lognormal(-3, 0.3, 400_000)
    prices = rng.normal(centre, np.sqrt(variance)) + scale * rng.standard_t(df, 400_000)
    predictive = Predictive.matching(
        draw_moments(centre, variance, scale, df).mean(axis=1, keepdims=True)
    )
    for level in (0.01, 0.05, 0.25, 0.75, 0.95):
        assert predictive.cdf(np.quantile(prices, [level]))[0] == pytest.approx(level, abs=0.003)
