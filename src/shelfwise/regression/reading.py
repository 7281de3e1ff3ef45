"""From a user's file to the rows that a price or ratings model is fitted to, or predicts."""

from datetime import datetime

import numpy as np
import polars as pl

from shelfwise.arrays import Floats
from shelfwise.errors import InputError
from shelfwise.regression.coding import varies
from shelfwise.regression.deflator import Deflator
from shelfwise.regression.features import BLANK, Features, bare_column, split_form
from shelfwise.regression.options import RegressionOptions
from shelfwise.regression.periods import decimal_years
from shelfwise.tables.labels import fold
from shelfwise.tables.table import Table

_LONGEST_GAP = 500  # years or steps with no rows


class TableFeatures(Features):
    """Types each of a table's columns when a term first asks for it."""

    def __init__(
        self,
        table: Table,
        options: RegressionOptions,
        is_new: bool = False,
        undated: float | datetime | None = None,
    ) -> None:
        """`undated` stands in for a blank time."""
        self.table, self._undated = table, undated
        self.deflator: Deflator | None = None
        self.units: dict[str, str] = {}  # the currency or percent signs met so far

        def text(column: str | None) -> pl.Series | None:
            optional = column is None or (is_new and not table.find(column))
            return None if optional else table.text(str(column))

        own, name = text(options.id), text(options.name)
        numbers = pl.Series(table.item_numbers).cast(pl.String)
        columns = {
            "id": numbers if own is None else own.fill_null("row " + numbers),
            "own id": numbers.clear(len(table)) if own is None else own,
        }
        super().__init__(columns | ({} if name is None else {"name": name}), options, is_new)

    def _column(self, key: str) -> pl.Series:
        if key not in self._columns:
            kind, _, expression = key.partition(":")
            if kind == "number":
                column = pl.Series(self._numbers(expression))
                if expression != self.options.time and self._is_in_words(expression):
                    column = column.fill_nan(None).cast(pl.Boolean)
            elif kind == "label":
                column = self._labels(self._form(expression)[1])
            else:
                column = self._times() if key == "time" else pl.Series(self._log_inflation())
            self._columns[key] = column
        return self._columns[key]

    def _form(self, expression: str) -> tuple[str, str]:
        """A column's exact name wins over the forms."""
        return ("", expression) if self.table.find(expression) else split_form(expression)

    def is_column(self, expression: str, column: str | None) -> bool:
        found = self.table.find(self._form(expression)[1])
        return column is not None and found is not None and found == self.table.find(column)

    def is_numeric(self, expression: str) -> bool:
        form, column = self._form(expression)
        if super().is_numeric(expression) or form == "log":
            return True
        if form or f"label:{expression}" in self._columns:
            return False
        if self.table.is_dated(column):
            return True
        if not (self.table.is_numeric(column) or self.table.is_flag(column)):
            return False
        # One mark among blanks, as in a column of ticks, is two levels.
        values = self.table.numbers(column)
        return varies(values) or len(np.unique(np.isnan(values))) == 1

    def _is_in_words(self, expression: str) -> bool:
        form, column = self._form(expression)
        return not form and self.table.is_flag(column) and not self.table.is_numeric(column)

    def _numbers(self, expression: str) -> Floats:
        if expression == self.options.time:
            return decimal_years(self.times())
        form, column = self._form(expression)
        if not form and self.table.is_dated(column):
            return decimal_years(self.table.times(column))
        values = self.table.numbers(column)
        if unit := self.table.unit(column):
            self.units[bare_column(expression)] = unit
        if form == "log" and np.any(values <= 0):
            remedy = "" if self.is_new else ", or leave such rows out with --where"
            problem = f"It must be above 0, as it enters as its logarithm. Correct it{remedy}."
            raise self.table.error(int(np.argmax(values <= 0)), column, problem)
        if self.is_column(expression, self.options.price):
            values = values * np.exp(self.log_inflation())
        return np.log(values) if form == "log" else values

    def _labels(self, group: str) -> pl.Series:
        parts = [self.table.labels(part).fill_null(BLANK) for part in self._parts(group)]
        if len(parts) == 1:
            return parts[0]
        # Escaped, so that two different pairs never read alike.
        escaped = [part.str.replace_all(" /", r" \/", literal=True) for part in parts]
        return pl.select(pl.concat_str(escaped, separator=" / ")).to_series()

    def _parts(self, group: str) -> list[str]:
        """The columns of 'A/B', whose own names may hold a slash."""
        pieces = group.split("/")
        for end in range(len(pieces), 0, -1):
            first, rest = "/".join(pieces[:end]), "/".join(pieces[end:])
            if self.table.find(first):
                return [first, *self._parts(rest)] if rest else [first]
        return [self.table.column(pieces[0])]

    def lacks_time(self) -> pl.Series:
        column = str(self.options.time)
        return (
            self.table.text(column).is_null()
            if self.table.find(column)
            else self.ids().is_not_null()
        )

    def _times(self) -> pl.Series:
        column = str(self.options.time)
        if self._undated is None:
            return self.table.times(column)
        if self.lacks_time().all():
            return pl.repeat(self._undated, len(self), eager=True)
        times, numeric = self.table.times(column), not isinstance(self._undated, datetime)
        if times.dtype.is_numeric() != numeric:
            kind = f"plain numbers such as {self._undated:g}" if numeric else "dates"
            problem = f"It is not like the fit's times, which are {kind}."
            raise self.table.error(int(times.is_not_null().to_numpy().argmax()), column, problem)
        return times.fill_null(self._undated)

    def _log_inflation(self) -> Floats:
        if self.deflator is None:
            return np.zeros(len(self))
        years = decimal_years(self.times())
        early, _ = self.deflator.outside(years)
        if early.any():
            problem = "The deflator starts later than this. Give a longer index, or use --where."
            raise self.table.error(int(early.argmax()), str(self.options.time), problem)
        return self.deflator.log_inflation(years)

    def notes(self) -> list[str]:
        """Call it once the columns have been typed, which adds to them."""
        notes, ids = list(self.table.notes), self.own_ids().drop_nulls().unique().sort()
        if len(twins := ids.filter(fold(ids).is_duplicated())):
            notes.append(
                f"{len(twins):,} ids, such as {twins[0]!r}, differ from another only in case or "
                "spaces. They count as different items; to merge them, --derive an id with lower()."
            )
        if self.deflator and (late := self.deflator.outside(decimal_years(self.times()))[1].sum()):
            notes.append(
                f"The deflator ends before the date of {late:,} of the rows of {self.table.name}; "
                "it is held at its last value."
            )
        return notes


