"""Judge each fitted item by what the other items imply.

Given the scales, the prediction from all other rows is exact. Importance weights then take the
row out of the scales too, on which one row has little influence.
"""

import numpy as np
import polars as pl
from scipy.special import logsumexp, softmax
from threadpoolctl import threadpool_limits

from shelfwise.arrays import Floats
from shelfwise.price.predictive import Mixture, judge
from shelfwise.regression.prediction import chunks, evenly
from shelfwise.sampling.latent.approximation import Approximation
from shelfwise.sampling.latent.sampler import leave_one_out

_CELLS = 500_000  # rows × draws: many rows pin the scales down, so few draws serve


def appraise_fitted(
    approximation: Approximation, scales: Floats, price: Floats, log_inflation: Floats
) -> pl.DataFrame:
    """One row an item, with its `log_density`. `scales` is shaped (draw, scale)."""
    scales = scales[evenly(len(scales), min(_CELLS / len(price), 500), least=16)]
    mean, sd = np.empty((2, len(price), len(scales)))
    with threadpool_limits(1):
        for draw, values in enumerate(scales):
            mean[:, draw], sd[:, draw] = leave_one_out(approximation, values)
    parts = []
    for rows in chunks(len(price), len(scales)):
        log_price = np.log(price[rows]) + log_inflation[rows]
        surprise = -Mixture(mean[rows], sd[rows]).log_densities(log_price)
        mixture = Mixture(mean[rows], sd[rows], softmax(surprise, axis=1))
        log_density = np.log(len(scales)) - logsumexp(surprise, axis=1)
        judged = judge(mixture, price[rows], log_inflation[rows])
        parts.append(judged.with_columns(log_density=log_density))
    return pl.concat(parts)
