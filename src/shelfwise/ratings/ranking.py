"""Each item's rating, and how the items stand against each other. Draws are (item, draw)."""

from collections.abc import Iterable
from itertools import combinations

import numpy as np
import polars as pl

from shelfwise.arrays import Floats
from shelfwise.posterior.intervals import central, interval_columns


def summarise(pieces: Iterable[Floats], levels: Floats) -> tuple[pl.DataFrame, Floats]:
    """From shares (level, item, draw): intervals of rating, spread and shares; and the ratings."""
    tables, ratings, above_lowest = [], [], levels - levels[0]
    for shares in pieces:
        mean, square = np.tensordot([above_lowest, above_lowest**2], shares, 1)
        rating = levels[0] + mean
        quantities = {"rating": rating, "spread": np.sqrt(np.maximum(square - mean**2, 0))}
        quantities |= {f"share_{place}": share for place, share in enumerate(shares, start=1)}
        columns = dict[str, Floats]()
        for name, draws in quantities.items():
            columns |= intervals(name, draws)
        tables.append(pl.DataFrame(columns))
        ratings.append(rating.astype(np.float32))
    return pl.concat(tables, rechunk=True), np.vstack(ratings)


def intervals(name: str, draws: Floats) -> dict[str, Floats]:
    """Sorting first is several times faster than NumPy's search for three quantiles."""
    return interval_columns(name, central(np.sort(draws, axis=1).T).astype(float))


def ranks(ratings: Floats) -> Floats:
    """Within each draw, 1 is best. Items that the model cannot tell apart share their mean rank."""
    ranked = np.empty(ratings.shape[::-1], np.float32)
    for draw, row in zip(ratings.T, ranked, strict=True):
        _, position, ties = np.unique(-draw, return_inverse=True, return_counts=True)
        row[:] = (np.cumsum(ties) - (ties - 1) / 2)[position]
    return ranked.T


def chance_of_top(ratings: Floats, places: int) -> Floats:
    """Items that tie for the last places share them."""
    places = min(places, len(ratings))
    last = np.partition(ratings, -places, axis=0)[-places]
    inside, tied = ratings > last, ratings == last
    share = (places - inside.sum(axis=0)) / tied.sum(axis=0)
    return inside.mean(axis=1) + tied @ share.astype(np.float32) / ratings.shape[1]


def chance_above_zero(differences: Floats) -> Floats:
    """A tie counts as half."""
    return (1 + np.sign(differences).mean(axis=-1, dtype=float)) / 2


def head_to_head(ids: pl.Series, ratings: Floats) -> pl.DataFrame:
    one, other = np.array(list(combinations(range(len(ids)), 2))).T
    differences = ratings[one] - ratings[other]
    return pl.DataFrame(
        {
            "id": ids.gather(one),
            "other": ids.gather(other),
            "chance_better": chance_above_zero(differences),
            **intervals("difference", differences),
        }
    )
