"""From purchases to money: the profit, and the parts that sum to it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from shelfwise.arrays import Floats
from shelfwise.choice.demand import interval_table
from shelfwise.promotion.response import Response
from shelfwise.promotion.terms import Terms


@dataclass(frozen=True)
class Accounts:
    """Purchases and money over the whole volume. The first axis of each array is the draw."""

    terms: Terms
    response: Response

    @cached_property
    def households(self) -> Floats:
        """How many it takes to buy the volume. Some trips may end in no purchase."""
        return self.terms.promotion.volume / self.response.regular[:, self.terms.sold].sum(axis=1)

    @cached_property
    def regular(self) -> Floats:
        return self.households[:, None] * self.response.regular

    @cached_property
    def gain(self) -> Floats:
        return self.households[:, None] * self.response.gain

    @cached_property
    def later(self) -> Floats:
        return self.households[:, None] * self.response.later.sum(axis=1)

    @property
    def sales(self) -> Floats:
        """During the promotion."""
        return self.regular + self.gain

    @cached_property
    def profit(self) -> Floats:
        terms = self.terms
        earned = (self.gain + self.later) @ terms.margins
        return earned - self.sales @ terms.costs - terms.promotion.fixed_cost

    @property
    def share_change(self) -> Floats:
        """Of each product, on the average promoted trip."""
        return self.response.gain / self.terms.promotion.promoted_trips

    @property
    def share_gain(self) -> Floats:
        return self.share_change[:, self.terms.promoted].sum(axis=1)

    @cached_property
    def deal_margin(self) -> Floats:
        """What we keep of one promoted sale. With several products, the mean by their sales."""
        terms = self.terms
        sales = (self.regular if terms.off_shelf[terms.promoted].all() else self.sales).clip(1e-300)
        mix = sales[:, terms.promoted] / sales[:, terms.promoted].sum(axis=1, keepdims=True)
        return mix @ (terms.margins - terms.costs)[terms.promoted]

    def parts(self) -> dict[tuple[str, str | None], Floats]:
        """By kind, and product if it has one. In every draw they sum to the profit."""
        terms, gain, names = self.terms, self.gain, self.terms.names
        won = -gain * self.deal_margin[:, None]  # the promoted products gain what the others lose
        other_own = terms.own & ~terms.promoted
        parts: dict[tuple[str, str | None], Floats] = {
            ("given away", None): -self.regular @ terms.costs
        }
        for rival in np.flatnonzero(terms.sold & ~terms.own):
            parts["won from rival", names[rival]] = won[:, rival]
        for product in np.flatnonzero(other_own):
            parts["won from own", names[product]] = won[:, product]
            parts["lost on own", names[product]] = gain[:, product] * terms.margins[product]
        if terms.promoted.sum() > 1:
            kept = gain * (terms.margins - terms.costs)
            parts["mix", None] = (kept + won)[:, terms.promoted].sum(axis=1)
        parts["new category sales", None] = won[:, ~terms.sold].sum(axis=1)
        parts["carry-over", None] = self.later @ terms.margins
        parts["fixed cost", None] = np.full(len(gain), -terms.promotion.fixed_cost, float)
        return parts

    def breakdown(self) -> pl.DataFrame:
        """Medians do not add up, so each part has its `expected` value too."""
        parts = self.parts()
        amounts = np.column_stack(list(parts.values())) + 0.0  # no negative zeros
        kinds, products = zip(*parts, strict=True)
        keys = {"part": kinds, "product": pl.Series(products, dtype=pl.String)}
        return interval_table(keys | {"expected": amounts.mean(axis=0)}, amount=amounts)

    def decay(self) -> pl.DataFrame:
        """On each later trip: extra `purchases` of own products a household, and their `profit`."""
        later = self.response.later
        return interval_table(
            {"trip": np.arange(1, later.shape[1] + 1)},
            purchases=later[:, :, self.terms.own].sum(axis=2),
            profit=self.households[:, None] * (later @ self.terms.margins),
        )

    def switching(self) -> pl.DataFrame:
        """A lift above 1 means that a product loses more than its size alone implies."""
        terms, others = self.terms, ~self.terms.promoted
        lost, held = self.gain[:, others], self.regular[:, others]
        lift = np.full(self.gain.shape, np.nan)
        if has_one_sign(self.share_gain):
            with np.errstate(divide="ignore", invalid="ignore"):
                lift[:, others] = (lost.T / lost.sum(axis=1) * held.sum(axis=1) / held.T).T
        keys = {"name": terms.names, "own": terms.own}
        return interval_table(keys, share_change=self.share_change, lift=lift)


def has_one_sign(draws: Floats) -> bool:
    """In nearly every draw. A ratio to anything else has no meaning."""
    return bool(max((draws > 1e-12).mean(), (draws < -1e-12).mean()) >= 0.95)
