import numpy as np
import polars as pl
import pytest
from monte_carlo import assert_same_distribution

import shelfwise as sw


@pytest.mark.parametrize("seed", [1, 2])
def test_shuffling_renaming_and_rescaling_change_nothing_beyond_chance(seed):
    panel, money = (
        sw.simulate_choices(120, 8, 3, seed=seed),
        10 ** np.random.default_rng(seed).uniform(-3, 3),
    )
    names = {"Alder": "z", "Birch": "y", "Cedar": "x"}
    disguised = panel.data.sample(fraction=1, shuffle=True, seed=seed).with_columns(
        pl.col("^price_.*$") * money,
        pl.col("choice").replace(names),
        pl.format("h{}", 999 - pl.col("household")).alias("household"),
    )
    disguised = disguised.rename({f"price_{old}": f"price_{new}" for old, new in names.items()})
    draws = []
    for data, unit in ((panel.data, 1), (disguised, money)):
        posterior = sw.fit_choices(data, **panel.options, draws=1000).posterior
        columns = posterior["price"] * unit, posterior["loyalty"], posterior["sd(price)"]
        draws.append(np.stack(columns, axis=1).reshape(4, -1, 3))
    assert_same_distribution(*draws)
