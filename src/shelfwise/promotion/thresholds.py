"""What would change the answer. Profit is linear in each lever, so each draw gives its own tie."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from shelfwise.arrays import Floats
from shelfwise.posterior.intervals import central, interval_columns
from shelfwise.promotion.accounts import Accounts, has_one_sign

_STEPS = 60


class Lever(NamedTuple):
    now: float | None  # None if the promoted products differ in it
    at_zero: Floats  # the profit with the lever at 0
    slope: Floats  # of the profit
    least: float
    most: float

    def ties(self) -> Floats | None:
        """Where each draw breaks even; never, in the few whose slope has the other sign."""
        if not has_one_sign(self.slope):
            return None
        usual = self.slope * self.sign > 0
        never = np.where(self.at_zero > 0, -1e300, 1e300) * self.sign
        return np.divide(-self.at_zero, self.slope, out=never, where=usual)

    @property
    def sign(self) -> float:
        return float(np.sign(np.median(self.slope)))


def levers(accounts: Accounts) -> dict[str, Lever]:
    terms, profit = accounts.terms, accounts.profit
    promotion, promoted = terms.promotion, terms.promoted
    extra, margins = (accounts.gain + accounts.later)[:, promoted], terms.margins[promoted]
    discount = accounts.sales @ terms.cuts.clip(min=0)
    funding, fee = promotion.retailer_funding, promotion.fixed_cost
    new_sale = accounts.deal_margin.clip(min=0) * (promoted & ~terms.off_shelf).any()
    return {
        "margin": Lever(
            margins[0] if np.ptp(margins) == 0 else None,
            profit - extra @ margins,
            extra.sum(axis=1),
            0,
            terms.prices[promoted].min(),
        ),
        "retailer_funding": Lever(funding, profit - funding * discount, discount, 0, 1),
        # New purchases of the promoted products, as a share of the volume.
        "category_growth": Lever(0, profit, promotion.volume * new_sale, -1, np.inf),
        "fixed_cost": Lever(fee, profit + fee, -np.ones_like(profit), 0, np.inf),
    }


def what_it_takes(accounts: Accounts) -> pl.DataFrame:
    """A lever that cannot move the profit one way has nulls."""
    confidence, rows = accounts.terms.promotion.confidence, []
    for name, lever in levers(accounts).items():
        row: dict[str, Any] = {"lever": name, "now": lever.now, "possible": False}
        if (ties := lever.ties()) is not None:
            rises = lever.sign > 0
            needed = lever.sign * np.quantile(lever.sign * ties, confidence, method="higher")
            row |= interval_columns("break_even", central(ties)) | {
                "direction": "at least" if rises else "at most",
                "clears_bar": needed,
                "possible": bool(needed <= lever.most if rises else needed >= lever.least),
            }
        rows.append(row)
    numbers = ["now", "break_even", "break_even_low", "break_even_high", "clears_bar"]
    schema = {"lever": str, "direction": str, **dict.fromkeys(numbers, float), "possible": bool}
    return pl.DataFrame(rows, schema)


def chance_curves(accounts: Accounts) -> pl.DataFrame:
    """The `chance` of a profit at each `value` of each `lever`, over the range where it moves."""
    tables = [pl.DataFrame(schema={"lever": str, "value": float, "chance": float})]
    for name, lever in levers(accounts).items():
        if (ties := lever.ties()) is None:
            continue
        ends = np.r_[np.quantile(ties, [0.01, 0.99]), [] if lever.now is None else lever.now]
        low, high = np.clip([ends.min(), ends.max()], max(lever.least, 0), lever.most)
        if low < high < 1e100:
            values = np.linspace(low, high, _STEPS)
            chances = (lever.at_zero + values[:, None] * lever.slope > 0).mean(axis=1)
            tables.append(pl.DataFrame({"lever": name, "value": values, "chance": chances}))
    return pl.concat(tables)
