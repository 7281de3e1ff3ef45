from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import shelfwise as sw
from shelfwise.regression.deflator import Deflator
from shelfwise.regression.periods import Calendar, decimal_years
from shelfwise.tables.options import TableOptions
from shelfwise.tables.table import read_table


def times(*cells):
    return read_table(pl.DataFrame({"t": cells}), TableOptions()).times("t")


@pytest.mark.parametrize(
    ("cells", "period", "steps"),
    [
        (["2019", "2021"], "step", [0, 2]),
        (["2019-01-01", "2021-01-01"], "year", [0, 2]),
        (["2020-Q4", "2021-Q1"], "quarter", [0, 1]),
        (["2020-11", "2020-12", "2021-01"], "month", [0, 1, 2]),
        (["2020-01-31", "2020-02-29"], "month", [0, 1]),
        (["2021-W51", "2021-W52", "2022-W01"], "week", [0, 1, 2]),
        (["2020-W52", "2020-W53", "2021-W01"], "week", [0, 1, 2]),
        (["2020-12-30", "2021-01-02"], "day", [0, 3]),
        (["2018-03-14", "2021-03-02"], "month", [0, 36]),
    ],
)
def test_the_period_suits_the_times(cells, period, steps):
    calendar = Calendar.spanning(times(*cells), None, "t")
    assert calendar.period == period
    assert calendar.periods(times(*cells)).tolist() == steps


def test_weeks_are_labelled_as_they_are_written():
    weeks = times("2020-W53", "2021-W01")
    calendar = Calendar.spanning(weeks, None, "t")
    assert calendar.labels(calendar.periods(weeks)) == ["2020-W53", "2021-W01"]


def test_the_period_is_stated_and_can_be_set():
    rng = np.random.default_rng(0)
    days = [datetime(2020, 1, 1) + timedelta(days=9 * row) for row in range(100)]
    data = pl.DataFrame({"price": rng.lognormal(size=100), "day": days})
    assert "counted in months" in sw.fit_prices(data, price="price", time="day").warnings[0]
    fit = sw.fit_prices(data, price="price", time="day", period="year")
    assert fit.price_index["period"].to_list() == ["2020", "2021", "2022"]


def test_a_yearly_index_holds_for_the_whole_year():
    index = pl.DataFrame({"year": [2018, 2020], "cpi": [100.0, 121.0], "note": "x"})
    index = pl.concat([index, index[1].with_columns(year=pl.lit(2021, pl.Int64), cpi=130.0)])
    deflator = Deflator.read(index, TableOptions(), reference=2020.5)
    years = decimal_years(times("2018-12-31", "2019-06-01", "2020-01-01"))
    np.testing.assert_allclose(np.exp(deflator.log_inflation(years)), [1.21, 1.1, 1])


def test_the_unpublished_month_is_bridged(real_data):
    deflator = Deflator.read(real_data / "price" / "cpi_us.csv", TableOptions(), reference=2026.0)
    before, missing, after = deflator.log_inflation(
        decimal_years(times("2025-09", "2025-10", "2025-11"))
    )
    assert before != after
    assert missing == pytest.approx((before + after) / 2)
