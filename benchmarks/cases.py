"""What the benchmark fits, the most important first. All but the published ones use defaults."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

UNLABELLED = {"intercepts": False, "loyalty": False}
MODES = "TRAIN", "SM", "CAR"


@dataclass(frozen=True)
class Case:
    analysis: str  # price, ratings or choice
    load: Callable[[], tuple] | None = None  # the data and options; None for a published model

    @property
    def peers(self) -> list[str]:
        if self.load is None:
            return ["tuned", "published"]
        return ["nutpie", "bayesm"] if self.analysis == "choice" else ["nutpie"]

    def fit(self, **more):
        import shelfwise as sw

        fits = {"price": "fit_prices", "ratings": "fit_ratings", "choice": "fit_choices"}
        data, options = self.load()
        return getattr(sw, fits[self.analysis])(data, **options | more)


def shared(file: str) -> Path:
    if "SHELFWISE_DATA" not in os.environ:
        raise FileNotFoundError(f"Set SHELFWISE_DATA to the folder that holds {file}.")
    return Path(os.environ["SHELFWISE_DATA"], file)


def _file(analysis: str, file: str, **options) -> Case:
    return Case(analysis, lambda: (shared(file), options))


def _panel(file: str, **options) -> Case:
    return _file("choice", file, **{"household": "id", "choice": "choice"} | options)


def _lego(ratings: bool):
    from shelfwise.examples import lego, lego_price, lego_ratings

    options = lego.set_options("RRP$" if ratings else "RRP")
    options["groups"] = ["Theme", "Theme/Subtheme"]
    if ratings:
        return shared(f"lego/{lego_ratings.SETS}"), options | {"counts": lego_ratings.STARS}
    return shared(f"lego/{lego_price.SETS}"), options


def _simulated(simulator: str, *shape: int):
    import shelfwise as sw

    simulation = getattr(sw, simulator)(*shape)
    return simulation.data, simulation.options


def _crossed(brands: int, shops: int):
    """Every shop sells one item of every brand."""
    import numpy as np
    import polars as pl

    rng = np.random.default_rng(1)
    brand, shop = np.divmod(np.arange(brands * shops), shops)
    log_size = rng.normal(5, 0.8, len(brand))
    log_price = 0.8 * log_size + rng.normal(0, 0.2, len(brand))
    log_price += rng.normal(0, 0.3, brands)[brand] + rng.normal(0, 0.1, shops)[shop]
    columns = {"brand": brand, "shop": shop, "size": np.exp(log_size), "price": np.exp(log_price)}
    return pl.DataFrame(columns), {"price": "price", "size": "size", "groups": ["brand", "shop"]}


def _shoppers(households: int, trips: int, products: int) -> Case:
    return Case("choice", partial(_simulated, "simulate_choices", households, trips, products))


CASES = {
    "published-ratings": Case("ratings"),
    "published-choice": Case("choice"),
    "published-price": Case("price"),
    "margarine": _panel("margarine/margarine.csv", household="hhid", trip="trip"),
    "lego-price": Case("price", partial(_lego, ratings=False)),
    "lego-ratings": Case("ratings", partial(_lego, ratings=True)),
    "ames": _file(
        "price",
        "price/ames.csv.gz",
        price="SalePrice",
        size="Gr Liv Area",
        attributes=["Lot Area", "Overall Qual", "Overall Cond", "Year Built"],
        groups=["Neighborhood", "Bldg Type"],
        time="Yr Sold",
    ),
    "diamonds": _file(
        "price",
        "price/diamonds.csv.gz",
        price="price",
        size="carat",
        groups=["cut", "color", "clarity"],
    ),
    "seattle": _file(
        "price",
        "price/seattle.csv.gz",
        price="sale_price",
        size="tot_sf",
        attributes=["lot_sf", "bldg_grade", "baths", "age", "wfnt", "use_type"],
        groups=["area"],
        time="sale_date",
    ),
    "goodbooks": _file(
        "ratings",
        "ratings/goodbooks.csv.gz",
        counts=[f"ratings_{level}" for level in range(1, 6)],
        id="book_id",
        groups=["author_code"],
        attributes=["original_publication_year"],
    ),
    "insteval": _file(
        "ratings",
        "ratings/insteval.csv.gz",
        rating="y",
        id="d",
        rater="s",
        groups=["dept"],
        attributes=["service"],
    ),
    "50-products": _shoppers(300, 20, 50),
    "3-products": _shoppers(1000, 10, 3),
    "3-trips": _shoppers(2000, 3, 5),
    "100-trips": _shoppers(200, 100, 5),
    "few-large-groups": Case("price", partial(_simulated, "simulate_prices", 20_000, 5)),
    "many-tiny-groups": Case("price", partial(_simulated, "simulate_prices", 10_000, 5_000)),
    "fully-crossed": Case("price", partial(_crossed, 100, 100)),
    "cracker": _panel("choice/cracker.csv", attributes=["feat", "disp"]),
    "camera": _panel(
        "choice/camera.csv.gz",
        product="alt",
        trip="task",
        none=5,
        attributes=[
            *("canon", "sony", "nikon", "panasonic"),
            *("pixels", "zoom", "video", "swivel", "wifi"),
        ],
        **UNLABELLED,
    ),
    "electricity": _panel(
        "choice/electricity.csv",
        price="pf",
        attributes=["cl", "loc", "wk", "tod", "seas"],
        **UNLABELLED,
    ),
    "swissmetro": _panel(
        "choice/swissmetro.csv.gz",
        where="PURPOSE IN (1, 3) AND CHOICE != 0",
        codes=dict(enumerate(MODES, 1)),
        derive=[
            *(f"{mode}_cost={mode}_CO * (1 - GA) / 100.0" for mode in MODES[:2]),
            "CAR_cost=CAR_CO / 100.0",
            *(f"{mode}_time={mode}_TT / 100.0" for mode in MODES),
        ],
        price="cost",
        attributes="time",
        available="AV",
        loyalty=False,
    ),
    "yogurt": _panel("choice/yogurt.csv", attributes=["feat"]),
    "wine": _file(
        "ratings",
        "ratings/wine.csv",
        rating="rating",
        rater="judge",
        attributes=["temp", "contact"],
    ),
}
