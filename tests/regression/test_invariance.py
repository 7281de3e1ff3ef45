"""Shuffling rows, renaming labels and rescaling units change no answer beyond Monte Carlo error."""

import numpy as np
import polars as pl
import pytest
from monte_carlo import assert_same_distribution

import shelfwise as sw

KINDS = {
    "price": (sw.simulate_prices, sw.fit_prices, "appraisals", "fair_price"),
    "ratings": (sw.simulate_ratings, sw.fit_ratings, "items", "rating"),
}


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("kind", KINDS)
def test_answers_survive_a_disguise(kind, seed):
    simulate, fit, table, column = KINDS[kind]
    simulation, rng = simulate(150, 8, 4, seed=seed), np.random.default_rng(seed)
    data = simulation.data.with_columns(finish=rng.choice(["gloss", "matt", "silk"], 150))
    options = simulation.options | {"attributes": ["premium", "finish"], "draws": 1000}
    money = 10 ** rng.uniform(-3, 3) if kind == "price" else 1
    disguised = data.sample(fraction=1, shuffle=True, seed=seed).with_columns(
        pl.col("brand", "finish").str.reverse(),
        pl.col("size") * 10 ** rng.uniform(-3, 3),
        pl.col("^price$") * money,
    )
    one, other = fit(data, **options), fit(disguised, **options)

    names = ["log(size)", "premium", "sd(brand)"]
    draws = [
        np.stack([f.posterior[name].reshape(4, -1) for name in names], axis=2) for f in (one, other)
    ]
    assert_same_distribution(*draws)
    both = getattr(one, table).join(getattr(other, table), on="id")
    sd = (both[f"{column}_high"] - both[f"{column}_low"]) / 3.29
    # Each is a median of at least 400 effective draws, and 150 are compared.
    error = np.sqrt(2) * 1.25 / np.sqrt(400)
    assert ((both[column] - both[f"{column}_right"] / money).abs() / sd).max() < 4 * error
