import numpy as np
import pytest
from numpy.testing import assert_allclose

from shelfwise.sampling.choice.chain import _travel
from shelfwise.sampling.choice.density import log_density, point_at, workspace_for
from shelfwise.sampling.choice.integrators import FOURTH_ORDER, SECOND_ORDER
from shelfwise.sampling.choice.likelihood import pack
from shelfwise.sampling.choice.population import Prior
from shelfwise.sampling.choice.start import first_guess

PRIOR = Prior(np.arange(1, 5), np.zeros(4), np.ones(4), np.ones(3), lkj=2.0, logged=2)


@pytest.fixture
def launch(random_choices):
    trips, _ = pack(random_choices(64, 300, products=3, features=2))
    model, position = first_guess(trips, PRIOR, np.array([0, 0, -0.3, 0]))
    work, axes = workspace_for(trips, PRIOR), np.eye(len(position), dtype=np.float32) / 12

    def at(seed):
        rng = np.random.default_rng(seed)
        point = point_at(PRIOR, position, rng.standard_normal(model.sites.shift.shape))
        momenta = rng.normal(size=len(position)), rng.standard_normal(point.white.size, np.float32)

        def energy_error(integrator, step, cycles):
            start = log_density(model, point, work)
            end, before, after = _travel(
                model, point, work, *momenta, axes, integrator, step, cycles
            )
            return start - end + after - before

        return point, momenta, energy_error

    return at


@pytest.mark.parametrize("integrator", [SECOND_ORDER, FOURTH_ORDER])
def test_a_trajectory_retraces_itself(launch, integrator):
    point, momenta, travel = launch(1)
    position, white = point.position.copy(), point.white.copy()
    there = travel(integrator, 0.2, 2)
    assert abs(point.white - white).mean() > 0.5
    for momentum in momenta:
        momentum *= -1
    assert travel(integrator, 0.2, 2) == pytest.approx(-there, abs=1e-3)
    assert_allclose(point.position, position, atol=1e-4)
    assert_allclose(point.white, white, atol=1e-4)


@pytest.mark.parametrize(("integrator", "order"), [(SECOND_ORDER, 2), (FOURTH_ORDER, 4)])
def test_the_error_falls_with_the_step_at_its_order(launch, integrator, order):
    coarse, fine = (
        np.median([abs(launch(seed)[2](integrator, 0.24 / parts, parts)) for seed in range(60)])
        for parts in (1, 2)
    )
    assert np.log2(coarse / fine) > order - 0.6
