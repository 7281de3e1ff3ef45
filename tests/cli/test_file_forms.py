"""Each way of saving a file, through the command line, for each analysis."""

import gzip
import io
import sys

import polars as pl
import pytest
import xlsxwriter
from analyses import CASES, findings


def text(case, **options):
    return case.data.write_csv(**options)


def edited(case, column, spell, **options):
    values = [spell(value) for value in case.data[column]]
    return case.data.with_columns(pl.Series(column, values)).write_csv(**options)


def parquet(case):
    case.data.write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


def workbook(case, sheets=("Notes", "Data")):
    with xlsxwriter.Workbook(buffer := io.BytesIO()) as book:
        for sheet in sheets:
            table = pl.DataFrame({"about": ["a note"]}) if sheet == "Notes" else case.data
            table.write_excel(book, sheet)
    return buffer.getvalue()


def untidy_labels(case):
    label, row = pl.col(case.label), pl.int_range(pl.len())
    odd = (
        pl.when(row % 7 == 0)
        .then(label.str.to_uppercase())
        .when(row % 7 == 1)
        .then(" " + label + " ")
    )
    return case.data.with_columns(odd.otherwise(label).alias(case.label)).write_csv()


def with_total(case):
    sums = case.data.select(pl.col(pl.Float64, pl.Int64).sum()).with_columns(
        pl.lit("Total").alias(case.data.columns[0])
    )
    return pl.concat([case.data.cast(pl.String), sums.cast(pl.String)], how="diagonal").write_csv()


def european(value):
    return f"{value:,.2f}".translate(str.maketrans(",.", ".,"))


FORMS = {
    "gzip": lambda case: gzip.compress(text(case).encode()),
    "tabs": lambda case: text(case, separator="\t"),
    "gzipped tabs": lambda case: gzip.compress(text(case, separator="\t").encode()),
    "xlsx": workbook,
    "parquet": parquet,
    "decimal commas": lambda case: text(case, separator=";", decimal_comma=True),
    "thousands": lambda case: edited(case, case.amount, "{:,.2f}".format),
    "dollars": lambda case: edited(case, case.amount, "${:,.2f}".format),
    "euros": lambda case: edited(
        case, case.amount, lambda value: european(value) + " €", separator=";"
    ),
    "percent signs": lambda case: edited(case, case.amount, "{}%".format),
    "byte-order mark": lambda case: text(case).encode("utf-8-sig"),
    "utf-16": lambda case: text(case).encode("utf-16"),
    "windows-1252": lambda case: text(case).encode("cp1252"),
    "crlf": lambda case: text(case, line_terminator="\r\n"),
    "cr": lambda case: text(case, line_terminator="\r"),
    "title": lambda case: "Export of 4 March\n\n" + text(case),
    "empty rows": lambda case: text(case).replace("\n", "\n\n", 3) + ",,,\n",
    "trailing commas": lambda case: text(case, line_terminator=",\n"),
    "line breaks in cells": lambda case: case.data.with_columns(note=pl.lit('a,\n"b"')).write_csv(),
    "untidy header": lambda case: case.data.rename(
        {case.label: f" {case.label.upper()} "}
    ).write_csv(),
    "day first": lambda case: text(case, date_format="%d/%m/%Y"),
    "month names": lambda case: text(case, date_format="%-d %b %Y"),
    "yes and no": lambda case: edited(case, case.flag, lambda value: "Yes" if value else "no"),
    "true and false": lambda case: edited(
        case, case.flag, lambda value: "TRUE" if value else "FALSE"
    ),
    "untidy labels": untidy_labels,
    "totals row": with_total,
}
_clean = {}


@pytest.fixture(params=CASES)
def case(request):
    return CASES[request.param]


@pytest.fixture
def run(case, shelfwise, tmp_path):
    def run(content, *more, status=0):
        path = tmp_path / "saved"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return shelfwise(case.command, path, *case.flags, *more, "--json", status=status)

    return run


