"""An invented catalogue, which the price and ratings simulators give outcomes to."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from shelfwise.arrays import Floats, Ints
from shelfwise.errors import InputError

FIRST_YEAR = 2010


@dataclass(frozen=True)
class Catalogue:
    columns: pl.DataFrame  # id, brand, size, premium, year
    brand: Ints
    log_size: Floats  # about its mean
    premium: Floats
    year: Ints  # from 0


def invent_catalogue(items: int, brands: int, years: int, rng: np.random.Generator) -> Catalogue:
    """Brands differ in how many items they have, and in their typical size."""
    if min(items, brands, years) < 1:
        raise InputError("A catalogue needs at least one item, one brand and one year.")
    brand = rng.choice(brands, items, p=rng.dirichlet(np.full(brands, 2.0)))
    size = np.ceil(np.exp(rng.normal(5, 0.5, brands)[brand] + rng.normal(0, 0.8, items)))
    premium, year = rng.random(items) < 0.25, rng.integers(years, size=items)
    columns = pl.DataFrame({"brand": brand + 1}).select(
        id="item-" + pl.int_range(1, items + 1).cast(pl.String),
        brand="Brand " + pl.col("brand").cast(pl.String),
        size=size.astype(int),
        premium=premium.astype(int),
        year=FIRST_YEAR + year,
    )
    return Catalogue(columns, brand, np.log(size) - np.log(size).mean(), premium * 1.0, year)


COLUMN_OPTIONS = {
    "id": "id",
    "size": "size",
    "attributes": ["premium"],
    "groups": ["brand"],
    "time": "year",
}
