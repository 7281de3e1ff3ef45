"""The exact chances of what a block of households buys, trip after trip.

Loyalty alters one entry in each row of the transition matrix, so a trip takes work in proportion to
the number of products and not to its square. Households are the last axis, so the loops vectorise.
"""

from typing import NamedTuple

import numpy as np

from shelfwise.arrays import Bools, Floats, Ints
from shelfwise.sampling.compiled import inlined, kernel
from shelfwise.sampling.vector_math import exp64

BLOCK = 64  # households


class Tastes(NamedTuple):
    """The terms are each product's intercept, then the slopes, then loyalty."""

    personal: Floats  # draw, household, taste
    shared: Floats  # draw, term
    place: Ints  # term: among the tastes, or −1 if it is shared


class Plans(NamedTuple):
    """A *listing* is one product on one set of terms. Plans share most of theirs."""

    listings: Ints  # plan, trip, product
    product: Ints  # listing
    on_shelf: Bools  # listing
    period: Ints  # trip: where its purchases are added up
    worth: Floats  # plan, trip, product: our profit on a sale
    has_none: bool
    rejoin: int  # the trip from which all plans have the same shelves


class Block(NamedTuple):
    households: Ints
    columns: Floats  # listing, slope, household
    latest: Floats  # product, household: 1 if it was bought last time
    weights: Floats  # draw, household


@kernel
def follow(tastes: Tastes, plans: Plans, block: Block, purchases: Floats, profits: Floats) -> None:
    """Add to `purchases` (plan, draw, period, product) and `profits` (plan, draw, household).

    `profits` may have no plans, if they are not wanted. From `plans.rejoin` on, a trip is linear in
    the state, so only each plan's difference from the first is followed, and added.
    """
    count, trips, products = plans.listings.shape
    latest, terms = block.latest, np.empty((len(tastes.place), BLOCK))
    odds = np.empty((len(plans.product), BLOCK))
    # By the product bought last: the share of the household, and one over the sum of its odds.
    state, scale = np.empty((products, BLOCK)), np.empty((products, BLOCK))
    # `waiting` has bought nothing since the panel, and so still has its `latest`.
    waiting, start, moving = np.empty(BLOCK), np.empty(BLOCK), np.empty(BLOCK)
    total, bonus, idle = np.empty(BLOCK), np.empty(BLOCK), np.zeros(BLOCK)
    first_state, first_waiting = np.empty((products, BLOCK)), np.empty(BLOCK)
    weights, bought = np.empty(BLOCK), np.empty(BLOCK)

    for draw in range(len(tastes.shared)):
        _gather(tastes, draw, block.households, terms)
        _odds(plans, block.columns, terms, total, odds)
        for home in range(BLOCK):
            bonus[home] = exp64(terms[len(terms) - 1, home]) - 1
            weights[home] = block.weights[draw, home]
        for plan in range(count):
            state[:] = 0
            waiting[:] = 1
            for trip in range(trips):
                if trip == plans.rejoin:
                    if plan == 0:
                        state, first_state = first_state, state
                        waiting, first_waiting = first_waiting, waiting
                        break
                    state -= first_state
                    waiting -= first_waiting
                shelf = plans.listings[plan, trip]
                if trip == 0 or _differ(shelf, plans.listings[plan, trip - 1]):
                    _rescale(odds, shelf, bonus, total, scale)
                start[:] = 0
                if trip == 0 or plans.has_none:
                    _start(odds, shelf, latest, bonus, total, waiting, start)
                if plans.has_none:
                    for home in range(BLOCK):
                        idle[home] = odds[shelf[products - 1], home]
                        waiting[home] = start[home] * idle[home]
                for home in range(BLOCK):
                    moving[home] = start[home]
                for product in range(products - plans.has_none):
                    for home in range(BLOCK):
                        state[product, home] *= scale[product, home]
                        moving[home] += state[product, home]
                if plans.has_none:  # buying nothing leaves loyalty as it was
                    state[products - 1] = 0

                for product in range(products):
                    listing, sales = shelf[product], 0.0
                    for home in range(BLOCK):
                        loyal = state[product, home] + start[home] * latest[product, home]
                        chance = odds[listing, home] * (moving[home] + bonus[home] * loyal)
                        state[product, home] = chance + state[product, home] * idle[home]
                        bought[home] = chance
                        sales += chance * weights[home]
                    purchases[plan, draw, plans.period[trip], product] += sales
                    worth = plans.worth[plan, trip, product]
                    if len(profits) and worth:
                        for home in range(BLOCK):
                            profits[plan, draw, home] += worth * bought[home]


@inlined
def _gather(tastes: Tastes, draw: int, households: Ints, terms: Floats) -> None:
    for term, place in enumerate(tastes.place):
        if place < 0:
            terms[term] = tastes.shared[draw, term]
        else:
            for home in range(BLOCK):
                terms[term, home] = tastes.personal[draw, np.uint64(households[home]), place]


@inlined
def _odds(plans: Plans, columns: Floats, terms: Floats, top: Floats, odds: Floats) -> None:
    """Of each listing, against the household's best on the first plan's first trip."""
    products = plans.listings.shape[2]
    for listing, product in enumerate(plans.product):
        for home in range(BLOCK):
            odds[listing, home] = terms[product, home]
        for slope in range(columns.shape[1]):
            for home in range(BLOCK):
                odds[listing, home] += terms[products + slope, home] * columns[listing, slope, home]
    top[:] = -1e300
    for listing in plans.listings[0, 0]:
        for home in range(BLOCK):
            top[home] = max(top[home], odds[listing, home])
    for listing, on_shelf in enumerate(plans.on_shelf):
        for home in range(BLOCK):
            odds[listing, home] = on_shelf * exp64(min(odds[listing, home] - top[home], 600.0))


@inlined
def _differ(shelf: Ints, other: Ints) -> bool:
    differences = 0
    for product in range(len(shelf)):
        differences += shelf[product] != other[product]
    return differences > 0


@inlined
def _rescale(odds: Floats, shelf: Ints, bonus: Floats, total: Floats, scale: Floats) -> None:
    total[:] = 0
    for listing in shelf:
        for home in range(BLOCK):
            total[home] += odds[listing, home]
    for product, listing in enumerate(shelf):
        for home in range(BLOCK):
            scale[product, home] = 1 / (total[home] + bonus[home] * odds[listing, home])


@inlined
def _start(
    odds: Floats,
    shelf: Ints,
    latest: Floats,
    bonus: Floats,
    total: Floats,
    waiting: Floats,
    start: Floats,
) -> None:
    """The waiting share over the sum of its odds. It may be loyal to several products, or none."""
    for product, listing in enumerate(shelf):
        for home in range(BLOCK):
            start[home] += odds[listing, home] * latest[product, home]
    for home in range(BLOCK):
        start[home] = waiting[home] / (total[home] + bonus[home] * start[home])
