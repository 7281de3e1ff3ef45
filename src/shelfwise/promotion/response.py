"""How purchases respond to a price cut, on the promoted trip and on later ones."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from shelfwise.arrays import Floats
from shelfwise.choice.market import Shoppers


class Response(NamedTuple):
    """Purchases a household. Each is (draw, product)."""

    regular: Floats  # on the promoted trip, had there been no cut
    gain: Floats  # extra, on the promoted trip
    later: Floats  # extra, on all the later trips together


def respond(market: Iterable[Shoppers], cuts: Floats, later_trips: int) -> Response:
    parts = []
    for shoppers in market:
        regular = shoppers.next_trip()
        gain = shoppers.next_trip(cuts) - regular
        later = _carry_forward(shoppers, gain, later_trips)
        parts.append([shoppers.average(values) for values in (regular, gain, later)])
    return Response(*np.concatenate(parts, axis=1))


def _carry_forward(shoppers: Shoppers, gain: Floats, trips: int) -> Floats:
    """Follow a change in what was bought last through later trips at regular prices.

    Loyalty alters one entry in each row of the transition matrix, so a trip takes work in
    proportion to the number of products and not to its square.
    """
    total = np.zeros_like(gain)
    if not shoppers.loyalty.any():
        return total
    odds = np.exp(shoppers.utility - shoppers.utility.max(axis=0))
    bonus = odds * np.expm1(shoppers.loyalty)
    scale = 1 / (odds.sum(axis=0) + bonus)  # by the product bought last
    for _ in range(trips):
        scaled = gain * scale
        gain = odds * scaled.sum(axis=0) + bonus * scaled
        total += gain
    return total
