"""The votes beside those that the model would give the same items, from the same raters."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import chdtri

from shelfwise.arrays import Floats, Ints
from shelfwise.ratings.ranking import intervals
from shelfwise.ratings.rated import Rated
from shelfwise.ratings.shares import Shares
from shelfwise.regression.features import bare_column
from shelfwise.regression.prediction import chunks, evenly

_CELLS = 1_000_000  # rows × draws
_BANDS = 6
MISFIT_BY_CHANCE = 0.001


class Checks(NamedTuple):
    star_shares: pl.DataFrame
    bands: pl.DataFrame
    periods: pl.DataFrame
    misfits: int  # items whose votes are too far from their fitted shares


def check(fit: Rated, periods: Sequence[Ints]) -> Checks:
    """`periods` lists the rows in each. Every item has the same weight, whatever its votes."""
    bands = _bands(fit)
    sets = [np.arange(len(fit.counts)), *periods, *(rows for *_, rows in bands)]
    which, rows = np.repeat(np.arange(len(sets)), list(map(len, sets))), np.concatenate(sets)
    votes = fit.counts.sum(axis=1)
    per_vote = (fit.to_items.sum(axis=0) / votes)[rows]
    per_vote /= np.bincount(which, per_vote * votes[rows])[which]
    weights = sparse.csc_array((per_vote, (which, rows)))

    observed = weights @ fit.counts
    fitted, expected = _replicate(fit, weights)
    columns = {
        "items": [len(np.unique(fit.item_codes[members])) for members in sets],
        "votes": np.bincount(which, votes[rows]).astype(np.int64),
        "observed": observed @ fit.levels,
        **intervals("fitted", fitted @ fit.levels),
    }
    for level in range(len(fit.levels)):
        columns[f"observed_share_{level + 1}"] = observed[:, level]
        columns |= intervals(f"fitted_share_{level + 1}", fitted[:, :, level])
    table = pl.DataFrame(columns)
    labels = pl.DataFrame([band[:3] for band in bands], ["by", "from", "to"], orient="row")
    overall = {
        "level": fit.level_names,
        "observed": observed[0],
        **intervals("fitted", fitted[0].T),
    }
    return Checks(
        star_shares=pl.DataFrame(overall),
        bands=labels.hstack(table.tail(len(bands))),
        periods=table.slice(1, len(periods)),
        misfits=_misfits(fit, expected),
    )


def _replicate(fit: Rated, weights: sparse.csc_array) -> tuple[Floats, Floats]:
    """Weighted sums of simulated votes (sum, draw, level), and each row's expected counts."""
    draws = evenly(fit.posterior.kept_draws, min(_CELLS / len(fit.counts), 400), least=40)
    shares = Shares(fit.parts, fit.posterior, fit.outcome, draws, fit.options.seed)
    rng, votes = np.random.default_rng(fit.options.seed), fit.counts.sum(axis=1, keepdims=True)
    size = len(draws) * len(fit.levels)
    sums, expected = np.zeros((weights.shape[0], size)), np.empty_like(fit.counts)
    for rows in chunks(len(votes), size):
        chances = shares.of_rows(rows).transpose(1, 2, 0).astype(float)
        chances /= chances.sum(axis=2, keepdims=True)
        again = rng.multinomial(votes[rows].astype(np.int64), chances)
        sums += weights[:, rows] @ again.reshape(-1, size)
        expected[rows] = votes[rows] * chances.mean(axis=1)
    return sums.reshape(len(sums), len(draws), -1), expected


def _misfits(fit: Rated, expected: Floats) -> int:
    """By Pearson's test. The 1 keeps a single vote for a rare level from failing it."""
    members = sparse.csr_array(fit.to_items != 0)
    observed, expected = members @ fit.counts, members @ expected
    statistic = ((observed - expected) ** 2 / (expected + 1)).sum(axis=1)
    return int(np.sum(statistic > chdtri(len(fit.levels) - 1, MISFIT_BY_CHANCE)))


def _bands(fit: Rated) -> list[tuple[str, float, float, Ints]]:
    """By votes, size and price: the column, its least and greatest value, and the rows."""
    totals = np.bincount(fit.item_codes, fit.counts.sum(axis=1))
    columns, bands = {"votes": totals[fit.item_codes]}, []
    for column in filter(None, [fit.options.size, fit.options.price]):
        columns[bare_column(column)] = np.exp(fit.features.numbers(f"log({column})"))
    for name, values in columns.items():
        known = np.flatnonzero(~np.isnan(values))
        if len(known):
            edges = np.quantile(values[known], np.arange(1, _BANDS) / _BANDS, method="lower")
            band = np.searchsorted(edges, values[known])
            for rows in (known[band == number] for number in np.unique(band)):
                ends = (float(f"{end(values[rows]):.12g}") for end in (np.min, np.max))
                bands.append((name, next(ends), next(ends), rows))
    return bands
