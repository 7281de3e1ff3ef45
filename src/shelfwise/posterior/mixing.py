"""How well the chains explored: their ranks, their traces and their energy."""

import numpy as np
import polars as pl

from shelfwise.arrays import Floats
from shelfwise.posterior.draws import Posterior

RANK_BINS = 10
LOW_BFMI = 0.3  # Betancourt (2016), "Diagnosing suboptimal cotangent disintegrations in HMC"
_TRACED = 150  # draws a chain
_ENERGY_BINS = 30


def slowest(posterior: Posterior, count: int) -> list[int]:
    """The parameter with the highest R-hat, then those with the fewest effective draws."""
    found = posterior.convergence
    order = np.argsort(np.minimum(found.bulk_ess, found.tail_ess), kind="stable")
    return list(dict.fromkeys([int(found.rhat.argmax()), *order.tolist()]))[:count]


def rank_shares(draws: Floats) -> pl.DataFrame:
    """From (chain, draw): the `share` of each `chain` in each tenth of all draws, by its `rank`."""
    _, position, ties = np.unique(draws.ravel(), return_inverse=True, return_counts=True)
    ranks = (np.cumsum(ties) - ties / 2)[position].reshape(draws.shape) / draws.size
    counts = [np.histogram(chain, RANK_BINS, (0, 1))[0] for chain in ranks]
    chain, tenth = np.divmod(np.arange(len(draws) * RANK_BINS), RANK_BINS)
    shares = np.concatenate(counts) / draws.shape[1]
    return pl.DataFrame({"chain": chain + 1, "rank": (tenth + 0.5) / RANK_BINS, "share": shares})


def trace(draws: Floats) -> pl.DataFrame:
    """From (chain, draw): chain, draw and value, thinned evenly."""
    kept = np.arange(0, draws.shape[1], -(-draws.shape[1] // _TRACED))
    chain = np.repeat(np.arange(1, len(draws) + 1), len(kept))
    return pl.DataFrame(
        {"chain": chain, "draw": np.tile(kept + 1, len(draws)), "value": draws[:, kept].ravel()}
    )


def bfmi(energy: Floats) -> Floats:
    """Each chain's fraction of missing information: low if it is slow to cross energy levels."""
    return np.square(np.diff(energy, axis=1)).mean(axis=1) / energy.var(axis=1, ddof=1)


def energy_shares(energy: Floats) -> pl.DataFrame:
    """The `share` of draws at each centred `energy`, and of steps with that `change`."""
    levels, changes = energy - energy.mean(axis=1, keepdims=True), np.diff(energy, axis=1)
    reach = max(np.quantile(np.abs(values), 0.999) for values in (levels, changes))
    edges = np.linspace(-reach, reach, _ENERGY_BINS + 1)
    return pl.DataFrame(
        {
            "energy": (edges[1:] + edges[:-1]) / 2,
            "share": np.histogram(levels, edges)[0] / levels.size,
            "change": np.histogram(changes, edges)[0] / changes.size,
        }
    )
