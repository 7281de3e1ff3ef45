"""Rows as the numbers and labels that terms ask for. A fit keeps its own rows in this form."""

import re
from collections.abc import Mapping

import numpy as np
import polars as pl

from shelfwise.arrays import Floats, Ints
from shelfwise.regression.options import RegressionOptions

BLANK = "(blank)"
_FORM = re.compile(r"\s*(log|category)\((.+)\)\s*", re.IGNORECASE)


def split_form(expression: str) -> tuple[str, str]:
    """'log(Pieces)' as ("log", "Pieces"), and a bare column as ("", column)."""
    form = _FORM.fullmatch(expression)
    return (form[1].lower(), form[2]) if form else ("", expression)


def bare_column(expression: str) -> str:
    return split_form(expression)[1]


class Features:
    """Columns are `id`, `own id`, `name`, `time`, `log inflation`, `number:X` and `label:X`."""

    def __init__(
        self, columns: Mapping[str, pl.Series], options: RegressionOptions, is_new: bool = False
    ) -> None:
        self._columns, self.options = dict(columns), options
        self.is_new = is_new  # rows to predict, not to fit

    def __len__(self) -> int:
        return len(self.ids())

    def _column(self, key: str) -> pl.Series:
        return self._columns[key]

    def frame(self) -> pl.DataFrame:
        """All the columns that have been asked for."""
        return pl.DataFrame(self._columns)

    def take(self, rows: Ints, is_new: bool | None = None) -> "Features":
        columns = {key: column.gather(rows) for key, column in self._columns.items()}
        return Features(columns, self.options, self.is_new if is_new is None else is_new)

    def copying(self, source: str, donors: "Features") -> "Features":
        """These rows, but with another set of rows' values of one column."""
        keys = {f"number:{source}", f"label:{source}"}
        keys |= {"time", "log inflation"} if source == self.options.time else set()
        changed = {key: column for key, column in donors._columns.items() if key in keys}
        return Features(self._columns | changed, self.options, self.is_new)

    @classmethod
    def stacked(cls, parts: list["Features"]) -> "Features":
        frame = pl.concat([part.frame() for part in parts])
        return cls(frame.to_dict(), parts[0].options, parts[0].is_new)

    @property
    def size(self) -> str | None:
        """The size as a term's column."""
        return self.options.size and f"log({self.options.size})"

    @property
    def label_columns(self) -> list[str]:
        return [key.removeprefix("label:") for key in self._columns if key.startswith("label:")]

    def is_numeric(self, expression: str) -> bool:
        return f"number:{expression}" in self._columns

    def is_worded(self, expression: str) -> bool:
        """Whether the file spells a column of 1 and 0 as yes and no."""
        return self._column(f"number:{expression}").dtype == pl.Boolean

    def numbers(self, expression: str) -> Floats:
        """NaN where blank. Prices are in the deflator's reference money, and dates in years."""
        return self._column(f"number:{expression}").cast(pl.Float64).to_numpy()

    def labels(self, expression: str) -> pl.Series:
        return self._column(f"label:{expression}")

    def shown(self, expression: str) -> pl.Series:
        """Each row's value as text, in the file's units."""
        if expression == self.options.time:
            text = self.times().cast(pl.String).str.slice(0, 10).str.strip_suffix(".0")
        elif f"number:{expression}" in self._columns and self.is_worded(expression):
            flags = self._column(f"number:{expression}")
            text = flags.replace_strict({True: "yes", False: "no"}, return_dtype=pl.String)
        elif f"number:{expression}" in self._columns:
            values = self.numbers(expression)
            values = np.exp(values) if split_form(expression)[0] == "log" else values
            rounded = pl.Series(values, nan_to_null=True).round_sig_figs(6).round(12)
            text = rounded.cast(pl.String).str.strip_suffix(".0")
        else:
            text = self._columns.get(f"label:{expression}", self.ids())
        return text.fill_null(BLANK)

    def times(self) -> pl.Series:
        return self._column("time")

    def log_inflation(self) -> Floats:
        """From each row's date to the deflator's reference."""
        return self._column("log inflation").to_numpy()

    def ids(self) -> pl.Series:
        return self._columns["id"]

    def own_ids(self) -> pl.Series:
        """Null where the file gives none, and `ids` has the row's number."""
        return self._columns["own id"]

    def identities(self) -> pl.DataFrame:
        """The `id` column, and `name` if there is one."""
        return pl.DataFrame(
            {key: self._columns[key] for key in ("id", "name") if key in self._columns}
        )
