"""A table's rows as the numbers and labels that terms ask for."""

import re
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from shelfwise.arrays import Floats, Ints
from shelfwise.regression.deflator import Deflator
from shelfwise.regression.options import RegressionOptions
from shelfwise.regression.periods import decimal_years
from shelfwise.tables.table import Table

BLANK = "(blank)"
_PAIR = " / "
_FORM = re.compile(r"\s*(log|category)\((.+)\)\s*", re.IGNORECASE)


def split_form(expression: str) -> tuple[str, str]:
    """'log(Pieces)' as ("log", "Pieces"), and a bare column as ("", column)."""
    form = _FORM.fullmatch(expression)
    return (form[1].lower(), form[2]) if form else ("", expression)


@dataclass
class Features:
    table: Table
    options: RegressionOptions
    price: str | None  # the column that is in money, and so is deflated
    all_rows: Ints  # the row numbers of the file before any filter, for numbering items
    deflator: Deflator | None = None
    is_new: bool = False  # rows to predict, not to fit
    undated: pl.Series | None = None  # one time, which stands in for a blank one
    _numbers: dict[str, Floats] = field(default_factory=dict)
    _labels: dict[str, pl.Series] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.table)

    @property
    def size(self) -> str | None:
        """The size as a term's column."""
        return self.options.size and f"log({self.options.size})"

    def form(self, expression: str) -> tuple[str, str]:
        """A column's exact name wins over the forms."""
        return ("", expression) if self.table.find(expression) else split_form(expression)

    def is_column(self, expression: str, column: str | None) -> bool:
        found = self.table.find(self.form(expression)[1])
        return column is not None and found is not None and found == self.table.find(column)

    def is_numeric(self, expression: str) -> bool:
        form, column = self.form(expression)
        return form == "log" or (not form and self.table.is_numeric(column))

    def numbers(self, expression: str) -> Floats:
        """NaN where blank. Prices are in the deflator's reference money."""
        if expression not in self._numbers:
            form, column = self.form(expression)
            is_time = self.is_column(expression, self.options.time)
            values = decimal_years(self.times()) if is_time else self.table.numbers(column)
            if form == "log" and np.any(values <= 0):
                problem = (
                    "It must be above 0, as it enters as its logarithm. "
                    "Correct it, or leave such rows out with --where."
                )
                raise self.table.error(int(np.argmax(values <= 0)), column, problem)
            if self.is_column(expression, self.price):
                values = values * np.exp(self.log_inflation())
            self._numbers[expression] = np.log(values) if form == "log" else values
        return self._numbers[expression]

    def labels(self, expression: str) -> pl.Series:
        if expression not in self._labels:
            column = self.form(expression)[1]
            parts = [self.table.labels(part).fill_null(BLANK) for part in self._parts(column)]
            if len(parts) > 1:  # escape, so that two different pairs never read alike
                escaped = [part.str.replace_all(" /", r" \/", literal=True) for part in parts]
                parts = [pl.select(pl.concat_str(escaped, separator=_PAIR)).to_series()]
            self._labels[expression] = parts[0]
        return self._labels[expression]

    def _parts(self, group: str) -> list[str]:
        """The columns of 'A/B', whose own names may hold a slash."""
        pieces = group.split("/")
        for end in range(len(pieces), 0, -1):
            first, rest = "/".join(pieces[:end]), "/".join(pieces[end:])
            if self.table.find(first):
                return [first, *self._parts(rest)] if rest else [first]
        return [self.table.column(pieces[0])]

    def times(self) -> pl.Series:
        assert self.options.time is not None
        if self.undated is None:
            return self.table.times(self.options.time)
        if self.table.find(self.options.time):
            times = self.table.times(self.options.time)
            if times.null_count() < len(times):
                return self._like_fitted(times).fill_null(self.undated[0])
        return self.undated.new_from_index(0, len(self))

    def _like_fitted(self, times: pl.Series) -> pl.Series:
        assert self.undated is not None
        assert self.options.time is not None
        if times.dtype.is_numeric() != self.undated.dtype.is_numeric():
            kind = "plain numbers, such as years" if self.undated.dtype.is_numeric() else "dates"
            problem = f"The fit's times are {kind}; write these the same way."
            raise self.table.error(times.is_not_null().arg_true()[0], self.options.time, problem)
        return times

    def log_inflation(self) -> Floats:
        if self.deflator is None:
            return np.zeros(len(self))
        return self.deflator.log_inflation(decimal_years(self.times()))

    def own_ids(self) -> pl.Series:
        if self.options.id is None or self._left_out(self.options.id):
            return pl.repeat(None, len(self), dtype=pl.String, eager=True)
        return self.table.text(self.options.id)

    def ids(self) -> pl.Series:
        """A row with no id is an item of its own, numbered from 1."""
        own = self.own_ids()
        numbers = pl.Series(np.searchsorted(self.all_rows, self.table.row_numbers) + 1)
        prefix = "row " if own.null_count() < len(own) else ""
        return own.fill_null(prefix + numbers.cast(pl.String))

    def identities(self) -> pl.DataFrame:
        """The `id` column, and `name` if there is one."""
        columns = {"id": self.ids()}
        if self.options.name is not None and not self._left_out(self.options.name):
            columns["name"] = self.table.text(self.options.name)
        return pl.DataFrame(columns)

    def _left_out(self, column: str) -> bool:
        """A file of new items need not have ids or names."""
        return self.is_new and not self.table.find(column)
