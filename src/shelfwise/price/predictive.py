"""What an item could cost: a mixture of normals in log price, one for each posterior draw."""

import numpy as np
import polars as pl
from scipy.special import ndtr, ndtri

from shelfwise.arrays import Floats
from shelfwise.posterior.intervals import LEVELS, interval_columns

VERDICTS = ("bargain", "below market", "fair", "above market", "overpriced")
_VERDICT_EDGES = (0.05, 0.25, 0.75, 0.95)


class Mixture:
    """Arrays are shaped (row, draw), and each row's weights sum to 1."""

    def __init__(self, mean: Floats, sd: Floats, weights: Floats | None = None) -> None:
        self.mean, self.sd = mean, sd
        self.weights = 1 / mean.shape[1] if weights is None else weights

    def cdf(self, values: Floats) -> Floats:
        return (self.weights * ndtr((values[:, None] - self.mean) / self.sd)).sum(axis=1)

    def log_densities(self, values: Floats) -> Floats:
        """Under each draw."""
        return -(((values[:, None] - self.mean) / self.sd) ** 2) / 2 - np.log(
            self.sd * np.sqrt(2 * np.pi)
        )

    def quantile(self, level: float) -> Floats:
        """Secant steps on the probit of the CDF, which is close to a straight line."""
        centre = (self.weights * self.mean).sum(axis=1)
        variance = self.weights * (self.sd**2 + (self.mean - centre[:, None]) ** 2)
        width = np.sqrt(variance.sum(axis=1))
        value, before, miss_before = centre + ndtri(level) * width, None, None
        for _ in range(30):
            miss = ndtri(np.clip(self.cdf(value), 1e-12, 1 - 1e-12)) - ndtri(level)
            if before is not None:
                moved = np.abs(miss - miss_before) > 1e-10
                width = np.divide(value - before, miss - miss_before, out=width, where=moved)
            value, before, miss_before = value - miss * width, value, miss
            if np.abs(miss).max() < 1e-3:
                break
        return value


def judge(mixture: Mixture, price: Floats, log_inflation: Floats) -> pl.DataFrame:
    """The mixture is in reference money; `price` and the result are in each item's own."""
    percentile = mixture.cdf(np.log(price) + log_inflation)
    fair = np.exp([mixture.quantile(level) - log_inflation for level in LEVELS])
    columns = {"price": price, **interval_columns("fair_price", fair), "percentile": percentile}
    return pl.DataFrame(columns, nan_to_null=True)


def with_verdicts(appraisals: pl.DataFrame, converged: bool) -> pl.DataFrame:
    bands = np.searchsorted(_VERDICT_EDGES, appraisals["percentile"].to_numpy(), side="right")
    known = pl.col("percentile").is_not_null() & converged
    return appraisals.with_columns(verdict=pl.when(known).then(pl.Series(VERDICTS).gather(bands)))
