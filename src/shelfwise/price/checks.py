"""Prices beside what the model expects of them, with each item judged by the others."""

import numpy as np
import polars as pl
from scipy.special import bdtrik

from shelfwise.posterior.binning import histogram, some_of
from shelfwise.posterior.intervals import LEVELS
from shelfwise.price.fit import PriceFit
from shelfwise.tables.labels import fold

_PERCENTILE_BINS = 10
_REPLICAS = 100
_MOST_REPLICATED = 10_000  # items


def calibration(fit: PriceFit) -> pl.DataFrame:
    """The `share` of prices in each tenth of their predictive, and chance's `low` and `high`."""
    percentiles = fit.appraisals["percentile"].drop_nulls().to_numpy()
    counts, edges = np.histogram(percentiles, _PERCENTILE_BINS, (0, 1))
    total = len(percentiles)
    low, high = np.ceil(bdtrik(LEVELS[1:], total, 1 / _PERCENTILE_BINS)) / total
    table = {"start": edges[:-1], "end": edges[1:], "share": counts / total}
    return pl.DataFrame(table | {"low": low, "high": high})


def replicated_prices(fit: PriceFit) -> pl.DataFrame:
    """A histogram of prices, with the range of those of simulated prices for the same items."""
    rows, rng = some_of(fit.appraisals.height, _MOST_REPLICATED), np.random.default_rng(0)
    variance, scale, df = (
        fit.predictive[name].to_numpy()[rows] for name in ("variance", "scale", "df")
    )
    shape = _REPLICAS, len(rows)
    errors = rng.normal(0, np.sqrt(variance), shape) + scale * rng.standard_t(df, shape)
    price, fair = (fit.appraisals[name].to_numpy()[rows] for name in ("price", "fair_price"))
    return histogram(price, log=True, replicas=fair * np.exp(errors.clip(-50, 50)))


def peer_sizes(fit: PriceFit, group: str, level: str) -> pl.Series:
    """The size of each fitted item in one level of a group."""
    peers = fold(fit.features.labels(group)) == fold(pl.Series([level]))[0]
    sizes = np.exp(fit.features.numbers(str(fit.features.size))[peers.to_numpy()])
    return pl.Series(sizes).round_sig_figs(12)
