"""Products and sums of money, as the user types them."""

import math
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from shelfwise.errors import InputError, nearest_match


def read_amount(amount: str | float) -> tuple[float, bool]:
    """The number, and whether it was a percentage. '20%' is (0.2, True)."""
    text = str(amount).strip()
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(
            f"{amount!r} is not an amount. Write a percentage such as 20%, or a plain number with "
            "a decimal point and no currency sign, such as 0.25."
        )
    return (number / 100, True) if text.endswith("%") else (number, False)


def read_total(total: str | float) -> str | float:
    """A volume or a cost, in which no other figure would show up a misread 200.000."""
    if isinstance(total, str) and re.fullmatch(r"\s*([1-9]\d{0,2}(\.\d{3})+|.*,.*)\s*", total):
        raise InputError(
            f"{total!r} could be read in two ways. Write it with no mark between the thousands, "
            "and a point before any decimals, such as 200000 or 8.5."
        )
    return total


def _plain(name: str) -> str:
    return " ".join(name.casefold().split())


def named(wanted: str, names: Sequence[str]) -> list[int]:
    """The exact name, or else those that differ from it only in case or spaces."""
    if wanted in names:
        return [names.index(wanted)]
    return [place for place, name in enumerate(names) if _plain(name) == _plain(wanted)]


def matching(pattern: str, names: Sequence[str], option: str) -> list[int]:
    """A product's name wins over reading it as a pattern."""
    found = named(pattern, names) or [
        place for place, name in enumerate(names) if fnmatchcase(_plain(name), _plain(pattern))
    ]
    if not found:
        hint = nearest_match(pattern, names) or f" The products are {', '.join(map(repr, names))}."
        raise InputError(f"{option} {pattern!r} matches no product in the panel.{hint}")
    return found
