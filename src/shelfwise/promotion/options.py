"""The terms of a promotion, as the user states them."""

from collections.abc import Callable
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from shelfwise.choice.amounts import read_amount, read_total
from shelfwise.choice.options import read_pairs
from shelfwise.options import Names, Options


def _by_product(given: Any) -> Any:
    """The amounts keep the user's spelling."""
    amounts = read_pairs(given)
    for amount in amounts.values() if isinstance(amounts, dict) else ():
        read_amount(amount)
    return amounts


def _or_else(default: str) -> BeforeValidator:
    """Lets NAME stand for NAME=default."""

    def read(given: Any) -> Any:
        given = [given] if isinstance(given, str) else given
        if isinstance(given, list | tuple):
            given = [entry if "=" in str(entry) else f"{entry}={default}" for entry in given]
        return read_pairs(given)

    return BeforeValidator(read)


def _share(rule: str, allowed: Callable[[float], bool]) -> BeforeValidator:
    def read(given: Any) -> float:
        share, _ = read_amount(given)
        if not allowed(share):
            raise ValueError(f"{rule}, such as 80% or 0.8, not {given}.")
        return share

    return BeforeValidator(read)


SWITCHED_ON = "on"
Amounts = Annotated[dict[str, str], BeforeValidator(_by_product)]
_BAR = _share("The confidence must be at least 50% and under 100%", lambda share: 0.5 <= share < 1)
_FUNDING = _share("The retailer's funding must be from 0 to 100%", lambda share: 0 <= share <= 1)
_PASSED = _share("The pass-through must be above 0 and at most 200%", lambda share: 0 < share <= 2)


class Promotion(Options):
    """A change to the shelf that lasts for one shopping trip or several."""

    own: Names = Field(min_length=1)
    """Every product whose profit is yours, by name or by a pattern such as 'Acme*'."""
    margins: Amounts = Field(alias="margin", min_length=1)
    """Profit on one sale of each own product at its regular price: PRODUCT=0.25 or PRODUCT=40%."""
    cut: Amounts = Field(default_factory=dict)
    """The price cut: PRODUCT=20% of the regular price, or PRODUCT=0.10 in the file's money."""
    rise: Amounts = Field(default_factory=dict)
    """A price rise, written like a cut."""
    volume: Annotated[float, BeforeValidator(read_total)] = Field(gt=0, le=1e15)
    """Purchases of all brands in the promoted period."""
    promoted_trips: int = Field(default=1, ge=1, le=52)
    """How many of a household's trips the promoted period covers."""
    carry_over: int = Field(default=6, ge=0, le=100)
    """How many later trips count, on which loyalty may bring buyers back."""
    confidence: Annotated[float, _BAR] = 0.8
    """How sure of a profit you must be to run the promotion, such as 80%."""
    regular_prices: Amounts = Field(default_factory=dict, alias="regular_price")
    """A product's price without the promotion: PRODUCT=0.57. By default, its median."""
    retailer_funding: Annotated[float, _FUNDING] = 0.0
    """The share of the cut that the retailer pays, such as 30%."""
    pass_through: Annotated[float, _PASSED] = 1.0
    """The share of the cut or rise that reaches the shelf, such as 70%. By default, all of it."""
    fixed_cost: Annotated[float, BeforeValidator(read_total)] = Field(default=0, ge=0, le=1e18)
    """A slot fee, or any other cost that does not depend on sales."""
    support: Annotated[dict[str, str], _or_else(SWITCHED_ON)] = Field(default_factory=dict)
    """An attribute to turn on for the promoted products, such as display; or ATTRIBUTE=VALUE."""
    rival_match: Annotated[Amounts, _or_else("100%")] = Field(default_factory=dict)
    """A rival's product that matches your cut in percent; PRODUCT=50% matches half of it."""
    off_shelf: Names = ()
    """A product that is taken off the shelf for the promoted period."""
    weigh_by_trips: bool = False
    """Count each household by how often it buys, not once."""
    equal_weights: bool = False
    """Treat the panel as the whole market, not a sample of it, which narrows the intervals."""

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not (self.cut or self.rise or self.off_shelf):
            raise ValueError(
                "The option 'cut' is required, as in --cut Acme=20%, unless there is a --rise or "
                "an --off-shelf. For support alone, name the product with a cut of 0."
            )
        return self
