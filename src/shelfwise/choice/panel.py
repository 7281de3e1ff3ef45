"""A purchase panel as checked arrays, with the trips to fit and the trips to score."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from shelfwise.arrays import Bools, Floats, Ints
from shelfwise.choice.history import RECEIPTS_ONLY, read_history
from shelfwise.choice.options import ChoiceOptions
from shelfwise.choice.shelf import Shelf, codes, lay_out
from shelfwise.errors import InputError
from shelfwise.tables.table import Source, Table, read_table

_TRIPS_TO_HOLD_OUT = 3
_SLIP = 8  # times; catches a misplaced decimal point


@dataclass(frozen=True)
class Panel:
    """Every trip that --where keeps, by household and then in order of time."""

    table: Table  # the rows that are fitted
    products: list[str]
    households: list[str]
    household: Ints  # trip
    trip: Ints  # its number within the household, from 1
    bought: Ints
    previous: Ints  # −1 if it is none of the products
    available: Bools  # trip, product
    columns: dict[str, Floats]  # price, then the attributes: trip, product; NaN if not available
    fitted: Bools  # trip
    held_out: Bools

    def feature(self, name: str, trips: Bools) -> Floats:
        """A column, or `loyalty`, on some trips."""
        if name == "loyalty":
            repeat = self.previous[trips, None] == np.arange(len(self.products))
            return np.where(self.available[trips], repeat, np.nan)
        return self.columns[name][trips]


def read_panel(data: Source, options: ChoiceOptions) -> Panel:
    named = options.household, options.choice, options.trip, options.product, options.price
    table = read_table(data, options, [name for name in (*named, *options.attributes) if name])
    shelf = lay_out(*read_history(table, options), options)
    if len(shelf.products) < 2:
        raise InputError(
            f"Every purchase in {table.name} is of {shelf.products[0]!r}. A choice model needs "
            "purchases of at least two products, rivals' included."
        )
    bought = codes(shelf.trips["bought"], shelf.products)
    prices = _read_prices(shelf, options, bought)
    available = ~np.isnan(prices)
    columns = {name: _read_attribute(shelf, name, available) for name in options.attributes}

    households, household = _numbered(shelf.trips["household"])
    table, fitted, held_out = _set_aside(shelf, options, household, available)
    return Panel(
        table=table,
        products=shelf.products,
        households=households,
        household=household,
        trip=shelf.trips["trip"].to_numpy().astype(int),
        bought=bought,
        previous=codes(shelf.trips["previous"], shelf.products),
        available=available,
        columns={"price": prices} | columns,
        fitted=fitted,
        held_out=held_out,
    )


def _numbered(in_order: pl.Series) -> tuple[list[str], Ints]:
    return in_order.unique(maintain_order=True).to_list(), in_order.rle_id().to_numpy().astype(int)


def _read_prices(shelf: Shelf, options: ChoiceOptions, bought: Ints) -> Floats:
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
        row = table.row_numbers[shelf.positions[free].min()]
        table.notes.append(
            f"Prices of 0 ({free.sum():,}, the first in row {row}) are taken as free. If they mean "
            "that the product was not on the shelf, leave them blank."
        )
    _note_slips(shelf, stem, prices)
    return prices


def _note_slips(shelf: Shelf, stem: str, prices: Floats) -> None:
    usual = np.nanmedian(prices, axis=0)
    odd = (prices > _SLIP * usual) & (usual > 0) | (prices < usual / _SLIP) & (prices > 0)
    if odd.any():
        position, column = shelf.first(odd, stem)
        shelf.table.notes.append(
            f"Some prices ({odd.sum():,}) are over {_SLIP} times their product's median or under "
            f"1/{_SLIP} of it, the first in row {shelf.table.row_numbers[position]}, column "
            f"{column!r}. Check them: a slip distorts the response to price."
        )


def _read_attribute(shelf: Shelf, name: str, available: Bools) -> Floats:
    table = shelf.table

    def read(column: str) -> Floats:
        if table.is_numeric(column):
            return table.numbers(column)
        try:
            return table.flags(column)
        except InputError as error:
            raise InputError(
                f"{error} An attribute of a choice is a number, or yes or no. For a category, "
                "make a column of 0 and 1 for each level but one, with --derive."
            ) from None

    values = shelf.cells(name, read)
    shelf.refuse(available & np.isnan(values), name, "is blank. Fill it in; write 0 for none.")
    return np.where(available, values, np.nan)


def _set_aside(
    shelf: Shelf, options: ChoiceOptions, household: Ints, available: Bools
) -> tuple[Table, Bools, Bools]:
    """The table of fitted rows, which trips those are, and which trips are held out."""
    no_rival = available.sum(axis=1) < 2
    if no_rival.all():
        raise InputError(f"Each trip in {shelf.table.name} has one product. {RECEIPTS_ONLY}")
    first = shelf.trips["previous"].is_null().to_numpy()
    first = first & (options.loyalty or options.skip_first_trips)
    last = np.diff(household, append=-1) != 0
    held_out = last & (np.bincount(household)[household] >= _TRIPS_TO_HOLD_OUT) & ~no_rival
    held_out &= options.holdout is not None
    if options.holdout and not held_out.any():
        raise InputError(
            f"No household in {shelf.table.name} has {_TRIPS_TO_HOLD_OUT} trips, so there is "
            "nothing to hold out. Leave out --holdout."
        )
    fitted = ~(first | held_out | no_rival)
    if not fitted.any():
        raise InputError(
            f"No trips of {shelf.table.name} are left once each household's first is set aside. "
            "Check --household, or use --no-loyalty if each one chose only once."
        )
    table = shelf.without(first, shelf.table, "a household's first trip")
    table = shelf.without(held_out, table, "held out")
    return shelf.without(no_rival, table, "only one product on the shelf"), fitted, held_out
