"""How purchases respond to a price cut, on the promoted trip and on later ones."""

from collections.abc import Iterable, Iterator
from itertools import repeat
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
        usual = shoppers.pricing.usual
        regular, promoted = shoppers.next_trip(usual), shoppers.next_trip(usual - cuts)
        gain = promoted - regular
        if shoppers.pricing.remembers:
            later = _follow(shoppers, promoted, _trips_after(shoppers, usual - cuts, later_trips))
            later -= _follow(shoppers, regular, _trips_after(shoppers, usual, later_trips))
        elif shoppers.loyalty.any():
            # The later trips are alike with and without the cut, so follow only the difference.
            later = _follow(
                shoppers, gain, repeat(_Trip(shoppers, shoppers.remembered), later_trips)
            )
        else:
            later = np.zeros_like(gain)
        parts.append([shoppers.average(values) for values in (regular, gain, later)])
    return Response(*np.concatenate(parts, axis=1))


class _Trip:
    """One trip at regular prices.

    Loyalty alters one entry in each row of the transition matrix, so a trip takes work in
    proportion to the number of products and not to its square.
    """

    def __init__(self, shoppers: Shoppers, remembered: Floats) -> None:
        utility = shoppers.utility(shoppers.pricing.usual, remembered)
        self.odds = np.exp(utility - utility.max(axis=0))
        self.bonus = self.odds * np.expm1(shoppers.loyalty)
        self.scale = 1 / (self.odds.sum(axis=0) + self.bonus)  # by the product bought last


def _trips_after(shoppers: Shoppers, prices: Floats, count: int) -> Iterator[_Trip]:
    """The memory of `prices` fades as regular ones are seen."""
    pricing = shoppers.pricing
    remembered = pricing.after(prices, shoppers.remembered)
    for _ in range(count):
        yield _Trip(shoppers, remembered)
        remembered = pricing.after(pricing.usual, remembered)


def _follow(shoppers: Shoppers, first: Floats, trips: Iterable[_Trip]) -> Floats:
    """All that is bought on the later trips, given the purchases on the promoted one.

    A household that buys nothing keeps its loyalty. The last row of `state`, that of none, is then
    the households that have bought nothing since the panel, and so still have its `latest`.
    """
    total, state = np.zeros_like(first), first
    has_none = np.isnan(shoppers.pricing.regular[-1])
    for trip in trips:
        scaled = state * trip.scale
        if has_none:
            scaled[-1] = 0
        bought = trip.odds * scaled.sum(axis=0) + trip.bonus * scaled
        if has_none:
            odds = trip.odds + trip.bonus * shoppers.latest
            waiting = odds * (state[-1] / odds.sum(axis=0))
            bought += waiting
            state = bought + scaled * trip.odds[-1]
            state[-1] = waiting[-1]
        else:
            state = bought
        total += bought
    return total
