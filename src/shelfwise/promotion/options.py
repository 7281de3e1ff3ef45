"""The terms of a promotion, as the user states them."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from shelfwise.choice.amounts import read_amount
from shelfwise.choice.options import read_pairs
from shelfwise.options import Names, Options


def _by_product(given: Any) -> Any:
    """The amounts keep the user's spelling."""
    amounts = read_pairs(given)
    for amount in amounts.values() if isinstance(amounts, dict) else ():
        read_amount(amount)
    return amounts


def _chance(given: Any) -> float:
    chance, _ = read_amount(given)
    if not 0.5 <= chance < 1:
        raise ValueError(
            f"The confidence must be at least 50% and under 100%, such as 80% or 0.8, not {given}."
        )
    return chance


Amounts = Annotated[dict[str, str], BeforeValidator(_by_product)]


class Promotion(Options):
    """A price cut that lasts for one shopping trip."""

    own: Names = Field(min_length=1)
    """Every product whose profit is yours, by name or by a pattern such as 'Acme*'."""
    margins: Amounts = Field(alias="margin", min_length=1)
    """Profit on one sale of each own product at its regular price: PRODUCT=0.25 or PRODUCT=40%."""
    cut: Amounts = Field(min_length=1)
    """The price cut: PRODUCT=20% of the regular price, or PRODUCT=0.10 in the file's money."""
    volume: float = Field(gt=0)
    """Purchases of all brands in the promoted period."""
    carry_over: int = Field(default=6, ge=0, le=100)
    """How many later trips count, on which loyalty may bring buyers back."""
    confidence: Annotated[float, BeforeValidator(_chance)] = 0.8
    """How sure of a profit you must be to run the promotion, such as 80%."""
    equal_weights: bool = False
    """Treat the panel as the whole market, not a sample of it, which narrows the intervals."""
