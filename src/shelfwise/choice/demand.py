"""Shares, elasticities and predictions, from each household in each draw."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from shelfwise.arrays import Floats
from shelfwise.choice.market import Market, Offer
from shelfwise.posterior.intervals import central, interval_columns


def interval_table(keys: dict[str, object], **draws: Floats) -> pl.DataFrame:
    """Each of `draws` is (draw, row). An interval is null where a draw is NaN."""
    columns = dict(keys)
    for name, values in draws.items():
        columns |= interval_columns(name, central(values).astype(float))
    return pl.DataFrame(columns, nan_to_null=True)


@dataclass(frozen=True)
class Demand:
    """The market's response to small rises in the prices of an offer."""

    names: list[str]
    prices: Floats
    shares: Floats  # draw, product
    slopes: Floats  # draw, product whose log price rises, product whose share moves

    @classmethod
    def of(cls, market: Market, offer: Offer) -> Self:
        shares, slopes, own = [], [], np.arange(len(offer.prices))
        for batch in market.shoppers(offer.attributes):
            chances = batch.next_trip(offer.prices)
            pull = batch.price_slopes(offer.prices) * chances * batch.weights
            slope = -(pull.swapaxes(0, 1) @ chances.transpose(1, 2, 0))
            slope[:, own, own] = np.vecdot(pull, 1 - chances).T
            shares.append(batch.average(chances))
            slopes.append(slope.astype(np.float32))
        prices = np.where(np.isnan(market.pricing.regular), np.nan, offer.prices)
        names = list(market.coefficients.products)
        return cls(names, prices, np.concatenate(shares), np.concatenate(slopes))

    @property
    def own_elasticities(self) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            elasticities = self.slopes.diagonal(axis1=1, axis2=2) / self.shares
        return np.where(np.isnan(self.prices), np.nan, elasticities)

    def elasticities(self) -> pl.DataFrame:
        """A row for each pair. A lift of 1 is the diversion that a product's size alone implies."""
        tables = []
        on_offer = self.shares.max(axis=0) > 0
        for product in np.flatnonzero(~np.isnan(self.prices)):
            slopes = self.slopes[:, product]
            with np.errstate(divide="ignore", invalid="ignore"):
                diversion = -slopes / slopes[:, [product]]
                diversion[:, product] = np.nan
                table = interval_table(
                    {"price_of": self.names[product], "share_of": self.names},
                    elasticity=slopes / self.shares,
                    diversion=diversion,
                    lift=diversion * (1 - self.shares[:, [product]]) / self.shares,
                )
            tables.append(table.filter(on_offer))
        return pl.concat(tables)


def predictions(market: Market, offer: Offer, households: list[str] | None) -> pl.DataFrame:
    """For each of these households, or else for any one of those in the market.

    `expected` is the chance to bet on. The interval is of the household's own, unknown, chance.
    """
    batches = market.shoppers(offer.attributes)
    chances = np.concatenate([batch.next_trip(offer.prices) for batch in batches], axis=1)
    names = list(market.coefficients.products)
    keys: dict[str, object] = {"name": names}
    if households is None:
        draws = chances.reshape(len(names), -1).T
    else:
        draws = chances.transpose(1, 2, 0).reshape(chances.shape[1], -1)
        keys = {"household": np.repeat(households, len(names)), "name": names * len(households)}
    return interval_table(keys | {"expected": draws.mean(axis=0)}, chance=draws)
