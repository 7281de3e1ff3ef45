import numpy as np
import polars as pl
import pytest

from shelfwise.errors import InputError
from shelfwise.tables.labels import match_labels
from shelfwise.tables.options import TableOptions
from shelfwise.tables.table import read_table

LEGO = (
    """"Set type" = 'Normal' AND Pieces > 10 AND "{}" > 0"""
    " AND Theme NOT IN ('Duplo', 'Service Packs', 'Bulk Bricks')"
)


def test_labels_merge_to_the_commonest_spelling_and_say_so(column):
    cells = ["star wars", "Star Wars", "Star  Wars\xa0", " ", "None", "NA"]
    table = column(cells)
    assert table.labels("x").to_list() == ["Star Wars"] * 3 + [None, "None", "NA"]
    table.labels("x")
    (note,) = table.notes
    assert "'star wars' as 'Star Wars'" in note
    assert table.text("x")[0] == "star wars"
    assert column(cells, exact_labels=True).labels("x").to_list()[:4] == [*cells[:3], None]


def test_match_labels():
    values = pl.Series(["city ", "CITY", "Town", None])
    assert match_labels(values, ["City", "CITY"], False).to_list()[1:] == ["CITY", "Town", None]
    assert match_labels(values, ["City"], False).to_list() == ["City", "City", "Town", None]
    assert match_labels(values, ["City"], True).equals(values)


@pytest.mark.parametrize(
    ("cells", "numeric"),
    [
        (["1", "NA", "NA", "NA"], True),
        (["tbd"] * 5 + ["1", "2", "3"], True),
        (["0012", "0013", "1400"], False),
        (["None", "Brick", "None"], False),
        (["S", "M", "12"], False),
        (["2021-03-04"], False),
    ],
)
def test_is_numeric(column, cells, numeric):
    assert column(cells).is_numeric("x") == numeric


def test_flags(column):
    table = column(["Yes", "n", "TRUE", "0", "1.0", "", "NA"])
    np.testing.assert_array_equal(table.flags("x"), [1, 0, 1, 0, 1, np.nan, np.nan])
    assert table.is_flag("x")
    with pytest.raises(InputError, match=r"row 3, column 'x' \('2'\)"):
        column(["1", "2"]).flags("x")


def test_names(read):
    table = read("Price,PRICE,Set  name \n1,2,a\n")
    assert (table.find("PRICE"), table.find("set NAME"), table.find("x")) == (
        "PRICE",
        "Set name",
        None,
    )
    with pytest.raises(InputError, match="Type it exactly"):
        table.column("price")
    with pytest.raises(InputError, match="Did you mean 'Set name'"):
        table.column("Set nmae")


def test_two_columns_of_one_name_matter_only_if_used_and_different(read):
    table = read("a,b,a,b\n1,2,1,3\n")
    assert table.numbers("a").tolist() == [1]
    assert table.numbers("b#2").tolist() == [3]
    with pytest.raises(InputError, match="more than one column named 'b'"):
        table.numbers("b")


def test_views_account_for_every_row(read):
    whole = read("a,b\n1,x\n\n2,y\n3,z\n4,w\n", where="a > 1")
    table = whole.filtered().without(np.array([False, True, False]), "no price")
    assert table.dropped.rows() == [(2, "excluded by --where"), (3, "blank row"), (5, "no price")]
    assert (table.rows_read, len(table), len(whole)) == (5, 2, 4)
    assert str(table.error(1, "B", "no.")) == "sales.csv, row 6, column 'b' ('w'): no."


def test_cells_cannot_steer_the_terminal(column):
    with pytest.raises(InputError) as error:
        column(["1", "2", "\x1b[2J" + "x" * 1000]).numbers("x")
    assert "\x1b" not in str(error.value)
    assert len(str(error.value)) < 200


def test_side_files_keep_only_the_options_of_spelling():
    options = TableOptions(where="a > 1", derive="b=a", sheet="x", decimal=",", exact_labels=True)
    assert options.for_side_file() == TableOptions(decimal=",", exact_labels=True)


def test_public_files_agree_with_polars_own_typing(real_data):
    paths = sorted(real_data.glob("**/*.csv*"))
    assert paths
    for path in paths:
        table = read_table(path, TableOptions())
        frame = pl.read_csv(path, infer_schema_length=None, truncate_ragged_lines=True)
        frame = frame.filter(~pl.all_horizontal(pl.all().is_null()))
        assert (table.columns, len(table)) == (frame.columns, len(frame)), path
        for series in frame.select(pl.selectors.numeric()):
            np.testing.assert_array_equal(table.numbers(series.name), series.cast(float))


@pytest.mark.parametrize(("exact", "subthemes"), [(True, 482), (False, 477)])
def test_brickset_prices(real_data, exact, subthemes):
    options = TableOptions(where=LEGO.format("RRP"), exact_labels=exact)
    table = read_table(real_data / "lego/brickset_01011980_06012021.csv.gz", options).filtered()
    assert (len(table), table.labels("Subtheme").drop_nulls().n_unique()) == (6312, subthemes)


def test_brickset_ratings(real_data):
    derive = "Figures=coalesce(regexp_extract(Minifigs, '^[0-9]+'), 0)"
    options = TableOptions(where=LEGO.format("RRP$"), derive=derive)
    table = read_table(real_data / "lego/brickset_19800101_20210922.csv.gz", options).filtered()
    assert len(table) == 6420
    expected = [int(cell.split()[0]) if cell else 0 for cell in table.text("Minifigs")]
    assert table.numbers("Figures").tolist() == expected
