"""Either layout of ratings as counts for each row and level."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from shelfwise.arrays import Floats, Ints
from shelfwise.errors import InputError, nearest_match
from shelfwise.ratings.options import MOST_LEVELS, RatingsOptions
from shelfwise.regression.features import Features
from shelfwise.tables.labels import match_labels
from shelfwise.tables.table import Table

MOST_VOTES = 1e10  # in a cell; beyond it a double cannot hold the likelihood to a nat
_WORDS = ("one", "two", "three", "four", "five")
_GIVE_LEVELS = "give the whole scale from worst to best with --levels"


class Votes(NamedTuple):
    counts: sparse.csr_array  # row, level
    levels: Floats  # the value of each
    labels: list[str]
    notes: list[str]


def without_unrated(table: Table, options: RatingsOptions) -> Table:
    if options.rating is None:
        return table.without(_counts(table, options).sum(axis=1) == 0, "no ratings")
    if options.levels and _values(options.levels) is None:
        words = match_labels(table.text(options.rating), options.levels, exact=False)
        return table.without(words.is_null().to_numpy(), f"no {options.rating}")
    column = options.rating
    if not (table.is_numeric(column) or table.is_flag(column)) and _has_no_digits(table, column):
        row = int(table.text(column).is_not_null().to_numpy().argmax())
        raise table.error(row, column, f"Words have no order of their own: {_GIVE_LEVELS}.")
    return table.without(np.isnan(table.numbers(column)), f"no {column}")


def _has_no_digits(table: Table, column: str) -> bool:
    words = table.text(column).drop_nulls()
    return len(words) > 0 and not words.str.contains(r"\d").any()


def read_votes(table: Table, options: RatingsOptions) -> Votes:
    """Words and columns of counts are worth 1, 2, 3 and so on, unless --levels gives numbers."""
    levels, notes = _values(options.levels), list[str]()
    if options.rating is None:
        counts = sparse.csr_array(_counts(table, options))
        if not options.levels:
            _refuse_disorder(options.counts)
        if len(table) >= 10 and np.all(np.abs(counts.sum(axis=1) - 100) <= 2):
            notes.append(
                "Every row adds up to about 100. If these are percentages and not votes, "
                "the intervals mean nothing."
            )
    else:
        if levels is None and not options.levels:
            levels, notes = _infer_scale(table, options.rating)
        codes = _codes(table, options.rating, options.levels, levels)
        shape = len(codes), len(options.levels if levels is None else levels)
        counts = sparse.csr_array((np.ones(len(codes)), (np.arange(len(codes)), codes)), shape)
    if np.count_nonzero(counts.sum(axis=0)) < 2:
        raise InputError(f"Every rating in {table.name} is the same, so nothing can be ranked.")
    levels = np.arange(1.0, counts.shape[1] + 1) if levels is None else levels
    return Votes(counts, levels, list(options.levels) or [f"{at:g}" for at in levels], notes)


def _refuse_disorder(columns: tuple[str, ...]) -> None:
    """Many exports list five stars first, and taken in that order they turn the ranking over."""
    worths = [_worth(column) for column in columns]
    steps = np.diff([np.nan if worth is None else worth for worth in worths])
    if not np.isnan(steps).any() and steps.any() and (steps.min() <= 0 or np.ptp(steps) > 1e-9):
        raise InputError(
            f"--counts must name every rating from the lowest to the highest, but these run "
            f"{', '.join(columns)}. Put them in order or, if they are, {_GIVE_LEVELS}."
        )


def _worth(column: str) -> float | None:
    """The rating that a column's name suggests."""
    found = [float(number) for number in re.findall(r"\d+(?:\.\d+)?", column)]
    found += [
        _WORDS.index(word) + 1 for word in re.findall("[a-z]+", column.lower()) if word in _WORDS
    ]
    return found[0] if len(found) == 1 else len(re.findall("[*★✭⭐]", column)) or None


def alike(features: Features, ignored: str | None = None) -> tuple[Ints, sparse.csr_array]:
    """The first row of each set that agree in all but an `ignored` group; and which set has which.

    The model cannot tell such rows apart, so their votes can be counted together.
    """
    rows = features.frame().drop(f"label:{ignored}", strict=False)
    leader = rows.with_row_index().select(pl.col("index").first().over(rows.columns))
    first, codes = np.unique(leader.to_series().to_numpy(), return_inverse=True)
    return first, sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))


