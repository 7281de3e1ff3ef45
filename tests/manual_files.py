"""The files that the README and the manual name, simulated."""

from datetime import date, timedelta

import numpy as np
import polars as pl

import shelfwise as sw

THEMES = ["Castle", "City", "Farm", "Pirates", "Space", "Trains"]
STARS = ["One", "Two", "Three", "Four", "Five"]


def catalogue(simulation):
    """A simulated catalogue's columns, as the pages call them."""
    number = pl.int_range(pl.len()) + 1001
    theme = pl.col("brand").replace({f"Brand {n}": name for n, name in enumerate(THEMES, 1)})
    return simulation.data.select(
        Number=number,
        Theme=theme,
        Subtheme=(number % 3).replace_strict({0: "Classic", 1: "Junior", 2: "Expert"}),
        Pieces="size",
        Packaging=pl.col("premium").replace_strict({0: "Bag", 1: "Box"}),
        Year=pl.col("year") + 10,
    )


def price_files():
    simulation = sw.simulate_prices(150, len(THEMES), 5)
    sets = catalogue(simulation).with_columns(RRP=simulation.data["price"])
    new = (2001, "Space", "Expert", 400, "Box", 2024, 159.99)
    row = pl.int_range(pl.len())
    listed = pl.lit(date(2021, 1, 4)) + pl.duration(days=row)
    sales = sets.select(
        "Theme",
        "Pieces",
        pl.when(row % 3 != 1).then(pl.format("{} (1 unique)", 3 + row % 4)).alias("Minifigs"),
        listed.alias("Listed"),
        (listed + pl.duration(days=67 + 7 * row % 30)).alias("Sale date"),
        Price=pl.when(row == 1).then(pl.lit("TBD")).otherwise(pl.col("RRP").cast(pl.String)),
    )
    return {
        "sets.csv": sets,
        "sales.csv": sales,
        "new.csv": pl.DataFrame([new], sets.columns, orient="row"),
        "mine.csv": sets.select("Number").head(8),
    }


def ratings_files():
    simulation = sw.simulate_ratings(60, len(THEMES), 5, votes=8)
    counts = simulation.data.select(simulation.options["counts"])
    votes = catalogue(simulation).drop("Subtheme", "Packaging")
    votes = votes.hstack(counts.rename(dict(zip(counts.columns, STARS, strict=True))))
    rng = np.random.default_rng(1)
    item, star = np.divmod(rng.permutation(np.arange(300).repeat(counts.to_numpy().ravel())), 5)
    reviews = votes[item[:300]].select(
        Product="Number", Brand="Theme", User=rng.integers(1, 30, 300), Stars=star[:300] + 1
    )
    critics = (2 * simulation.data["true_rating"] + rng.normal(0, 0.5, 60)).round(1)
    return {
        "votes.csv": votes,
        "reviews.csv": reviews,
        "critics.csv": votes.select("Number", Score=critics),
    }


def choice_files():
    products = ["Acme", "Birch", "Cedar"]
    panel = sw.simulate_choices(80, 8, 3).data
    panel.columns = ["Shopper", "Trip", "Bought", *(f"price_{name}" for name in products)]
    panel = panel.with_columns(pl.col("Bought").replace("Alder", "Acme"))
    long = panel.unpivot(index=panel.columns[:3], variable_name="Brand", value_name="price")
    long = long.with_columns(pl.col("Brand").str.strip_prefix("price_")).sort("Shopper", "Trip")
    monday = pl.lit(date(2024, 1, 1)) + pl.duration(weeks=pl.col("Trip") - 1)
    store = pl.format("S{}", "Shopper")  # the simulator gives each shopper a shelf of their own
    return {
        "panel.csv": panel,
        "shelves.csv": long.select(
            "Shopper",
            "Trip",
            "Brand",
            Bought=(pl.col("Bought") == pl.col("Brand")).cast(int),
            price="price",
            display=np.random.default_rng(1).binomial(1, 0.2, long.height),
        ),
        "receipts.csv": panel.select(
            Card="Shopper", Store=store, Date=monday + timedelta(days=2), Item="Bought"
        ),
        "list.csv": long.select(Store=store, Week=monday, Item="Brand", price="price"),
    }


def simulate():
    return price_files() | ratings_files() | choice_files()
