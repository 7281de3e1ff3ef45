"""Scales as people type them."""

import numpy as np
import polars as pl
import pytest

import shelfwise as sw
from shelfwise.ratings.options import RatingsOptions
from shelfwise.ratings.votes import read_votes, without_unrated
from shelfwise.tables.table import read_table


def read(ratings, **options):
    settings = RatingsOptions(rating="stars", **options)
    table = read_table(pl.DataFrame({"stars": ratings, "id": "a"}, strict=False), settings)
    votes = read_votes(without_unrated(table, settings), settings)
    return votes.levels.tolist(), votes.counts.sum(axis=0).tolist()


@pytest.mark.parametrize(
    ("ratings", "options", "levels", "totals"),
    [
        ([1, 3, 4, 5, 5, None], {}, [1, 2, 3, 4, 5], [1, 0, 1, 1, 2]),
        ([3, 3.5, 4.5, 5], {}, [3, 3.5, 4, 4.5, 5], [1, 1, 0, 1, 1]),
        ([3, 4, 5], {"levels": range(1, 6)}, [1, 2, 3, 4, 5], [0, 0, 1, 1, 1]),
        ([0, 1, 5], {"levels": range(6)}, [0, 1, 2, 3, 4, 5], [1, 1, 0, 0, 0, 1]),
        ([*range(11)], {}, [*range(11)], [1] * 11),
        ([-1, 0, 1, 1], {}, [-1, 0, 1], [1, 1, 2]),
        (["yes", "no", "yes"], {}, [0, 1], [1, 2]),
        (
            ["Good ", "poor", "GOOD", None],
            {"levels": ["poor", "fair", "good"]},
            [1, 2, 3],
            [1, 0, 2],
        ),
    ],
)
def test_scales(ratings, options, levels, totals):
    assert read(ratings, **options) == (levels, totals)


@pytest.mark.parametrize(
    ("ratings", "options", "message"),
    [
        ([1, 2, 0, 3, 4, 5], {}, "no rating"),
        ([1, 2, -1, 3, 4, 5], {}, "no rating"),
        ([0] * 50 + [*range(1, 11)], {}, "no rating"),
        ([1, 2, 3, 4, 5, 9], {}, "far off the scale"),
        (np.linspace(1, 5, 30), {}, "not their averages"),
        ([4, 4, 4], {}, "is the same"),
        (["poor", "good"], {}, "--levels"),
        (["poor", "goood"], {"levels": ["poor", "good"]}, "not among --levels.*'good'"),
        ([1, 2, 2.5], {"levels": [1, 2, 3]}, "not among --levels"),
        ([1, 2, 3], {"levels": [3, 2, 1]}, "must rise"),
        ([1, 2, 3], {"levels": ["good", "Good"]}, "different levels"),
    ],
)
def test_doubtful_scales_are_refused(ratings, options, message):
    with pytest.raises(sw.InputError, match=message):
        read(ratings, **options)


@pytest.mark.parametrize("count", [-1, 2.5, 1e11])
def test_an_impossible_count_names_its_cell(count):
    data = pl.DataFrame({"down": [1.0, 2, 3], "up": [4.0, count, 1]})
    with pytest.raises(sw.InputError, match=r"row 2.*'up'.*whole number"):
        sw.fit_ratings(data, counts=["down", "up"])
