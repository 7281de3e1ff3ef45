"""Lay wide files, long files and till data out as one shelf."""

import numpy as np
import polars as pl

from shelfwise.arrays import Ints
from shelfwise.choice import limits
from shelfwise.choice.history import RECEIPTS_ONLY, History
from shelfwise.choice.options import ChoiceOptions
from shelfwise.choice.shelf import Shelf, codes, listing
from shelfwise.choice.side_files import read_side_file
from shelfwise.choice.stems import product_columns, stem_columns, stems_of
from shelfwise.choice.till import PriceList, join_prices
from shelfwise.errors import InputError
from shelfwise.tables.table import Table

_NO_PRICES = "no shelf price"


def lay_out(history: History, options: ChoiceOptions) -> Shelf:
    if options.shelf_prices is not None:
        wanted = [*options.stems, options.product or options.choice, *options.match]
        prices = read_side_file(options.shelf_prices, options, wanted)
        return _till_shelf(history, prices, options)
    if options.match or options.week_start:
        raise InputError("--match and --week-start link the data to a file of --shelf-prices.")
    return _long_shelf(history, options) if options.product else _wide_shelf(history, options)


def _bought(history: History, options: ChoiceOptions) -> list[str]:
    names = history.rows["bought"].unique(maintain_order=True).to_list()
    return [name for name in names if name != options.none]


def _long_shelf(history: History, options: ChoiceOptions) -> Shelf:
    bought = _bought(history, options)
    limits.check_products(len(bought), history.table.name, options.product or "")
    products, unbought = _among_listed(history.table, history.rows["product"], bought, options)
    history = history.without(
        history.rows["product"].is_in(unbought), "a product that nobody bought"
    )
    table, rows = history.table, history.rows

    trip = rows.select(pl.struct("household", "trip").rank("dense") - 1).to_series().to_numpy()
    _, first_rows = np.unique(trip, return_index=True)
    limits.check_cells(len(first_rows), len(products), len(options.attributes))
    positions = _positions(trip, codes(rows["product"], products), len(products))
    _note_unused_columns(table, trip, options)
    lists_none = positions[:, -1] >= 0
    return Shelf(
        table,
        trip,
        rows[first_rows],
        products,
        table,
        positions[:, :-1],
        is_long=True,
        offers_none=lists_none if lists_none.any() else True,
    )


def _wide_shelf(history: History, options: ChoiceOptions) -> Shelf:
    table, rows, bought = history.table, history.rows, _bought(history, options)
    priced = stem_columns(table.columns, options.price)
    if len(priced) < (2 if options.none is None else 1):
        raise _no_price_columns(table, options, bought or ["Acme"])
    limits.check_products(len(bought), table.name, options.choice)
    for product, column in product_columns(table.columns, options.price, bought).items():
        if column is None:
            raise table.error(
                (rows["bought"] == product).arg_true()[0],
                options.choice,
                f"names no product with a price column ({', '.join(map(repr, priced[:12]))}). "
                "Correct it, add its column, or give it as --none if it means buying nothing. "
                "Codes are never matched to columns by position: name them, as in --code 1=Acme.",
            )
    products = _among_columns(table, bought, options)
    limits.check_cells(len(rows), len(products), len(options.attributes))
    order = _in_order(rows)
    positions = np.broadcast_to(order[:, None], (len(order), len(products)))
    return Shelf(table, np.argsort(order), rows[order], products, table, positions, is_long=False)


def _till_shelf(history: History, prices: Table, options: ChoiceOptions) -> Shelf:
    joined = join_prices(history.table, _bought(history, options), prices, options)
    found = _finds_its_price(history, joined, options)
    _note_unmatched(history, ~found, prices)
    history = history.without(~found, _NO_PRICES)
    rows, bought = history.rows, _bought(history, options)
    limits.check_products(len(bought), history.table.name, options.choice)
    limits.check_cells(len(rows), len(bought), len(options.attributes))

    order = _in_order(rows)
    visited = joined.visited[found][order]
    if joined.products is None:
        products = _among_columns(prices, bought, options)
        positions = np.broadcast_to(visited[:, None], (len(order), len(products)))
    else:
        products, _ = _among_listed(prices, joined.products, bought, options)
        by_shelf = _positions(joined.shelves, codes(joined.products, products), len(products))
        positions = by_shelf[visited, :-1]
        _note_unused_columns(prices, joined.shelves, options)
        if gaps := (positions < 0).any(axis=1).sum():
            prices.notes.append(
                f"For {gaps:,} purchases, some product has no row in {prices.name}, which is read "
                "as: it was not on the shelf. The list must also price what did not sell."
            )
    is_long = joined.products is not None
    return Shelf(
        history.table, np.argsort(order), rows[order], products, prices, positions, is_long
    )


