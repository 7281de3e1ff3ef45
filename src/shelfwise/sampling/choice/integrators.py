"""How a trajectory alternates kicks with drifts.

The error in energy adds up over the households, so the leapfrog's steps would have to shrink as
they grow in number. Cycles of unequal steps cancel much of it, for the same count of gradients.
"""

from typing import NamedTuple

import numpy as np

from shelfwise.arrays import Floats


class Integrator(NamedTuple):
    """One cycle, in steps. A kick comes before each drift, and the first again after the last."""

    kicks: Floats
    drifts: Floats


def _symmetric(kicks: list[float], drifts: list[float]) -> Integrator:
    """From the shares of the cycle that lead up to its middle drift. Each kind sums to 1."""
    kicks = [*kicks, 0.5 - sum(kicks)]
    drifts = [*drifts, 1 - 2 * sum(drifts), *drifts[::-1]]
    return Integrator(len(drifts) * np.array(kicks + kicks[:0:-1]), len(drifts) * np.array(drifts))


# Blanes, Casas and Sanz-Serna (2014). It stays stable at long steps.
SECOND_ORDER = _symmetric([0.11888], [0.296195])
# Omelyan, Mryglod and Folk (2003). It errs far less at short ones.
FOURTH_ORDER = _symmetric([0.083983152629, 0.682236533572], [0.253978510841, -0.032302867653])
