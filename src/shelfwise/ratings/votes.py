"""Either layout of ratings as counts for each row and level."""

import numpy as np

from shelfwise.arrays import Floats
from shelfwise.errors import InputError
from shelfwise.ratings.options import MOST_LEVELS, RatingsOptions
from shelfwise.tables.table import Table

MOST_VOTES = 1e10  # in a cell; beyond it a double cannot hold the likelihood to a nat


def without_unrated(table: Table, options: RatingsOptions) -> Table:
    if options.rating is not None:
        return table.without(np.isnan(table.numbers(options.rating)), f"no {options.rating}")
    return table.without(_counts(table, options).sum(axis=1) == 0, "no ratings")


def read_votes(table: Table, options: RatingsOptions) -> tuple[Floats, Floats]:
    """Counts shaped (row, level), and each level's value."""
    if options.rating is None:
        counts = _counts(table, options)
        levels = np.arange(1.0, len(options.counts) + 1)
    else:
        levels, codes = np.unique(table.numbers(options.rating), return_inverse=True)
        if len(levels) > MOST_LEVELS:
            raise InputError(
                f"{table.name}: {options.rating!r} has {len(levels):,} different values, and a "
                f"rating scale may have {MOST_LEVELS}. Give single ratings, not their averages."
            )
        _refuse_stray_level(table, options.rating, levels, codes)
        counts = np.eye(len(levels))[codes]
    if np.count_nonzero(counts.sum(axis=0)) < 2:
        raise InputError(f"Every rating in {table.name} is the same, so nothing can be ranked.")
    return counts, levels


def _refuse_stray_level(table: Table, column: str, levels: Floats, codes: np.ndarray) -> None:
    """A 55 or a 99 on a five-point scale would otherwise become its top level."""
    gaps = np.diff(levels)
    if len(gaps) > 2 and gaps.max() > 5 * np.median(gaps):
        above = codes > gaps.argmax()
        stray = above if above.mean() < 0.5 else ~above
        problem = "It lies far off the scale of the other ratings. Correct it, or use --where."
        raise table.error(int(stray.argmax()), column, problem)


def _counts(table: Table, options: RatingsOptions) -> Floats:
    counts = np.nan_to_num(np.column_stack([table.numbers(column) for column in options.counts]))
    bad = np.argwhere((counts < 0) | (counts != np.round(counts)) | (counts > MOST_VOTES))
    if len(bad):
        problem = f"A count of votes must be a whole number from 0 to {MOST_VOTES:,.0f}."
        raise table.error(int(bad[0, 0]), options.counts[bad[0, 1]], problem)
    return counts
