"""Central 90% intervals. A table holds one as `x`, `x_low` and `x_high`; JSON nests it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from shelfwise.arrays import Floats

LEVELS = (0.5, 0.05, 0.95)
_SUFFIXES = {"median": "", "low": "_low", "high": "_high"}


@dataclass(frozen=True)
class Interval:
    median: float
    low: float
    high: float

    @classmethod
    def of(cls, draws: Floats) -> Self:
        return cls(*(float(value) for value in central(draws)))


def central(draws: Floats) -> Floats:
    """Median, low and high over the first axis."""
    return np.quantile(draws, LEVELS, axis=0)


def interval_columns(name: str, quantiles: Floats) -> dict[str, Floats]:
    """Table columns for the output of `central`."""
    return {name + end: row for end, row in zip(_SUFFIXES.values(), quantiles, strict=True)}


def nest_intervals(table: pl.DataFrame) -> pl.DataFrame:
    """Fold each interval's three columns into one, which is null where its median is."""
    for name in table.columns:
        parts = {key: name + end for key, end in _SUFFIXES.items()}
        if set(parts.values()) <= set(table.columns):
            nested = pl.when(pl.col(name).is_not_null()).then(
                pl.struct(pl.col(column).alias(key) for key, column in parts.items())
            )
            table = table.with_columns(nested.alias(name)).drop(parts["low"], parts["high"])
    return table
