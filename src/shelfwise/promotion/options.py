"""The terms of a promotion, as the user states them."""

import math
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from shelfwise.options import Names, Options


def read_amount(amount: str | float) -> tuple[float, bool]:
    """The number, and whether it was a percentage. '20%' is (0.2, True)."""
    text = str(amount).strip()
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(
            f"{amount!r} is not an amount. Write a percentage such as 20%, or a plain number with "
            "a decimal point and no currency sign, such as 0.25."
        )
    return (number / 100, True) if text.endswith("%") else (number, False)


def _by_product(given: Any) -> Any:
    """From 'PRODUCT=VALUE' strings or a mapping. The amounts keep the user's spelling."""
    if isinstance(given, str):
        given = [given]
    if isinstance(given, list | tuple):
        pairs = [str(entry).rpartition("=")[::2] for entry in given]
    elif isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        return given
    amounts = {}
    for product, amount in pairs:
        name = str(product).strip()
        if not name:
            raise ValueError(f"{amount!r} names no product. Write PRODUCT=VALUE, as in Acme=20%.")
        if name in amounts:
            raise ValueError(f"{name!r} is given two amounts. Keep one.")
        read_amount(amount)
        amounts[name] = str(amount).strip()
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
