"""How a study is divided among categories. Nothing here is fitted."""

import pickle
from datetime import datetime

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shelfwise.errors import InputError
from shelfwise.study import division
from shelfwise.study.category import Job
from shelfwise.study.category_folders import fingerprint, folder_names
from shelfwise.study.division import Division
from shelfwise.study.study import Study
from shelfwise.tables.options import TableOptions
from shelfwise.tables.table import read_table

SALES = """Sales this year

id,aisle,price,day
a,Tea,"1,250",03/04/2021
b,Jam,"2,5",25/04/2021

c,tea ,"3,500",05/06/2021
d,,4,26/04/2021
e,Tea,5,07/06/2021
f,Jam,6,27/04/2021
"""


@pytest.fixture
def divide(tmp_path):
    def divided(text=SALES, **options):
        for name, value in options.items():
            if isinstance(value, str) and "\n" in value:
                options[name] = tmp_path / f"{name}.csv"
                options[name].write_text(value)
        (tmp_path / "sales.csv").write_text(text)
        given = {"price": "price", "id": "id", "time": "day", "by": "aisle"} | options
        return Division(Study.of("price", tmp_path / "sales.csv", given))

    return divided


def table_of(extract):
    return read_table(pickle.loads(pickle.dumps(extract)), TableOptions())


def test_every_row_is_in_one_category_or_is_reported(divide):
    divided = divide()
    tables = {name: table_of(divided.study(name)[0].data) for name in divided.names}
    rows = {name: table.row_numbers.tolist() for name, table in tables.items()}
    assert rows == {"(blank)": [8], "Jam": [5, 10], "Tea": [4, 7, 9]}
    assert tables["Tea"].item_numbers.tolist() == [1, 3, 5]
    assert divided.dropped_rows.rows() == [(6, "blank row")]
    assert "'Tea' and 'tea '" in divided.notes[0]
    assert "1 blank row (from row 6)" in divided.notes[1]


def test_the_whole_file_settles_what_a_category_alone_would_leave_ambiguous(divide):
    tea = table_of(divide().study("Tea")[0].data)
    assert tea.numbers("price").tolist() == [1.25, 3.5, 5]
    assert tea.times("day")[0] == datetime(2021, 4, 3)


def test_a_category_that_where_empties_is_left_out_and_not_a_failure(divide):
    divided = divide(where="price > 4.5")
    assert divided.names == ["Jam", "Tea"]
    assert divided.dropped_rows.rows() == [(6, "blank row"), (8, "excluded by --where")]
    with pytest.raises(InputError, match="leaves no row"):
        divide(where="price > 99")


def test_categories_may_be_derived_and_numbers_are_listed_in_order(divide):
    assert divide(derive="band=ceil(price / 3) * 5", by="band").names == ["5", "10"]


def test_items_to_appraise_go_to_their_own_category(divide):
    divided = divide(appraise="aisle,price\nTEA,1\nJem,2\nTea,3\n")
    assert table_of(divided.study("Tea")[0].question.appraise).row_numbers.tolist() == [2, 4]
    jam, notes = divided.study("Jam")
    assert jam.question.appraise is None
    assert "without --appraise" in notes[0]
    assert "appraise.csv, row 3" in divided.refused["Jem"]
    assert "Did you mean 'Jam'" in divided.refused["Jem"]
    with pytest.raises(InputError, match="has no column 'aisle'"):
        divide(appraise="id,price\nz,1\n")


def test_a_deflator_is_shared_or_split(divide):
    shared = divide(deflator="year,cpi\n2020,100\n2021,104\n")
    assert len(table_of(shared.study("Jam")[0].options["deflator"])) == 2
    split = divide(deflator="aisle,year,cpi\nTea,2021,100\nJam,2021,104\n")
    index = table_of(split.study("Jam")[0].options["deflator"])
    assert (index.columns, index.numbers("cpi").tolist()) == (["year", "cpi"], [104])
    assert "--deflator needs some" in split.refused["(blank)"]


def test_ids_are_asked_of_the_categories_that_hold_them(divide):
    divided = divide(explain=["a", "f", "e"], collection="id\nb\n")
    questions = [divided.study(name)[0].question for name in divided.names]
    assert [question.explain for question in questions] == [(), ("f",), ("a", "e")]
    assert [question.collection is not None for question in questions] == [False, True, False]
    with pytest.raises(InputError, match="no category has the id 'z'"):
        divide(explain="z")


def test_too_many_categories_are_refused(divide, monkeypatch):
    monkeypatch.setattr(division, "MOST_CATEGORIES", 5)
    with pytest.raises(InputError, match="has 6 values"):
        divide(by="id")


def test_a_fingerprint_follows_all_that_a_result_depends_on_and_nothing_else(divide):
    def of_tea(text=SALES, **options):
        study, notes = divide(text, **options).study("Tea")
        return fingerprint(Job(study, tuple(notes), True, False))

    assert of_tea() == of_tea(SALES.replace("f,Jam,6", "f,Jam,7") + "g,Jam,8,28/04/2021\n")
    assert of_tea() == of_tea(SALES.replace("f,Jam,6", "f,Jam,ask"))
    assert of_tea() == of_tea(scheduler="tcp://127.0.0.1:8786")
    changed = [
        of_tea(),
        of_tea(SALES.replace("e,Tea,5", "e,Tea,6")),
        of_tea(SALES.replace("\n\nc", "\nc")),  # row numbers
        of_tea(SALES.replace('"2,5"', "2.5")),  # Tea's 1,250 is now over a thousand
        of_tea(seed=2),
        of_tea(linear=True),
        of_tea(backtest=True),
        of_tea(appraise="aisle,price\nTea,1\n"),
        of_tea(appraise="aisle,price\nTea,2\n"),
        of_tea(deflator="year,cpi\n2021,100\n"),
        of_tea(deflator="year,cpi\n2021,101\n"),
    ]
    assert len(set(changed)) == len(changed)


def test_a_frame_with_columns_that_cannot_be_used_still_has_a_fingerprint():
    frame = pl.DataFrame({"aisle": ["a", "b"], "price": [1, 2], "tags": [[1], [2]]})
    divided = Division(Study.of("price", frame, {"price": "price", "by": "aisle"}))
    assert divided.study("a")[0].data.digest() != divided.study("b")[0].data.digest()


def test_folder_names_are_plain_where_they_can_be():
    names = folder_names(["Tea", "日本茶", "Jam", "JAM", "..", "a/b", "a b", "NUL", "index.html"])
    assert [name for name, folder in names.items() if name == folder] == ["Tea", "日本茶"]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.sets(st.text("aAéÉe\u0301./\\:\0 -ß日", min_size=1) | st.text(min_size=60), max_size=12))
def test_folder_names_are_safe_and_distinct(categories):
    categories |= set(folder_names(categories).values())  # named as another's folder is
    folders = folder_names(categories).values()
    assert len({folder.casefold() for folder in folders}) == len(categories)
    for folder in folders:
        assert 0 < len(folder.encode()) < 255
        assert not set(folder) & set('./\\:*?"<>|\0 ')
