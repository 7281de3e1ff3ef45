"""Invent a purchase panel whose true parameters are known."""

import math
from itertools import combinations

import numpy as np
import polars as pl

from shelfwise.choice.model import intercept_name
from shelfwise.errors import InputError
from shelfwise.posterior.simulation import Simulation

_NAMES = "Alder", "Birch", "Cedar", "Elm", "Hazel", "Larch", "Maple", "Oak", "Rowan", "Willow"
_DEAL_CHANCE = 0.3


def simulate_choices(
    households: int = 300,
    trips: int = 10,
    products: int = 4,
    *,
    price: float = -2.5,
    price_sd: float = 0.35,
    taste_sd: float = 1.5,
    loyalty: float = 0.4,
    seed: int = 1,
) -> Simulation:
    """A wide panel, with regular prices from 2 to 3 and deals of 10% to 35% off.

    `price` is the median household's coefficient and `price_sd` the sd of its logarithm.
    `taste_sd` is the sd of each intercept between households. A household's first purchase says
    nothing about its tastes, just as the model assumes.
    """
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

    # An intercept is the difference of two of these, so any two intercepts correlate 0.5.
    liking = appeal + rng.normal(0, taste_sd / math.sqrt(2), (households, products))
    sensitivity = price * rng.lognormal(0, price_sd, (households, 1))
    shape = households, trips, products
    depth = rng.uniform(0.1, 0.35, shape) * (rng.random(shape) < _DEAL_CHANCE)
    prices = (regular * (1 - depth)).round(2)

    bought = np.empty((households, trips), int)
    for trip in range(trips):
        if trip == 0:
            utility = rng.permutation(liking) + price * prices[:, 0]
        else:
            utility = liking + sensitivity * prices[:, trip]
            utility[np.arange(households), bought[:, trip - 1]] += loyalty
        bought[:, trip] = (utility + rng.gumbel(size=utility.shape)).argmax(axis=1)

    purchases = np.bincount(bought.ravel(), minlength=products)
    base = min(range(products), key=lambda product: (-purchases[product], names[product]))
    intercepts = {
        intercept_name(name): float(appeal[product] - appeal[base])
        for product, name in enumerate(names)
        if product != base and purchases[product]
    }
    truth = intercepts | {"price": price, "loyalty": loyalty}
    truth |= {f"sd({name})": taste_sd for name in intercepts} | {"sd(price)": price_sd}
    for one, other in combinations([*intercepts, "price"], 2):
        truth[f"corr({one}, {other})"] = 0.0 if other == "price" else 0.5

    data = pl.DataFrame(
        {
            "household": np.arange(1, households + 1).repeat(trips),
            "trip": np.tile(np.arange(1, trips + 1), households),
            "choice": pl.Series(names)[bought.ravel()],
        }
        | {f"price_{name}": prices[:, :, product].ravel() for product, name in enumerate(names)}
    )
    return Simulation(data, truth, {"household": "household", "choice": "choice", "trip": "trip"})
