"""A promotion's terms, matched to a fit's products and put in money."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np
import polars as pl

from shelfwise.arrays import Bools, Floats
from shelfwise.choice.market import Offer
from shelfwise.promotion.options import Promotion


@dataclass(frozen=True)
class Terms:
    """Each array has one value for each product of the fit."""

    promotion: Promotion  # for what needs no matching, such as the volume
    names: list[str]
    prices: Floats  # regular; NaN for the choice of none, which is last
    attributes: Mapping[str, Floats]  # regular, by term
    own: Bools
    promoted: Bools
    margins: Floats  # 0 for a rival
    cuts: Floats  # negative for a rise
    matched: Floats  # the part of our depth that each rival matches
    off_shelf: Bools
    support: Mapping[str, float]  # by term: what the promoted products have instead

    @property
    def sold(self) -> Bools:
        return ~np.isnan(self.prices)

    @property
    def depth(self) -> float:
        """The promoted products' mean cut, as a share of the regular price."""
        cuts, prices = self.cuts[self.promoted], self.prices[self.promoted]
        return float(np.mean(cuts / np.where(prices > 0, prices, np.inf)))

    @property
    def costs(self) -> Floats:
        """What the cut costs us on each sale. The retailer takes no part of a rise."""
        return self.cuts - self.promotion.retailer_funding * self.cuts.clip(min=0)

    @property
    def regular(self) -> Offer:
        return Offer(np.nan_to_num(self.prices), self.attributes)

    @property
    def offer(self) -> Offer:
        """The shelf during the promotion."""
        usual = self.regular.prices
        cuts = self.promotion.pass_through * (self.cuts + self.matched * self.depth * usual)
        attributes = {
            term: np.where(self.promoted, self.support.get(term, cells), cells)
            for term, cells in self.attributes.items()
        }
        return Offer(np.where(self.off_shelf, np.nan, usual - cuts), attributes)

    def named(self, products: Bools) -> list[str]:
        return list(compress(self.names, products))

    def at_depth(self, products: Bools, depth: float) -> Self:
        """The same terms, with this share off these products instead."""
        return replace(self, promoted=products, cuts=np.where(products, depth * self.prices, 0))

    def price_alone(self) -> Self:
        """The whole cut reaches the shopper, and nothing else on the shelf changes."""
        return replace(
            self,
            promotion=self.promotion.replace(pass_through=1),
            matched=np.zeros_like(self.matched),
            off_shelf=np.zeros_like(self.off_shelf),
            support={},
        )

    def table(self) -> pl.DataFrame:
        """The own products' terms, both in money and as shares of the regular price."""
        price = pl.col("regular_price")
        columns = {
            "name": self.names,
            "regular_price": self.prices,
            "promoted_price": self.offer.prices,
            "margin": self.margins,
            "cut": self.cuts,
            "cost": self.costs,
        }
        return (
            pl.DataFrame(columns)
            .filter(self.own)
            .with_columns(margin_share=pl.col("margin") / price, cut_share=pl.col("cut") / price)
            .fill_nan(None)
        )
