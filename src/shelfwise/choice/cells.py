"""Read and check the price and attributes of each product on each trip."""

from itertools import pairwise

import numpy as np

from shelfwise.arrays import Bools, Floats, Ints
from shelfwise.choice.options import ChoiceOptions, bare_name
from shelfwise.choice.shelf import Shelf, listing
from shelfwise.choice.variables import Reader, Variable
from shelfwise.errors import InputError

_OTHER_UNITS = 25  # times the next dearest product's price
_SLIP = 8  # times; catches a misplaced decimal point


def read_prices(shelf: Shelf, options: ChoiceOptions, bought: Ints) -> Floats:
    """NaN for a product that is not on the shelf."""
    table, stem = shelf.table, options.price
    prices = shelf.cells(stem, table.numbers)
    chosen = bought[:, None] == np.arange(len(shelf.products))
    listed = shelf.positions >= 0
    if options.available:
        flags = shelf.cells(options.available, table.flags)
        shelf.refuse(listed & np.isnan(flags), options.available, "is blank. Write yes or no.")
        shelf.refuse(
            chosen & (flags == 0),
            options.available,
            "says that the product bought was not available. Correct one or the other.",
        )
        shelf.refuse(
            (flags == 1) & np.isnan(prices), stem, "is blank for an available product. Fill it in."
        )
        prices[flags == 0] = np.nan
    else:
        shelf.refuse(
            chosen & np.isnan(prices),
            stem,
            "is blank for the product bought. Fill it in, or leave the trip out with --where.",
        )
        if blanks := np.count_nonzero(listed & np.isnan(prices)):
            table.notes.append(
                f"Blank prices ({blanks:,}) are read as: the product was not on the shelf."
            )
    shelf.refuse(prices < 0, stem, "is a negative price. Correct it.")
    if (free := prices == 0).any():
        row = shelf.row(shelf.positions[free].min())
        table.notes.append(
            f"Prices of 0 ({free.sum():,}, the first in {row}) are taken as free. If they mean "
            "that the product was not on the shelf, leave them blank."
        )
    if options.price_response != "log":
        _refuse_mixed_units(shelf, prices)
    _note_slips(shelf, stem, prices)
    _note_constant(shelf, prices)
    return prices


def _refuse_mixed_units(shelf: Shelf, prices: Floats) -> None:
    """One product in cents among rivals in dollars would drown their price changes."""
    usual = np.nanmedian(prices, axis=0)
    priced = np.flatnonzero(usual > 0)
    order = priced[np.argsort(usual[priced])]
    for cheaper, dearer in pairwise(order):
        if usual[dearer] > _OTHER_UNITS * usual[cheaper]:
            raise InputError(
                f"In {shelf.table.name}, {shelf.products[dearer]!r} usually costs "
                f"{usual[dearer]:g} and {shelf.products[cheaper]!r} {usual[cheaper]:g}. Put all "
                "prices in one unit or, if they are, use --price-response log."
            )


def _note_slips(shelf: Shelf, stem: str, prices: Floats) -> None:
    usual = np.nanmedian(prices, axis=0)
    odd = (prices > _SLIP * usual) & (usual > 0) | (prices < usual / _SLIP) & (prices > 0)
    if odd.any():
        position, column = shelf.first(odd, stem)
        shelf.table.notes.append(
            f"Some prices ({odd.sum():,}) are over {_SLIP} times their product's median or under "
            f"1/{_SLIP} of it, the first in {shelf.row(position)}, column "
            f"{column!r}. Check them: a slip distorts the response to price."
        )


def _note_constant(shelf: Shelf, prices: Floats) -> None:
    constant = np.nanmin(prices, axis=0) == np.nanmax(prices, axis=0)
    names = [name for name, same in zip(shelf.products, constant, strict=True) if same]
    if names:
        shelf.table.notes.append(
            f"The price of {listing(names)} never varies, so the response to it is borrowed from "
            "the other products. If one of these means buying nothing, give it as --none."
        )


def read_attribute(
    shelf: Shelf, name: str, available: Bools, options: ChoiceOptions
) -> tuple[Variable, Floats]:
    """NaN for a product that is not on the shelf."""
    stem = bare_name(name)

    def gather(read: Reader) -> Floats:
        return np.where(available, shelf.cells(stem, read), np.nan)

    columns = list(dict.fromkeys(shelf.columns(stem)))
    attribute, values = Variable.read(name, shelf.table, columns, gather, options.exact_labels)
    shelf.refuse(available & np.isnan(values), stem, "is blank. Fill it in; write 0 for none.")
    attribute.refuse_one_level()
    return attribute, values
