"""Held-out accuracy, coverage and time of the default price model, beside LightGBM.

Needs SHELFWISE_DATA. Lego predicts 2019, 2020 and 2021 from the years before each; the others hold
out every fifth row. The exit status is 1 if a target is missed.
"""

import argparse
import os
import sys
import time
from pathlib import Path

import lightgbm
import numpy as np
import polars as pl

import shelfwise as sw
from shelfwise.examples.lego import YEAR, set_options

CATALOGUES = {
    "lego": {
        "file": "lego/brickset_19800101_20210922.csv.gz",
        "price": "RRP$",
        "size": "Pieces",
        "attributes": ["figures", "Packaging", "Availability"],
        "groups": ["Theme", "Theme/Subtheme"],
        "time": YEAR,
    },
    "ames": {
        "file": "price/ames.csv.gz",
        "price": "SalePrice",
        "size": "Gr Liv Area",
        "attributes": ["Lot Area", "Overall Qual", "Overall Cond", "Year Built"],
        "groups": ["Neighborhood", "Bldg Type"],
        "time": "Yr Sold",
    },
    "diamonds": {
        "file": "price/diamonds.csv.gz",
        "price": "price",
        "size": "carat",
        "attributes": [],
        "groups": ["cut", "color", "clarity", "color/clarity"],
    },
    "seattle": {
        "file": "price/seattle.csv.gz",
        "price": "sale_price",
        "size": "tot_sf",
        "attributes": ["lot_sf", "bldg_grade", "baths", "age", "wfnt", "use_type"],
        "groups": ["area"],
        "time": "sale_date",
    },
}
MOST_ERROR = {
    "lego": lambda peer: 0.195,
    "ames": lambda peer: peer,
    "diamonds": lambda peer: 1.05 * peer,
    "seattle": lambda peer: 1.05 * peer,
}


def splits(name: str, path: Path):
    data = pl.read_csv(path, infer_schema_length=None, try_parse_dates=name == "seattle")
    if name == "lego":
        figures = pl.col("Minifigs").str.extract(r"^(\d+)").cast(int).fill_null(0)
        data = data.filter(pl.sql_expr(set_options("RRP$")["where"])).with_columns(figures=figures)
        year = pl.col(YEAR)
        return [
            (data.filter(year < next_), data.filter(year == next_)) for next_ in (2019, 2020, 2021)
        ]
    held_out = np.arange(1, len(data) + 1) % 5 == 0
    return [(data.filter(~held_out), data.filter(held_out))]


def boosted(train: pl.DataFrame, test: pl.DataFrame, options: dict) -> np.ndarray:
    """Rounds are chosen by early stopping on a quarter of the rows, and then it is refitted."""
    groups = {part for group in options["groups"] for part in group.split("/")}
    names = [
        options["size"],
        *options["attributes"],
        *sorted(groups),
        *filter(None, [options.get("time")]),
    ]
    both = pl.concat([train, test]).select(names)
    labels = [name for name in names if name in groups or both[name].dtype == pl.String]
    both = both.with_columns(pl.col(labels).cast(pl.String).fill_null("").rank("dense"))
    x, new = np.split(both.select(pl.all().to_physical().cast(float)).to_numpy(), [len(train)])
    y, checks = np.log(train[options["price"]].to_numpy()), np.arange(len(train)) % 4 == 0

    def rows(which) -> lightgbm.Dataset:
        return lightgbm.Dataset(
            x[which], y[which], categorical_feature=[names.index(n) for n in labels]
        )

    settings = {"learning_rate": 0.03, "num_leaves": 31, "min_data_in_leaf": 10, "verbose": -1}
    stop = lightgbm.early_stopping(100, verbose=False)
    trial = lightgbm.train(settings, rows(~checks), 10_000, [rows(checks)], callbacks=[stop])
    return lightgbm.train(settings, rows(slice(None)), trial.best_iteration).predict(new)


def measure(name: str) -> list[str]:
    options = dict(CATALOGUES[name])
    path = Path(os.environ["SHELFWISE_DATA"], options.pop("file"))
    parts, ours, theirs, misses = [], 0.0, 0.0, []
    for train, test in splits(name, path):
        start = time.perf_counter()
        fit = sw.fit_prices(train, **options)
        appraisals = fit.appraise(test)
        middle = time.perf_counter()
        peer = boosted(train, test, options)
        ours, theirs = ours + middle - start, theirs + time.perf_counter() - middle
        parts.append(appraisals.with_columns(peer=peer, size=test[options["size"]]))
        misses += [] if fit.converged else [f"{name}: did not converge"]

    table = pl.concat(parts)
    log_price, size = np.log(table["price"].to_numpy()), table["size"].to_numpy()
    error = np.abs(log_price - np.log(table["fair_price"].to_numpy())).mean()
    peer_error = np.abs(log_price - table["peer"].to_numpy()).mean()
    inside = table["price"].is_between(table["fair_price_low"], table["fair_price_high"]).to_numpy()
    fifth = np.searchsorted(np.quantile(size, [0.2, 0.4, 0.6, 0.8]), size)
    fifths = np.bincount(fifth, inside) / np.bincount(fifth)
    print(
        f"| {name} | {error:.4f} | {peer_error:.4f} | {inside.mean():.1%} "
        f"| {fifths.min():.0%} to {fifths.max():.0%} | {ours:.1f} | {theirs:.1f} "
        f"| {ours / theirs:.1f}× |",
        flush=True,
    )
    targets = {
        "error": error <= MOST_ERROR[name](peer_error),
        "coverage": 0.87 <= inside.mean() <= 0.93,
        "coverage by size": fifths.min() >= 0.8 and fifths.max() <= 0.97,
    }
    return misses + [
        f"{name}: misses its target for {what}" for what, met in targets.items() if not met
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--catalogues", nargs="+", choices=list(CATALOGUES), default=list(CATALOGUES)
    )
    catalogues = parser.parse_args().catalogues
    warm_up = sw.simulate_prices(300)
    sw.fit_prices(warm_up.data, **warm_up.options)  # compiles, if the cache is cold
    print(
        "| Data | Error | LightGBM's | Coverage | By fifth of size | Seconds | LightGBM's | Ratio |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    misses = [miss for name in catalogues for miss in measure(name)]
    print("\n".join(misses) or "\nEvery target is met.")
    return bool(misses)


if __name__ == "__main__":
    sys.exit(main())
