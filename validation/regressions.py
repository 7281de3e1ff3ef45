"""Draw prices or ratings from a specification's prior."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import stats
from scipy.special import expit, ndtr, xlogy

import shelfwise as sw
from validation.terms import ID, TIME, Block, Table, blocks_of
from validation.trial import State, Trial, effects_key

RESIDUAL, DF = "sd(residual)", "df(residual)"
_PIVOT_TOLERANCE = 0.04


@dataclass(frozen=True)
class Predictor:
    blocks: list[Block]

    def draw(self, rng: np.random.Generator) -> State:
        state = {}
        for block in self.blocks:
            sd = block.sd
            if block.estimated:
                sd = state[f"sd({block.name})"] = np.abs(rng.normal(0, block.sd.sd, 1))
            effects = block.effects(sd, rng.standard_normal((1, len(block.labels))))
            state[effects_key(block.name)] = effects
            state |= {name: effects @ weights for name, weights in block.reported.items()}
        return state

    def __call__(self, state: State) -> np.ndarray:
        """Shaped (draw, row)."""
        terms = (state[effects_key(block.name)] @ block.matrix.T for block in self.blocks)
        return sum(terms, np.zeros((1, 1)))

    def origin(self, state: State) -> np.ndarray:
        blocks = [block for block in self.blocks if block.origin is not None]
        return sum((state[effects_key(block.name)] @ block.origin for block in blocks), np.zeros(1))


def _trial(fit, table: Table, options: dict, parts: list[Predictor], truth, likelihood) -> Trial:
    labels = {block.name: [block.labels] for part in parts for block in part.blocks}
    options = options | {"id": ID, "time": TIME if TIME in table else None}
    return Trial(fit, pl.DataFrame(table, nan_to_null=True), options, truth, labels, likelihood)


def price_trial(specification: sw.Specification, table: Table, rng: np.random.Generator) -> Trial:
    errors, centre = specification.likelihood, Predictor(blocks_of(specification.terms, table))
    heavy = isinstance(errors, sw.StudentErrors)
    spread = Predictor(blocks_of(errors.spread if heavy else (), table, "spread:"))

    truth = centre.draw(rng) | spread.draw(rng)
    truth[RESIDUAL] = np.abs(rng.normal(0, errors.sd.sd, 1))
    if heavy:
        truth[DF] = 4 + rng.lognormal(np.log(5), 1, 1)
    elif errors.intercept_prior_on == "mean":
        truth[effects_key("intercept")] -= truth[RESIDUAL] ** 2 / 2
    truth["intercept"] = centre.origin(truth)

    def scales(state: State) -> np.ndarray:
        typical, log_spread = state[RESIDUAL][:, None], spread(state)
        damped = log_spread / (1 + (log_spread / 1.25) ** 4) ** 0.25
        return 0.002 + typical * np.exp(damped) if heavy else typical

    rows = len(table[ID])
    noise = rng.standard_t(truth[DF], rows) if heavy else rng.standard_normal(rows)
    log_price = (centre(truth) + scales(truth) * noise)[0]

    def log_likelihood(state: State) -> np.ndarray:
        shape = [state[DF][:, None]] if heavy else []
        family = stats.t if heavy else stats.norm
        return family.logpdf(log_price, *shape, centre(state), scales(state)).sum(axis=1)

    options = {"price": "price", "specification": specification}
    table = table | {"price": np.exp(log_price)}
    return _trial(sw.fit_prices, table, options, [centre, spread], truth, log_likelihood)


def ratings_trial(
    specification: sw.Specification,
    table: Table,
    rng: np.random.Generator,
    levels: int,
    votes: np.ndarray | None = None,
) -> Trial:
    """With the number of `votes` in each row, or else one rating a row and a column of raters."""
    link, quality = specification.likelihood, Predictor(blocks_of(specification.terms, table))
    spread = Predictor(blocks_of(link.spread, table, "spread:"))
    own_width = [sw.ItemEffect(sd=link.widths)] if link.widths else []
    widths = [Predictor(blocks_of(own_width, table, f"width[{at}]:")) for at in range(2, levels)]
    parts, names = [quality, spread, *widths], [f"cutpoint[{at}]" for at in range(1, levels)]
    totals = np.ones(len(table[ID]), int) if votes is None else votes

    def shares(state: State, pivot: np.ndarray) -> np.ndarray:
        """Shaped (draw, row, level). `pivot` is the weight of each cutpoint in the pivot."""
        shared = np.column_stack([state[name] for name in names]) + quality.origin(state)[:, None]
        stretched = np.zeros((len(shared), len(totals), levels - 1))
        for at, width in enumerate(widths):
            gap = (shared[:, [at + 1]] - shared[:, [at]]) * np.exp(width(state) - spread(state))
            stretched[:, :, at + 1] = stretched[:, :, at] + gap
        shift = (shared @ pivot)[:, None] - stretched @ pivot - quality(state)
        below = (ndtr if isinstance(link, sw.OrderedProbit) else expit)(
            stretched + shift[..., None]
        )
        return np.diff(below, prepend=0, append=1)

    # A fit takes its pivot from the totals of the votes. So simulate with any pivot, until the
    # votes lead back to it. Selecting on the data alone leaves the ranks uniform.
    while True:
        truth = {name: value for part in parts for name, value in part.draw(rng).items()}
        cutpoints = np.sort(rng.normal(link.cutpoints.mean, link.cutpoints.sd, levels - 1))
        truth |= dict(zip(names, cutpoints[:, None] - quality.origin(truth), strict=True))
        pivot = rng.dirichlet(np.full(levels - 1, 2))
        counts = rng.multinomial(totals, shares(truth, pivot)[0])
        miss = np.abs(_pivot_of(counts.sum(axis=0)) - pivot).max()
        if miss < _PIVOT_TOLERANCE or not (link.spread or link.widths):
            break

    def log_likelihood(state: State) -> np.ndarray:
        return xlogy(counts, shares(state, pivot)).sum(axis=(1, 2))

    options = {"specification": specification, "levels": range(1, levels + 1)}
    if votes is None:
        columns = {"rating": counts.argmax(axis=1) + 1}
        options |= {"rating": "rating", "rater": "rater"}
    else:
        columns = {f"stars_{at}": column for at, column in enumerate(counts.T, start=1)}
        options["counts"] = list(columns)
    return _trial(sw.fit_ratings, table | columns, options, parts, truth, log_likelihood)


def _pivot_of(totals: np.ndarray) -> np.ndarray:
    below = np.cumsum(totals + 0.5)[:-1] / np.sum(totals + 0.5)
    weights = (totals[1:] + totals[:-1]) * below * (1 - below)
    return weights / weights.sum()
