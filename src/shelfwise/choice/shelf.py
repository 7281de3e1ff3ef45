"""Wide and long files behind one view: a cell for each product on each trip."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from shelfwise.arrays import Bools, Floats, Ints
from shelfwise.choice import limits
from shelfwise.choice.history import RECEIPTS_ONLY, drop
from shelfwise.choice.options import ChoiceOptions
from shelfwise.choice.stems import product_columns, stem_columns, stems_of
from shelfwise.errors import InputError, nearest_match
from shelfwise.tables.table import Table


@dataclass(frozen=True)
class Shelf:
    table: Table
    trips: pl.DataFrame  # household, trip, bought, previous; in that order of rows too
    products: list[str]
    positions: Ints  # trip, product: the table's row, or −1 if there is none
    is_long: bool

    def columns(self, stem: str) -> list[str]:
        """The column of each product."""
        if self.is_long:
            return [self.table.column(stem)] * len(self.products)
        found = product_columns(self.table.columns, stem, self.products)
        for product, column in found.items():
            if column is None:
                hint = nearest_match(stem, stems_of(self.table.columns, self.products))
                raise InputError(
                    f"{self.table.name} has no column of {stem!r} for {product!r}, such as "
                    f"{f'{stem}_{product}'!r}. Each product needs one; --derive can add it.{hint}"
                )
        return [column for column in found.values() if column]

    def cells(self, stem: str, read: Callable[[str], Floats]) -> Floats:
        """(trip, product), with NaN for a blank cell or an absent row."""
        columns = self.columns(stem)
        if self.is_long:
            return np.append(read(columns[0]), np.nan)[self.positions]
        return np.column_stack([read(column) for column in columns])[self.positions[:, 0]]

    def first(self, cells: Bools, stem: str) -> tuple[int, str]:
        """The position and column of the first of these cells in the file."""
        trips, products = np.nonzero(cells)
        positions = self.positions[trips, products]
        return int(positions.min()), self.columns(stem)[products[positions.argmin()]]

    def refuse(self, bad: Bools, stem: str, problem: str) -> None:
        """Raise an error that names the first of the bad cells, if there is one."""
        if bad.any():
            raise self.table.error(*self.first(bad, stem), problem)

    def without(self, trips: Bools, table: Table, reason: str) -> Table:
        """A later view of the table, less the rows of these trips."""
        positions = self.positions[trips]
        gone = self.table.row_numbers[positions[positions >= 0]]
        return table.without(np.isin(table.row_numbers, gone), reason)


def lay_out(table: Table, rows: pl.DataFrame, options: ChoiceOptions) -> Shelf:
    bought = rows["bought"].unique(maintain_order=True).to_list()
    limits.check_products(len(bought), table.name, options.product or options.choice)
    if options.product:
        return _long_shelf(table, rows, options, bought)
    return _wide_shelf(table, rows, options, bought)


def _long_shelf(
    table: Table, rows: pl.DataFrame, options: ChoiceOptions, bought: list[str]
) -> Shelf:
    listed = rows["product"].unique(maintain_order=True).to_list()
    products = [product for product in listed if product in bought]
    _note_unbought(table, [product for product in listed if product not in bought])
    unbought = ~rows["product"].is_in(products).to_numpy()
    table, rows = drop(table, rows, unbought, "a product that nobody bought")

    trip = rows.select(pl.struct("household", "trip").rank("dense") - 1).to_series().to_numpy()
    _, first_rows = np.unique(trip, return_index=True)
    limits.check_cells(len(first_rows), len(products), options)
    positions = np.full((len(first_rows), len(products)), -1)
    positions[trip, codes(rows["product"], products)] = np.arange(len(rows))
    shelf = Shelf(table, rows[first_rows], products, positions, is_long=True)

    named = options.choice, options.product, options.trip, *_stems(options)
    used = {table.find(name) for name in named if name}
    # The first trips are enough to show which columns differ between products.
    sample = table.without(trip >= 200, "")
    trips = pl.Series(trip[trip < 200])

    def differs(column: str) -> bool:
        cells = pl.DataFrame({"trip": trips, "cell": sample.text(column)})
        return cells.n_unique() > trips.n_unique()

    _note_unused(table, [name for name in table.columns if name not in used and differs(name)])
    return shelf


def _wide_shelf(
    table: Table, rows: pl.DataFrame, options: ChoiceOptions, bought: list[str]
) -> Shelf:
    found = product_columns(table.columns, options.price, bought)
    priced = stem_columns(table.columns, options.price)
    if len(priced) < 2:
        raise _no_price_columns(table, options, bought)
    for product, column in found.items():
        if column is None:
            raise table.error(
                (rows["bought"] == product).arg_true()[0],
                options.choice,
                f"names no product with a price column ({', '.join(map(repr, priced[:12]))}). "
                "Correct it or add its column. Codes are never matched to columns by position: "
                "turn them into names with --derive "
                f"\"bought=CASE {options.choice} WHEN 1 THEN 'Acme' ... END\".",
            )
    products = sorted(bought, key=lambda product: priced.index(found[product] or ""))
    limits.check_cells(len(rows), len(products), options)

    used = {
        name
        for stem in _stems(options)
        for name in product_columns(table.columns, stem, products).values()
    }
    spare = [column for column in table.columns if column not in used]
    _note_unbought(table, [column for column in priced if column in spare])
    _note_unused(table, stems_of([column for column in spare if column not in priced], products))

    order = rows.select(pl.arg_sort_by("household", "trip")).to_series().to_numpy().astype(int)
    positions = np.broadcast_to(order[:, None], (len(order), len(products)))
    return Shelf(table, rows[order], products, positions, is_long=False)


def _no_price_columns(table: Table, options: ChoiceOptions, products: list[str]) -> InputError:
    stem = options.price
    if table.find(stem) or stem_columns(table.columns, stem):
        return InputError(
            f"{table.name} has one column of {stem!r}. {RECEIPTS_ONLY} Give each product a column, "
            f"such as {f'{stem}_{products[0]}'!r}, or a row on each trip (see --product)."
        )
    stems = stems_of(table.columns, products)
    return InputError(
        f"{table.name} has no price columns such as {f'{stem}_{products[0]}'!r}. Give their stem "
        f"with --price{f' (the file has {listing(stems)})' if stems else ''}."
    )


def codes(labels: pl.Series, products: list[str]) -> Ints:
    """Positions among the products, or −1."""
    positions = range(len(products))
    return labels.replace_strict(products, positions, default=-1, return_dtype=pl.Int64).to_numpy()


def listing(names: list[str]) -> str:
    more = f" and {len(names) - 10} more" if len(names) > 10 else ""
    return ", ".join(map(repr, names[:10])) + more


def _stems(options: ChoiceOptions) -> list[str]:
    return [stem for stem in (options.price, options.available, *options.attributes) if stem]


def _note_unbought(table: Table, names: list[str]) -> None:
    if names:
        table.notes.append(f"Left out, since no purchase in use matches them: {listing(names)}.")


def _note_unused(table: Table, names: list[str]) -> None:
    if names:
        table.notes.append(
            f"These differ by product but are not in the model: {listing(names)}. Add any that "
            "sway the choice with --attribute. Leaving out features or displays that come with "
            "price cuts overstates the response to price."
        )
