"""A price index, which puts money of any date into that of one reference date."""

from typing import Self

import numpy as np

from shelfwise.arrays import Floats
from shelfwise.errors import InputError
from shelfwise.options import Options
from shelfwise.regression.periods import decimal_years, whole_months
from shelfwise.tables.options import TableOptions
from shelfwise.tables.table import Source, read_table

_DEEPEST_FALL = 0.7  # of an index from one period to the next


class Deflator(Options):
    years: tuple[float, ...]  # decimal, rising
    log_index: tuple[float, ...]
    reference: float  # the date of the money that the model works in

    @classmethod
    def read(cls, source: Source, options: TableOptions, reference: float) -> Self:
        table = read_table(source, options.for_side_file())
        if len(table.columns) < 2:
            raise InputError(
                f"{table.name} needs dates in its first column and an index beside it."
            )
        date, value = table.columns[:2]
        years, index = whole_months(decimal_years(table.times(date))) / 12, table.numbers(value)
        if np.any(index <= 0):
            problem = "An index must be above 0. Give index levels, not inflation rates."
            raise table.error(int(np.argmax(index <= 0)), value, problem)
        known = np.flatnonzero(np.isfinite(years + index))
        if not len(known):
            raise InputError(f"{table.name} has no row with both a date and an index.")
        known = known[np.argsort(years[known], kind="stable")]
        repeats = known[1:][np.diff(years[known]) == 0]
        if len(repeats):
            problem = "This period has an index already. Give one value a month or year."
            raise table.error(int(repeats[0]), date, problem)
        falls = known[1:][index[known[1:]] < _DEEPEST_FALL * index[known[:-1]]]
        if len(falls) or table.unit(value) == "%":
            problem = "Give the levels of one index, such as 258.8, not rates or a rebased series."
            raise table.error(int([*falls, *known][0]), value, problem)
        return cls(years=years[known], log_index=np.log(index[known]), reference=reference)

    @property
    def reference_label(self) -> str:
        month = int(whole_months(self._periods(np.array([self.reference])))[0])
        return f"{month // 12}-{month % 12 + 1:02}"

    def _periods(self, years: Floats) -> Floats:
        yearly = len(self.years) > 1 and np.diff(self.years).min() > 0.99
        return np.floor(years) + self.years[0] % 1 if yearly else whole_months(years) / 12

    def log_inflation(self, years: Floats) -> Floats:
        """From each date to the reference. A bare year counts as its January; a blank as none.

        Missing periods are bridged, and the index is held level after its end.
        """
        periods = self._periods(np.append(years, self.reference))
        levels = np.interp(periods, self.years, self.log_index)
        return np.nan_to_num(levels[-1] - levels[:-1])

    def outside(self, years: Floats) -> tuple[np.ndarray, np.ndarray]:
        """Which dates lie before the index starts, and which after it ends."""
        periods = self._periods(years)
        return periods < self.years[0] - 1e-6, periods > self.years[-1] + 1e-6
