"""A small fit of each kind, whose names would do harm if they were taken for anything but text."""

import socket
import threading

import polars as pl
import pytest
import uvicorn

import shelfwise as sw
from shelfwise.app.routes import make_app
from shelfwise.app.serving import open_pages


@pytest.fixture(scope="session")
def awkward():
    return ["</script><img src=x onerror=alert(1)>", "[red]x", "=1+1", '日本茶 & "co" 50%']


@pytest.fixture(scope="session")
def saved(tmp_path_factory, awkward):
    """The path of each fit."""
    folder = tmp_path_factory.mktemp("fits")
    brands = {f"Brand {place}": name for place, name in enumerate(awkward, 1)}
    catalogue = sw.simulate_prices(120, 6, 4).data.with_columns(pl.col("brand").replace(brands))
    catalogue = catalogue.with_columns(line=pl.Series(["Plain", "De / luxe", None] * 40))
    prices = sw.fit_prices(
        catalogue,
        price="price",
        size="size",
        time="year",
        linear=True,
        currency="$",
        derive="large=size > 100",
        attributes=["premium", "large"],
        groups=["brand", "brand/line"],
    )

    votes = sw.simulate_ratings(40, 6, 4)
    ids = {f"item-{place}": name for place, name in enumerate(awkward, 1)}
    rated = votes.data.with_columns(pl.col("id").replace(ids))
    ratings = sw.fit_ratings(rated, **votes.options | {"linear": True})

    panel = sw.simulate_choices(80, 8, 4)
    products = dict(zip(sorted(set(panel.data["choice"])), awkward, strict=True))
    trips = panel.data.with_columns(pl.col("choice").replace(products))
    trips = trips.rename({f"price_{old}": f"price_{new}" for old, new in products.items()})
    choices = sw.fit_choices(trips, **panel.options)

    paths = {name: folder / f"{name}.nc" for name in ("price", "ratings", "promo")}
    for fit, path in zip((prices, ratings, choices), paths.values(), strict=True):
        fit.save(path)
    return paths


@pytest.fixture(scope="session")
def address(saved):
    """Of a server with all three."""
    settings = uvicorn.Config(make_app(open_pages(list(saved.values()))), log_level="warning")
    server = uvicorn.Server(settings)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()
