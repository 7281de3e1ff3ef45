import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy.signal import lfilter

from shelfwise.sampling.convergence import assess


@pytest.mark.parametrize("memory", [-0.3, 0.0, 0.7])
def test_figures_match_arviz(memory):
    noise = np.random.default_rng(1).standard_normal((4, 1000, 3))
    draws = np.exp(lfilter([1], [1, -memory], noise, axis=1))
    draws[:, 1::4] = draws[:, ::4]  # ties, as from rejected moves
    found = assess(draws)
    for index in range(3):
        one = draws[:, :, index]
        assert found.rhat[index] == pytest.approx(array_stats.rhat(one), abs=1e-6)
        assert found.bulk_ess[index] == pytest.approx(array_stats.ess(one), rel=0.01)
        tail = array_stats.ess(one, method="tail", prob=(0.05, 0.95))
        assert found.tail_ess[index] == pytest.approx(tail, rel=0.03)


@pytest.mark.parametrize(
    "spoil", [lambda chain: chain + 0.6, lambda chain: chain * 2, lambda chain: chain * 0]
)
def test_one_odd_chain_fails(spoil):
    draws = np.random.default_rng(1).standard_normal((4, 500, 1))
    assert assess(draws).converged
    draws[0] = spoil(draws[0])
    assert not assess(draws).converged


def test_a_parameter_that_never_moves_fails():
    assert not assess(np.ones((4, 500, 1))).converged
