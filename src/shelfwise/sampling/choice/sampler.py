"""Warm the chains up together, then sample."""

import itertools
import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from shelfwise.arrays import Floats
from shelfwise.sampling.chains import Runner, Samples, running
from shelfwise.sampling.choice.chain import ChoiceChain, Dynamics
from shelfwise.sampling.choice.density import point_at, whiten
from shelfwise.sampling.choice.integrators import FOURTH_ORDER, SECOND_ORDER, Integrator
from shelfwise.sampling.choice.lanes import LANES
from shelfwise.sampling.choice.likelihood import Choices, pack
from shelfwise.sampling.choice.mass import MANY_PARAMETERS, Mass
from shelfwise.sampling.choice.population import Prior, personal, with_positive_sds
from shelfwise.sampling.choice.sites import SiteAverage
from shelfwise.sampling.choice.start import first_guess, pooled_mode

DEFAULT_DRAWS = 500
# Iterations between changes of coordinates, and the duration of their trajectories. Far from the
# posterior, a long trajectory gathers speed and overshoots.
_WINDOWS = (10, 1.0), (10, 2.0), (20, 2.5), (30, 2.5), (40, 2.5), (30, 2.5)
_RACING_WINDOW = 3  # in which half of the chains try the other integrator
_MANY_TASTES = 50_000  # of all households; with fewer, that one never wins by much
_STUCK = 5  # times shorter steps than another chain's
_ACCEPTANCE = 0.83
_LONGEST_STEP = 1.0
_CAUTION = 0.05
_POOLED_TRIPS = 32  # a lane, when households do not matter
_LONGEST_DURATION = 8.0


def sample_choices(
    choices: Choices,
    prior: Prior,
    seed: int,
    draws: int | None = None,
    restate: Callable[[Floats], Floats] = lambda draws: draws,
    watched: Floats | None = None,
) -> tuple[Samples, Floats]:
    """The draws, and the pooled z-score of each coefficient.

    `restate` turns rows of `constrain` into the parameters that are reported. Those must
    converge, or else their `watched` sums.
    """
    with running(seed) as runner:
        tastes = len(prior.spread)
        if not personal(prior):
            lanes = LANES * math.ceil(len(choices.bought) / (LANES * _POOLED_TRIPS))
            lane = np.arange(len(choices.bought)) % lanes
            choices = replace(choices, household=lane, households=lanes, covariates=None)
        trips, seats = pack(choices)
        mode, errors = pooled_mode(trips, prior.terms)
        model, position = first_guess(trips, prior, mode)

        chains = []
        for rng in runner.generators:
            white = rng.standard_normal(model.sites.shift.shape)
            start = position.copy()
            start[len(mode) : len(mode) + tastes] *= rng.uniform(0.7, 1.4, tastes)
            chains.append(ChoiceChain(model, point_at(prior, start, white), seats, rng, restate))
        _warm_up(runner, chains)
        return runner.sample(chains, draws or DEFAULT_DRAWS, watched), mode / errors


class _Tuner:
    """Runs a chain through one window of the warm-up."""

    def __init__(self, chain: ChoiceChain, length: int, fits_sites: bool) -> None:
        self.average = SiteAverage(chain.model.trips, chain.model.prior)
        self._steps: list[float] = []
        self.positions: list[Floats] = []
        self.chain, self._length, self._fits_sites = chain, length, fits_sites

    @property
    def step(self) -> float:
        return statistics.geometric_mean(self._steps[self._length // 2 :])

    def __call__(self, count: int) -> None:
        chain = self.chain
        for _ in range(count):
            done = len(self._steps)
            acceptance = math.exp(-max(chain.transition(), 0))
            change = (acceptance - _ACCEPTANCE) * 1.5 / math.sqrt(done + 2)
            step = min(chain.dynamics.step * math.exp(change), _LONGEST_STEP)
            chain.dynamics = chain.dynamics._replace(step=step)
            self._steps.append(step)
            self.positions.append(chain.point.position.copy())
            if self._fits_sites and done % 2 and done >= self._length // 4:
                self.average.add(chain.point.values)


def _warm_up(runner: Runner, chains: Sequence[ChoiceChain]) -> None:
    step, integrator, mass, visited = 0.15, SECOND_ORDER, Mass(runner, chains), []
    for window, (length, duration) in enumerate(_WINDOWS):
        last = window == len(_WINDOWS) - 1
        axes = mass.refit(last)
        rivals = [integrator]
        if window == _RACING_WINDOW and chains[0].point.white.size >= _MANY_TASTES:
            rivals.append(FOURTH_ORDER)
        for chain, rival in zip(chains, itertools.cycle(rivals)):
            chain.dynamics = Dynamics(axes, rival, step, duration)
        step, integrator, positions = _run_window(runner, chains, length, last)
        visited.append(positions)

    positions = with_positive_sds(chains[0].model.prior, np.vstack(visited[-2:]))
    # About a quarter of an orbit of the parameter that has the farthest to go. The others swing to
    # their mirror images, so their spreads settle slowly; among very many, that decides the R-hat.
    farthest = (positions.std(axis=0) / np.linalg.norm(axes, axis=0)).max()
    reach = 1.3 if len(axes) > MANY_PARAMETERS else 1.8
    duration = float(np.clip(reach * farthest, 1.6, _LONGEST_DURATION))
    for chain in chains:
        chain.dynamics = Dynamics(axes, integrator, step, duration, _CAUTION)


def _run_window(
    runner: Runner, chains: Sequence[ChoiceChain], length: int, last: bool
) -> tuple[float, Integrator, Floats]:
    """The longest step that suits the chains, its integrator, and the positions visited."""
    tuners = [_Tuner(chain, length, fits_sites=not last) for chain in chains]
    runner.warm_up(tuners, length)
    # A chain that overshoots to a nearly singular covariance can only creep back.
    longest = max(tuner.step for tuner in tuners)
    moving = [tuner for tuner in tuners if tuner.step * _STUCK > longest]
    if not last:
        _change_coordinates(tuners, moving)
    by_integrator = {
        statistics.geometric_mean(steps): integrator
        for integrator in (SECOND_ORDER, FOURTH_ORDER)
        if (steps := [one.step for one in moving if one.chain.dynamics.integrator is integrator])
    }
    step = max(by_integrator)
    return step, by_integrator[step], np.vstack([tuner.positions for tuner in moving])


def _change_coordinates(tuners: Sequence[_Tuner], moving: Sequence[_Tuner]) -> None:
    """Refit the sites. A stuck chain starts again from where a moving one is."""
    for tuner in moving[1:]:
        moving[0].average.merge(tuner.average)
    model = moving[0].chain.model._replace(sites=moving[0].average.sites())
    for tuner in tuners:
        point = (tuner if tuner in moving else moving[0]).chain.point
        position = with_positive_sds(model.prior, point.position)
        white = whiten(model, position, point.values)
        tuner.chain.move_to(model, point_at(model.prior, position, white))
