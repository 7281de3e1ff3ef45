"""Fair prices and verdicts, and how well they have done."""

from typing import Any

import numpy as np
import polars as pl

from shelfwise.arrays import Bools, Floats
from shelfwise.posterior.intervals import LEVELS, interval_columns
from shelfwise.price.predictive import Predictive
from shelfwise.price.valuation import Valuation
from shelfwise.regression.features import Features
from shelfwise.regression.prediction import chunks

VERDICTS = ("bargain", "below market", "fair", "above market", "overpriced")
BY_CHANCE = 0.05  # of fairly priced items fall in each outer band
_GRID_POINTS = 100
_FAR = 200  # in log price: one wild attribute must not overflow its own row
_VERDICT_EDGES = (BY_CHANCE, 0.25, 0.75, 1 - BY_CHANCE)


def appraisals_of(
    rows: Features, valuation: Valuation, price: Floats, outside: Bools, converged: bool
) -> pl.DataFrame:
    """`price` and the results are in the money of each row's own date."""
    log_inflation = rows.log_inflation()
    percentile, reach = np.empty((2, len(rows)))
    for some in chunks(len(rows), 20):
        predictive = valuation.predictive[some]
        percentile[some] = predictive.cdf(np.log(price[some]) + log_inflation[some])
        reach[some] = predictive.reach(max(LEVELS))
    centre = valuation.steps.sum(axis=1) - log_inflation
    fair = np.exp(np.clip([centre, centre - reach, centre + reach], -_FAR, _FAR))
    columns = {
        "price": price,
        **interval_columns("fair_price", fair),
        "gap": price - fair[0],
        "percentile": percentile,
        "verdict": pl.Series(VERDICTS).gather(np.searchsorted(_VERDICT_EDGES, percentile, "right")),
        "outside_range": outside,
    }
    judged = pl.when(pl.col("percentile").is_not_null() & converged).then("verdict")
    return rows.identities().hstack(pl.DataFrame(columns, nan_to_null=True).with_columns(judged))


def density_of(fair_price: float, predictive: Predictive) -> pl.DataFrame:
    """The first row's density of log price, on a grid of prices."""
    predictive = predictive[np.zeros(_GRID_POINTS, int)]
    edges = np.linspace(-1, 1, _GRID_POINTS) * np.minimum(predictive.reach(0.998), 10)
    chances = np.diff(predictive.cdf(predictive.centre + edges))
    prices = fair_price * np.exp((edges[1:] + edges[:-1]) / 2)
    return pl.DataFrame({"price": prices, "density": chances / np.diff(edges)})


RESIDUAL = (pl.col("price") / pl.col("fair_price")).log()
ACCURACY = {
    "items": pl.len(),
    "mean_absolute_error": RESIDUAL.abs().mean(),
    "median_error": RESIDUAL.median(),
    "coverage": pl.col("price").is_between("fair_price_low", "fair_price_high").mean(),
}


def accuracy(appraisals: pl.DataFrame) -> dict[str, Any]:
    """Errors are in log price, and `coverage` is the share of prices inside their 90% interval."""
    return appraisals.select(**ACCURACY).row(0, named=True)


def accuracy_by_size(appraisals: pl.DataFrame, log_size: Floats) -> pl.DataFrame:
    """In each fifth of the sizes."""
    fifth = np.searchsorted(np.quantile(log_size, [0.2, 0.4, 0.6, 0.8]), log_size)
    sizes = appraisals.with_columns(
        fifth=fifth, size=pl.Series(np.exp(log_size)).round_sig_figs(12)
    )
    ends = {"smallest": pl.col("size").min(), "largest": pl.col("size").max()}
    return sizes.group_by("fifth").agg(**ends, **ACCURACY).sort("fifth").drop("fifth")
