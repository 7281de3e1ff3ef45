import signal
import socket
import subprocess
import sys

import httpx
import polars as pl
import psutil
import pytest

import shelfwise as sw
from shelfwise.app.serving import open_pages

ITEM = {"size": 150, "premium": 1, "brand": "=1+1", "line": "De / luxe", "year": 2012, "price": 80}
DEAL = {"product": "=1+1", "depth": 15, "margin.=1+1": 40, "volume": 5000}


@pytest.fixture
def client(address):
    with httpx.Client(base_url=address, trust_env=False, timeout=240) as client:
        yield client


def result_of(client, name, scenario):
    return client.get(f"/api/fits/{name}", params=scenario).raise_for_status().json()["result"]


def test_a_promotion_is_the_librarys(client, saved, awkward):
    more = {"own": "[red]x", "margin.[red]x": 25, "funding": 30, "match": 50, "fixed_cost": 7}
    promotion = sw.Promotion(
        own=["=1+1", "[red]x"],
        margins={"=1+1": "40%", "[red]x": "25%"},
        cut={"=1+1": "15%"},
        volume=5000,
        retailer_funding=0.3,
        rival_match={awkward[0]: "50%", awkward[3]: "50%"},
        fixed_cost=7,
        confidence=0.9,
    )
    expected = sw.evaluate(promotion, sw.load(saved["promo"])).answer(brief=True).to_dict()
    assert result_of(client, "promo", DEAL | more | {"confidence": 90}) == expected
    one = result_of(client, "promo", DEAL | {"match": 100, "rival": "[red]x"})
    assert one["rival_match"] == {"[red]x": 1}


def test_an_appraisal_is_the_librarys(client, saved):
    expected = sw.load(saved["price"]).answer(pl.DataFrame([ITEM])).to_dict()
    result = result_of(client, "price", ITEM)
    for key in ("appraisals", "steps", "comparables"):
        assert result[key] == expected[key]
    assert result_of(client, "price", ITEM | {"price": ""})["appraisals"][0]["verdict"] is None


def test_an_item_is_described_by_the_files_own_columns(client):
    fields = {field["name"]: field for field in client.get("/api/fits").json()[0]["fields"]}
    assert list(fields) == list(ITEM)  # `large` follows from the size
    assert set(fields["line"]["choices"]) == {"", "Plain", "De / luxe", "(something else)"}
    start = {name: field["default"] for name, field in fields.items()}
    assert not any(
        "new to the fit" in note for note in result_of(client, "price", start)["warnings"]
    )


def test_the_ranking_is_searched_paged_and_compared(client, saved):
    fit = sw.load(saved["ratings"])
    order = fit.items.sort("rating", descending=True)["id"].to_list()
    assert [item["id"] for item in result_of(client, "ratings", {"page": 2})["items"]] == order[
        10:20
    ]
    assert result_of(client, "ratings", {"page": 99})["page"] == 4
    found = result_of(client, "ratings", {"search": "X [RED"})
    assert [item["id"] for item in found["items"]] == ["[red]x"]
    assert result_of(client, "ratings", {"search": "no such"})["found"] == 0
    (pair,) = result_of(client, "ratings", {"compare": [order[4], order[3]]})["versus"]
    assert pair["chance_better"] == fit.versus(order[3], order[4])["chance_better"].item()


@pytest.mark.parametrize(
    ("name", "scenario", "field", "message"),
    [
        ("promo", DEAL | {"depth": 100}, "depth", "99% or less"),
        ("promo", DEAL | {"depth": "nan"}, "depth", "Enter a number"),
        ("promo", DEAL | {"depth": [1, 2]}, "depth", "twice"),
        ("promo", DEAL | {"volume": "5,000"}, "volume", "no commas"),
        ("promo", DEAL | {"own": "[red]x"}, "margin.[red]x", "Enter a number"),
        ("promo", DEAL | {"own": "*"}, "own", "no product"),
        ("promo", DEAL | {"product": "[red]y"}, "product", "Did you mean"),
        ("promo", DEAL | {"rival": "=1+1", "match": 5}, "rival", "your own"),
        ("promo", DEAL | {"dept": 5}, "", "Did you mean 'depth'"),
        ("price", ITEM | {"size": 0}, "size", "above 0"),
        ("price", ITEM | {"price": -1}, "price", "above 0"),
        ("price", ITEM | {"year": 2912}, "year", "far outside"),
        ("price", ITEM | {"premium": "maybe"}, "premium", "not a number"),
        ("price", {}, "", "Describe the item"),
        ("ratings", {"compare": "nothing"}, "compare", "No rated item"),
        ("ratings", {"compare": ["item-5", "item-6", "item-7"]}, "compare", "two"),
        ("ratings", {"page": "x"}, "page", "Enter a number"),
    ],
)
def test_a_bad_value_is_answered_by_its_field(client, name, scenario, field, message):
    reply = client.get(f"/api/fits/{name}", params=scenario)
    assert reply.status_code == 422
    assert message in reply.json()["errors"][field]


def test_only_this_machines_names_and_the_given_fits_are_answered(client, saved):
    assert client.get("/api/fits", headers={"Host": "localhost:1"}).status_code == 200
    for path in ("/", "/api/fits", "/fits/price", "/app.js"):
        assert client.get(path, headers={"Host": "shop.example"}).status_code == 400
    for path in ("/api/fits/price.nc", f"/fits/{saved['price']}", "/docs", "/openapi.json"):
        assert client.get(path).status_code == 404


def test_fits_are_named_apart(saved, tmp_path):
    (tmp_path / "tea").mkdir()
    (tmp_path / "tea" / "fit.nc").symlink_to(saved["price"])
    pages = open_pages([tmp_path / "tea", tmp_path / "tea" / "fit.nc", saved["price"]], "€")
    assert list(pages) == ["tea", "tea-2", "price"]
    assert pages["tea"].fit.options.currency == "€"


def test_the_command_listens_on_loopback_until_ctrl_c(saved):
    command = [sys.executable, "-m", "shelfwise", "serve", saved["price"], "--port", "0"]
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().split()[1]
            page = httpx.get(address, follow_redirects=True, trust_env=False, timeout=60)
            hosts = {connection.laddr.ip for connection in server.net_connections()}
        finally:
            server.send_signal(signal.SIGINT)
        assert server.stderr.read() == "Stopped.\n"
    assert "Items like this item cost about $" in page.text
    assert (hosts, server.returncode) == ({"127.0.0.1"}, 130)


def test_the_command_explains_what_stops_it(shelfwise, saved, monkeypatch):
    assert "at least one" in shelfwise("serve", "--port", 0, status=2)
    assert "no file" in shelfwise("serve", "absent.nc", "--port", 0, status=2)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "another --port" in shelfwise("serve", saved["price"], "--port", port, status=2)
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    monkeypatch.delitem(sys.modules, "shelfwise.app.serving")
    assert "shelfwise[app]" in shelfwise("serve", saved["price"], status=2)
