"""What the panel shows before any model: its prices, raw shares and kinds of household."""

import math
from typing import Any

import numpy as np
import polars as pl

from shelfwise.arrays import Bools, Floats, Ints
from shelfwise.choice.panel import Panel
from shelfwise.choice.variables import Variable

_BANDS = np.array([0.55, 0.65, 0.75, 0.85, 0.95, 1.05, 1.15, 1.25])  # edges, over the median price
_Z = 1.6449  # standard errors to each end of a 90% interval
_FEWEST_TRIPS, _FEWEST_SHARE = 5, 0.005  # at or beyond a price, for it to count as seen
_MOST_SEGMENTS = 4  # a trait with more distinct numbers than this is cut into thirds


def tables(panel: Panel) -> dict[str, Any]:
    """The fields of a `ChoiceFit` that need no sampling."""
    seen, bands = [], []
    for product, name in enumerate(panel.shelf.products):
        trips = pl.DataFrame(
            {
                "household": panel.household,
                "price": panel.prices[:, product],
                "bought": panel.bought == product,
            }
        ).filter(panel.available[:, product])
        label = pl.lit(name).alias("name")
        seen.append(_prices_seen(trips).select(label, pl.all()))
        bands.append(_price_bands(trips, panel.pricing.regular[product]).select(label, pl.all()))
    known = panel.demographics
    segments = [_segments(trait, known.values[trait.name]) for trait in known.traits]
    return {
        "prices_seen": pl.concat(seen),
        "price_bands": pl.concat(bands),
        "attributes_seen": _attributes_seen(panel) if panel.attributes else None,
        "segments": pl.DataFrame(segments) if segments else None,
    }


def price_range(prices: Floats) -> tuple[float, float]:
    """A product's lowest and highest price, but for prices of 0 and a few stray trips."""
    prices = np.sort(prices[prices > 0] if (prices > 0).any() else prices[~np.isnan(prices)])
    few = math.ceil(min(max(_FEWEST_TRIPS, _FEWEST_SHARE * len(prices)), len(prices) / 2))
    return prices[few - 1], prices[-few]


def _attributes_seen(panel: Panel) -> pl.DataFrame:
    """term, name, and the lowest and highest value that the product had."""
    return pl.concat(
        pl.DataFrame(
            {
                "term": term,
                "name": panel.shelf.products,
                "lowest": np.nanmin(cells, axis=0),
                "highest": np.nanmax(cells, axis=0),
            }
        )
        for attribute in panel.attributes
        for term, cells in attribute.columns(panel.values[attribute.name]).items()
    )


def _prices_seen(trips: pl.DataFrame) -> pl.DataFrame:
    """price, trips, purchases. Rounding bounds the rows, and joins 98.000002 to 98."""
    return (
        trips.group_by(pl.col("price").round_sig_figs(4))
        .agg(trips=pl.len().cast(pl.Int64), purchases=pl.col("bought").sum().cast(pl.Int64))
        .sort("price")
    )


def _price_bands(trips: pl.DataFrame, regular: float) -> pl.DataFrame:
    """lowest_price, highest_price, mean_price, trips, the `share` bought and its error `se`."""
    band = np.searchsorted(regular * _BANDS * (1 + 1e-6), trips["price"].to_numpy())
    rows = []
    for place in np.unique(band):
        household, prices, bought = (column.to_numpy() for column in trips.filter(band == place))
        ends = prices.min(), prices.max(), prices.mean(), len(prices)
        rows.append((*ends, *_share(bought, household)))
    columns = "lowest_price highest_price mean_price trips share share_low share_high se"
    return pl.DataFrame(rows, columns.split(), orient="row").fill_nan(None)


def _share(bought: Bools, household: Ints) -> tuple[float, float, float, float]:
    """With Wilson's 90% interval and the standard error.

    A household's trips are alike, so they count as one cluster.
    """
    share = float(bought.mean())
    surplus = np.bincount(np.unique(household, return_inverse=True)[1], bought - share)
    clusters = len(surplus)
    effective, error = float(clusters), math.nan
    if clusters > 1 and surplus.any():
        error = math.sqrt(surplus @ surplus * clusters / (clusters - 1)) / len(bought)
        effective = min(share * (1 - share) / error**2, len(bought))
    pull = _Z**2 / effective
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = ((share + pull / 2 + side * reach) / (1 + pull) for side in (-1, 1))
    return share, low, high, error


def _segments(trait: Variable, values: Floats) -> pl.Series:
    """Each household's segment; null if its value is blank."""
    known = ~np.isnan(values)
    if trait.levels:
        labels, places = list(trait.levels), values[known].astype(int)
    else:
        numbers = values[known]
        tops = np.unique(numbers)
        if len(tops) > _MOST_SEGMENTS:
            tops = np.unique(np.quantile(numbers, [1 / 3, 2 / 3, 1], method="lower"))
        places = np.searchsorted(tops, numbers)
        lows = [numbers[places == place].min() for place in range(len(tops))]
        labels = [
            f"{top:,.10g}" if low == top else f"{low:,.10g} to {top:,.10g}"
            for low, top in zip(lows, tops, strict=True)
        ]
    blank = pl.Series(trait.name, [None] * len(values), pl.String)
    return blank.scatter(np.flatnonzero(known), pl.Series(labels)[places])
