"""One small answer of each kind, with every optional part, and with awkward names throughout."""

import polars as pl
import pytest

import shelfwise as sw

NAMES = [
    "</script><img src=x onerror=alert(1)>",
    "[red]x",
    "=1+1",
    "日本茶",
    "<!--<script> \\ \"a\" 'b' {{ 1 }}",
    "constructor",
]
SIZE = 'size "net" <b>[g.]\\'


def _renamed(simulation):
    names = dict(zip((f"Brand {n}" for n in range(1, 7)), NAMES, strict=True))
    ids = dict(zip((f"item-{n}" for n in range(1, 7)), NAMES, strict=True))
    data = simulation.data.with_columns(pl.col("brand").replace(names), pl.col("id").replace(ids))
    return data.rename({"size": SIZE}), simulation.options | {"size": SIZE, "currency": "€"}


@pytest.fixture(scope="session")
def names():
    return NAMES


@pytest.fixture(scope="session")
def priced():
    data, options = _renamed(sw.simulate_prices(240, 6, 5))
    data = data.with_columns(
        price=pl.when(~pl.int_range(240).is_in([10, 11, 12, 20])).then("price")
    )
    return data, sw.fit_prices(data, **options)


@pytest.fixture(scope="session")
def rated():
    data, options = _renamed(sw.simulate_ratings(120, 6, 5))
    data = data.with_columns(cost=pl.col(SIZE) / 10 + pl.int_range(120) % 7)
    return data, sw.fit_ratings(data, **options | {"price": "cost", "linear": True})


@pytest.fixture(scope="session")
def chosen():
    panel = sw.simulate_choices(80, 8, 4)
    old = [name.removeprefix("price_") for name in panel.data.columns if name.startswith("price_")]
    names = dict(zip(old, NAMES, strict=False))
    data = panel.data.with_columns(pl.col("choice").replace(names))
    data = data.rename({f"price_{name}": f"price_{new}" for name, new in names.items()})
    return data, sw.fit_choices(data, **panel.options | {"currency": "€"})


@pytest.fixture(scope="session")
def answers(priced, rated, chosen):
    (catalogue, prices), (votes, ratings), (_, choices) = priced, rated, chosen
    plain = sw.fit_prices(catalogue, price="price", size=SIZE, linear=True)
    fits = {NAMES[0]: prices, NAMES[4]: plain}
    deal = sw.Promotion(
        own=(NAMES[3],), margins={NAMES[3]: "40%"}, cut={NAMES[3]: "15%"}, volume=1000
    )
    return {
        "range": prices.answer(collection=catalogue.head(9).select("id")).adding(
            comparison=sw.compare(fits), scales=sw.compare_scales(fits)
        ),
        "one price": prices.answer(catalogue.head(1)),
        "some prices": prices.answer(catalogue.head(20)),
        "ratings": ratings.answer(
            predict=votes.head(6),
            versus=NAMES,
            explain=NAMES[:1],
            collection=votes.head(9).select("id"),
            outside=votes.select("id", "true_rating"),
        ),
        "choice": choices.answer(at={NAMES[3]: "-10%"}, new_household=True),
        "promo": sw.evaluate(deal, choices).answer(),
    }