def _values(levels: tuple[str, ...]) -> Floats | None:
    """Of a scale given as numbers."""
    numbers = pl.Series(levels, dtype=pl.String).cast(pl.Float64, strict=False).to_numpy()
    if not levels or not np.isfinite(numbers).all():
        return None
    if np.any(np.diff(numbers) <= 0):
        raise InputError(
            "Numbers in --levels must rise. Where a low number is best, turn the scale round "
            "with --derive, as in 'stars=6-grade'."
        )
    return numbers


def _codes(table: Table, column: str, given: tuple[str, ...], levels: Floats | None) -> Ints:
    if levels is None:
        words = match_labels(table.text(column), given, exact=False)
        codes = words.cast(pl.Enum(given), strict=False).to_physical().cast(pl.Int64)
        places, off = codes.fill_null(0).to_numpy(), codes.is_null().to_numpy()
    else:
        values = table.numbers(column)
        places = np.searchsorted((levels[1:] + levels[:-1]) / 2, values)
        off = ~np.isclose(values, levels[places])
    if off.any():
        row = int(off.argmax())
        hint = nearest_match(table.text(column)[row], given) if levels is None else ""
        problem = f"It is not among --levels.{hint} Correct it, add it, or use --where."
        raise table.error(row, column, problem)
    return places


def _infer_scale(table: Table, column: str) -> tuple[Floats, list[str]]:
    """The values that occur, and any between them that an even scale would have."""
    ratings = table.numbers(column).round(9)
    levels, totals = np.unique(ratings, return_counts=True)
    if len(levels) > MOST_LEVELS:
        raise InputError(
            f"{table.name}: {column!r} has {len(levels):,} different values, and a rating scale "
            f"may have {MOST_LEVELS}. Give single ratings, not their averages."
        )
    if len(levels) < 3:
        return levels, []

    gaps = np.diff(levels)
    remedy = f"Leave such rows out with --where or, if it is a real rating, {_GIVE_LEVELS}."
    # A 55 or a 99 on a five-point scale would otherwise become its top level.
    if len(gaps) > 2 and gaps.max() >= 4 * np.median(gaps):
        above = ratings > levels[gaps.argmax()]
        stray = above if above.mean() < 0.5 else ~above
        problem = f"It lies far off the scale of the other ratings. {remedy}"
        raise table.error(int(stray.argmax()), column, problem)
    if levels[-1] in (6, 11) and levels[0] == 1 and 50 * totals[-1] < totals[-2]:
        raise table.error(int(ratings.argmax()), column, f"It looks like a slip. {remedy}")
    if _may_mean_unrated(levels, totals):
        problem = f"On such a scale it often stands for no rating. {remedy}"
        raise table.error(int(ratings.argmin()), column, problem)

    notes = [f"0 in {column} counts as the lowest rating, not as none."] if levels[0] == 0 else []
    steps = (levels - levels[0]) / gaps.min()
    if steps[-1] < MOST_LEVELS - 0.5 and np.allclose(steps, steps.round()):
        levels = np.linspace(levels[0], levels[-1], round(steps[-1]) + 1).round(9)
    return levels, notes


def _may_mean_unrated(levels: Floats, totals: Ints) -> bool:
    """A −1 below positive ratings, a 0 below five whole stars, or a heap of 0s below ten steps."""
    if levels[0] == -1:
        return bool(levels[1] > 0 or levels[-1] > 2)
    if levels[0] != 0 or levels[-1] not in (5, 10):
        return False
    whole_stars = levels[-1] == 5 and np.all(levels % 1 == 0)
    return bool(whole_stars or totals[0] > 10 + 1.5 * totals[1:4].sum())


def _counts(table: Table, options: RatingsOptions) -> Floats:
    counts = np.nan_to_num(np.column_stack([table.numbers(column) for column in options.counts]))
    for place, column in enumerate(options.counts):
        if table.unit(column):
            problem = "It must be a count of votes: a share does not say how many voted."
            raise table.error(int(counts[:, place].argmax()), column, problem)
    bad = np.argwhere((counts < 0) | (counts != np.round(counts)) | (counts > MOST_VOTES))
    if len(bad):
        problem = f"A count of votes must be a whole number from 0 to {MOST_VOTES:,.0f}."
        raise table.error(int(bad[0, 0]), options.counts[bad[0, 1]], problem)
    return counts
