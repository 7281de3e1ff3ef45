"""What a fit learns about its columns, so that new rows are coded the same way."""

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from shelfwise.arrays import Floats, Ints
from shelfwise.errors import InputError
from shelfwise.regression.features import BLANK, Features
from shelfwise.regression.periods import Calendar
from shelfwise.tables.labels import match_labels

UNSEEN = -1
MOST_PERIODS = 2_000


class NumberCoding(BaseModel):
    mean: float
    sd: float
    low: float
    high: float
    has_blanks: bool
    worded: bool  # as yes and no


class Knots(BaseModel):
    """Where a bend has its knots, and for each group the first, middle and last that it uses."""

    values: list[float]
    reach: list[tuple[int, int, int]]


class Coding(BaseModel):
    """Each method learns from the first rows that it is given, which are the fitted ones."""

    numbers: dict[str, NumberCoding] = Field(default_factory=dict)
    levels: dict[str, list[str]] = Field(default_factory=dict)
    commonest: dict[str, str] = Field(default_factory=dict)
    items: list[str] = Field(default_factory=list)
    group_means: dict[str, dict[str, list[float]]] = Field(default_factory=dict)
    knots: dict[str, Knots] = Field(default_factory=dict)
    calendar: Calendar | None = None

    def number(self, column: str, features: Features) -> NumberCoding:
        if column not in self.numbers:
            values = features.numbers(column)
            known = values[~np.isnan(values)]
            if not varies(known):
                raise InputError(f"{column!r} never varies, so it can have no term. Leave it out.")
            self.numbers[column] = NumberCoding(
                mean=known.mean(),
                sd=known.std(),
                low=known.min(),
                high=known.max(),
                has_blanks=len(known) < len(values),
                worded=features.is_worded(column),
            )
        return self.numbers[column]

    def centred(self, column: str, features: Features) -> Floats:
        """With blanks at the mean."""
        return np.nan_to_num(features.numbers(column) - self.number(column, features).mean)

    def codes(self, column: str, features: Features) -> Ints:
        """Each row's place in `levels[column]`, or UNSEEN."""
        labels = features.labels(column)
        if column not in self.levels:
            levels = self.levels[column] = _in_order(labels)
            self.commonest[column] = levels[np.bincount(_places(labels, levels)).argmax()]
        if features.is_new:
            labels = match_labels(labels, self.levels[column], features.options.exact_labels)
        return _places(labels, self.levels[column])

    def item_codes(self, features: Features) -> Ints:
        ids = features.ids()
        if not self.items:
            self.items = ids.unique(maintain_order=True).to_list()
        # Row 1 of a new file is not row 1 of the fit.
        return _places(features.own_ids() if features.is_new else ids, self.items)

    def group_mean(self, group: str, column: str, features: Features) -> Floats:
        """For each row, its group's mean of the centred column. A new group has the row's own."""
        codes, own = self.codes(group, features), self.centred(column, features)
        means = self.group_means.setdefault(group, {})
        if column not in means:
            means[column] = (np.bincount(codes, own) / np.bincount(codes)).tolist()
        return np.where(codes == UNSEEN, own, np.array(means[column])[codes])

    def periods(self, features: Features) -> tuple[Calendar, Floats]:
        column = features.options.time
        if column is None:
            raise InputError("A walk needs the option `time`, which names its column.")
        times = features.times()
        if self.calendar is None:
            self.number(column, features)
            self.calendar = Calendar.spanning(times, features.options.period, column)
            if self.calendar.count > MOST_PERIODS:
                raise InputError(
                    f"{column!r} spans {self.calendar.count:,} steps, and the limit is "
                    f"{MOST_PERIODS:,}. Look for a mistyped time, or give dates or years."
                )
        return self.calendar, self.calendar.periods(times)


def varies(values: Floats) -> bool:
    """By more than rounding."""
    known = values[~np.isnan(values)]
    return len(known) > 1 and bool(np.ptp(known) > 1e-12 * np.abs(known).max())


def _in_order(labels: pl.Series) -> list[str]:
    """Numbers by value, then text whatever its case, then the blank."""
    label = pl.col("label")
    keys = label == BLANK, label.cast(pl.Float64, strict=False), label.str.to_lowercase(), label
    return pl.DataFrame({"label": labels.unique()}).sort(keys, nulls_last=True)["label"].to_list()


def _places(labels: pl.Series, known: list[str]) -> Ints:
    places = labels.cast(pl.Enum(known), strict=False).to_physical()
    return places.cast(pl.Int64).fill_null(UNSEEN).to_numpy()
