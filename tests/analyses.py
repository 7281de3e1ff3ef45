"""A small, quick case of each analysis, each with the same kinds of column."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import polars as pl

import shelfwise as sw


@dataclass(frozen=True)
class Case:
    command: str
    data: pl.DataFrame
    flags: tuple[str, ...]
    # Its columns of each kind, all of which the command uses.
    amount: str
    label: str
    day: str
    flag: str

    def saved(self, folder, data=None):
        path = folder / "data.csv"
        (self.data if data is None else data).write_csv(path)
        return path


def _days(steps):
    return pl.Series([date(2021, 1, 13) + timedelta(days=40 * int(step)) for step in steps])


def _catalogue(simulation):
    data = simulation.data
    return data.with_columns(
        pl.col("brand").replace(
            {"Brand 1": "Café", "Brand 2": "None", "Brand 3": "NA", "Brand 4": "0012"}
        ),
        size=pl.col("size") * 10.25,
        day=_days(data["year"] - 2010),
    ).drop("year")


def _panel():
    data = sw.simulate_choices(40, 5, 3).data
    return data.with_columns(
        (pl.col("^price_.*$") * 500.5).round(2),
        pl.col("choice").replace({"Cedar": "Café"}),
        trip=_days(data["trip"]),
        stocked_Alder=1,
        stocked_Birch=1,
        stocked_Café=((pl.col("choice") == "Cedar") | (np.arange(200) % 4 > 0)).cast(int),
    ).rename({"price_Cedar": "price_Café"})


_SHARED = "--id id --size size --attribute premium --group brand --time day --linear"
_STARS = " ".join(f"--counts stars_{level}" for level in range(1, 6))
_PANEL = "--household household --choice choice --trip trip --available stocked --pooled"
PROMOTION = ("--own", "Birch", "--margin", "Birch=40%", "--cut", "Birch=15%", "--volume", "1000")
CASES = {
    "price": Case(
        "price",
        _catalogue(sw.simulate_prices(90, 6, 4)),
        (*f"--price price {_SHARED}".split(),),
        "size",
        "brand",
        "day",
        "premium",
    ),
    "ratings": Case(
        "ratings",
        _catalogue(sw.simulate_ratings(60, 6, 4)),
        (*f"{_STARS} {_SHARED}".split(),),
        "size",
        "brand",
        "day",
        "premium",
    ),
    "promo": Case(
        "promo",
        _panel(),
        (*_PANEL.split(), "--no-companions", *PROMOTION),
        "price_Alder",
        "choice",
        "trip",
        "stocked_Café",
    ),
}


def findings(result):
    """A result without what may differ between two copies of the same data."""
    return {
        key: value
        for key, value in result.items()
        if key not in ("rows", "warnings", "diagnostics")
    }
