"""What households would buy on their next trip, draw by draw."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from shelfwise.arrays import Floats, Ints
from shelfwise.choice.coefficients import Coefficients, by_product
from shelfwise.choice.options import BENDS
from shelfwise.choice.pricing import Pricing


@dataclass(frozen=True)
class Offer:
    """A shelf. Each array has one value for each product."""

    prices: Floats  # 0 for the choice of none; NaN for a product that is off the shelf
    attributes: Mapping[str, Floats]  # by term


@dataclass(frozen=True)
class Shoppers:
    """Some draws of some households. What they would buy is (product, draw, household)."""

    pricing: Pricing
    appeal: Floats  # the utility but for prices and loyalty
    price_terms: Mapping[str, Floats]  # coefficients; each broadcasts to (draw, household)
    loyalty: Floats
    latest: Floats  # product, 1, household: 1 for a product bought last time
    remembered: Floats  # household, product
    weights: Floats  # draw, household; each row sums to 1

    def utility(self, prices: Floats, remembered: Floats) -> Floats:
        """Before loyalty."""
        utility = self.appeal + self._weighed(self.pricing.columns(prices, remembered))
        utility[np.isnan(prices)] = -np.inf
        return utility

    def next_trip(self, prices: Floats) -> Floats:
        """Each household's chance of buying each product."""
        utility = self.utility(prices, self.remembered) + self.latest * self.loyalty
        odds = np.exp(utility - utility.max(axis=0))
        return odds / odds.sum(axis=0)

    def price_slopes(self, prices: Floats) -> Floats:
        """Of each product's utility, in the logarithm of its price."""
        return self._weighed(self.pricing.slopes(np.nan_to_num(prices), self.remembered))

    def average(self, values: Floats) -> Floats:
        """Over households: from (product, draw, household) to (draw, product)."""
        return np.vecdot(values, self.weights).T

    def _weighed(self, columns: Mapping[str, Floats]) -> Floats:
        first, *rest = (
            by_product(cells) * self.price_terms[name] for name, cells in columns.items()
        )
        return sum(rest, start=first)


@dataclass(frozen=True)
class Market:
    """The households as their histories leave them."""

    coefficients: Coefficients
    pricing: Pricing
    households: Ints  # among those of the coefficients
    latest: Floats  # household, product
    remembered: Floats  # household, product
    weights: Floats  # household
    seed: int | None  # of Dirichlet weights, which allow for the panel being only a sample

    def only(self, households: Ints) -> Self:
        return replace(
            self,
            households=self.households[households],
            latest=self.latest[households],
            remembered=self.remembered[households],
            weights=np.ones(len(households)),
            seed=None,
        )

    def of_strangers(self, coefficients: Coefficients, count: int) -> Self:
        """They have bought nothing yet, and remember the regular prices."""
        remembered = np.tile(self.pricing.usual, (count, 1))
        latest, weights = np.zeros_like(remembered), np.ones(count)
        return type(self)(
            coefficients, self.pricing, np.arange(count), latest, remembered, weights, None
        )

    def weighted_batches(self) -> Iterator[tuple[slice, Floats]]:
        """A few draws at a time, with the households' weights in each."""
        rng = None if self.seed is None else np.random.default_rng(self.seed)
        for draws in self.coefficients.batches(len(self.households)):
            shape = draws.stop - draws.start, len(self.households)
            weights = self.weights * (rng.standard_exponential(shape) if rng else np.ones(shape))
            yield draws, weights / weights.sum(axis=1, keepdims=True)

    @cached_property
    def drawn_weights(self) -> Floats:
        """(draw, household)."""
        return np.concatenate([weights for _, weights in self.weighted_batches()])

    def shoppers(self, attributes: Mapping[str, Floats]) -> Iterator[Shoppers]:
        coefficients, households = self.coefficients, self.households
        names = self.pricing.term, *BENDS[self.pricing.form]
        for draws, weights in self.weighted_batches():
            yield Shoppers(
                pricing=self.pricing,
                appeal=coefficients.utility(attributes, draws, households),
                price_terms={name: coefficients.of(name, draws, households) for name in names},
                loyalty=coefficients.of("loyalty", draws, households),
                latest=self._latest,
                remembered=self.remembered,
                weights=weights,
            )

    def shares(self, offer: Offer) -> Floats:
        """(draw, product)."""
        batches = self.shoppers(offer.attributes)
        return np.concatenate([batch.average(batch.next_trip(offer.prices)) for batch in batches])

    @cached_property
    def _latest(self) -> Floats:
        return np.ascontiguousarray(by_product(self.latest))
