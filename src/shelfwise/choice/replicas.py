"""A panel's purchases beside those that the model would make on the same trips."""

import numpy as np
import polars as pl
from scipy.special import softmax

from shelfwise.arrays import Bools
from shelfwise.choice.coefficients import Coefficients
from shelfwise.choice.demand import interval_table
from shelfwise.choice.panel import Panel
from shelfwise.posterior.binning import some_of
from shelfwise.posterior.draws import Posterior

_REPLICAS = 100
_MOST_CELLS = 40_000  # trips × products
_SLIGHT = 0.05  # of the share
_DEPTHS = {
    "over 30% off": 0.7,
    "15% to 30% off": 0.85,
    "2% to 15% off": 0.98,
    "regular price": 1.02,
    "dearer": np.inf,
}  # each band's top, as a multiple of the regular price


def replicate(panel: Panel, posterior: Posterior) -> pl.DataFrame:
    """For each kind of offer: how many `offers`, the share taken as `observed`, and as `fitted`.

    Each replica takes one draw and every household's real history, so it looks one trip ahead.
    """
    chosen = np.flatnonzero(panel.fitted)
    trips = np.zeros_like(panel.fitted)
    trips[chosen[some_of(len(chosen), _MOST_CELLS // len(panel.products))]] = True
    kinds = {label: cells for label, cells in _kinds(panel, trips).items() if cells.any()}
    members = np.array(list(kinds.values()))  # kind, trip, product
    offers, each = members.sum(axis=(1, 2)), np.arange(trips.sum())

    coefficients = Coefficients.fitted(posterior, panel.products)
    columns, rng = panel.columns(trips), np.random.default_rng(panel.options.seed)
    replicas = []
    for draw in some_of(coefficients.draws, _REPLICAS):
        utility = coefficients.utility(columns, slice(draw, draw + 1), panel.household[trips])
        chances = softmax(np.where(panel.available[trips].T, utility[:, 0], -np.inf), axis=0)
        bought = (chances.cumsum(axis=0)[:-1] < rng.random(len(each))).sum(axis=0)
        replicas.append(members[:, each, bought].sum(axis=1) / offers)
    keys: dict[str, object] = {
        "offer": list(kinds),
        "offers": offers,
        "observed": members[:, each, panel.bought[trips]].sum(axis=1) / offers,
    }
    return interval_table(keys, fitted=np.array(replicas))


def misfit_notes(replicas: pl.DataFrame) -> list[str]:
    """Of the worst band of prices, if it misses by over three sds and by enough to matter."""
    gap = (pl.col("observed") - pl.col("fitted")).abs()
    chance = pl.col("fitted_high") - pl.col("fitted_low") + 2 / pl.col("offers")
    priced = replicas.filter(pl.col("offer").is_in(list(_DEPTHS)))
    worst = priced.filter(gap > chance, gap > _SLIGHT * pl.col("fitted")).top_k(1, by=gap)
    return [
        f"The model misses how often one kind of offer ({offer}) is taken: {fitted:.0%} of the "
        f"time, against {observed:.0%} in the panel. --compare-responses may find a better shape."
        for offer, observed, fitted in worst["offer", "observed", "fitted"].rows()
    ]


def _kinds(panel: Panel, trips: Bools) -> dict[str, Bools]:
    """Which (trip, product) cells are of each kind. Intercepts would fit shares by product."""
    with np.errstate(divide="ignore", invalid="ignore"):
        relative = panel.prices[trips] / panel.pricing.regular
    band = np.where(np.isnan(relative), -1, np.searchsorted(list(_DEPTHS.values()), relative))
    kinds = {label: band == place for place, label in enumerate(_DEPTHS)}
    return kinds | {"bought last time": panel.previous[trips] & panel.available[trips]}
