"""The logit likelihood of each household's trips, with households side by side in lanes.

A household's coefficients are one intercept for each product, then one slope for each feature.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shelfwise.arrays import Bools, Floats, Ints
from shelfwise.sampling.choice.lanes import LANES, as_lanes, each, exp, larger, prefetch, zeros
from shelfwise.sampling.compiled import inlined, kernel
from shelfwise.sampling.vector_math import log32

_OFF_THE_SHELF = -1e30  # utility
_SLOTS_AHEAD = 2
_NUDGE = 2.0**-7


@dataclass(frozen=True)
class Choices:
    features: Floats  # trip, feature, product; of order 1
    available: Bools  # trip, product
    bought: Ints  # trip
    household: Ints  # trip
    households: int  # some may have no trips
    covariates: Floats | None = None  # household, covariate; centred, and of order 1


class Trips(NamedTuple):
    """Choices in blocks of households. A slot holds one trip of each household in a block."""

    features: Floats  # slot, feature, product, lane
    offsets: Floats  # slot, product, lane; no slots if every product is always on the shelf
    taken: Floats  # slot, lane: 1 for a trip, 0 for padding
    starts: Ints  # each block's first slot, then the number of slots
    totals: Floats  # block, coefficient, lane: what multiplies it, summed over the products bought
    covariates: Floats  # block, covariate, lane


class Scratch(NamedTuple):
    """One thread's memory for `block_likelihood`. The last axis of each array is the lane."""

    coefficients: Floats  # in
    slopes: Floats  # out: the gradient in each coefficient
    partial: Floats  # added to: the log likelihood, but for the logs of `normalisers`
    normalisers: Floats  # out, by slot
    utility: Floats


