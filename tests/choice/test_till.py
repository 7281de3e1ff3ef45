from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from shelfwise.choice.fit import fit_choices
from shelfwise.choice.options import ChoiceOptions
from shelfwise.choice.panel import read_panel
from shelfwise.choice.simulate import simulate_choices
from shelfwise.errors import InputError

RECEIPTS = pl.DataFrame(
    [
        ("a", "North", 1, "Tea"),
        ("a", "North", 2, "Cola"),
        ("a", "North", 2, "Tea"),
        ("a", "South", 3, "Cola"),
        ("b", "South", 1, "Cola"),
        ("b", "North", 2, "Tea"),
    ],
    schema=["card", "store", "week", "item"],
    orient="row",
)
PRICES = pl.DataFrame(
    [
        (store, week, item, base + week / 10 + extra)
        for store, extra in (("North", 0), ("South", 0.05))
        for week in (1, 2, 3)
        for item, base in (("Tea", 1), ("Cola", 2))
    ],
    schema=["store", "week", "item", "price"],
    orient="row",
)


def read(receipts=RECEIPTS, prices=PRICES, **options):
    given = {"household": "card", "choice": "item", "trip": "week", "shelf_prices": prices}
    return read_panel(receipts, ChoiceOptions(**given | options))


def test_receipts_find_their_shelves():
    panel = read()
    assert panel.prices[:, 0] == pytest.approx([1.1, 1.2, 1.2, 1.35, 1.15, 1.2])
    assert panel.prices[:, 1] == pytest.approx(panel.prices[:, 0] + 1)
    assert "by 'store' and 'week'" in " ".join(panel.table.notes)


def test_lines_of_one_receipt_are_choices_with_one_past():
    for receipts in RECEIPTS, RECEIPTS.reverse():
        panel = read(receipts)
        assert panel.bought[:4].tolist() == [0, 1, 0, 1]
        assert panel.previous[:4].astype(int).tolist() == [[0, 0], [1, 0], [1, 0], [1, 1]]
    memory = read(price_response="reference", memory=0.5)
    regular = np.median(memory.prices[:, 0])
    second = (regular + 1.1) / 2
    assert memory.remembered[0][:4, 0] == pytest.approx([regular, second, second, second / 2 + 0.6])


def test_wide_and_till_copies_give_the_same_draws():
    panel = simulate_choices(60, 6, 3)
    data = panel.data.with_columns(store="S" + pl.col("household").cast(str))
    wide = fit_choices(data, **panel.options)
    receipts = data.select("household", "store", "trip", "choice").sample(fraction=1, shuffle=True)
    by_column = data.drop("household", "choice")
    by_row = by_column.unpivot(index=["store", "trip"], variable_name="choice", value_name="price")
    for prices in by_column, by_row.with_columns(pl.col("choice").str.strip_prefix("price_")):
        till = fit_choices(receipts, **panel.options, shelf_prices=prices)
        assert_array_equal(till.posterior.draws, wide.posterior.draws)
        assert till.products.equals(wide.products)
        assert till.rows_used == wide.rows_used


def test_purchases_with_no_price_are_reported():
    extra = [("b", "East", 3, "Cola"), ("b", "North", 4, "Bread"), ("b", "North", 0, "Bread")]
    receipts = pl.concat([RECEIPTS, pl.DataFrame(extra, RECEIPTS.schema, orient="row")])
    panel = read(receipts)
    assert panel.table.dropped.filter(reason="no shelf price")["row"].to_list() == [7, 8, 9]
    assert "(3 of 9, the first in row 7) are left out. None was found for 'Bread'" in " ".join(
        panel.table.notes
    )
    assert_array_equal(panel.fitted, read().fitted)


def test_gaps_in_the_price_list_are_reported():
    panel = read(prices=PRICES.remove(store="South", week=3, item="Tea"))
    assert np.argwhere(~panel.available).tolist() == [[3, 0]]
    assert "some product has no row" in " ".join(panel.table.notes)


def test_keys_may_be_named_and_spelt_differently():
    def monday(week):
        return date(2024, 1, 15) + timedelta(weeks=week)

    expected = read().prices
    shouted = PRICES.with_columns(pl.col("store", "item").str.to_uppercase())
    assert_array_equal(read(prices=shouted).prices, expected)
    renamed = PRICES.rename({"store": "shop", "item": "sku"})
    assert_array_equal(
        read(prices=renamed, match=["store=shop", "week"], product="sku").prices, expected
    )
    prices = PRICES.with_columns(week=pl.Series([f"{monday(n):%d %b %Y}" for n in PRICES["week"]]))
    for days, options in (0, {}), (6, {"week_start": "week"}):
        dates = [str(monday(week) + timedelta(days)) for week in RECEIPTS["week"]]
        panel = read(RECEIPTS.with_columns(week=pl.Series(dates)), prices, **options)
        assert_array_equal(panel.prices, expected)


@pytest.mark.parametrize(
    ("receipts", "prices", "message"),
    [
        (RECEIPTS, None, "--shelf-prices"),
        (PRICES.with_columns(card="store", units=40), PRICES, "as sales totals would"),
        (RECEIPTS, PRICES.with_columns(week=pl.date(2024, 1, "week")), "one holds dates"),
        (RECEIPTS.with_columns(price=1.0), None, "receipts or sales totals alone"),
        (RECEIPTS, PRICES.rename({"store": "shop"}), "row 7.*priced a second time"),
        (RECEIPTS, PRICES.rename({"store": "shop", "week": "w"}), "share no column"),
        (RECEIPTS, PRICES.rename({"item": "sku"}), "--product"),
        (RECEIPTS, PRICES.with_columns(pl.col("week") + 10), "No purchase.*finds its price"),
        (RECEIPTS, PRICES.with_columns(pl.col("store") + "!"), "No value of 'store'"),
        (RECEIPTS, PRICES.with_columns(pl.col("price") - 1.2), "row 1.*negative"),
        (
            RECEIPTS.with_columns(brand="item"),
            PRICES.with_columns(brand="item"),
            "seems to describe the product",
        ),
    ],
)
def test_refusals(receipts, prices, message):
    with pytest.raises(InputError, match=message):
        read(receipts, prices)
