"""From what the user typed to `Terms`, refusing likely slips."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from shelfwise.arrays import Bools, Floats
from shelfwise.choice.amounts import matching, named, read_amount
from shelfwise.choice.shelf import listing
from shelfwise.choice.variables import Variable
from shelfwise.errors import InputError
from shelfwise.promotion.options import Promotion
from shelfwise.promotion.terms import Terms

_LEAST_BARE_SHARE = 0.01  # of the price; less is likely to be dollars against a file in cents
_SLIP = 4  # times the median price, or under it
_UNITS = "Give it in the file's units of money, or as a percentage with a % sign."


def read_terms(
    promotion: Promotion,
    names: list[str],
    medians: Floats,
    variables: Sequence[Variable],
    attributes: Mapping[str, Floats],
) -> Terms:
    """`attributes` are the regular shelf's, by term."""
    sold = names[: np.count_nonzero(~np.isnan(medians))]
    prices = _regular_prices(promotion.regular_prices, sold, medians)
    own = _chosen(promotion.own, sold, len(names), "--own")
    off_shelf = _chosen(promotion.off_shelf, sold, len(names), "--off-shelf")
    margins = _in_money(promotion.margins, sold, prices, own, "--margin")
    cuts = _in_money(promotion.cut, sold, prices, own, "--cut")
    rises = _in_money(promotion.rise, sold, prices, own, "--rise")
    for product, name in enumerate(sold):
        if own[product]:
            _check_margin(name, prices[product], margins[product])
            _check_change(name, prices[product], cuts[product], rises[product], off_shelf[product])
    if off_shelf[: len(sold)].all():
        raise InputError("--off-shelf covers every product. Leave one on the shelf.")

    promoted = ~(np.isnan(cuts) & np.isnan(rises))
    if not promoted.any():
        if promotion.support or promotion.rival_match:
            raise InputError("--support and --rival-match need a --cut or a --rise to go with.")
        promoted = own & ~off_shelf if (own & ~off_shelf).any() else own
    terms = Terms(
        promotion=promotion,
        names=names,
        prices=prices,
        attributes=attributes,
        own=own,
        promoted=promoted,
        margins=np.nan_to_num(margins),
        cuts=np.nan_to_num(cuts) - np.nan_to_num(rises),
        matched=_matched(promotion.rival_match, sold, own),
        off_shelf=off_shelf,
        support=_support(promotion.support, variables),
    )
    for name in terms.named((terms.offer.prices <= 0) & (prices > 0)):
        raise InputError(
            f"These terms leave {name!r} with a shelf price of 0 or less. Lower the cut, "
            "--pass-through or --rival-match."
        )
    if (terms.cuts < 0).any() and terms.sold.all() and (own | (terms.matched >= 1)).all():
        raise InputError(
            "Every product is yours or matches the rise, and in this panel nobody can buy nothing. "
            "So the rise could lose no buyer, and would seem to pay whatever the truth. Fit trips "
            "that bought nothing with --none, or leave a rival whose price stays put."
        )
    return terms


def _check_margin(name: str, price: float, margin: float) -> None:
    if np.isnan(margin):
        raise InputError(
            f"{name!r} is one of your own products but has no margin. Give it one, as in "
            f"--margin '{name}=30%': sales that it loses count against the promotion."
        )
    if abs(margin) > price:
        raise InputError(
            f"The margin of {name!r}, {margin:g}, is larger than its regular price of {price:g}. "
            f"{_UNITS}"
        )


