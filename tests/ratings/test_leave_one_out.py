"""Leaving an item out, against brute force and against real refits."""

import numpy as np
import polars as pl
import pytest
from scipy import sparse, stats
from scipy.special import logsumexp

import shelfwise as sw
from shelfwise.ratings.leave_one_out import integrated
from shelfwise.sampling.latent.ordinal import OrdinalOutcome


@pytest.mark.parametrize(("parts", "tolerance"), [(1, 0.02), (2, 0.02), (4, 0.08)])
def test_quadrature_matches_averaging_over_the_prior(parts, tolerance):
    rng, size = np.random.default_rng(0), 200_000
    counts, items = np.array([[6, 1, 1, 7], [0, 9, 8, 1], [1, 0, 0, 0], [0, 1, 3, 2]]), [0, 1, 2, 2]
    outcome = OrdinalOutcome.of(counts, 0, 1, parts=parts, items=np.array(items))
    state, sds = rng.normal(0, 0.3, (3, 4)), np.array([0.6, 0.4, 0.2, 0.3])[:parts, None]
    members = sparse.csr_array(np.eye(3)[items].T)
    found = integrated(outcome, members, state, np.zeros((parts, 3)), np.tile(sds, 3))

    shifts, values = outcome.by_part @ (sds * rng.standard_normal((parts, size))), []
    for row, votes in enumerate(counts):
        many = outcome._replace(counts=np.repeat(votes[:, None], size, axis=1).astype(float))
        values.append(many.row_terms(state[:, row, None] + shifts)[0])
    expected = logsumexp(members @ np.array(values), axis=1) - np.log(size)
    np.testing.assert_allclose(found, expected, atol=tolerance)


def test_scores_match_refits_without_the_item():
    simulation = sw.simulate_ratings(60, brands=5, votes=10, spread_sd=0.3, seed=3)
    alone = pl.when(pl.col("id") == "item-1").then(pl.lit("Its own")).otherwise("brand")
    data = simulation.data.with_columns(brand=alone)
    options = {"counts": simulation.options["counts"], "id": "id", "groups": ["brand"]}
    scores = sw.fit_ratings(data, **options).left_out["log_density"]
    for item in range(5):
        refit = sw.fit_ratings(data.filter(pl.int_range(60) != item), **options)
        rows, draws = refit.new_rows(data[item])[0], np.tile(np.arange(1000), 40)
        shares = refit.shares_of(rows, draws).of_rows(slice(None))[:, 0].T.astype(float)
        votes = data.select(options["counts"]).row(item)
        chances = stats.multinomial.pmf(votes, sum(votes), shares / shares.sum(axis=1)[:, None])
        assert scores[item] == pytest.approx(np.log(chances.mean()), abs=0.12)
