"""How well five votes predict the mean of an item's other votes, and how long whole fits take.

    SHELFWISE_DATA=FOLDER python benchmarks/ratings_accuracy.py [--whole] [lego goodbooks insteval]

Each item with 15 votes or more keeps five at random, and the others keep all of theirs.
"""

import argparse
import os
import time
from pathlib import Path

import numpy as np
import polars as pl

import shelfwise as sw
from shelfwise.examples.lego import set_options
from shelfwise.examples.lego_ratings import SETS, STARS

LEAST, KEPT = 15, 5
LEVELS = np.arange(1, 6)


def load(name):
    folder = Path(os.environ["SHELFWISE_DATA"])
    if name == "lego":
        sets = pl.read_csv(folder / "lego" / SETS, infer_schema_length=None)
        groups = ["Theme", "Theme/Subtheme"]
        return sets, {"counts": STARS, "groups": groups, **set_options("RRP$")}
    data = pl.read_csv(folder / "ratings" / f"{name}.csv.gz", infer_schema_length=None)
    if name == "goodbooks":
        return data, {
            "counts": [f"ratings_{level}" for level in LEVELS],
            "id": "book_id",
            "groups": ["author_code"],
            "attributes": ["original_publication_year"],
        }
    return data, {
        "rating": "y",
        "id": "d",
        "rater": "s",
        "groups": ["dept"],
        "attributes": ["service"],
    }


def thin(data, options, rng):
    """The data to fit; and by id, the number (`others`) and mean (`truth`) of votes held out."""
    item = pl.col(options["id"]).cast(pl.String).alias("id")
    if "rating" in options:
        turn = pl.int_range(pl.len()).shuffle(seed=rng.integers(2**31)).over(options["id"])
        hidden = data.select((pl.len().over(options["id"]) >= LEAST) & (turn >= KEPT)).to_series()
        held = data.filter(hidden).group_by(item)
        return data.filter(~hidden), held.agg(others=pl.len(), truth=pl.mean(options["rating"]))
    counts = data.select(options["counts"]).fill_null(0).to_numpy().astype(int)
    kept = np.array(
        [
            rng.multivariate_hypergeometric(row, KEPT) if row.sum() >= LEAST else row
            for row in counts
        ]
    )
    others = (counts - kept).sum(axis=1)
    held = data.select(item, others=others, truth=(counts - kept) @ LEVELS / np.maximum(others, 1))
    thinned = data.with_columns(**dict(zip(options["counts"], kept.T, strict=True)))
    return thinned, held.filter(pl.col("others") > 0)


def accuracy(name, seed):
    rng, (data, options) = np.random.default_rng(seed), load(name)
    thinned, held = thin(data, options, rng)
    fit = sw.fit_ratings(thinned, **options)
    items = fit.items.with_row_index().join(held, on="id", maintain_order="left")
    truth, observed = items["truth"].to_numpy(), items["observed"].to_numpy()

    def error(predicted):
        return np.mean((predicted - truth) ** 2)

    # The Bayesian average is given its best prior weight, which no user could know.
    usual = fit.items["observed"].mean()
    weights = np.geomspace(0.1, 200, 200)
    average = min(error((KEPT * observed + w * usual) / (KEPT + w)) for w in weights)
    draws = fit.rating_draws[items["index"]]
    luck = (items["spread"] / items["others"].sqrt()).to_numpy()[:, None]
    low, high = np.quantile(draws + luck * rng.standard_normal(draws.shape), [0.05, 0.95], axis=1)
    ours = error(items["rating"].to_numpy())
    print(
        f"{name}: {items.height:,} items. Squared error: raw mean {error(observed):.4f}, Bayesian "
        f"average {average:.4f}, ours {ours:.4f} ({1 - ours / average:.1%} less). 90% intervals "
        f"cover {np.mean((low <= truth) & (truth <= high)):.1%}. Converged: {fit.converged}, "
        f"in {fit.posterior.cpu_seconds:.0f} CPU seconds."
    )


def whole(name, seed):
    data, options = load(name)
    start, cpu = time.perf_counter(), time.process_time()
    fit = sw.fit_ratings(data, seed=seed, **options)
    answer = fit.answer()
    print(
        f"{name}: {time.perf_counter() - start:.0f} s, {time.process_time() - cpu:.0f} CPU seconds "
        f"with all answers; {answer.values['misfits']} misfits; {fit.posterior.diagnostics()}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", default=["lego", "goodbooks", "insteval"])
    parser.add_argument("--whole", action="store_true", help="time a fit of all the votes")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    for name in arguments.names:
        (whole if arguments.whole else accuracy)(name, arguments.seed)