def columns_named(options: RegressionOptions, *others: str | None) -> list[str]:
    """Hints for finding the header."""
    roles = (*others, options.price, options.id, options.name, options.size, options.time)
    return [*filter(None, roles), *options.attributes, *options.groups]


def fitted_rows(kept: Table, options: RegressionOptions, least: int = 3) -> TableFeatures:
    """`kept` is what --where and missing outcomes leave of the file."""
    if options.size is not None:
        kept = kept.without(np.isnan(kept.numbers(options.size)), f"no {options.size}")
    require_rows(kept, least)
    features = TableFeatures(kept, options)
    if options.time is not None:
        years = features.numbers(options.time)
        if options.deflator is not None and not np.isnan(years).all():
            features.deflator = Deflator.read(options.deflator, options, float(np.nanmax(years)))
    features.log_inflation()
    if features.size:
        features.numbers(features.size)
    return features


def refuse_stray_times(features: TableFeatures) -> None:
    """A year typed as 202, or dates as codes such as 1012015, would wreck a trend."""
    time = features.options.time
    if time is not None and len(known := np.unique(features.numbers(time))) > 1:
        times, gaps = features.numbers(time), np.nan_to_num(np.diff(known))
        if gaps.max() > _LONGEST_GAP:
            later = times > known[gaps.argmax()]
            stray = later if later.mean() < 0.5 else times <= known[gaps.argmax()]
            problem = (
                "It lies far from the other times. Correct a mistyped time, "
                "and write dates with separators, as in 2021-03-04."
            )
            raise features.table.error(int(stray.argmax()), time, problem)


def require_rows(table: Table, least: int) -> None:
    if len(table) < least:
        reasons = table.dropped.group_by("reason", maintain_order=True).len().iter_rows()
        left_out = "; ".join(f"{count:,} {reason}" for reason, count in reasons)
        raise InputError(
            f"{table.name} has {len(table)} usable rows, and needs at least {least}."
            + (f" Left out: {left_out}." if left_out else "")
        )
