import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from shelfwise.choice import limits
from shelfwise.choice.fit import fit_choices
from shelfwise.choice.options import ChoiceOptions
from shelfwise.choice.panel import read_panel
from shelfwise.choice.simulate import simulate_choices
from shelfwise.errors import InputError

WIDE = pl.DataFrame(
    {
        "household": ["a", "a", "a", "b", "b"],
        "trip": [1, 2, 3, 1, 2],
        "choice": ["Tea", "Cola", "Tea", "Iced Tea", "Cola"],
        "price_Tea": [1.0, 1.1, 1.2, 1.3, 1.4],
        "price_Cola": [2.0, 2.1, 2.2, 2.3, 2.4],
        "price_Iced Tea": [3.0, 3.1, 3.2, 3.3, 3.4],
    }
)
PRODUCTS = ["Tea", "Cola", "Iced Tea"]


def lengthen(wide):
    return (
        wide.unpivot(
            index=["household", "trip", "choice"], variable_name="brand", value_name="price"
        )
        .with_columns(pl.col("brand").str.strip_prefix("price_"))
        .with_columns(choice=(pl.col("choice") == pl.col("brand")).cast(int))
        .sort("household", "trip", maintain_order=True)
    )


LONG = lengthen(WIDE)


def read(data, **options):
    given = {"household": "household", "choice": "choice", "trip": "trip"}
    if "brand" in data.columns:
        given["product"] = "brand"
    return read_panel(data, ChoiceOptions(**given | options))


def changed(data, row, column, value):
    """With one cell replaced. Rows count from 1, as they do in messages."""
    values = data[column].to_list()
    values[row - 1] = value
    return data.with_columns(pl.Series(column, values, dtype=data[column].dtype))


def stocked(flags):
    return WIDE.with_columns(stock_Tea=1, stock_Cola=pl.Series(flags), **{"stock_Iced Tea": 1})


def assert_same(one, other):
    for field in "products", "household", "trip", "bought", "previous", "fitted":
        assert_array_equal(getattr(one, field), getattr(other, field), field)
    assert_array_equal(one.prices, other.prices)


def test_a_wide_panel():
    panel = read(WIDE, holdout="last")
    assert panel.products == PRODUCTS
    assert panel.bought.tolist() == [0, 1, 0, 2, 1]
    assert np.argwhere(panel.previous).tolist() == [[1, 0], [2, 1], [4, 2]]
    assert panel.fitted.tolist() == [False, True, False, False, True]
    first = "a household's first trip"
    assert panel.table.dropped.rows() == [(1, first), (3, "held out"), (4, first)]
    assert read(WIDE, loyalty=False).fitted.all()
    assert read(WIDE, loyalty=False, skip_first_trips=True).fitted.sum() == 3


@pytest.mark.parametrize(
    "form", ["price.{}", "{} Price", "PRICE{}", "{}_price", "Price ({})", " price - {} "]
)
def test_forms_of_a_stem(form):
    names = {f"price_{name}": form.format(name.lower().replace(" ", "_")) for name in PRODUCTS}
    assert_same(read(WIDE.rename(names)), read(WIDE))


def test_codes_match_by_name_and_never_by_position():
    coded = WIDE.with_columns(choice=pl.Series([1, 2, 1, 11, 2]))
    panel = read(
        coded.rename({"price_Tea": "price2", "price_Cola": "price11", "price_Iced Tea": "price1"})
    )
    assert panel.prices[np.arange(5), panel.bought].tolist() == [3.0, 1.1, 3.2, 2.3, 1.4]
    with pytest.raises(InputError, match=r"row 1.*never matched to columns by position"):
        read(coded)


def test_trips_are_ordered_by_number_or_date_or_else_by_the_file():
    assert_same(read(WIDE[[4, 2, 0, 3, 1]]), read(WIDE))
    dates = ["2021-12-30", "2022-01-02", "2022-02-01", "2020-05-05", "2021-01-01"]
    assert_same(read(WIDE.with_columns(trip=pl.Series(dates)).reverse()), read(WIDE))
    assert_same(read(WIDE[[3, 0, 1, 4, 2]].drop("trip"), trip=None), read(WIDE))
    assert_same(read(LONG.drop("trip"), trip=None), read(WIDE))


def test_wide_and_long_give_the_same_draws():
    panel = simulate_choices(60, 6, 3)
    wide = fit_choices(panel.data, **panel.options, holdout="last")
    long = fit_choices(lengthen(panel.data), **panel.options, product="brand", holdout="last")
    assert_array_equal(long.posterior.draws, wide.posterior.draws)
    assert long.scores().equals(wide.scores())
    assert long.rows_used == 3 * wide.rows_used


@pytest.mark.parametrize("data", [WIDE, LONG], ids=["wide", "long"])
def test_the_last_purchase_is_known_even_if_where_removes_it(data):
    panel = read(data, where="NOT (household = 'a' AND trip = 1)")
    assert (
        panel.previous[0].argmax(),
        panel.previous[0].sum(),
        panel.trip[0],
        panel.fitted[0],
    ) == (0, 1, 2, True)


