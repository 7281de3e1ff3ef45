"""Numbers and names as people write them."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

Format = Callable[[float], str]
NONE = "–"


def number(value: float | None, digits: int = 3) -> str:
    """To at least `digits` significant figures, with an exponent only if it is absurd."""
    if value is None or not math.isfinite(value):
        return NONE
    if value and not 1e-9 < abs(value) < 1e15:
        return f"{value:.{digits}g}"
    places = 0 if value == 0 else max(0, digits - 1 - math.floor(math.log10(abs(value))))
    return f"{value:,.{places}f}"


def money(value: float | None, currency: str = "") -> str:
    """As -$3,299 or EUR 12.50. With no `currency` it is a bare number: none is assumed."""
    if value is None or not math.isfinite(value):
        return NONE
    size = abs(value)
    amount = f"{size:.2f}" if 1 <= size < 999.995 else number(size)
    if 0.1 <= size < 1:
        amount = amount.removesuffix("0")
    gap = " " if currency[-1:].isalpha() or currency.endswith(".") else ""
    return f"{'-' if value < 0 else ''}{currency}{gap}{amount}"


def money_in(currency: str) -> Callable[[float | None], str]:
    return partial(money, currency=currency)


def with_currency(title: str, currency: str) -> str:
    """The title of an axis of money."""
    return f"{title} ({currency})" if currency else f"{title} (in the file’s money)"


def percent(value: float | None) -> str:
    return NONE if value is None else f"{100 * value:,.{1 if 0 < abs(value) < 0.095 else 0}f}%"


def change(value: float) -> str:
    return ("+" if value >= 0 else "-") + percent(round(abs(value), 3))


def chance(value: float) -> str:
    """Draws cannot show that anything is certain."""
    return "under 1%" if value < 0.01 else "over 99%" if value > 0.99 else f"{value:.0%}"


def signed(value: float) -> str:
    return f"{round(value, 2) + 0.0:+.2f}"


def whole(value: float) -> str:
    return f"{value:,.0f}"


def hundredths(value: float) -> str:
    return f"{value:.2f}"


stars = hundredths


def span(row: Mapping[str, Any], name: str, form: Format = number) -> str:
    """The interval in a table's `name_low` and `name_high`."""
    low, high = row[f"{name}_low"], row[f"{name}_high"]
    return NONE if low is None else f"{form(low)} to {form(high)}"


def likely(row: Mapping[str, Any], name: str, form: Format = number) -> str:
    return f"90%: {span(row, name, form)}"


def some_of(names: Sequence[str], most: int = 5) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def joined(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def item_name(row: Mapping[str, Any]) -> str:
    if row.get("name"):
        return f"{row['name']} ({row['id']})"
    return f"item {row['id']}" if row["id"].isdigit() else row["id"]
