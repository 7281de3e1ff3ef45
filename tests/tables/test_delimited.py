import gzip

import pytest

from shelfwise.errors import InputError

CLEAN = "Name,Brand,Price\nCrème brûlée,Müller,1.5\nSkyr,Arla,2.25\nQuark,Arla,1200\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
FORMS = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "semicolons": SEMICOLONS,
    "sep line": "sep=;\r\n" + SEMICOLONS,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 unmarked": CLEAN.encode("utf-16-le"),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "title": "Price list\n\n" + CLEAN,
    "title with commas": "Prices, dairy, March 2021\n" + SEMICOLONS,
    "padded title": "Price,,\nExported:,2021-03-04,\n,,\n" + CLEAN,
    "empty lines": "\n\n" + CLEAN.replace("\n", "\n\n"),
    "trailing commas": CLEAN.replace("\n", ",,\n"),
    "trailing commas but for the header": CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "header in capitals": CLEAN.replace("Name,Brand,Price", " NAME ,brand,\xa0PRICE"),
    "spaces before quotes": CLEAN.replace(",Arla,", ', "Arla", '),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("wanted", [(), ("log(Price)", "Brand/Name")])
def test_every_form_reads_as_the_clean_file(read, form, wanted):
    table = read(FORMS[form], wanted)
    assert table.text("Name").to_list() == ["Crème brûlée", "Skyr", "Quark"]
    assert table.labels("Brand").to_list() == ["Müller", "Arla", "Arla"]
    assert table.numbers("Price").tolist() == [1.5, 2.25, 1200]
    assert table.rows_read == 3 + len(table.dropped)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_an_accent_far_down_the_file_decides_the_encoding(read, encoding):
    text = "Name,Price\n" + "plain,1\n" * 50_000 + "Café €,2\n"
    assert read(text.encode(encoding)).text("Name")[-1] == "Café €"


def test_rows_are_numbered_as_a_spreadsheet_shows_them(read):
    table = read('Title\n\nName,Price\n"two\r\nlines",1\n\nb,2\n')
    assert table.row_numbers.tolist() == [4, 6]
    assert table.text("Name").to_list() == ["two\nlines", "b"]
    assert table.dropped.rows() == [(5, "blank row")]
    assert "row 3" in table.notes[0]


@pytest.mark.parametrize(
    ("rows", "names"),
    [
        ('12" pizza,1\nsalad,2\n14" pizza,3\n', ['12" pizza', "salad", '14" pizza']),
        ('"a \\"big\\" one",1\n"b, c",2\n"d",3\n', ['a "big" one', "b, c", "d"]),
        ("'80s mix,1\nrock 'n' roll,2\nkids',3\n", ["'80s mix", "rock 'n' roll", "kids'"]),
    ],
)
def test_quotation_marks_inside_cells_join_no_rows(read, rows, names):
    assert read("Name,Price\n" + rows).text("Name").to_list() == names


def test_a_header_of_numbers_is_found_by_its_names(read):
    table = read("Votes\nitem,1,2,3\na,5,1,2\nb,1,2,3\n", ["1", "2", "3"])
    assert table.numbers("1").tolist() == [5, 1]


def test_a_header_is_found_by_a_stem(read):
    table = read("Shop,Town,Week\nhh,price_a,price_b\n1,2,3\n", ["price"])
    assert table.columns == ["hh", "price_a", "price_b"]


def test_a_header_that_starts_as_zlib_data_does_is_text(read):
    assert read("x^2,y\n4,1\n").numbers("x^2").tolist() == [4]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("Name,Price\n\n", "no rows"),
        ("2021-01-01,9.8\n2021-02-01,9.9\n", "no header"),
        ('Name,Price\na,1\n"b,2\nc,3\n', "row 3: a cell opens with a quotation mark"),
        (gzip.compress(CLEAN.encode())[:-12], "cut short"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "Save it as CSV"),
        (b"PK\x03\x04 not a workbook", "cannot be read as a workbook"),
        (b"PAR1 not parquet", "damaged Parquet"),
    ],
)
def test_unreadable_files_are_refused_with_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("Name\tPrice\n" + "a, b, c\t1,200.50\n" * 30, [1200.5] * 30),
        ("Price\n1,5\n2,25\n", [1.5, 2.25]),
        ("Price\n\nName,Price\nPrice,3\n", [3]),
    ],
)
def test_commas_and_words_in_the_data_do_not_mislead(read, text, values):
    assert read(text, ["price"]).numbers("Price").tolist() == values


@pytest.mark.parametrize("top", ["CPI, all items\n", "Series:,CU00\nArea:,US\nBase:,1982\n\n"])
def test_a_narrow_table_is_found_without_hints(read, top):
    assert read(top + "Date,Index\n2020-01,1.5\n2020-02,1.6\n").columns == ["Date", "Index"]


@pytest.mark.parametrize("rows", ["a,b\nc,d\n\ne,f\ng,2\n", "a,NA\nc,1\ne,2\ng,2\n"])
def test_rows_of_words_are_not_taken_for_the_header(read, rows):
    assert len(read("name,size\n" + rows)) == 4
