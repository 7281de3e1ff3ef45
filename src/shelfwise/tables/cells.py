"""What the readers of cells share: missing values, yes and no, and the result of typing."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from shelfwise.arrays import Ints
from shelfwise.tables.labels import fold

# Missing where a number, date or flag is due. As labels these are text like any other.
MISSING = (
    *("", "na", "n/a", "n.a.", "n.a", "#n/a", "#na", "<na>", "nan", "nat", "null", "(null)", "\\n"),
    *("none", "missing", "unknown", "(blank)", "-", "--", "–", "—", ".", "..", "?"),
)
_YES = ("yes", "y", "true", "t", "on", "x", "✓", "✔", "ja", "oui", "sí", "si", "wahr", "vrai")
_NO = ("no", "n", "false", "f", "off", "✗", "✘", "nein", "nee", "non", "falsch", "faux")


@dataclass(frozen=True)
class Typed:
    """A column read as one type. Its series have one entry a row.

    A cell that cannot be read is only a fault if its row is used, so it is recorded, not raised.
    """

    values: pl.Series  # null where missing or unreadable
    problems: pl.Series | None = None  # cause and remedy, where unreadable
    units: pl.Series | None = None  # the currency or percent sign, where there is one
    note: str | None = None  # completes "Column X ..."

    def take(self, rows: Ints | pl.Series) -> "Typed":
        def remarks(series: pl.Series | None) -> pl.Series | None:
            some = series.gather(rows) if series is not None and series.count() else None
            return some if some is not None and some.count() else None

        return Typed(
            self.values.gather(rows), remarks(self.problems), remarks(self.units), self.note
        )


def by_distinct(text: pl.Series, read: Callable[[pl.Series], Typed]) -> Typed:
    """Read each distinct cell once, in lower case and with missing values as nulls."""
    distinct = text.unique()
    tidy = fold(distinct)
    typed = read(tidy.set(tidy.is_in(MISSING).fill_null(False), None))
    rows = text.replace_strict(distinct, pl.int_range(len(distinct), eager=True))
    return typed.take(rows)


def where(mask: pl.Series, text: str) -> pl.Series:
    """`text` where the mask holds, and null elsewhere."""
    return pl.select(pl.when(mask).then(pl.lit(text))).to_series()


def read_flags(text: pl.Series) -> Typed:
    """1 for yes and 0 for no."""

    def read(tidy: pl.Series) -> Typed:
        meaning = dict.fromkeys((*_YES, "1"), 1.0) | dict.fromkeys((*_NO, "0"), 0.0)
        words = tidy.str.replace(r"^([01])[.,]0+$", "${1}")
        values = words.replace_strict(meaning, default=None, return_dtype=pl.Float64)
        problem = "this is neither yes nor no. Write 1 or 0, yes or no, or true or false."
        return Typed(values, where(values.is_null() & tidy.is_not_null(), problem))

    return by_distinct(text, read)


def as_text(column: pl.Series) -> pl.Series:
    """A column of any plain type as its user would type it: 2021.0 is 2021."""
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if column.dtype == pl.Datetime:
        written = column.dt.strftime("%Y-%m-%d %H:%M:%S%.f")
        return written.str.strip_suffix(" 00:00:00")
    return column if column.dtype == pl.String else column.cast(pl.String)
