"""Years and dates as numbers: decimal years for lines and curves, whole periods for walks."""

from typing import Literal, Self

import numpy as np
import polars as pl

from shelfwise.arrays import Floats
from shelfwise.options import Options

Period = Literal["step", "year", "month", "week", "day"]
_DAYS_A_YEAR = 365.2425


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

    period: Period  # "step" where the column holds plain numbers
    first: int
    count: int

    @classmethod
    def spanning(cls, times: pl.Series) -> Self:
        """Dates get the finest period that they resolve and that makes at most a few hundred."""
        known, period = times.drop_nulls(), "step"
        if not times.dtype.is_numeric():
            days = np.ptp(decimal_years(known)) * _DAYS_A_YEAR
            monthly = (known.dt.day() == 1).all()
            if days > 25 * _DAYS_A_YEAR or (monthly and (known.dt.month() == 1).all()):
                period = "year"
            else:
                period = "month" if days > 500 or monthly else "week" if days > 60 else "day"
        numbers = cls(period=period, first=0, count=0).periods(known)
        return cls(period=period, first=int(numbers.min()), count=int(np.ptp(numbers)) + 1)

    def periods(self, times: pl.Series) -> Floats:
        """Counted from the first period; NaN where the time is blank."""
        if self.period in ("week", "day"):
            days = times.dt.epoch("d").cast(pl.Float64).to_numpy()
            numbers = days if self.period == "day" else (days + 3) // 7  # weeks start on Monday
        else:
            years = decimal_years(times)
            numbers = whole_months(years) if self.period == "month" else np.floor(years)
        return numbers - self.first

    def labels(self) -> list[str]:
        numbers = self.first + np.arange(self.count)
        if self.period == "month":
            return [f"{month // 12}-{month % 12 + 1:02}" for month in numbers]
        if self.period in ("week", "day"):
            days = numbers if self.period == "day" else 7 * numbers - 3
            return days.astype("datetime64[D]").astype(str).tolist()
        return numbers.astype(str).tolist()
