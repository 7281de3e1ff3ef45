"""Whole-range answers, on a catalogue built so that each has a known value."""

from datetime import date

import numpy as np
import polars as pl
import pytest

import shelfwise as sw

ROWS = 900
PREMIUMS = {"Ash": -0.3, "Elm": 0.0, "Oak": 0.3}
OPTIONS = {
    "price": "price",
    "id": "id",
    "size": "size",
    "attributes": "finish",
    "groups": "brand",
    "time": "year",
}


@pytest.fixture(scope="module")
def data():
    """Later items are larger, and prices rise 10% a year."""
    rng = np.random.default_rng(0)
    year, brand = rng.integers(5, size=ROWS), np.tile(list(PREMIUMS), ROWS // 3)
    size, gloss = rng.lognormal(3 + 0.3 * year, 0.6), rng.random(ROWS) < 0.3
    log_price = 0.7 * np.log(size) + np.tile(list(PREMIUMS.values()), ROWS // 3) + 0.2 * gloss
    log_price += year * np.log(1.1) + rng.normal(0, 0.1, ROWS) + np.eye(1, ROWS, 7)[0] * -1
    return pl.DataFrame(
        {
            "id": [f"A{row}" for row in range(ROWS)],
            "price": np.exp(log_price),
            "size": size,
            "finish": np.where(gloss, "gloss", "matt"),
            "brand": brand,
            "year": 2015 + year,
        }
    )


@pytest.fixture(scope="module")
def fit(data):
    return sw.fit_prices(data, **OPTIONS)


def assert_near(table, name, truth):
    """Within two half-widths of the 90% interval, which is 3.3 posterior sds."""
    reach = (table[f"{name}_high"] - table[f"{name}_low"]).to_numpy()
    assert np.all(np.abs(table[name].to_numpy() - truth) <= reach + 1e-9), table
    assert np.all(reach < 0.15 * (1 + np.abs(truth)))


def test_group_premiums(fit):
    assert fit.premiums["level"].to_list() == ["Oak", "Elm", "Ash"]
    assert_near(fit.premiums, "premium", np.expm1([0.3, 0, -0.3]))


def test_what_attributes_are_worth(fit):
    finish = fit.attributes.filter(attribute="finish")
    assert finish.select("value", "baseline").rows() == [("gloss", "matt")]
    assert_near(finish, "premium", np.expm1(0.2))
    size = fit.attributes.filter(attribute="size")
    assert_near(
        size,
        "premium",
        (size["value"].cast(float) / size["baseline"].cast(float)).to_numpy() ** 0.7 - 1,
    )


def test_the_index_is_adjusted_for_quality(fit):
    assert fit.price_index["period"].to_list() == ["2015", "2016", "2017", "2018", "2019"]
    assert_near(fit.price_index, "index", 100 * 1.1 ** np.arange(5))


def test_the_planted_bargain_comes_first(fit, data):
    result = fit.answer().to_dict()
    best = result["bargains"][0]
    assert best["id"] == "A7"
    item = data.row(7, named=True)
    worth = (
        item["size"] ** 0.7
        * 1.1 ** (item["year"] - 2015)
        * np.exp(0.2 * (item["finish"] == "gloss"))
    )
    assert best["gap"] == pytest.approx(item["price"] - worth, abs=0.05 * worth)
    assert result["mispriced"]["each_by_chance"] == pytest.approx(45)
    assert abs(result["mispriced"]["overpriced"] - 45) < 3 * np.sqrt(45)


def test_a_collection_is_found_by_its_ids(data, tmp_path):
    dear = data.with_columns(pl.col("price") * np.where(np.arange(ROWS) >= ROWS - 30, 1.2, 1))
    fit = sw.fit_prices(dear, linear=True, **OPTIONS)
    ids = [*data["id"].tail(30), "Z9"]
    export, bare = tmp_path / "export.csv", tmp_path / "bare.csv"
    pl.DataFrame({"Colour": "red", "Number": ids}).write_csv(export)
    bare.write_text("\n".join(ids).lower().replace("z9", "Z9"))
    for listing in (export, bare):
        found = fit.answer(collection=listing).to_dict()["collection"]
        assert (found["items"], found["not_found"]) == (30, ["Z9"])
        assert found["premium"]["median"] == pytest.approx(0.2, abs=3 * 1.2 * 0.1 / np.sqrt(30))


def test_the_backtest_sees_only_the_past(data):
    table = sw.fit_prices(data, linear=True, **OPTIONS).backtest()
    assert table["period"].to_list() == ["2017", "2018", "2019", "all"]
    by_hand = sw.fit_prices(data.filter(pl.col("year") < 2019), linear=True, **OPTIONS)
    last = by_hand.appraise(data.filter(year=2019))
    error = np.abs(np.log(last["price"] / last["fair_price"]).to_numpy()).mean()
    assert table.row(2)[1:3] == (last.height, pytest.approx(error))


def test_a_deflator_keeps_each_price_in_the_money_of_its_date(data):
    months = pl.date_range(date(2015, 1, 1), date(2021, 12, 1), "1mo", eager=True)
    index = pl.DataFrame({"month": months, "cpi": 1.1 ** (np.arange(84) / 12)})
    gap = index.filter(pl.col("month") != date(2017, 1, 1))
    fit = sw.fit_prices(data, deflator=gap, linear=True, **OPTIONS)
    assert_near(fit.price_index, "real_index", 100)
    np.testing.assert_allclose(
        fit.price_index["index"] / fit.price_index["real_index"], 1.1 ** np.arange(5)
    )
    assert fit.answer().values["reference_money"] == "2019-01"

    offers = pl.concat([data[0].drop("id")] * 2).with_columns(
        year=np.array([2016, 2021]), price=pl.col("price") * 1.1 ** np.array([0, 5])
    )
    early, late = fit.appraise(offers).iter_rows(named=True)
    assert late["fair_price"] / early["fair_price"] == pytest.approx(1.1**5, rel=0.04)
    assert late["percentile"] == pytest.approx(early["percentile"], abs=0.1)


def test_curves_and_spreads_are_learnt():
    rng = np.random.default_rng(0)
    log_size = rng.uniform(0, 4, 1500)
    log_price = np.sin(2 * log_size) + rng.normal(0, 0.05 * np.exp(log_size / 3))
    fit = sw.fit_prices(
        pl.DataFrame({"p": np.exp(log_price), "s": np.exp(log_size)}), price="p", size="s"
    )
    at = np.array([0.5, 2, 3.5])
    found = np.log(
        fit.appraise(pl.DataFrame({"s": np.exp(at)})).select("^fair_price.*$").to_numpy()
    )
    np.testing.assert_allclose(found[:, 0], np.sin(2 * at), atol=0.1)
    np.testing.assert_allclose(found[:, 2] - found[:, 0], 1.645 * 0.05 * np.exp(at / 3), rtol=0.25)
