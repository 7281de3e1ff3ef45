"""A promotion's terms, matched to a fit's products and put in money."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from shelfwise.arrays import Bools, Floats
from shelfwise.choice.amounts import matching, named, read_amount
from shelfwise.errors import InputError
from shelfwise.promotion.options import Promotion

_LEAST_BARE_SHARE = 0.01  # of the price; less is likely to be dollars against a file in cents
_UNITS = "Give it in the file's units of money, or as a percentage with a % sign."


@dataclass(frozen=True)
class Terms:
    """One value for each product of the fit."""

    names: list[str]
    prices: Floats  # regular; NaN for the choice of none, which is last
    own: Bools
    promoted: Bools
    margins: Floats  # 0 for a rival
    cuts: Floats

    @classmethod
    def of(cls, promotion: Promotion, names: list[str], prices: Floats) -> Self:
        own, sold = np.zeros(len(names), bool), names[: np.count_nonzero(~np.isnan(prices))]
        for pattern in promotion.own:
            own[matching(pattern, sold, "--own")] = True
        margins = _in_money(promotion.margins, sold, prices, own, "--margin")
        cuts = _in_money(promotion.cut, sold, prices, own, "--cut")
        for product, name in enumerate(sold):
            price = f"its regular price of {prices[product]:g}"
            if own[product] and np.isnan(margins[product]):
                raise InputError(
                    f"{name!r} is one of your own products but has no margin. Give it one, as in "
                    f"--margin '{name}=30%': sales that it loses count against the promotion."
                )
            if abs(margins[product]) > prices[product]:
                raise InputError(
                    f"The margin of {name!r}, {margins[product]:g}, is larger than {price}. "
                    f"{_UNITS}"
                )
            if cuts[product] < 0 or cuts[product] >= prices[product]:
                raise InputError(
                    f"The cut on {name!r}, {cuts[product]:g}, must be 0 or more and less than "
                    f"{price}. {_UNITS}"
                )
        return cls(names, prices, own, ~np.isnan(cuts), np.nan_to_num(margins), np.nan_to_num(cuts))

    def table(self) -> pl.DataFrame:
        """The own products' terms, both in money and as shares of the regular price."""
        price = pl.col("regular_price")
        columns = {"name": self.names, "regular_price": self.prices}
        return (
            pl.DataFrame(columns | {"margin": self.margins, "cut": self.cuts})
            .filter(self.own)
            .with_columns(
                margin_share=(pl.col("margin") / price).fill_nan(None),
                cut_share=(pl.col("cut") / price).fill_nan(None),
                promoted_price=price - pl.col("cut"),
            )
        )


def _in_money(
    amounts: Mapping[str, str], names: list[str], prices: Floats, own: Bools, option: str
) -> Floats:
    """NaN for a product with no amount. One given by name overrides one given by a pattern."""
    money = np.full(len(prices), np.nan)
    given: set[tuple[int, bool]] = set()
    for pattern in sorted(amounts, key=lambda pattern: bool(named(pattern, names))):
        number, is_share = read_amount(amounts[pattern])
        by_name = bool(named(pattern, names))
        for product in matching(pattern, names, option):
            name, price = names[product], prices[product]
            if not own[product]:
                raise InputError(
                    f"{option} covers {name!r}, which is not one of your own products. Add it to "
                    f"--own, or leave it out of {option}."
                )
            if (product, by_name) in given:
                raise InputError(f"{option} gives {name!r} two amounts. Keep one.")
            if not is_share and 0 < abs(number) < _LEAST_BARE_SHARE * price:
                raise InputError(
                    f"{option} {pattern}={amounts[pattern]} is under 1% of the regular price of "
                    f"{name!r}, {price:g}, which looks like a mix of cents and dollars. {_UNITS}"
                )
            given.add((product, by_name))
            money[product] = number * price if is_share else number
    return money
