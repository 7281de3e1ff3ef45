"""Whether the chance of a profit clears the user's bar, allowing for Monte Carlo error."""

import math
from typing import Literal

from shelfwise.arrays import Floats
from shelfwise.sampling.convergence import assess

Verdict = Literal["run", "do not run", "too close to call"]
_CLEAR_MARGIN = 2  # Monte Carlo errors between the chance of a profit and the user's bar


def effective_draws(profit: Floats, chains: int) -> float:
    """The chains lie end to end."""
    if profit.min() == profit.max():
        return len(profit)
    return float(assess(profit.reshape(chains, -1, 1)).bulk_ess.clip(1, len(profit))[0])


def chance_error(chance: float, effective: float) -> float:
    return math.sqrt(chance * (1 - chance) / effective)


def verdict_of(profit: Floats, effective: float, confidence: float) -> Verdict:
    pays = (profit > 0).mean()
    if abs(pays - confidence) < _CLEAR_MARGIN * chance_error(confidence, effective):
        return "too close to call"
    return "run" if pays >= confidence else "do not run"
