"""Each item's votes beside those that the model would give it again, from the same raters."""

from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from shelfwise.arrays import Floats
from shelfwise.posterior.binning import histogram, some_of
from shelfwise.ratings.rated import Rated
from shelfwise.ratings.shares import Shares
from shelfwise.regression.prediction import evenly

_REPLICAS = 60
_MOST_ITEMS = 2_000
_MOST_ROWS = 10_000


class Replicas(NamedTuple):
    means: pl.DataFrame  # a histogram of the items' mean votes, with the range of the replicas'
    spreads: pl.DataFrame  # the same, of the sd of each item's votes
    residuals: pl.DataFrame  # votes, `expected` mean, and the real one's `residual` in sds


def replicate(fit: Rated) -> Replicas:
    """Of a random choice of the items, and of their votes, where there are many."""
    items = some_of(len(fit.coding.items), _MOST_ITEMS)
    rows = np.flatnonzero(np.isin(fit.item_codes, items))
    rows = rows[some_of(len(rows), _MOST_ROWS)]
    owner = np.unique(fit.item_codes[rows], return_inverse=True)[1]
    to_items = sparse.csr_array((np.ones(len(rows)), (owner, np.arange(len(rows)))))

    draws = evenly(fit.posterior.kept_draws, _REPLICAS)
    shares = Shares(fit.parts, fit.posterior, fit.outcome, draws, fit.options.seed)
    chances = shares.of_rows(rows).transpose(1, 2, 0).astype(float)  # row, draw, level
    votes = fit.counts[rows].sum(axis=1, keepdims=True).astype(np.int64)
    again = np.random.default_rng(fit.options.seed).multinomial(
        votes, chances / chances.sum(axis=2, keepdims=True)
    )
    again = (to_items @ again.reshape(len(rows), -1)).reshape(-1, *again.shape[1:])
    observed, levels = to_items @ fit.counts[rows], np.array(fit.levels)
    (mean, spread), (means, spreads) = _moments(observed, levels), _moments(again, levels)

    scatter = means.std(axis=1, ddof=1)
    residual = (mean - means.mean(axis=1)) / np.where(scatter > 1e-9, scatter, np.nan)
    table = pl.DataFrame(
        {"votes": observed.sum(axis=1), "expected": means.mean(axis=1), "residual": residual}
    ).drop_nans()
    return Replicas(histogram(mean, replicas=means.T), histogram(spread, replicas=spreads.T), table)


def _moments(counts: Floats, levels: Floats) -> tuple[Floats, Floats]:
    """The mean and sd of votes counted by level on the last axis."""
    shares = counts / counts.sum(axis=-1, keepdims=True)
    mean = shares @ levels
    return mean, np.sqrt((shares * (levels - mean[..., None]) ** 2).sum(axis=-1))


def item_sizes(fit: Rated) -> Floats:
    """In the order of the items. One with several rows has the geometric mean of their sizes."""
    return np.exp(fit.to_items @ fit.features.numbers(str(fit.features.size)))
