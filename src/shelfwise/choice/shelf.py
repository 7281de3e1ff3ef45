"""A cell for each product on each trip, whatever the layout of the file."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from shelfwise.arrays import Bools, Floats, Ints
from shelfwise.choice.stems import product_columns, stems_of
from shelfwise.errors import InputError, nearest_match
from shelfwise.tables.table import Table


@dataclass(frozen=True)
class Shelf:
    """Here a *trip* is one choice. Several of them may share a household and a trip's number."""

    source: Table  # the rows of the data that are in use
    trip_of_row: Ints
    trips: pl.DataFrame  # household, trip, bought; in that order of rows too
    products: list[str]  # without the choice of none
    table: Table  # holds the cells: the source, or a price list
    positions: Ints  # trip, product: the table's row, or −1 if there is none
    is_long: bool
    offers_none: Bools | bool = True  # trip; matters only if there is such a choice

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

    def row(self, position: int) -> str:
        """For a note."""
        file = "" if self.table is self.source else f" of {self.table.name}"
        return f"row {self.table.row_numbers[position]}{file}"

    def refuse(self, bad: Bools, stem: str, problem: str) -> None:
        """Raise an error that names the first of the bad cells, if there is one."""
        if bad.any():
            raise self.table.error(*self.first(bad, stem), problem)

    def without(self, trips: Bools, table: Table, reason: str) -> Table:
        """A later view of the source, less the rows of these trips."""
        gone = self.source.row_numbers[trips[self.trip_of_row]]
        return table.without(np.isin(table.row_numbers, gone), reason)


def codes(labels: pl.Series, known: list[str]) -> Ints:
    """Positions among the known labels, or −1."""
    positions = range(len(known))
    return labels.replace_strict(known, positions, default=-1, return_dtype=pl.Int64).to_numpy()


def listing(names: list[str]) -> str:
    more = f" and {len(names) - 10} more" if len(names) > 10 else ""
    return ", ".join(map(repr, names[:10])) + more
