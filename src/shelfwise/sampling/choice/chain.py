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
from shelfwise.sampling.choice.density import Model, Point, Workspace, log_density, workspace_for
from shelfwise.sampling.choice.lanes import from_lanes
from shelfwise.sampling.choice.population import coefficients_of, constrain, dimensions, personal
from shelfwise.sampling.compiled import inlined, kernel

_DIVERGENT = 1000.0  # error in the energy
_MOST_STEPS = 100


class Dynamics(NamedTuple):
    scale: Floats  # scale · scale' is the inverse mass of the position
    step: float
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
    scale: Floats,
    step: float,
    steps: int,
) -> tuple[float, float, float]:
    """Move the point. Returns its new log density, and the kinetic energy before and after."""
    white = point.white.reshape(point.white.size)
    white_gradient = point.white_gradient.reshape(point.white.size)
    cos, sin = np.float32(math.cos(step)), np.float32(math.sin(step))
    before, value = _kinetic_energy(momentum, white_momentum), 0.0
    for done in range(steps + 1):
        kick = step if 0 < done < steps else step / 2
        for row in range(len(scale)):
            force = kick * point.gradient[row]
            for column in range(len(scale)):
                momentum[column] += force * scale[row, column]
        for index in range(len(white)):
            white_momentum[index] += np.float32(kick) * (white_gradient[index] + white[index])
        if done == steps:
            break

        for row in range(len(scale)):
            velocity = 0.0
            for column in range(len(scale)):
                velocity += scale[row, column] * momentum[column]
            point.position[row] += step * velocity
        for index in range(len(white)):
            place, pace = white[index], white_momentum[index]
            white[index] = cos * place + sin * pace
            white_momentum[index] = cos * pace - sin * place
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
        self.move_to(model, point)

    def move_to(self, model: Model, point: Point) -> None:
        self.model, self.point = model, point
        self._log_density = log_density(model, point, self.work)

    def transition(self) -> float:
        """Take one Metropolis-corrected trajectory. Returns its error in energy."""
        rng, (scale, step, duration, caution) = self._rng, self.dynamics
        step *= rng.uniform(0.7, 1.2)  # varied lengths avoid cycles
        steps = min(math.ceil(duration * rng.uniform(0.6, 1.4) / step), _MOST_STEPS)
        if rng.random() < caution:
            step *= rng.uniform(0.05, 0.4)
        momentum = rng.standard_normal(len(scale))
        white_momentum = rng.standard_normal(self.point.white.size, np.float32)
        proposal = Point(*(array.copy() for array in self.point))
        value, before, after = _travel(
            self.model, proposal, self.work, momentum, white_momentum, scale, step, steps
        )
        self.energy = before - self._log_density
        error = after - value - self.energy
        if not math.isfinite(error):
            return math.inf
        if error < rng.standard_exponential():
            self.point, self._log_density, self.energy = proposal, value, after - value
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
