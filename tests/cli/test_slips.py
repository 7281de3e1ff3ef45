"""Files that could be read, but only into a confident wrong answer."""

import numpy as np
import polars as pl
import pytest

import shelfwise as sw

CATALOGUE, VOTES, PANEL = (
    sw.simulate_prices(60, 4, 5),
    sw.simulate_ratings(30, 3, 2),
    sw.simulate_choices(80, 8, 3),
)
OPTIONS = CATALOGUE.options | {"linear": True}
ITEM = CATALOGUE.data.head(1).drop("id")


def signed(column, form):
    return pl.format(form, column).alias(column)


def test_a_whole_column_derivation_is_not_redone_on_new_items():
    derive = ["age=max(year) - year", "months=12 * age", "unused=avg(size)"]
    fit = sw.fit_prices(
        CATALOGUE.data, price="price", attributes="months", derive=derive, linear=True
    )
    with pytest.raises(sw.InputError, match="'age' is derived from a whole column"):
        fit.appraise(ITEM)
    assert fit.appraise(ITEM.with_columns(age=2)).equals(fit.appraise(ITEM.with_columns(months=24)))


def test_new_items_in_another_currency_or_far_from_the_data():
    fit = sw.fit_prices(CATALOGUE.data.with_columns(signed("price", "${}")), **OPTIONS)
    assert fit.appraise(ITEM.with_columns(signed("price", "${}"))).equals(fit.appraise(ITEM))
    with pytest.raises(sw.InputError, match="Convert it"):
        fit.appraise(ITEM.with_columns(signed("price", "¥{}")))
    for slip in ({"year": 24}, {"premium": 20_000}):
        with pytest.raises(sw.InputError, match="so far outside"):
            fit.appraise(ITEM.with_columns(**slip))


@pytest.mark.parametrize(
    "values", [["1%", "2%", "3%", "4%", "5%"], [0.1, 1.3, 2.1, 1.2, 4.7], [230, 240, 100, 102, 104]]
)
def test_rates_and_rebased_series_are_no_deflator(values):
    with pytest.raises(sw.InputError, match="levels of one index"):
        sw.fit_prices(
            CATALOGUE.data,
            deflator=pl.DataFrame({"year": range(2010, 2015), "cpi": values}),
            **OPTIONS,
        )


def test_week_codes_are_weeks_and_a_mistyped_year_is_named():
    weeks = CATALOGUE.data.with_columns(year=np.resize([202151, 202152, 202201], 60))
    fit = sw.fit_prices(weeks, **OPTIONS)
    assert fit.price_index["period"].to_list() == ["2021-W51", "2021-W52", "2022-W01"]
    assert "counted in weeks" in fit.warnings[-1]
    slip = CATALOGUE.data.with_columns(
        year=np.where(np.arange(60) == 4, 202, CATALOGUE.data["year"])
    )
    with pytest.raises(sw.InputError, match="row 5, column 'year'"):
        sw.fit_prices(slip, **OPTIONS)


def test_numbers_that_happen_to_be_ids_are_not_a_collection():
    fit = sw.fit_prices(CATALOGUE.data.with_columns(id=np.arange(100, 160)), **OPTIONS)
    listing = pl.DataFrame({"SetID": [101, 9001, 9002], "Pieces": [110, 120, 130]})
    assert fit.answer(collection=listing).values["collection"]["not_found"] == ["9001", "9002"]


@pytest.mark.parametrize("order", [[5, 4, 3, 2, 1], [1, 2, 4, 5]])
def test_counts_out_of_order(order):
    counts = [f"stars_{level}" for level in order]
    with pytest.raises(sw.InputError, match="lowest to the highest"):
        sw.fit_ratings(VOTES.data, counts=counts)
    assert sw.fit_ratings(VOTES.data, counts=counts, levels=list("abcde")[: len(order)]).converged


def test_percentages_are_not_counts():
    with pytest.raises(sw.InputError, match="count of votes"):
        sw.fit_ratings(VOTES.data.with_columns(signed("stars_5", "{}%")), **VOTES.options)


def test_single_ratings_without_ids_name_no_winner(shelfwise, tmp_path):
    pl.DataFrame({"stars": np.resize([1, 3, 4, 5, 5, 2], 60)}).write_csv(tmp_path / "votes.csv")
    assert shelfwise("ratings", tmp_path / "votes.csv", "--rating", "stars").startswith(
        "No item stands out"
    )


def test_one_product_in_cents():
    with pytest.raises(sw.InputError, match="one unit"):
        sw.fit_choices(PANEL.data.with_columns(pl.col("price_Birch") * 100), **PANEL.options)


def test_a_panel_sorted_by_product_needs_its_trips_named():
    with pytest.raises(sw.InputError, match="sorted by product"):
        sw.fit_choices(
            PANEL.data.sort("household", "choice"), household="household", choice="choice"
        )
