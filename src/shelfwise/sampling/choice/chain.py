"""Hamiltonian Monte Carlo over the population and all households at once.

The white coordinates are close to standard normal, so that part of the motion is solved exactly, as
a rotation, and only the remainder gives kicks (split HMC: Shahbaba et al. 2014).
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from shelfwise.arrays import Floats, Ints
from shelfwise.sampling.chains import Batch
from shelfwise.sampling.choice.density import (
    Model,
    Point,
    Workspace,
    log_density,
    point_at,
    workspace_for,
)
from shelfwise.sampling.choice.integrators import Integrator
from shelfwise.sampling.choice.lanes import from_lanes
from shelfwise.sampling.choice.population import coefficients_of, constrain, dimensions, personal
from shelfwise.sampling.compiled import inlined, kernel

_DIVERGENT = 1000.0  # error in the energy
_MOST_STEPS = 100


class Dynamics(NamedTuple):
    axes: Floats  # float32; axes' · axes is the inverse mass of the position
    integrator: Integrator
    step: float  # the average drift, each of which costs a gradient
    duration: float  # of the average trajectory
    caution: float = 0.0  # the share that take far shorter steps, to free a chain from a stiff spot


@inlined
def _kinetic_energy(momentum: Floats, white_momentum: Floats) -> float:
    total = 0.0
    for index in range(len(momentum)):
        total += momentum[index] ** 2
    for index in range(len(white_momentum)):
        total += white_momentum[index] * white_momentum[index]
    return total / 2


@kernel
def _travel(
    model: Model,
    point: Point,
    work: Workspace,
    momentum: Floats,
    white_momentum: Floats,
    axes: Floats,
    integrator: Integrator,
    step: float,
    cycles: int,
) -> tuple[float, float, float]:
    """Move the point. Returns its new log density, and the kinetic energy before and after."""
    white = point.white.reshape(point.white.size)
    white_gradient = point.white_gradient.reshape(point.white.size)
    before, value = _kinetic_energy(momentum, white_momentum), 0.0
    stages = len(integrator.drifts)
    for done in range(cycles * stages + 1):
        stage, last = done % stages, done == cycles * stages
        joins_cycles = stage == 0 and done > 0 and not last
        kick = step * integrator.kicks[stage] * (2 if joins_cycles else 1)
        drift = 0.0 if last else step * integrator.drifts[stage]
        for axis in range(len(axes)):
            force = 0.0
            for index in range(len(axes)):
                force += axes[axis, index] * point.gradient[index]
            momentum[axis] += kick * force
            distance = drift * momentum[axis]
            for index in range(len(axes)):
                point.position[index] += distance * axes[axis, index]
        # As three shears: a rounded sine and cosine would swell every coordinate alike.
        tan, sin = np.float32(math.tan(drift / 2)), np.float32(math.sin(drift))
        for index in range(len(white)):
            pace = white_momentum[index] + np.float32(kick) * (white_gradient[index] + white[index])
            place = white[index] + tan * pace
            pace -= sin * place
            white[index], white_momentum[index] = place + tan * pace, pace
        if not last:
            value = log_density(model, point, work)
            if not math.isfinite(value):
                break
    return value, before, _kinetic_energy(momentum, white_momentum)


class ChoiceChain:
    dynamics: Dynamics
    energy: float  # where the last transition ended, with its momentum

    def __init__(
        self,
        model: Model,
        point: Point,
        seats: Ints,
        rng: np.random.Generator,
        restate: Callable[[Floats], Floats],
    ) -> None:
        self.work = workspace_for(model.trips, model.prior)
        self._seats, self._rng, self._restate = seats, rng, restate
        self._spare = point_at(model.prior, point.position, point.white)
        self.move_to(model, point)

    def move_to(self, model: Model, point: Point) -> None:
        self.model, self.point = model, point
        self._log_density = log_density(model, point, self.work)

    def transition(self) -> float:
        """Take one Metropolis-corrected trajectory. Returns its error in energy."""
        rng, (axes, integrator, step, duration, caution) = self._rng, self.dynamics
        step *= rng.uniform(0.7, 1.2)  # varied lengths avoid cycles
        steps = min(duration * rng.uniform(0.6, 1.4) / step, _MOST_STEPS)
        cycles = max(round(steps / len(integrator.drifts)), 1)
        if rng.random() < caution:
            step *= rng.uniform(0.05, 0.4)
        momentum = rng.standard_normal(len(axes))
        white_momentum = rng.standard_normal(self.point.white.size, np.float32)
        proposal = self._spare
        for copy, original in zip(proposal[:-1], self.point, strict=False):
            copy[...] = original
        value, before, after = _travel(
            self.model,
            proposal,
            self.work,
            momentum,
            white_momentum,
            axes,
            integrator,
            step,
            cycles,
        )
        self.energy = before - self._log_density
        error = after - value - self.energy
        if not math.isfinite(error):
            return math.inf
        if error < rng.standard_exponential():
            self.point, self._spare = proposal, self.point
            self._log_density, self.energy = value, after - value
        return error

    def advance(self, count: int) -> Batch:
        """The effects are each household's personal coefficients in turn."""
        prior = self.model.prior
        own = personal(prior)
        positions = np.empty((count, dimensions(prior)))
        effects = np.empty((count, len(self._seats) * own), np.float32)
        energy, divergences = np.empty(count), 0
        for draw in range(count):
            divergences += self.transition() > _DIVERGENT
            positions[draw], energy[draw] = self.point.position, self.energy
            values = from_lanes(self.point.values[:, :own])[self._seats]
            effects[draw] = coefficients_of(prior, values).ravel()
        return Batch(self._restate(constrain(prior, positions)), effects, divergences, energy)
