"""The mass of the position: its curvature, with the white coordinates held still.

That is a sum over households, so a few points estimate it well. The covariance of the draws would
need many times more draws than there are parameters.
"""

from collections.abc import Callable, Sequence

import numpy as np

from shelfwise.arrays import Floats
from shelfwise.sampling.chains import Runner
from shelfwise.sampling.choice.chain import ChoiceChain
from shelfwise.sampling.choice.density import Point, log_density, point_at

_NUDGE = 2.0**-8
MANY_PARAMETERS = 150  # a point costs a gradient for each, which then rivals the sampling
_SETTLED = 3  # windows, before which the chains move too far for an older curvature to help


class Mass:
    def __init__(self, runner: Runner, chains: Sequence[ChoiceChain]) -> None:
        self._runner, self._chains = runner, chains
        self._curvature: Floats = np.zeros(1)
        self._turn = 0

    def refit(self, last: bool) -> Floats:
        """The `axes` of the dynamics, from where the chains are now."""
        points = [chain.point for chain in self._chains]
        thrifty = len(points[0].position) > MANY_PARAMETERS
        if thrifty:  # the chains take turns, and earlier windows make up for the others
            self._turn += 1
            points = [points[(self._turn + more) % len(points)] for more in range(1 + last)]
        curvature = sum(map(self._curvature_at, points), np.zeros(1)) / len(points)
        if thrifty and self._turn > _SETTLED:
            curvature = (curvature + self._curvature) / 2
        self._curvature = curvature
        sizes, axes = np.linalg.eigh((curvature + curvature.T) / 2)
        return np.ascontiguousarray((axes / np.sqrt(np.maximum(np.abs(sizes), 1))).T, np.float32)

    def _curvature_at(self, here: Point) -> Floats:
        """The chains share out the rows, each working in its own memory."""
        size, sharers = len(here.position), len(self._chains)
        rows = np.empty((size, size))

        def share(first: int, chain: ChoiceChain) -> Callable[[int], None]:
            nearby = point_at(chain.model.prior, here.position, here.white)
            waiting = list(range(first, size, sharers))

            def fill(count: int) -> None:
                for index in waiting[:count]:
                    nearby.position[index] += _NUDGE
                    log_density(chain.model, nearby, chain.work)
                    nearby.position[index] = here.position[index]
                    rows[index] = (here.gradient - nearby.gradient) / _NUDGE
                del waiting[:count]

            return fill

        steps = [share(first, chain) for first, chain in enumerate(self._chains)]
        self._runner.warm_up(steps, -(-size // sharers))
        return np.nan_to_num(rows, posinf=0, neginf=0)