@pytest.fixture
def clean(case, run):
    if case.command not in _clean:
        _clean[case.command] = findings(run(text(case)))
    return _clean[case.command]


@pytest.mark.parametrize("form", FORMS)
def test_the_result_is_that_of_a_clean_file(case, run, clean, form):
    result = run(FORMS[form](case))
    for parameter in result["parameters"]:
        parameter["name"] = parameter["name"].removesuffix("[yes]")
    for row in result.get("attributes", ()):  # labels follow the file's spelling
        for key in "value", "baseline":
            row[key] = {"yes": "1", "no": "0"}.get(row[key], row[key])
    assert findings(result) == clean
    assert result["rows"]["read"] == result["rows"]["used"] + sum(
        result["rows"]["dropped"].values()
    )


def test_standard_input(case, shelfwise, clean, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text(case).encode())))
    assert findings(shelfwise(case.command, "-", *case.flags, "--json")) == clean


def test_merges_are_reported_and_can_be_turned_off(case, run, clean):
    assert any("'CAFÉ'" in warning for warning in run(untidy_labels(case))["warnings"])
    if case.command == "promo":
        assert "Spell them alike" in run(untidy_labels(case), "--exact-labels", status=2)
    else:
        assert findings(run(untidy_labels(case), "--exact-labels")) != clean


@pytest.mark.parametrize("spelling", ["NA", "#N/A", "-", "null"])
def test_spellings_of_a_missing_number(case, run, spelling):
    column = "price_Café" if case.command == "promo" else case.amount
    hole = (pl.col(case.flag) == 0) & (pl.int_range(pl.len()) < 20)
    data = case.data.with_columns(pl.when(~hole).then(column))
    assert findings(run(data.write_csv(null_value=spelling))) == findings(run(data.write_csv()))


def test_ambiguities_name_the_option_that_settles_them(case, run, clean):
    early = edited(case, case.day, lambda day: f"{day.month:02}/01/{day.year}")
    assert "--date-order" in run(early, status=2)
    firsts = edited(case, case.day, lambda day: day.replace(day=1))
    assert findings(run(early, "--date-order", "mdy")) == findings(run(firsts))

    assert "--sheet" in run(workbook(case, ["A", "B"]), status=2)
    assert findings(run(workbook(case, ["A", "B"]), "--sheet", "B")) == clean

    whole = case.data.with_columns((pl.col(pl.Float64) % 900 + 1001).cast(int))
    unclear = whole.with_columns(pl.col(case.amount).cast(pl.String).str.replace("^1", "1,"))
    unclear = unclear.write_csv(separator="\t")
    assert "--decimal" in run(unclear, status=2)
    assert findings(run(unclear, "--decimal", ".")) == findings(run(whole.write_csv()))


def test_faulty_cells_and_columns_are_named(case, run):
    def with_third(cell, others="{}"):
        values = [others.format(value) for value in case.data[case.amount]]
        return case.data.with_columns(
            pl.Series(case.amount, [*values[:2], cell, *values[3:]])
        ).write_csv()

    assert f"row 4, column '{case.amount}' ('ask')" in run(with_third("ask"), status=2)
    assert "currencies" in run(with_third("€12.50", "${}"), status=2)
    twice = (
        case.data.with_columns(twin=pl.col(case.label).reverse())
        .write_csv()
        .replace("twin", case.label)
    )
    assert "more than one column" in run(twice, status=2)
    misspelt = case.data.rename({case.label: case.label + "s"}).write_csv()
    assert f"Did you mean '{case.label}s'" in run(misspelt, status=2)


def test_rows_left_out_are_listed_by_number(case, run, tmp_path):
    lines = with_total(case).splitlines()
    result = run("\n".join([*lines[:3], "", *lines[3:]]), "--out", tmp_path / "out")
    listed = pl.read_csv(tmp_path / "out" / "dropped_rows.csv")
    assert {(4, "blank row"), (len(lines) + 1, "totals row")} <= set(listed.rows())
    assert listed.height == result["rows"]["read"] - result["rows"]["used"]
