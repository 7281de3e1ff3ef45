import pytest

from shelfwise.errors import InputError

HEADER = "Name,Brand,Grams,Price\n"
ITEMS = "Skyr,Arla,150,1.10\nQuark,Arla,250,0.95\nGreek,Fage,500,3.20\n"


@pytest.mark.parametrize(
    "foot",
    [
        "Total,,900,5.25",
        "TOTAL:,,,5.25",
        "Grand total,All,900,5.25",
        ",,900,5.25",
        ",Total,900,1.75",
        "Total (3 items),,,$5.25",
        "Total,,,7.80",
        "Average,,300,1.75",
    ],
)
def test_a_totals_row_is_dropped(read, foot):
    table = read(HEADER + ITEMS + foot)
    assert table.dropped.rows() == [(5, "totals row")]
    assert table.numbers("Price").tolist() == [1.1, 0.95, 3.2]


@pytest.mark.parametrize(
    "foot",
    [
        "Total,Fage,170,1.45",
        "Total,Fage,900,3.45",
        "Total,,170,1.45",
        "Total 0%,Fage,,",
        ",,170,1.45",
        "New flavour,,,",
    ],
)
def test_an_item_that_looks_like_a_total_is_kept(read, foot):
    assert len(read(HEADER + ITEMS + foot)) == 4


def test_a_doubtful_total_is_pointed_out(read):
    assert "Row 5" in read(HEADER + ITEMS + "Total,Fage,170,1.45").notes[0]


def test_purchases_of_a_brand_called_total_are_kept(read):
    rows = "".join(f"1,{trip},{'Total' if trip > 2 else 'Skyr'},1\n" for trip in range(1, 4))
    assert len(read("hh,trip,choice,price\n" + rows + "2,1,Total,2\n")) == 4


def test_subtotals_are_dropped_with_their_grand_total(read):
    rows = ITEMS.replace("Greek", ",Arla Total,400,2.05\nGreek")
    table = read(HEADER + rows + ",Fage Total,500,3.20\n,Grand Total,900,5.25\n")
    assert table.text("Name").to_list() == ["Skyr", "Quark", "Greek"]


def test_a_total_above_the_items_is_dropped(read):
    assert read(HEADER + "Total,,900,5.25\n" + ITEMS).dropped.rows() == [(2, "totals row")]


def test_every_row_that_is_not_data_is_accounted_for(read):
    foot = "Total,,1800,10.50\n\nPrices include tax\nSource: shop visits, March\n"
    table = read(HEADER + ITEMS + ", ,,\n" + HEADER + ITEMS + foot)
    assert table.dropped.rows() == [
        (5, "blank row"),
        (6, "repeated header"),
        (10, "totals row"),
        (11, "blank row"),
        (12, "note under the table"),
        (13, "note under the table"),
    ]
    assert (len(table), table.rows_read) == (6, 12)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("Kefir, plain,Arla,500,1.5", "row 5: there are more cells"),
        ("Kefir,500,1.5", "row 5: there are 3 cells where the header has 4"),
        ("Name,Brand,Price,Grams", "row 5: the header appears again"),
    ],
)
def test_rows_that_do_not_line_up_are_refused(read, row, message):
    with pytest.raises(InputError, match=message):
        read(HEADER + ITEMS + row + "\n" + ITEMS)


def test_a_long_row_is_found_far_down_the_file(read):
    with pytest.raises(InputError, match="row 602: there are more cells"):
        read(HEADER + ITEMS * 200 + "Kefir,Arla,500,1,50\n")


def test_blank_cells_may_be_left_off_the_ends_of_rows(read):
    table = read(HEADER.replace("\n", ",Notes\n") + ITEMS + 'Kefir,Arla,500,1.5,"a,\nb"\n')
    assert table.text("Notes").to_list() == [None, None, None, "a,\nb"]
    assert "3 rows" in table.notes[0]


@pytest.mark.parametrize(
    "text",
    [
        "id,size,price\n1,5,2\n2,6,3\n3,8,\n",
        "name,grams,price\n" + "pot,100,2\n" * 12 + "Total,1000,3\n",
    ],
)
def test_one_chance_resemblance_makes_no_total(read, text):
    assert read(text).dropped.is_empty()
