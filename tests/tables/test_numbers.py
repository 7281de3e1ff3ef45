import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shelfwise.errors import InputError
from shelfwise.tables.numbers import Convention, read_numbers


@pytest.mark.parametrize(
    ("cells", "separator", "values"),
    [
        (["1,234.50", "12"], ",", [1234.5, 12]),
        (["1.234,50", "2.000"], ";", [1234.5, 2000]),
        (["1,234", "0,5"], ";", [1.234, 0.5]),
        (["1,234", "1,234,567"], ";", [1234, 1234567]),
        (["1,234", "980"], ",", [1234, 980]),
        (["1.234", "980"], ";", [1234, 980]),
        (["$1,234", "$2,500"], "\t", [1234, 2500]),
        (["9.800", "10.100"], ",", [9.8, 10.1]),
        (["1 234,5 €", "3\u202f000\xa0€", "12,- €"], ";", [1234.5, 3000, 12]),
        (["CHF 1'234.50", "12,34,567.5"], ";", [1234.5, 1234567.5]),
        (["$5", "USD 6", "7", "-$8", "$-9", "($1.50)"], ",", [5, 6, 7, -8, -9, -1.5]),
        (["−3", "4-", "+5", ".5", "1.5E+03"], ",", [-3, -4, 5, 0.5, 1500]),
        (["20%", "7.5 %", "0"], ",", [20, 7.5, 0]),
        (["1", "", " ", "NA", "n/a", "#N/A", "NULL", "NaN", "-"], ",", [1] + [np.nan] * 8),
        (["Yes", "no", ""], ",", [1, 0, np.nan]),
    ],
)
def test_spellings(column, cells, separator, values):
    np.testing.assert_array_equal(column(cells, separator).numbers("x"), values)


@pytest.mark.parametrize(
    ("cells", "separator"), [(["1,234", "2,500"], ","), (["1,234"], ";"), (["1.234"], "\t")]
)
def test_an_open_question_names_the_option_that_settles_it(column, cells, separator):
    with pytest.raises(InputError, match=r"row 2, column 'x'.*--decimal"):
        column(cells, separator).numbers("x")
    mark = cells[0][1]
    other = ",.".replace(mark, "")
    assert column(cells, separator, decimal=mark).numbers("x")[0] == 1.234
    assert column(cells, separator, decimal=other).numbers("x")[0] == 1234


@pytest.mark.parametrize(("other", "value"), [("2,5", 1234), ("2.5", 1.234)])
def test_another_column_settles_the_mark(read, other, value):
    assert read(f"a;b\n1.234;{other}\n").numbers("a").tolist() == [value]


def test_a_side_file_keeps_its_own_plain_mark(column):
    assert column(["9.8", "9.9", "267.054"], decimal=",").numbers("x")[2] == 267.054


@pytest.mark.parametrize("word", ["ten", "12 kg", "inf", "1e999", "1,2,3", "(5", "#DIV/0!", "2,5"])
def test_a_stray_cell_is_named_and_makes_no_categories(column, word):
    table = column(["1.5", "2.5", word])
    assert table.is_numeric("x")
    with pytest.raises(InputError, match=r"sales.csv, row 4, column 'x'"):
        table.numbers("x")
    assert table.without(np.array([False, False, True]), "test").numbers("x").sum() == 4


@pytest.mark.parametrize("cells", [["$1", "$2", "€3"], ["20%", "30%", "0.15"]])
def test_mixed_units_are_refused(column, cells):
    with pytest.raises(InputError, match=r"row 4.*mixes currencies or units"):
        column(cells).numbers("x")


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=8),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from(["{}", "${}", "{} €"]),
)
def test_formatted_amounts_come_back(cents, marks, layout):
    swap = str.maketrans(",.", marks)
    text = pl.Series([layout.format(f"{amount / 100:,.2f}".translate(swap)) for amount in cents])
    assert read_numbers(text, Convention()).values.to_list() == [amount / 100 for amount in cents]
