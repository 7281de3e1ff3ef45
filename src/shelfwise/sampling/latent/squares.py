"""Normal errors of variance 1, for when the effects cannot be integrated out."""

from typing import NamedTuple

from shelfwise.arrays import Floats
from shelfwise.sampling.compiled import kernel


class Squares(NamedTuple):
    """The errors' sd is one of the scales, which the sampler divides by."""

    values: Floats

    def log_density(
        self, predictor: Floats, own: Floats, slope: Floats, own_slope: Floats
    ) -> float:
        return _log_density(self.values, predictor, slope)

    def reported(self, own: Floats) -> Floats:
        return own


@kernel
def _log_density(values: Floats, predictor: Floats, slope: Floats) -> float:
    squares = 0.0
    for row in range(len(values)):
        slope[row] = values[row] - predictor[row]
        squares += slope[row] * slope[row]
    return -squares / 2
