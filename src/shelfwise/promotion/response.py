"""How purchases respond to a promotion, on the promoted trips and on later ones."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from shelfwise.arrays import Floats, Ints
from shelfwise.choice.fit import ChoiceFit
from shelfwise.choice.market import Market
from shelfwise.choice.options import BENDS
from shelfwise.choice.terms import intercept_name
from shelfwise.promotion.options import Promotion
from shelfwise.promotion.terms import Terms
from shelfwise.promotion.trips import BLOCK, Block, Plans, Tastes, follow


class Response(NamedTuple):
    """Purchases a household."""

    regular: Floats  # draw, product: on the promoted trips, had there been no promotion
    gain: Floats  # draw, product: extra, on the promoted trips
    later: Floats  # draw, later trip, product: extra


def market_for(promotion: Promotion, fit: ChoiceFit) -> Market:
    market = fit.market(promotion.equal_weights)
    if promotion.weigh_by_trips:
        return replace(market, weights=market.weights * fit.households["trips"].to_numpy())
    return market


def respond(market: Market, deals: Sequence[Terms], each_trip: bool = False) -> list[Response]:
    """The deals share their regular shelf and trips. Later trips are one, unless `each_trip`."""
    promotion = deals[0].promotion
    later = np.arange(promotion.carry_over) if each_trip else np.zeros(promotion.carry_over, int)
    schedule = _Schedule(market, deals, np.r_[[0] * promotion.promoted_trips, 1 + later])
    purchases, unwanted = schedule.no_purchases(), np.empty((0, 0, 0))
    for block in schedule.blocks():
        follow(schedule.tastes, schedule.plans, block, purchases, unwanted)
    regular = purchases[0]
    return [Response(regular[:, 0], gain[:, 0], gain[:, 1:]) for gain in purchases[1:] - regular]


def household_profits(market: Market, deal: Terms) -> tuple[Floats, Response]:
    """(draw, household): what the deal adds to our profit on each, before any fixed cost."""
    promotion = deal.promotion
    periods = np.repeat([0, 1], [promotion.promoted_trips, promotion.carry_over])
    schedule, parts = _Schedule(market, [deal], periods), []
    regular, promoted = purchases = schedule.no_purchases()
    for block in schedule.blocks():
        profits = np.zeros((2, market.coefficients.draws, BLOCK))
        follow(schedule.tastes, schedule.plans, block, purchases, profits)
        parts.append(profits[1] - profits[0])
    gain = promoted - regular
    response = Response(regular[:, 0], gain[:, 0], gain[:, 1:])
    return np.hstack(parts)[:, : len(market.households)], response


class _Schedule:
    """The shelf on each trip of each plan. The first plan is to do nothing."""

    def __init__(self, market: Market, deals: Sequence[Terms], periods: Ints) -> None:
        self._market, self._periods = market, periods.max() + 1
        pricing, coefficients, first = market.pricing, market.coefficients, deals[0]
        if not (pricing.remembers or "loyalty" in [*coefficients.population, *coefficients.own]):
            periods = periods[periods == 0]  # nothing carries over
        during = (periods == 0)[:, None]
        offers = [first.regular, *(deal.offer for deal in deals)]

        def by_trip(values: Sequence[Floats]) -> Floats:
            return np.where(during, np.array(values)[:, None], values[0])

        # Each of these is (plan, trip, product).
        self._prices = prices = by_trip([offer.prices for offer in offers])
        self._attributes = {
            term: by_trip([offer.attributes[term] for offer in offers]) for term in first.attributes
        }
        # A remembered price is linear in the one that the household began with.
        self._from_zero, self._from_one = np.zeros_like(prices), np.ones_like(prices)
        for trip in range(1, len(periods) if pricing.remembers else 0):
            for memory in self._from_zero, self._from_one:
                memory[:, trip] = pricing.after(prices[:, trip - 1], memory[:, trip - 1])

        product = np.broadcast_to(np.arange(len(first.names)), prices.shape)
        traits = product, np.nan_to_num(prices, nan=-1), self._from_zero, self._from_one
        keys = np.stack([*traits, *self._attributes.values()], axis=-1).reshape(prices.size, -1)
        _, self._first, listings = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        self.plans = Plans(
            listings=listings.reshape(prices.shape),
            product=product.ravel()[self._first],
            on_shelf=~np.isnan(prices.ravel()[self._first]),
            period=periods,
            worth=by_trip([first.margins, *(deal.margins - deal.costs for deal in deals)]),
            has_none=not first.sold.all(),
            rejoin=len(periods) if pricing.remembers else first.promotion.promoted_trips,
        )

        slopes = pricing.term, *BENDS[pricing.form], *self._attributes
        terms = [*map(intercept_name, coefficients.products), *slopes, "loyalty"]
        absent, personal = np.zeros(coefficients.draws), list(coefficients.personal)
        self.tastes = Tastes(
            personal=np.ascontiguousarray(coefficients.tastes),
            shared=np.column_stack([coefficients.population.get(term, absent) for term in terms]),
            place=np.array([personal.index(term) if term in personal else -1 for term in terms]),
        )

    def no_purchases(self) -> Floats:
        plans, _, products = self._prices.shape
        return np.zeros((plans, self._market.coefficients.draws, self._periods, products))

    def blocks(self) -> Iterator[Block]:
        """The last is filled up with households of no weight."""
        market, size = self._market, len(self._market.households)
        for_all = cache(lambda: self._columns(np.zeros(BLOCK, int)))
        for first in range(0, size, BLOCK):
            places = np.arange(first, first + BLOCK).clip(max=size - 1)
            weights = np.zeros((market.coefficients.draws, BLOCK))
            weights[:, : size - first] = market.drawn_weights[:, first : first + BLOCK]
            yield Block(
                households=market.households[places],
                columns=self._columns(places) if market.pricing.remembers else for_all(),
                latest=np.ascontiguousarray(market.latest[places].T),
                weights=weights,
            )

    def _columns(self, households: Ints) -> Floats:
        """(listing, slope, household)."""
        market, products = self._market, self.plans.product
        prices, zero, one, *attributes = (
            values.ravel()[self._first]
            for values in (
                self._prices,
                self._from_zero,
                self._from_one,
                *self._attributes.values(),
            )
        )
        remembered = zero + (one - zero) * market.remembered[households][:, products]
        columns = market.pricing.columns(prices, remembered, products).values()
        cells = np.array(
            [np.broadcast_to(one, remembered.shape) for one in (*columns, *attributes)]
        )
        return np.ascontiguousarray(np.nan_to_num(cells).transpose(2, 0, 1))
