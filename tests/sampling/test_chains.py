import numpy as np
import pytest

from shelfwise.sampling import chains
from shelfwise.sampling.chains import KEPT_DRAWS, Batch, running


class Autoregression:
    """A chain whose one effect equals its one parameter."""

    def __init__(self, rng, memory, centre=0.0):
        self.rng, self.memory, self.centre, self.value = rng, memory, centre, 0.0

    def advance(self, count):
        draws = np.empty((count, 1))
        for draw in draws:
            draw[0] = self.value = self.memory * self.value + self.rng.standard_normal()
        return Batch(draws + self.centre, draws + self.centre)


def test_sampling_goes_on_until_converged_and_keeps_aligned_effects():
    with running(seed=1) as runner:
        samples = runner.sample([Autoregression(rng, 0.9) for rng in runner.generators], 200)
    assert samples.convergence.converged
    assert samples.parameters.shape[1] > 1500
    assert samples.effects.shape[1] == KEPT_DRAWS
    np.testing.assert_array_equal(samples.effects, samples.parameters[:, samples.kept])


def test_chains_that_disagree_stop_at_the_cap(monkeypatch):
    monkeypatch.setattr(chains, "MOST_DRAWS", 1000)
    with running(seed=1) as runner:
        apart = [Autoregression(rng, 0, centre) for centre, rng in enumerate(runner.generators)]
        samples = runner.sample(apart, 200)
    assert not samples.convergence.converged
    assert samples.parameters.shape[1] == 1000


def test_an_error_in_one_chain_reaches_the_caller():
    def fail(count):
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError), running(seed=1) as runner:
        runner.warm_up([fail] * 4, 10)
