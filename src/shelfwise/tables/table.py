"""A file's rows, with each column typed when it is asked for."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from shelfwise.arrays import Bools, Floats, Ints
from shelfwise.errors import InputError, nearest_match
from shelfwise.tables.labels import fold, match_labels
from shelfwise.tables.options import TableOptions

Source: TypeAlias = str | os.PathLike[str] | pl.DataFrame | Any
WHERE_REASON = "excluded by --where"


@dataclass(frozen=True)
class Table:
    name: str
    _frame: pl.DataFrame
    _options: TableOptions
    row_numbers: Ints
    rows_read: int
    dropped: pl.DataFrame
    notes: list[str] = field(default_factory=list)

    @property
    def columns(self) -> list[str]:
        return self._frame.columns

    def __len__(self) -> int:
        return len(self.row_numbers)

    def find(self, name: str) -> str | None:
        if name in self.columns:
            return name
        return next((column for column in self.columns if fold(column) == fold(name)), None)

    def column(self, name: str) -> str:
        found = self.find(name)
        if found is None:
            hint = nearest_match(name, self.columns)
            raise InputError(f"{self.name} has no column {name!r}.{hint}")
        return found

    def text(self, name: str) -> pl.Series:
        return self._frame[self.column(name)].cast(pl.String).str.strip_chars().replace("", None)

    def labels(self, name: str) -> pl.Series:
        if self._options.exact_labels:
            return self._frame[self.column(name)].cast(pl.String)
        text = self.text(name)
        known = {fold(label): label for label in text.drop_nulls().unique().sort()}
        return match_labels(text, list(known.values()), False)

    def numbers(self, name: str) -> Floats:
        text = self.text(name)
        values = text.cast(pl.Float64, strict=False)
        for position in (values.is_null() & text.is_not_null()).arg_true():
            raise self.error(position, name, "is not a number. Correct it or leave it blank.")
        return values.to_numpy(writable=True)

    def is_numeric(self, name: str) -> bool:
        text = self.text(name)
        return 2 * text.cast(pl.Float64, strict=False).count() > text.count()

    def flags(self, name: str) -> Floats:
        return self.numbers(name)

    def times(self, name: str) -> pl.Series:
        if self.is_numeric(name):
            return pl.Series(self.numbers(name), nan_to_null=True)
        return self.text(name).str.to_datetime()

    def matches_where(self) -> Bools:
        if self._options.where is None:
            return np.ones(len(self), dtype=bool)
        return self._evaluate(self._options.where).fill_null(False).to_numpy()

    def _evaluate(self, sql: str) -> pl.Series:
        expression = pl.sql_expr(sql)
        typed = {
            name: pl.Series(self.numbers(name), nan_to_null=True)
            if self.is_numeric(name)
            else self.text(name)
            for name in expression.meta.root_names()
        }
        return pl.DataFrame(typed).select(expression).to_series()

    def filtered(self) -> "Table":
        return self.without(~self.matches_where(), WHERE_REASON)

    def without(self, mask: Bools, reason: str) -> "Table":
        gone = pl.DataFrame({"row": self.row_numbers[mask]}).with_columns(reason=pl.lit(reason))
        return replace(
            self,
            _frame=self._frame.filter(~mask),
            row_numbers=self.row_numbers[~mask],
            dropped=pl.concat([self.dropped, gone]).sort("row"),
        )

    def error(self, position: int, column: str, problem: str) -> InputError:
        cell = self.text(column)[int(position)]
        row = self.row_numbers[position]
        return InputError(f"{self.name}, row {row}, column {column!r} ({cell!r}): {problem}")


def read_table(source: Source, options: TableOptions, wanted: Sequence[str] = ()) -> Table:
    if isinstance(source, pl.DataFrame):
        name, frame, first = "the data frame", source, 1
    else:
        name, frame, first = Path(source).name, pl.read_csv(Path(source), infer_schema=False), 2
    dropped = pl.DataFrame(schema={"row": pl.Int64, "reason": pl.String})
    table = Table(name, frame, options, np.arange(len(frame)) + first, len(frame), dropped)
    for formula in options.derive:
        column, sql = formula.split("=", 1)
        derived = table._evaluate(sql).alias(column.strip())
        table = replace(table, _frame=table._frame.with_columns(derived))
    return table
