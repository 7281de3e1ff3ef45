"""Invent a purchase panel whose true parameters are known."""

import math
from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl

from shelfwise.choice.terms import intercept_name
from shelfwise.errors import InputError
from shelfwise.posterior.simulation import Simulation

_NAMES = "Alder", "Birch", "Cedar", "Elm", "Hazel", "Larch", "Maple", "Oak", "Rowan", "Willow"
_DEAL_CHANCE = 0.3
_RISE_CHANCE = 0.3


def simulate_choices(
    households: int = 300,
    trips: int = 10,
    products: int = 4,
    *,
    price: float = -2.5,
    price_sd: float = 0.35,
    taste_sd: float = 1.5,
    loyalty: float = 0.4,
    unseen_trips: int = 10,
    bends: Mapping[str, float] | None = None,
    memory: float = 0.6,
    none: float | None = None,
    seed: int = 1,
) -> Simulation:
    """A wide panel, with regular prices from 2 to 3 and deals of 10% to 35% off.

    `price` is the median household's coefficient and `price_sd` the sd of its logarithm.
    `taste_sd` is the sd of each intercept between households.

    Households shop for `unseen_trips` before the panel begins, so a first purchase reflects taste,
    as in life. With 0, it says nothing about the household.

    `bends` gives the coefficient of `deal`, or those of `gain` and `loss`; prices then also rise.
    `none` adds the choice "Nothing", with about that much utility over the average product.
    """
    bends = dict(bends or {})
    if not (set(bends) <= {"deal"} or set(bends) <= {"gain", "loss"}):
        raise InputError("The bends are 'deal', or 'gain' and 'loss'.")
    if min(households, trips, products - 1) < 1 or price >= 0 or min(price_sd, taste_sd) < 0:
        raise InputError(
            "A panel needs a household, a trip, two products, a negative price coefficient, and "
            "sds of 0 or more."
        )
    rng = np.random.default_rng(seed)
    names = list(_NAMES[:products])
    names += [f"Brand{number}" for number in range(len(names) + 1, products + 1)]
    regular = rng.uniform(2, 3, products).round(1) - 0.01
    appeal = np.linspace(0.6, -0.6, products) - price * regular

    choices = names
    if none is not None:
        choices, appeal = [*names, "Nothing"], np.append(appeal, none)

    # An intercept is the difference of two of these, so any two intercepts correlate 0.5.
    liking = appeal + rng.normal(0, taste_sd / math.sqrt(2), (households, len(choices)))
    sensitivity = price * rng.lognormal(0, price_sd, (households, 1))
    shape = households, unseen_trips + trips, products
    depth = rng.uniform(0.1, 0.35, shape) * (rng.random(shape) < _DEAL_CHANCE)
    if bends:
        depth -= rng.uniform(0.1, 0.35, shape) * (rng.random(shape) < _RISE_CHANCE) * (depth == 0)
    prices = (regular * (1 - depth)).round(2)

    bought = np.empty(shape[:2], int)
    latest, remembered = np.full((households, 1), -1), regular
    for trip, shelf in enumerate(prices.swapaxes(0, 1)):
        if trip <= unseen_trips:  # so that the model's own starting point is the true one
            remembered = regular
        utility = liking.copy() if trip else rng.permutation(liking)
        utility[:, :products] += (
            (sensitivity if trip else price) * shelf
            + loyalty * (latest == np.arange(products))
            + bends.get("deal", 0) * (1 - shelf / regular).clip(0)
            + bends.get("gain", 0) * (remembered - shelf).clip(0)
            + bends.get("loss", 0) * (shelf - remembered).clip(0)
        )
        bought[:, trip] = (utility + rng.gumbel(size=utility.shape)).argmax(axis=1)
        latest = np.where(bought[:, [trip]] < products, bought[:, [trip]], latest)
        remembered = memory * remembered + (1 - memory) * shelf
    bought, prices = bought[:, unseen_trips:], prices[:, unseen_trips:]

    purchases = np.bincount(bought.ravel(), minlength=len(choices))
    base = min(range(products), key=lambda product: (-purchases[product], names[product]))
    intercepts = {
        intercept_name(name): float(appeal[product] - appeal[base])
        for product, name in enumerate(choices)
        if product != base and purchases[product]
    }
    truth = intercepts | {"price": price, "loyalty": loyalty} | bends
    truth |= {f"sd({name})": taste_sd for name in intercepts} | {"sd(price)": price_sd}
    for one, other in combinations([*intercepts, "price"], 2):
        truth[f"corr({one}, {other})"] = 0.0 if other == "price" else 0.5

    data = pl.DataFrame(
        {
            "household": np.arange(1, households + 1).repeat(trips),
            "trip": np.tile(np.arange(1, trips + 1), households),
            "choice": pl.Series(choices)[bought.ravel()],
        }
        | {f"price_{name}": prices[:, :, product].ravel() for product, name in enumerate(names)}
    )
    options: dict[str, Any] = {"household": "household", "choice": "choice", "trip": "trip"}
    if bends:
        options |= {"price_response": "deal" if "deal" in bends else "reference", "memory": memory}
    if none is not None:
        options["none"] = "Nothing"
    return Simulation(data, truth, options)
