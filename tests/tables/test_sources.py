import gzip
import io
from datetime import date, datetime

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from shelfwise.errors import InputError
from shelfwise.tables import limits
from shelfwise.tables.options import TableOptions
from shelfwise.tables.table import read_table

DAYS = [datetime(2021, 3, 4), datetime(2021, 4, 3)]
DATA = {"Id": ["0012", "NA"], "Year": [2021.0, 2022.0], "Price": [1.234, None], "Sold": DAYS}
ROWS = [list(DATA), *zip(*DATA.values(), strict=True)]


def workbook(**sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "dd/mm/yy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 1, row)
    return content.getvalue()


def check(table):
    assert table.text("id").to_list() == ["0012", "NA"]
    assert table.labels("year").to_list() == ["2021", "2022"]
    np.testing.assert_array_equal(table.numbers("price"), [1.234, np.nan])
    assert table.times("sold").to_list() == DAYS


def test_polars_frames():
    table = read_table(pl.DataFrame(DATA), TableOptions(decimal=","))
    check(table)
    assert table.row_numbers.tolist() == [1, 2]


def test_columns_of_any_type_may_lie_unused():
    frame = pl.DataFrame({"tags": [[1], [2]], "new": [True, False], "on": [date(2021, 3, 4)] * 2})
    table = read_table(frame, TableOptions(where="new AND \"on\" > '2021-01-01'"))
    assert table.filtered().flags("new").tolist() == [1]
    with pytest.raises(InputError, match="Convert it"):
        table.labels("tags")


def test_pandas_frames():
    pandas = pytest.importorskip("pandas")
    check(read_table(pandas.DataFrame(DATA).set_index("Id"), TableOptions()))
    check(read_table(pandas.DataFrame(DATA).convert_dtypes(), TableOptions()))
    check(read_table(pandas.DataFrame(DATA).astype(object), TableOptions()))


def test_parquet(read):
    content = io.BytesIO()
    pl.DataFrame(DATA).write_parquet(content)
    check(read(content.getvalue()))


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"a,b\n1,2\n")))
    table = read_table("-", TableOptions())
    assert (table.name, table.numbers("b").tolist()) == ("standard input", [2])


def test_a_workbook_keeps_its_numbers_dates_and_row_numbers(read):
    table = read(workbook(Sales=[[], ["Price list"], *ROWS]), decimal=",")
    check(table)
    assert table.row_numbers.tolist() == [4, 5]


def test_text_and_true_numbers_mix_in_a_workbook(read):
    table = read(workbook(Sales=[["x"], [1.234], ["2,50 €"], ["n/a"]]))
    np.testing.assert_array_equal(table.numbers("x"), [1.234, 2.5, np.nan])


def test_a_label_merged_down_rows_holds_for_each(read):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Brand", "Price"])
        sheet.merge_range(1, 0, 2, 0, "Arla")
        sheet.write_column(1, 1, [1, 2])
    assert read(content.getvalue()).labels("Brand").to_list() == ["Arla", "Arla"]


def test_the_sheet_is_the_one_named_or_the_only_one_that_fits(read):
    check(read(workbook(About=[["Read me"], ["Prices by year"]], Sales=ROWS), ["Price"]))
    both = workbook(North=ROWS[:2], South=ROWS)
    check(read(both, sheet="south"))
    with pytest.raises(InputError, match=r"'North', 'South'\. Use --sheet"):
        read(both, ["Price"])
    with pytest.raises(InputError, match="Did you mean 'South'"):
        read(both, sheet="Soth")


def test_a_misspelt_file_gets_the_nearest_match(tmp_path):
    (tmp_path / "sales.csv").write_text("a\n1\n")
    with pytest.raises(InputError, match=r"Did you mean 'sales\.csv'"):
        read_table(tmp_path / "sale.csv", TableOptions())
    with pytest.raises(InputError, match="cannot be read"):
        read_table(tmp_path, TableOptions())


@pytest.mark.parametrize(
    ("limit", "content", "message"),
    [
        ("MAX_ROWS", b"a,b\n" + b"1,2\n" * 201, "201 rows; the limit is 200"),
        ("MAX_COLUMNS", b"a," * 200 + b"a\n1\n", "201 columns"),
        ("MAX_CELLS", b"a,b\n" + b"1,2\n" * 101, "202 cells"),
        ("MAX_BYTES", b"a,b\n" * 51, "over the limit"),
        ("MAX_BYTES", gzip.compress(b"a,b\n" * 51), "over the limit"),
        ("MAX_WORKBOOK_BYTES", workbook(Sales=ROWS), "over the limit"),
    ],
    ids=["rows", "columns", "cells", "bytes", "gzip", "workbook"],
)
def test_limits(read, monkeypatch, limit, content, message):
    monkeypatch.setattr(limits, limit, 200)
    with pytest.raises(InputError, match=message):
        read(content)


def test_typed_percentages_do_not_mix_with_a_workbooks_fractions(read):
    with pytest.raises(InputError, match="mixes currencies or units"):
        read(workbook(Sales=[["x"], [0.2], ["30%"]])).numbers("x")
