"""A file's rows, with each column typed when it is asked for and every lost row accounted for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from shelfwise.arrays import Bools, Floats, Ints
from shelfwise.errors import InputError
from shelfwise.tables import expressions
from shelfwise.tables.cells import Typed
from shelfwise.tables.columns import Columns
from shelfwise.tables.extract import Extract
from shelfwise.tables.labels import merges, single_spaced
from shelfwise.tables.options import TableOptions
from shelfwise.tables.rows import sort_rows
from shelfwise.tables.sources import Source, open_grid

__all__ = ["WHERE_REASON", "Source", "Table", "read_extract", "read_table"]

WHERE_REASON = "excluded by --where"


@dataclass(frozen=True, eq=False)
class Table:
    """Some of a file's rows. A faulty cell is an error only in a view that holds its row."""

    _columns: Columns
    _rows: Ints  # positions in `_columns`
    rows_read: int
    dropped: pl.DataFrame  # row, reason; sorted by row

    @property
    def name(self) -> str:
        """The file's name, for messages."""
        return self._columns.file

    @property
    def columns(self) -> list[str]:
        return list(self._columns.names)

    @property
    def row_numbers(self) -> Ints:
        """Each row's number as a spreadsheet shows it; for a frame, from 1."""
        return self._columns.row_numbers[self._rows]

    @property
    def item_numbers(self) -> Ints:
        """Each row's place among all the file's data rows, from 1."""
        return self._columns.item_numbers[self._rows]

    @property
    def notes(self) -> list[str]:
        """What the user should know of how the file was read, so far. All its views share them."""
        return self._columns.notes

    def __len__(self) -> int:
        return len(self._rows)

    def find(self, name: str) -> str | None:
        """The actual column: that of this exact name, or else ignoring case and stray spaces."""
        return self._columns.find(name)

    def column(self, name: str) -> str:
        """As `find`, but an absent column is an error that offers the nearest match."""
        return self._columns.resolve(name)

    def is_numeric(self, name: str) -> bool:
        """Whether a column holds amounts. A stray word does not change that; codes are not."""
        column = self.column(name)
        return self._columns.kind(column) == "number" and not self._columns.is_code(column)

    def is_dated(self, name: str) -> bool:
        """Whether a column holds dates, written as such."""
        return self._columns.kind(self.column(name)) == "date"

    def is_flag(self, name: str) -> bool:
        """Whether every cell is a yes, a no, 1, 0 or missing."""
        return self._columns.is_flag(self.column(name))

    def numbers(self, name: str) -> Floats:
        """NaN where missing. A column of nothing but yes and no gives 1 and 0."""
        column = self.column(name)
        return self._take(column, self._columns.numbers(column)).to_numpy(writable=True)

    def flags(self, name: str) -> Floats:
        """1 for yes, 0 for no and NaN where missing."""
        column = self.column(name)
        return self._take(column, self._columns.flags(column)).to_numpy(writable=True)

    def times(self, name: str) -> pl.Series:
        """Floats for plain numbers such as years, else datetimes; null where missing."""
        column = self.column(name)
        return self._take(column, self._columns.times(column))

    def text(self, name: str) -> pl.Series:
        """For ids and names: stripped, null where blank, and never merged."""
        column = self.column(name)
        return self._take(column, Typed(self._columns.text(column)))

    def labels(self, name: str) -> pl.Series:
        """For groups: null where blank, with variants in case or spaces merged and noted."""
        column = self.column(name)
        typed = self._take(column, Typed(self._columns.as_typed(column)))
        changes = self._columns.respellings(column)
        if not changes:
            return typed
        if merged := merges(typed, changes):
            each = "; ".join(
                f"{' and '.join(map(repr, spellings))} as {label!r}"
                for label, spellings in merged.items()
            )
            self._columns.note(
                f"Labels in column {column!r} of {self.name} that differ only in case or spaces"
                f" were merged: {each}. --exact-labels keeps them apart."
            )
        return typed.replace(changes)

    def unit(self, name: str) -> str | None:
        """The currency or percent sign that a column's numbers carry."""
        units = self._columns.numbers(self.column(name)).units
        return None if units is None else next(iter(units.gather(self._rows).drop_nulls()), None)

    def derive_where_possible(self, formulas: Sequence[str]) -> None:
        """For a second file: add each derived column that it lacks, if it has the ingredients."""
        for formula in formulas:
            expressions.derive_again(formula, self._columns)

    def matches_where(self) -> Bools:
        """Which rows meet --where: all of them, if there is none."""
        sql = self._columns.options.where
        if sql is None:
            return np.ones(len(self), dtype=bool)
        return expressions.matches(sql, self._columns, self._rows)

    def filtered(self) -> "Table":
        """The rows that meet --where."""
        return self.without(~self.matches_where(), WHERE_REASON)

    def without(self, mask: Bools, reason: str) -> "Table":
        """The rows where `mask` is false, with the others recorded as dropped."""
        mask = np.asarray(mask, dtype=bool)
        if not mask.any():
            return self
        dropped = pl.concat([self.dropped, _listing(self.row_numbers[mask], reason)]).sort("row")
        return replace(self, _rows=self._rows[~mask], dropped=dropped)

    def error(self, position: int, column: str, problem: str) -> InputError:
        """An error that names the file, row, column and cell. `problem` includes the remedy."""
        return self._columns.error(int(self._rows[position]), self.column(column), problem)

    def _take(self, column: str, typed: Typed) -> pl.Series:
        self._columns.check(column, self._rows, typed)
        is_whole = len(self) == len(typed.values)
        return (typed.values if is_whole else typed.values.gather(self._rows)).alias(column)


def read_table(source: Source, options: TableOptions, wanted: Sequence[str] = ()) -> Table:
    """Read a file or frame, and apply --derive but not yet --where.

    `wanted` are column names, stems or forms such as 'log(A)'. They help to find the header.
    """
    extract = source if isinstance(source, Extract) else read_extract(source, options, wanted)
    columns, count = Columns(extract, options), len(extract.row_numbers)
    for formula in options.derive:
        expressions.derive(formula, columns)
    return Table(columns, np.arange(count), count + len(extract.dropped), extract.dropped)


def read_extract(source: Source, options: TableOptions, wanted: Sequence[str]) -> Extract:
    """All of a source's data rows, untyped."""
    grid = open_grid(source, options.sheet, [*wanted, *expressions.names_in(options)])
    names = single_spaced(pl.Series(grid.header, dtype=pl.String)).to_list()
    kept, others, notes = sort_rows(grid, names)
    if grid.first_row > 2:
        notes.insert(
            0, f"The header of {grid.name} is row {grid.first_row - 1}; all above is skipped."
        )
    listings = (_listing(rows + grid.first_row, reason) for reason, rows in others.items())
    return Extract(
        replace(grid.take(kept), header=names, notes=(*grid.notes, *notes)),
        kept + grid.first_row,
        np.arange(1, len(kept) + 1),
        pl.concat(listings).sort("row"),
    )


def _listing(rows: Ints, reason: str) -> pl.DataFrame:
    return pl.DataFrame({"row": rows}, {"row": pl.Int64}).with_columns(reason=pl.lit(reason))
