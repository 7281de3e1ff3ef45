from datetime import datetime, timedelta

import polars as pl
import pytest

from shelfwise.errors import InputError


@pytest.mark.parametrize(
    ("cell", "iso"),
    [
        ("2021-03-04", "2021-03-04"),
        ("2021/3/4", "2021-03-04"),
        ("20210304", "2021-03-04"),
        ("2021-03-04T13:05:09.5Z", "2021-03-04 13:05:09.5"),
        ("2021-03-04 23:05:00+02:00", "2021-03-04 23:05"),
        ("3/25/2021 12:30 AM", "2021-03-25 00:30"),
        ("3/25/2021 1:30:00 PM", "2021-03-25 13:30"),
        ("25.03.2021", "2021-03-25"),
        ("25/03/99", "1999-03-25"),
        ("4 Mar 2021", "2021-03-04"),
        ("04-MAR-99", "1999-03-04"),
        ("Thursday, March 4th, 2021", "2021-03-04"),
        ("4. März 2021", "2021-03-04"),
        ("Sept 2021", "2021-09-01"),
        ("Mar-21", "2021-03-01"),
        ("2021-03", "2021-03-01"),
        ("03/2021", "2021-03-01"),
        ("03.2021", "2021-03-01"),
        ("202103", "2021-03-01"),
        ("2021M03", "2021-03-01"),
        ("2020-W53", "2020-12-28"),
        ("2021-W01-3", "2021-01-06"),
        ("2021Q2", "2021-04-01"),
        ("Q4 2021", "2021-10-01"),
    ],
)
def test_spellings(column, cell, iso):
    times = column([cell, "", "NA"]).times("x")
    assert times.to_list() == [datetime.fromisoformat(iso), None, None]


@pytest.mark.parametrize("layout", ["%d/%m/%Y", "%m/%d/%y", "%d-%m-%y", "%d-%b-%y", "%b %d, %Y"])
def test_a_run_of_days_settles_its_own_order(column, layout):
    days = [datetime(2020, 12, 1) + timedelta(days=3 * step) for step in range(40)]
    assert column([day.strftime(layout) for day in days]).times("x").to_list() == days


def test_an_open_order_names_the_option_that_settles_it(column):
    cells = ["01/01/2021", "03/04/2021"]
    with pytest.raises(InputError, match=r"row 3.*03 April 2021.*04 March 2021.*--date-order"):
        column(cells).times("x")
    assert column(cells, date_order="dmy").times("x")[1] == datetime(2021, 4, 3)
    assert column(cells, date_order="mdy").times("x")[1] == datetime(2021, 3, 4)


def test_short_years_in_front_are_not_taken_for_days(column):
    cells = ["21-04-03", "21-04-17", "21-05-28"]
    with pytest.raises(InputError, match="--date-order"):
        column(cells).times("x")
    assert column(cells, date_order="ymd").times("x")[0] == datetime(2021, 4, 3)


@pytest.mark.parametrize(
    "cell", ["soon", "2021-02-30", "2021-W54", "2021Q5", "21-Mar", "03/25/2021"]
)
def test_a_stray_cell_is_named(column, cell):
    with pytest.raises(InputError, match="row 4, column 'x'"):
        column(["25/03/2021", "26/03/2021", cell]).times("x")


def test_plain_numbers_stay_numbers(column):
    times = column(["1999", "2021.0", ""]).times("x")
    assert (times.dtype, times.to_list()) == (pl.Float64, [1999, 2021, None])


def test_day_counts_are_dates_only_under_a_name_that_says_so(read):
    table = read("Sold,Receipt\n44197,44197\n44259.5,12\n")
    assert table.times("Sold").to_list() == [datetime(2021, 1, 1), datetime(2021, 3, 4, 12)]
    assert table.times("Receipt").to_list() == [44197, 12]
