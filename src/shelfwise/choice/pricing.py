"""How prices enter the utility: in a line, as a logarithm, or with a bend."""

from dataclasses import dataclass

import numpy as np

from shelfwise.arrays import Floats, Ints
from shelfwise.choice.options import ResponseForm

_ROUNDING = 1e-6  # of a price: closer than this to a kink is on it
_ALL = slice(None)


def price_term(form: ResponseForm) -> str:
    return "log(price)" if form == "log" else "price"


@dataclass(frozen=True)
class Pricing:
    """Prices have the product as their last axis. Buying nothing costs 0, whatever the form."""

    form: ResponseForm
    regular: Floats  # NaN for the choice of none
    memory: float

    @property
    def term(self) -> str:
        return price_term(self.form)

    @property
    def remembers(self) -> bool:
        return self.form == "reference"

    @property
    def usual(self) -> Floats:
        """The regular prices, with 0 for none."""
        return np.nan_to_num(self.regular)

    @property
    def typical(self) -> float:
        """Logarithms are taken of a price over this, which makes them free of units."""
        return float(np.nanmedian(self.regular))

    def columns(
        self, prices: Floats, remembered: Floats, products: Ints | slice = _ALL
    ) -> dict[str, Floats]:
        """What multiplies each coefficient. A NaN price gives NaN."""
        if self.form == "log":
            return {self.term: np.log(prices / self.typical + np.isnan(self.regular[products]))}
        columns = {self.term: prices}
        if self.form == "deal":
            columns["deal"] = (self.usual[products] - prices).clip(0) * self._per_regular[products]
        if self.remembers:
            columns["gain"] = np.maximum(remembered - prices, 0)
            columns["loss"] = np.maximum(prices - remembered, 0)
        return columns

    def slopes(self, prices: Floats, remembered: Floats) -> dict[str, Floats]:
        """Of the columns, in the log of the price. At a kink, for a rise."""
        if self.form == "log":
            return {self.term: 1.0 * ~np.isnan(self.regular)}
        slopes = {self.term: prices}
        if self.form == "deal":
            slopes["deal"] = -prices * (prices < self.usual * (1 - _ROUNDING)) * self._per_regular
        if self.remembers:
            below = prices < remembered * (1 - _ROUNDING)
            slopes |= {"gain": -prices * below, "loss": prices * ~below}
        return slopes

    def after(self, prices: Floats, remembered: Floats) -> Floats:
        """The remembered prices once these have been seen."""
        moved = remembered + (1 - self.memory) * (prices - remembered)
        return np.where(np.isnan(prices), remembered, moved)

    def recall(self, prices: Floats, household: Ints, visit: Ints) -> tuple[Floats, Floats]:
        """What is remembered before each trip, and by each household after its last.

        Memory starts at the regular prices. Choices that share a `visit` move it only once.
        """
        latest = np.tile(self.usual, (household.max() + 1, 1))
        before = np.empty_like(prices)
        order = np.argsort(visit, kind="stable")
        for trips in np.split(order, np.flatnonzero(np.diff(visit[order])) + 1):
            before[trips] = latest[household[trips]]
            latest[household[trips]] = self.after(prices[trips], before[trips])
        return before, latest

    @property
    def _per_regular(self) -> Floats:
        return 1 / np.where(self.usual > 0, self.usual, np.inf)
