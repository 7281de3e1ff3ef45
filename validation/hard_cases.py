"""Small data sets whose posteriors are awkward, each with the same model in PyMC."""

from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np
import polars as pl

import shelfwise as sw
from validation.cases import INTERCEPT, SLOPE, catalogue, half, model
from validation.panels import Panel, draw_truth
from validation.regressions import RESIDUAL
from validation.terms import ID, Table, blocks_of

LOG_EXCESS = "log(df - 4)"  # the tail of df itself is too long for any run to pin its sd down
_DRAWS = 5_000


class HardCase(NamedTuple):
    fit: Callable[..., sw.PriceFit | sw.RatingsFit | sw.ChoiceFit]
    peer: Callable[[], None]  # declares the model, inside a PyMC context


def _peer_predictor(terms, table: Table):
    """And its value at the origin."""
    import pymc as pm

    predictor = origin = 0
    for block in blocks_of(terms, table):
        sd = pm.HalfNormal(f"sd({block.name})", block.sd.sd) if block.estimated else block.sd
        effects = block.effects(sd, pm.Normal(f"_{block.name}", shape=(len(block.labels),)))
        predictor += pm.math.sum(block.matrix * effects, axis=1)
        origin += 0 if block.origin is None else pm.math.sum(block.origin * effects)
        for name, weights in block.reported.items():
            pm.Deterministic(name, pm.math.sum(weights * effects))
    return predictor, origin


def _prices(errors, sizes: list[int], brand_sd: float, outliers: int = 0) -> HardCase:
    rng = np.random.default_rng(1)
    table = catalogue(rng, brand=sizes)
    brands = np.unique(table["brand"], return_inverse=True)[1]
    log_price = rng.normal(3 + 0.05 * table["x"] + rng.normal(0, brand_sd, len(sizes))[brands], 0.2)
    log_price[:outliers] += np.log(10)
    specification = model(errors, INTERCEPT, SLOPE, sw.GroupEffect(group="brand", sd=half(1)))

    def peer() -> None:
        import pymc as pm

        centre, origin = _peer_predictor(specification.terms, table)
        pm.Deterministic("intercept", origin)
        scale = pm.HalfNormal(RESIDUAL, errors.sd.sd)
        if isinstance(errors, sw.StudentErrors):
            df = 4 + pm.math.exp(pm.Normal(LOG_EXCESS, np.log(5), 1))
            pm.StudentT("_y", nu=df, mu=centre, sigma=0.002 + scale, observed=log_price)
        else:
            pm.Normal("_y", centre, scale, observed=log_price)

    data = pl.DataFrame(table | {"price": np.exp(log_price)})
    options = {"price": "price", "specification": specification, "draws": _DRAWS}
    return HardCase(partial(sw.fit_prices, data, **options), peer)


def _rare_product() -> HardCase:
    rng, names = np.random.default_rng(1), ["intercept[B]", "intercept[C]", "price"]
    priors = sw.ChoiceSpecification(
        base="A",
        intercepts=sw.Taste(sd=3, spread=1.5),
        price=sw.PriceTaste(mean=0.5, sd=0.5, spread=0.5, lognormal=True),
    )
    options = {"specification": priors, "loyalty": False}
    panel = Panel(np.full(30, 6), options, rng)
    bought = panel.buy(draw_truth(panel, rng), rng)[0]
    bought[bought == 2] = 0
    bought[np.flatnonzero(panel.is_first)[:2]] = 2  # twice in 180 trips

    def peer() -> None:
        import pymc as pm
        import pytensor.tensor as pt

        means = pm.Normal("_means", [0, 0, 0.5], [3, 3, 0.5])
        spreads = pm.HalfNormal.dist([1.5, 1.5, 0.5])
        root, corr, sds = pm.LKJCholeskyCov(
            "_cov", n=3, eta=priors.lkj, sd_dist=spreads, store_in_trace=False
        )
        scores = pm.Normal("_scores", shape=(30, 1, 3))
        tastes = (means + (scores * root).sum(axis=2))[panel.household]
        liking = pt.concatenate([pt.zeros((len(bought), 1)), tastes[:, :2]], axis=1)
        utility = liking - pt.exp(tastes[:, 2:]) * np.nan_to_num(panel.prices)
        pm.Categorical("_y", logit_p=utility - 500 * np.isnan(panel.prices), observed=bought)
        for at, name in enumerate(names):
            pm.Deterministic(name, -pt.exp(means[at]) if name == "price" else means[at])
            pm.Deterministic(f"sd({name})", sds[at])
        for one, other in combinations(range(3), 2):
            pm.Deterministic(f"corr({names[one]}, {names[other]})", corr[one, other])

    options |= {"household": "household", "choice": "choice", "draws": _DRAWS}
    return HardCase(partial(sw.fit_choices, panel.frame(bought), **options), peer)


def _unused_level() -> HardCase:
    counts = np.array([[1, 0, 2, 9], [0, 0, 0, 6], [3, 0, 1, 1], [0, 0, 0, 1], [0, 0, 4, 20]])
    table = {ID: np.array(list("abcde"))}
    link = sw.OrderedLogit(cutpoints=sw.Normal(sd=5))
    specification = model(link, sw.ItemEffect(sd=half(1)))

    def peer() -> None:
        import pymc as pm

        ordered, start = pm.distributions.transforms.ordered, np.arange(3.0) - 3
        cutpoints = pm.Normal("_cutpoints", 0, 5, shape=3, transform=ordered, initval=start)
        quality, votes = _peer_predictor(specification.terms, table)[0], counts.sum(axis=1)
        pm.OrderedMultinomial("_y", quality, cutpoints, votes, observed=counts, compute_p=False)
        for at in range(3):
            pm.Deterministic(f"cutpoint[{at + 1}]", cutpoints[at])

    stars = {f"stars_{at}": column for at, column in enumerate(counts.T, start=1)}
    options = {"counts": list(stars), "id": ID, "specification": specification, "draws": _DRAWS}
    return HardCase(partial(sw.fit_ratings, pl.DataFrame(table | stars), **options), peer)


_NORMAL, _STUDENT = sw.NormalErrors(sd=half(1)), sw.StudentErrors(sd=half(1))
HARD_CASES = {
    "sd-near-0": partial(_prices, _NORMAL, [5] * 12, brand_sd=0),
    "three-groups": partial(_prices, _NORMAL, [9, 4, 2], brand_sd=0.4),
    "outliers": partial(_prices, _STUDENT, [12, 10, 8, 5, 3, 2], brand_sd=0.3, outliers=4),
    "unused-level": _unused_level,
    "rare-product": _rare_product,
}