def pack(choices: Choices) -> tuple[Trips, Ints]:
    """Also gives each household's seat. Households with like numbers of trips share a block."""
    trips, features, products = choices.features.shape
    blocks = -(-choices.households // LANES)
    counts = np.bincount(choices.household, minlength=blocks * LANES)
    by_count = np.argsort(-counts, kind="stable")
    seats = np.argsort(by_count)
    starts = np.append(0, counts[by_count][::LANES].cumsum())

    visit = np.empty(trips, int)
    in_turn = np.argsort(choices.household, kind="stable")
    visit[in_turn] = np.arange(trips) - np.repeat(counts.cumsum() - counts, counts)
    block, lane = np.divmod(seats[choices.household], LANES)
    slot = starts[block] + visit

    complete = choices.available.all()
    covariates = choices.covariates
    if covariates is None:
        covariates = np.empty((choices.households, 0))
    packed = Trips(
        features=zeros(starts[-1], features, products),
        offsets=zeros(0 if complete else starts[-1], products),
        taken=zeros(starts[-1]),
        starts=starts,
        totals=zeros(blocks, products + features),
        covariates=zeros(blocks, covariates.shape[1]),
    )
    seats = seats[: choices.households]
    packed.covariates[seats // LANES, :, seats % LANES] = covariates
    packed.features[slot, :, :, lane] = choices.features
    packed.taken[slot, lane] = 1
    if not complete:
        packed.offsets[slot, :, lane] = np.where(choices.available, 0, _OFF_THE_SHELF)
    np.add.at(packed.totals, (block, choices.bought, lane), 1)
    for feature in range(features):
        values = choices.features[np.arange(trips), feature, choices.bought]
        np.add.at(packed.totals, (block, products + feature, lane), values)
    return packed, seats


def scratch_for(trips: Trips) -> Scratch:
    slots, features, products, _ = trips.features.shape
    size = products + features
    return Scratch(zeros(size), zeros(size), zeros(1), zeros(slots), zeros(products))


@kernel
def block_likelihood(trips: Trips, block: int, scratch: Scratch) -> None:
    """The likelihood of one block of households, and its gradient."""
    features, offsets = as_lanes(trips.features), as_lanes(trips.offsets)
    taken, totals = as_lanes(trips.taken), as_lanes(trips.totals)
    coefficients, slopes = as_lanes(scratch.coefficients), as_lanes(scratch.slopes)
    utility, normalisers = as_lanes(scratch.utility), as_lanes(scratch.normalisers)
    _, feature_count, products = features.shape
    last = feature_count - 1

    value = each(0)
    for term in range(products + feature_count):
        slopes[term] = totals[block, term]
        value += totals[block, term] * coefficients[term]

    for slot in range(trips.starts[block], trips.starts[block + 1]):
        shelf = features[slot]
        # The first and last passes over the features do other work too, to save passes.
        so_far = coefficients
        if len(offsets):
            for product in range(products):
                utility[product] = coefficients[product] + offsets[slot, product]
            so_far = utility
        for feature in range(last):
            slope = coefficients[products + feature]
            for product in range(products):
                utility[product] = so_far[product] + slope * shelf[feature, product]
            so_far = utility
        slope, best = coefficients[products + last], each(_OFF_THE_SHELF)
        for product in range(products):
            worth = so_far[product] + slope * shelf[last, product]
            utility[product] = worth
            best = larger(worth, best)

        # A large panel comes from main memory, and the exponentials leave time to fetch it.
        coming = features[min(slot + _SLOTS_AHEAD, len(features) - 1)]
        total, weighted = each(0), each(0)
        for product in range(products):
            prefetch(coming[0], product)
            prefetch(coming[last], product)
            odds = exp(utility[product] - best)
            utility[product] = odds
            total += odds
            weighted += odds * shelf[last, product]
        counts = taken[slot]
        scale = counts / total
        value -= counts * best
        normalisers[slot] = counts * total + (1 - counts)

        slopes[products + last] -= scale * weighted
        for product in range(products):
            slopes[product] -= scale * utility[product]
        for feature in range(last):
            weighted = each(0)
            for product in range(products):
                weighted += utility[product] * shelf[feature, product]
            slopes[products + feature] -= scale * weighted
    as_lanes(scratch.partial)[0] += value


@inlined
def drain(partial: Floats) -> float:
    """Add up the lanes in float64, and leave them at 0."""
    total = 0.0
    for lane in range(LANES):
        total += partial[lane]
        partial[lane] = 0
    return total


@kernel
def sum_of_logs(values: Floats) -> float:
    flat = values.reshape(values.size)
    total = 0.0
    for index in range(len(flat)):
        total += log32(flat[index])
    return total


@kernel
def log_likelihood(trips: Trips, coefficients: Floats, slopes: Floats, scratch: Scratch) -> float:
    """Of all households. `slopes` gets the gradient; both are (block, coefficient, lane)."""
    given, wanted = as_lanes(coefficients), as_lanes(slopes)
    value = 0.0
    for block in range(len(given)):
        for term in range(given.shape[1]):
            as_lanes(scratch.coefficients)[term] = given[block, term]
        block_likelihood(trips, block, scratch)
        value += drain(scratch.partial[0])
        for term in range(given.shape[1]):
            wanted[block, term] = as_lanes(scratch.slopes)[term]
    return value - sum_of_logs(scratch.normalisers)


@kernel
def _add_curvature(
    trips: Trips,
    terms: Ints,
    coefficients: Floats,
    slopes: Floats,
    stretch: Floats,
    scratch: Scratch,
    curvature: Floats,
) -> None:
    """A block at a time, so that its trips stay in the cache for all the nudges."""
    given, found = as_lanes(scratch.coefficients), as_lanes(scratch.slopes)
    for block in range(len(coefficients)):
        own, before = as_lanes(coefficients)[block], as_lanes(slopes)[block]
        total, factor = as_lanes(curvature)[block], as_lanes(stretch)[block]
        for term in range(len(own)):
            given[term] = own[term]
        for row, term in enumerate(terms):
            given[term] = own[term] + _NUDGE
            block_likelihood(trips, block, scratch)
            given[term] = own[term]
            weight = factor[row] * (0.5 / _NUDGE)
            for column, other in enumerate(terms):
                half = (before[other] - found[other]) * weight * factor[column]
                total[row, column] += half
                total[column, row] += half


def derivatives(
    trips: Trips, terms: Ints, values: Floats, curvature: Floats, logged: int = -1
) -> tuple[float, Floats]:
    """The log likelihood, and each household's gradient in the coefficients `terms`.

    `values` broadcasts to (block, term, lane). Each household's curvature is added to `curvature`,
    (block, term, term, lane). It comes from differences of the gradient, which is good enough to
    precondition with. The term `logged` is differentiated in its logarithm, by Gauss-Newton: the
    logarithm's own curvature could make the total negative.
    """
    blocks, size, _ = trips.totals.shape
    coefficients, slopes, scratch = zeros(blocks, size), zeros(blocks, size), scratch_for(trips)
    coefficients[:, terms] = values
    stretch = zeros(blocks, len(terms))
    stretch[...] = np.where(np.arange(len(terms))[:, None] == logged, values, 1)
    value = log_likelihood(trips, coefficients, slopes, scratch)
    _add_curvature(trips, terms, coefficients, slopes, stretch, scratch, curvature)
    return value, slopes[:, terms] * stretch
