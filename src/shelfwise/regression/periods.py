"""Years and dates as numbers: decimal years for lines and curves, whole periods for walks."""

from typing import Literal, Self

import numpy as np
import polars as pl

from shelfwise.arrays import Floats, Ints
from shelfwise.errors import InputError
from shelfwise.options import Options
from shelfwise.regression.options import Period

_A_YEAR = {"step": 1, "year": 1, "quarter": 4, "month": 12}


def decimal_years(times: pl.Series) -> Floats:
    """Plain numbers stay as they are. A month is a twelfth, so that flooring finds it again."""
    if times.dtype.is_numeric():
        return times.cast(pl.Float64).to_numpy()
    into_month = (times.dt.day() - 1) / times.dt.days_in_month()
    return (times.dt.year() + (times.dt.month() - 1 + into_month) / 12).to_numpy()


def whole_months(years: Floats) -> Floats:
    return np.floor(years * 12 + 1e-6)


class Calendar(Options):
    """The periods that a fit's data span."""

    period: Period | Literal["step"]  # "step" where the column holds plain numbers
    first: int
    count: int

    @classmethod
    def spanning(cls, times: pl.Series, period: Period | None, column: str) -> Self:
        known = times.drop_nulls()
        if times.dtype.is_numeric() and period not in (None, "year"):
            raise InputError(f"--period {period} needs dates, and {column!r} holds plain numbers.")
        chosen = "step" if times.dtype.is_numeric() else period or _suitable_period(known)
        numbers = cls(period=chosen, first=0, count=0).periods(known)
        return cls(period=chosen, first=int(numbers.min()), count=int(np.ptp(numbers)) + 1)

    def periods(self, times: pl.Series) -> Floats:
        """Counted from the first period; NaN where the time is blank."""
        if self.period in _A_YEAR:
            return np.floor(decimal_years(times) * _A_YEAR[self.period] + 1e-6) - self.first
        days = times.dt.epoch("d").cast(pl.Float64).to_numpy()
        return (days if self.period == "day" else (days + 3) // 7) - self.first  # from a Monday

    def labels(self, periods: Floats | Ints) -> list[str]:
        numbers = self.first + periods.astype(int)
        if self.period == "quarter":
            return [f"{quarter // 4}-Q{quarter % 4 + 1}" for quarter in numbers]
        if self.period == "month":
            return [f"{month // 12}-{month % 12 + 1:02}" for month in numbers]
        if self.period in _A_YEAR:
            return numbers.astype(str).tolist()
        days = pl.Series(numbers if self.period == "day" else 7 * numbers - 3).cast(pl.Date)
        return days.dt.strftime("%F" if self.period == "day" else "%G-W%V").to_list()


def _suitable_period(dates: pl.Series) -> Period:
    """The finest that the dates resolve, if that makes no more than a few hundred."""
    years = np.ptp(decimal_years(dates))
    months = dates.dt.month().unique()
    if (dates.dt.day() == 1).all() or (dates.dt.day() == dates.dt.days_in_month()).all():
        quarterly = (months % 3).n_unique() == 1
        return "year" if len(months) == 1 or years > 25 else "quarter" if quarterly else "month"
    if years > 25:
        return "year"
    if years > (5 if dates.dt.weekday().n_unique() == 1 else 1.5):
        return "month"
    return "week" if years > 1 / 6 or dates.dt.weekday().n_unique() == 1 else "day"