def test_where_can_remove_a_product_or_a_bad_row():
    panel = read(LONG, where="brand != 'Iced Tea'")
    assert panel.products == ["Tea", "Cola"]
    assert (panel.previous[-1].any(), panel.fitted[-1]) == (False, True)
    assert panel.table.dropped.filter(reason="--where excludes the product bought").height == 2
    assert len(read(changed(WIDE, 3, "price_Tea", -1), where="price_Tea > 0").bought) == 4


def test_three_ways_to_say_that_a_product_was_off_the_shelf():
    blank = read(changed(WIDE, 3, "price_Cola", None))
    assert np.argwhere(~blank.available).tolist() == [[2, 1]]
    assert "not on the shelf" in blank.table.notes[0]
    assert_same(read(stocked(["yes", "yes", "no", "yes", "yes"]), available="stock"), blank)
    assert_same(read(LONG.remove(household="a", trip=3, brand="Cola")), blank)


def test_rows_without_a_household_or_choice_are_reported():
    data = changed(changed(WIDE, 2, "choice", None), 1, "household", None)
    dropped = read(data, loyalty=False).table.dropped
    assert dropped.rows() == [(1, "no household"), (2, "no choice")]


@pytest.mark.parametrize(
    ("data", "note"),
    [
        (WIDE.with_columns(feat_Tea=0, feat_Cola=1), "not in the model: 'feat'"),
        (LONG.with_columns(feat=pl.int_range(15) % 2, age=40), "not in the model: 'feat'."),
        (WIDE.with_columns(price_Milk=1.0), "matches them: 'price_Milk'"),
        (lengthen(WIDE.with_columns(price_Milk=1.0)), "matches them: 'Milk'"),
        (WIDE.with_columns(price_Cola=2.0), "The price of 'Cola' never varies"),
        (changed(WIDE, 2, "price_Tea", 0), "the first in row 2"),
        (changed(WIDE, 4, "price_Cola", 230), "row 4, column 'price_Cola'"),
    ],
)
def test_notes(data, note):
    panel = read(data)
    assert panel.products == PRODUCTS
    assert [note in written for written in panel.table.notes] == [True]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (WIDE, {"household": "houshold"}, "Did you mean 'household'"),
        (WIDE, {"price": "cost"}, "the file has 'price'"),
        (WIDE, {"attributes": "feat"}, "no column of 'feat' for 'Tea'"),
        (WIDE, {"where": "trip > 9"}, "no purchases"),
        (WIDE, {"where": "choice = 'Tea'"}, "at least two products"),
        (WIDE, {"where": "trip = 1"}, "--no-loyalty"),
        (WIDE, {"where": "trip < 3", "holdout": "last"}, "nothing to hold out"),
        (WIDE.with_columns(Cola_price=1), {}, "could each hold"),
        (WIDE[:, :3].with_columns(price=1), {}, "receipts"),
        (changed(WIDE, 3, "choice", "Coke"), {}, "row 3.*names no product"),
        (changed(WIDE, 3, "trip", None), {}, "row 3.*no place in the order"),
        (changed(WIDE, 2, "price_Cola", None), {}, "row 2.*blank for the product bought"),
        (changed(WIDE, 4, "price_Cola", -1), {}, "row 4.*price_Cola.*negative"),
        (stocked([1, 0, 1, 1, 1]), {"available": "stock"}, "row 2.*not available"),
        (stocked([1, 1, None, 1, 1]), {"available": "stock"}, "row 3.*blank"),
        (stocked([1, 1, None, 1, 1]), {"attributes": "stock"}, "row 3.*blank"),
        (LONG.with_columns(size=pl.lit("S")), {"attributes": "size"}, "always 'S'"),
        (LONG.with_columns(choice=pl.int_range(15)), {}, "units sold.*sales totals"),
        (WIDE, {"none": "Tee"}, "Did you mean 'Tea'"),
        (WIDE, {"match": "store"}, "--shelf-prices"),
        (LONG.filter(choice=1), {}, "receipts"),
        (changed(LONG, 5, "choice", 0), {}, "row 4.*no product is chosen"),
        (changed(LONG, 6, "choice", 1), {}, "row 5.*several choices"),
        (changed(LONG, 6, "brand", "Tea"), {}, "row 6.*listed twice"),
        (changed(LONG, 6, "brand", None), {}, "row 6.*blank"),
        (LONG[:-1], {"trip": None}, "--trip"),
    ],
)
def test_refusals(data, options, message):
    with pytest.raises(InputError, match=message):
        read(data, **options)


def test_limits_on_size(monkeypatch):
    monkeypatch.setattr(limits, "MOST_CELLS", 29)
    for data in WIDE, LONG:
        with pytest.raises(InputError, match="comes to 30"):
            read(data)
    with pytest.raises(InputError, match="sample of the households"):
        limits.check_tastes(30, 20_001)