def _finds_its_price(history: History, joined: PriceList, options: ChoiceOptions) -> np.ndarray:
    """For each line of the receipts."""
    prices, bought = joined.table, history.rows["bought"]
    if joined.products is None:
        found = np.zeros(len(bought), bool)
        columns = product_columns(prices.columns, options.price, _bought(history, options))
        for product, column in columns.items():
            if column is not None:
                has_price = ~np.isnan(prices.numbers(column))[joined.visited]
                found |= (bought == product).to_numpy() & has_price
    else:
        listed = pl.DataFrame({"shelf": joined.shelves, "product": joined.products})
        listed = listed.filter(~np.isnan(prices.numbers(options.price)))
        wanted = pl.DataFrame({"shelf": joined.visited, "product": bought})
        listed = listed.with_columns(found=True)
        matched = wanted.join(listed, on=wanted.columns, how="left", maintain_order="left")
        found = matched["found"].is_not_null().to_numpy()
    return (found | bought.eq_missing(options.none).to_numpy()) & (joined.visited >= 0)


def _note_unmatched(history: History, lost: np.ndarray, prices: Table) -> None:
    if not lost.any():
        return
    table, bought = history.table, history.rows["bought"]
    if lost.all():
        raise InputError(
            f"No purchase in {table.name} finds its price in {prices.name}. "
            f"{table.notes[-1]} Check those columns and the products' names, or see --match and "
            "--week-start."
        )
    never = sorted(set(bought.filter(lost).unique()) - set(bought.filter(~lost).unique()))
    table.notes.append(
        f"Purchases that found no price in {prices.name} ({lost.sum():,} of {len(lost):,}, the "
        f"first in row {table.row_numbers[lost][0]}) are left out."
        + (f" None was found for {listing(never)}." if never else "")
    )


def _in_order(rows: pl.DataFrame) -> Ints:
    order = rows.select(pl.arg_sort_by("household", "trip", "bought", maintain_order=True))
    return order.to_series().to_numpy().astype(int)


def _positions(shelf: Ints, product: Ints, products: int) -> Ints:
    """The row of each product on each shelf. An extra last column takes the rows of no product."""
    positions = np.full((shelf.max() + 1, products + 1), -1)
    positions[shelf, product] = np.arange(len(shelf))
    return positions


def _among_listed(
    table: Table, names: pl.Series, bought: list[str], options: ChoiceOptions
) -> tuple[list[str], list[str]]:
    """The products of a long table that were bought, and the others."""
    listed = [name for name in names.unique(maintain_order=True) if name != options.none]
    unbought = [name for name in listed if name not in bought]
    _note_unbought(table, unbought)
    return [name for name in listed if name in bought], unbought


def _among_columns(table: Table, bought: list[str], options: ChoiceOptions) -> list[str]:
    """The products in the order of their price columns."""
    priced = stem_columns(table.columns, options.price)
    found = product_columns(table.columns, options.price, bought)
    products = sorted(bought, key=lambda product: priced.index(found[product] or ""))
    everything = products if options.none is None else [*products, options.none]
    used = {
        name
        for stem in options.stems
        for name in product_columns(table.columns, stem, everything).values()
    }
    spare = [column for column in table.columns if column not in used]
    _note_unbought(table, [column for column in priced if column in spare])
    _note_unused(table, stems_of([column for column in spare if column not in priced], products))
    return products


def _no_price_columns(table: Table, options: ChoiceOptions, products: list[str]) -> InputError:
    stem, example = options.price, repr(f"{options.price}_{products[0]}")
    if table.find(stem) or stem_columns(table.columns, stem):
        return InputError(
            f"{table.name} has one column of {stem!r}. {RECEIPTS_ONLY} Or give each product a "
            f"column, such as {example}, or a row on each trip (see --product)."
        )
    stems = stems_of(table.columns, products)
    return InputError(
        f"{table.name} has no price columns such as {example}. Give their stem with --price"
        f"{f' (the file has {listing(stems)})' if stems else ''}, or for receipts a price list "
        "with --shelf-prices."
    )


def _note_unbought(table: Table, names: list[str]) -> None:
    if names:
        table.notes.append(f"Left out, since no purchase in use matches them: {listing(names)}.")


def _note_unused_columns(table: Table, shelf: Ints, options: ChoiceOptions) -> None:
    named = options.choice, options.product, options.trip, *options.stems
    used = {table.find(name) for name in named if name}
    # The first shelves are enough to show which columns differ between products.
    sample, shelves = table.without(shelf >= 200, ""), pl.Series(shelf[shelf < 200])

    def differs(column: str) -> bool:
        cells = pl.DataFrame({"shelf": shelves, "cell": sample.text(column)})
        return cells.n_unique() > shelves.n_unique()

    _note_unused(table, [name for name in table.columns if name not in used and differs(name)])


def _note_unused(table: Table, names: list[str]) -> None:
    if names:
        table.notes.append(
            f"These differ by product but are not in the model: {listing(names)}. Add any that "
            "sway the choice with --attribute. Leaving out features or displays that come with "
            "price cuts overstates the response to price."
        )
