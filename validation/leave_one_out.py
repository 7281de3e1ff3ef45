"""Leave-one-out scores beside a real refit without each item, and beside ArviZ's PSIS."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl
from arviz_stats.base import array_stats
from scipy import stats
from scipy.special import expit, logsumexp

import shelfwise as sw
from validation.cases import BRAND, CUTPOINTS, INTERCEPT, SLOPE, catalogue, half, model
from validation.regressions import DF, RESIDUAL, price_trial, ratings_trial
from validation.terms import ID
from validation.trial import Trial

MOST_GAP = 0.08  # nats an item, on average
_RELIABLE_K = 0.5
_SIZES = [9, 7, 5, 3, 2, 2, 1, 1]
_REPEATS = 20  # fresh effects for each draw


@dataclass(frozen=True)
class Scores:
    """One value an item."""

    ours: np.ndarray
    refits: np.ndarray
    psis: np.ndarray
    reliable: np.ndarray  # by its Pareto k

    @property
    def refit_gap(self) -> float:
        return float(np.abs(self.ours - self.refits).mean())

    @property
    def psis_gap(self) -> float:
        """Where PSIS is reliable."""
        return float(np.abs(self.ours - self.psis)[self.reliable].mean())

    @property
    def passed(self) -> bool:
        return max(self.refit_gap, self.psis_gap) <= MOST_GAP


def _prices(errors, rng) -> Trial:
    return price_trial(model(errors, INTERCEPT, SLOPE, BRAND), catalogue(rng, brand=_SIZES), rng)


def _ratings(rng, *terms) -> Trial:
    specification = model(sw.OrderedLogit(cutpoints=CUTPOINTS), SLOPE, BRAND, *terms)
    votes = rng.geometric(1 / 6, sum(_SIZES))
    return ratings_trial(specification, catalogue(rng, brand=_SIZES), rng, levels=4, votes=votes)


MODELS = {
    "loo-normal": partial(_prices, sw.NormalErrors(sd=half(0.5))),
    "loo-student": partial(_prices, sw.StudentErrors(sd=half(0.5))),
    "loo-ratings": lambda rng: _ratings(rng, sw.ItemEffect(sd=half(1))),
}


def _log_densities(posterior, row: dict, rng: np.random.Generator) -> np.ndarray:
    """Shaped (repeat, draw). A brand or item that the fit has not seen gets a fresh effect."""
    at = posterior.at_kept
    centre = np.tile(at("x") * row["x"], (_REPEATS, 1))
    for name, label in ("brand", row["brand"]), ("item", row[ID]):
        if effects := posterior.effects.get(name):
            (labels,) = map(list, effects.labels.values())
            fresh = at(f"sd({name})") * rng.standard_normal(centre.shape)
            centre += effects.flat[:, labels.index(label)] if label in labels else fresh
    if "price" not in row:
        votes = [row[f"stars_{level}"] for level in range(1, 5)]
        below = [expit(at(f"cutpoint[{level}]") - centre) for level in range(1, 4)]
        shares = np.diff(np.stack(below, axis=2), prepend=0, append=1)
        return stats.multinomial.logpmf(votes, sum(votes), shares)
    gap = np.log(row["price"]) - centre - at("intercept")
    if DF in posterior.names:
        return stats.t.logpdf(gap, at(DF), scale=0.002 + at(RESIDUAL))
    return stats.norm.logpdf(gap, scale=at(RESIDUAL))


def leave_out(name: str, seed: int = 1) -> Scores:
    rng = np.random.default_rng(seed)
    trial = MODELS[name](rng)
    fit, refits, psis, reliable = trial.fit(trial.data, **trial.options), [], [], []
    for row in trial.data.iter_rows(named=True):
        others = replace(trial, data=trial.data.filter(pl.col(ID) != row[ID]))
        densities = _log_densities(others.posterior(), row, rng)
        refits.append(logsumexp(densities) - np.log(densities.size))

        densities = _log_densities(fit.posterior, row, rng)[0]
        log_weights, k = array_stats.psislw(densities)  # it negates them itself
        psis.append(logsumexp(log_weights + densities) - logsumexp(log_weights))
        reliable.append(k < _RELIABLE_K)
    return Scores(fit.scores()["log_density"].to_numpy(), *map(np.array, (refits, psis, reliable)))
