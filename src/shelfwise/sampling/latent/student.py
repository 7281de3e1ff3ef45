"""Student-t errors whose scale varies from row to row.

The predictor has two parts: each row's centre, then the log of its relative spread. Its own
parameters are the log of the typical scale and log(degrees of freedom − 4).
"""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import polygamma

from shelfwise.arrays import Floats, Ints
from shelfwise.sampling.compiled import inlined, kernel
from shelfwise.sampling.latent.model import Expansion
from shelfwise.sampling.vector_math import exp64, log64

# Rows that share one list price would drive their scale to 0, where the density has no bound.
_LIMIT = 1.25  # on the log of a row's scale over the typical one
_FLOOR = 0.002  # about what rounding does to a price
_LEAST_DF = 4.0  # heavier tails would split small groups into rival modes
_TAIL_MEAN, _TAIL_SD = math.log(5), 1.0  # prior of log(degrees of freedom − 4)


def _damping(log_spread: Any) -> Any:
    """Shrinks a log spread to within the limit. Its slope is then this to the fifth power.

    It stays very close to 1 at first, or the typical scale would trade off along a curved ridge.
    """
    square = log_spread * log_spread / _LIMIT**2
    return 1 / np.sqrt(np.sqrt(1 + square * square))


_compiled_damping = inlined(_damping)


def row_scales(typical: Floats | float, log_spread: Floats) -> Floats:
    return _FLOOR + typical * np.exp(log_spread * _damping(log_spread))


class StudentOutcome(NamedTuple):
    values: Floats
    scale_sd: float  # of the typical scale's half-normal prior

    def own_design(self) -> sparse.csr_array:
        return sparse.csr_array((2 * len(self.values), 2))

    def reordered(self, rows: Ints) -> Self:
        return self._replace(values=self.values[rows])

    def start(self) -> Floats:
        return np.array([np.log(self.values.std()), _TAIL_MEAN])

    def log_density(
        self, predictor: Floats, own: Floats, slope: Floats, own_slope: Floats
    ) -> float:
        return _log_density(self, predictor, own, slope, own_slope)

    def expand(self, predictor: Floats, own: Floats) -> Expansion:
        """Curvatures are Fisher's expected ones, except that a centre's is mostly as observed.

        That whitens small groups better, and the expected part keeps outliers from going stiff.
        """
        slope, own_slope = np.empty_like(predictor), np.empty_like(own)
        value = self.log_density(predictor, own, slope, own_slope)
        centre, log_spread = np.split(predictor, 2)
        (typical, excess), df = np.exp(own), _LEAST_DF + np.exp(own[1])
        scale = row_scales(typical, log_spread)
        by_typical = 1 - _FLOOR / scale
        by_spread = by_typical * _damping(log_spread) ** 5

        squares = ((self.values - centre) / scale) ** 2
        observed, expected = (df - squares) / (df + squares) ** 2, 1 / (df + 3)
        of_centre = (df + 1) * (0.85 * observed + 0.15 * expected) / scale**2
        of_scale, shared = 2 * df / (df + 3), -2 * excess / ((df + 1) * (df + 3))
        of_tail = (polygamma(1, df / 2) - polygamma(1, (df + 1) / 2)) / 4
        of_tail = excess**2 * (of_tail - (df + 5) / (2 * df * (df + 1) * (df + 3)))
        own_curvature = np.array(
            [
                [of_scale * by_typical @ by_typical + 1, shared * by_typical.sum()],
                [shared * by_typical.sum(), of_tail * len(scale) + _TAIL_SD**-2],
            ]
        )
        mixed = np.zeros((len(predictor), 2))
        mixed[len(scale) :, 0] = of_scale * by_spread * by_typical
        mixed[len(scale) :, 1] = shared * by_spread
        curvature = np.concatenate([of_centre, of_scale * by_spread**2])
        return Expansion(value, slope, curvature, own_slope, own_curvature, mixed)

    def reported(self, own: Floats) -> Floats:
        """The typical scale and the degrees of freedom."""
        return np.exp(own) + np.array([0, _LEAST_DF])


@inlined
def _log_normaliser(df: float) -> float:
    return math.lgamma((df + 1) / 2) - math.lgamma(df / 2) - math.log(df) / 2


@kernel
def _log_density(
    outcome: StudentOutcome, predictor: Floats, own: Floats, slope: Floats, own_slope: Floats
) -> float:
    values, rows = outcome.values, len(outcome.values)
    log_spread, spread_slope = predictor[rows:], slope[rows:]
    typical, excess = np.exp(own[0]), np.exp(own[1])
    df = _LEAST_DF + excess
    log_scales = log_tails = by_typical = tail_shares = 0.0
    for row in range(rows):
        damping = _compiled_damping(log_spread[row])
        varying = typical * exp64(log_spread[row] * damping)
        reciprocal = 1 / (_FLOOR + varying)
        score = (values[row] - predictor[row]) * reciprocal
        weight = 1 / (df + score * score)
        log_scales -= log64(reciprocal)
        log_tails -= log64(df * weight)
        tail_shares += score * score * weight
        by_log_scale = (df + 1) * score * score * weight - 1
        slope[row] = (df + 1) * score * weight * reciprocal
        spread_slope[row] = by_log_scale * varying * reciprocal * damping**5
        by_typical += by_log_scale * varying * reciprocal

    # Numba has no digamma. A slope only steers trajectories, so a difference serves.
    by_df = rows * (_log_normaliser(df * 1.0001) - _log_normaliser(df * 0.9999)) / (0.0002 * df)
    by_df += ((df + 1) / df * tail_shares - log_tails) / 2
    relative, tail = (typical / outcome.scale_sd) ** 2, (own[1] - _TAIL_MEAN) / _TAIL_SD
    own_slope[0] = by_typical + 1 - relative
    own_slope[1] = by_df * excess - tail / _TAIL_SD
    prior = own[0] - relative / 2 - tail * tail / 2
    return rows * _log_normaliser(df) - log_scales - (df + 1) / 2 * log_tails + prior
