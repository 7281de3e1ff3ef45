import os
import tracemalloc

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
        return Batch(draws + self.centre, draws + self.centre, energy=draws[:, 0] ** 2)


def test_sampling_goes_on_until_converged_and_keeps_aligned_effects():
    with running(seed=1) as runner:
        samples = runner.sample([Autoregression(rng, 0.9) for rng in runner.generators], 200)
    assert samples.convergence.converged
    assert samples.parameters.shape[1] > 1500
    assert samples.effects.shape[1] == KEPT_DRAWS
    np.testing.assert_array_equal(samples.effects, samples.parameters[:, samples.kept])
    np.testing.assert_array_equal(samples.energy, samples.parameters[:, :, 0] ** 2)
    gaps = np.diff([*samples.kept, samples.parameters.shape[1]])
    assert gaps.mean() / 3 < gaps.min() <= gaps.max() < 2 * gaps.mean()


@pytest.mark.parametrize(
    ("effects", "kept"), [(0, 250), (64_000, 250), (200_000, 80), (600_000, 50), (10**7, 50)]
)
def test_fewer_draws_are_kept_of_very_many_effects(effects, kept):
    assert chains.kept_a_chain(effects) == kept


def test_the_kept_draws_are_held_once(monkeypatch):
    class Wide(Autoregression):
        def advance(self, count):
            draws = super().advance(count).parameters
            return Batch(draws, np.broadcast_to(draws.astype(np.float32), (count, 20_000)))

    monkeypatch.setattr(chains, "_KEPT_VALUES", 4 * 60 * 20_000)
    with running(seed=1) as runner:
        tracemalloc.start()
        samples = runner.sample([Wide(rng, 0.7) for rng in runner.generators], 40)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert samples.effects.shape == (4, 60, 20_000)
    assert samples.energy is None
    assert peak < 1.2 * chains.kept_bytes(20_000)
    expected = samples.parameters[:, samples.kept, 0].astype(np.float32)
    np.testing.assert_array_equal(samples.effects[:, :, -1], expected)


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs processor affinity")
def test_only_the_cores_that_the_process_may_use_count():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        assert chains.usable_cores() == 1
    finally:
        os.sched_setaffinity(0, allowed)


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


def test_chains_are_retuned_together_each_time_that_their_length_doubles():
    class Counted(Autoregression):
        length = 0

        def advance(self, count):
            self.length += count
            return super().advance(count)

    lengths = []
    with running(1) as runner:
        some = [Counted(rng, 0) for rng in runner.generators]
        runner.sample(some, 500, learn=lambda: lengths.append({chain.length for chain in some}))
    assert lengths == [{100}, {200}, {400}]