def _check_change(name: str, price: float, cut: float, rise: float, is_off_shelf: bool) -> None:
    """A cut or rise that was not given is NaN."""
    if cut < 0 or cut >= price:
        raise InputError(
            f"The cut on {name!r}, {cut:g}, must be 0 or more and less than its regular price of "
            f"{price:g}. {'For a price rise, use --rise.' if cut < 0 else _UNITS}"
        )
    if rise < 0 or rise > price:
        raise InputError(
            f"The rise on {name!r}, {rise:g}, must be 0 or more and at most its regular price of "
            f"{price:g}. {'For a price cut, use --cut.' if rise < 0 else _UNITS}"
        )
    if (cut >= 0) + (rise >= 0) * 1 + is_off_shelf > 1:
        raise InputError(
            f"{name!r} is in more than one of --cut, --rise and --off-shelf. Keep one."
        )


def _chosen(patterns: Sequence[str], sold: list[str], size: int, option: str) -> Bools:
    chosen = np.zeros(size, bool)
    for pattern in patterns:
        chosen[matching(pattern, sold, option)] = True
    return chosen


def _each(amounts: Mapping[str, str], names: list[str], option: str) -> Iterator[tuple[int, str]]:
    """Products with their amounts. One given by name comes after, to override, a pattern's."""
    given: set[tuple[int, bool]] = set()
    for pattern in sorted(amounts, key=lambda pattern: bool(named(pattern, names))):
        by_name = bool(named(pattern, names))
        for product in matching(pattern, names, option):
            if (product, by_name) in given:
                raise InputError(f"{option} gives {names[product]!r} two amounts. Keep one.")
            given.add((product, by_name))
            yield product, amounts[pattern]


def _in_money(
    amounts: Mapping[str, str], names: list[str], prices: Floats, own: Bools, option: str
) -> Floats:
    """NaN for a product with no amount."""
    money = np.full(len(prices), np.nan)
    for product, amount in _each(amounts, names, option):
        name, price, (number, is_share) = names[product], prices[product], read_amount(amount)
        if not own[product]:
            raise InputError(
                f"{option} covers {name!r}, which is not one of your own products. Add it to "
                f"--own, or leave it out of {option}."
            )
        if not is_share and 0 < abs(number) < _LEAST_BARE_SHARE * price:
            raise InputError(
                f"{option} {name}={amount} is under 1% of the regular price of {name!r}, "
                f"{price:g}, which looks like a mix of cents and dollars. {_UNITS}"
            )
        money[product] = number * price if is_share else number
    return money


def _regular_prices(amounts: Mapping[str, str], names: list[str], medians: Floats) -> Floats:
    prices = medians.copy()
    for product, amount in _each(amounts, names, "--regular-price"):
        median, (price, is_share) = medians[product], read_amount(amount)
        if is_share or price <= 0 or (median > 0 and not 1 / _SLIP < price / median < _SLIP):
            raise InputError(
                f"--regular-price {names[product]}={amount} must be a price in the file's units of "
                f"money, in which that product's median is {median:g}."
            )
        prices[product] = price
    return prices


def _matched(amounts: Mapping[str, str], names: list[str], own: Bools) -> Floats:
    matched = np.zeros(len(own))
    for product, amount in _each(amounts, names, "--rival-match"):
        matched[product], is_share = read_amount(amount)
        if own[product]:
            raise InputError(
                f"--rival-match covers {names[product]!r}, which is one of your own products. "
                "Name only rivals there."
            )
        if not 0 <= matched[product] <= 2 or (matched[product] and not is_share):
            raise InputError(
                f"--rival-match {names[product]}={amount} must be the part of your cut that is "
                "matched, from 0% to 200%, with a % sign."
            )
    return matched


def _support(given: Mapping[str, str], variables: Sequence[Variable]) -> dict[str, float]:
    names, support = [variable.name for variable in variables], dict[str, float]()
    for name, text in given.items():
        if not (found := named(name, names)):
            known = f"It has {listing(names)}." if names else "Fit the data with --attribute."
            raise InputError(f"--support names {name!r}, which is not in the model. {known}")
        variable = variables[found[0]]
        columns = variable.columns(np.array(variable.value_of(text)))
        support |= {term: float(cell) for term, cell in columns.items()}
    return support
