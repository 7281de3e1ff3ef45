import numpy as np
import pytest

from shelfwise.errors import InputError

SHOP = """Id;Set type;Theme;Pieces;RRP$;Sold;Boxed;Figs;Offer
001;Normal;Duplo;7;1.200,50 €;25.03.2021;yes;3 (1 unique);5
002;normal ;DUPLO ;10;9,99 €;02.04.2021;no;;TBD
003;Gear;Star  Wars;0;0 €;01.01.2022;Y;12;20
004;Normal;Duplo;;19,99 €;;;1 (1 unique);30
"""


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        ("pieces > 7", [2]),
        ('"rrp$" > 10', [1, 4]),
        ("RRP$ between 5 and 20 and `Set type` = 'NORMAL'", [2, 4]),
        ("Theme = 'duplo'", [1, 2, 4]),
        ("'Star Wars' = Theme", [3]),
        ("Theme NOT IN ('Duplo', 'City')", [3]),
        ("Theme LIKE 'star w%'", [3]),
        ("Theme ~ '^D\\S+$'", [1, 2, 4]),
        ("upper(Theme) = 'DUPLO'", [1, 2, 4]),
        ("starts_with(Theme, 'Du')", [1, 2, 4]),
        ("split_part(Theme, ' ', 2) = 'Wars'", [3]),
        ("coalesce(Figs, 'None') = 'none'", [2]),
        ("Id = '002'", [2]),
        ("Id IN (1, 3)", [1, 3]),
        ("Pieces IN ('7', '10')", [1, 2]),
        ("Pieces IS NULL", [4]),
        ("Pieces / 2 = 3.5", [1]),
        ("Pieces / Pieces > 0.5", [1, 2]),
        ("NOT Pieces / 2 > 4", [1, 3]),
        ("Sold >= '2021-04-01'", [2, 3]),
        ("Sold BETWEEN '2021-03' AND DATE '2021-12-31'", [1, 2]),
        ("Sold IN ('25 March 2021')", [1]),
        ("Sold + INTERVAL '7 days' > '2021-04-05'", [2, 3]),
        ("year(Sold) = 2021 AND extract(month FROM Sold) = 4", [2]),
        ("strftime(Sold, '%Y') = '2022'", [3]),
        ("Boxed", [1, 3]),
        ("Boxed = false", [2]),
        ("Boxed = 1", [1, 3]),
        ("Offer <> 'TBD' AND Offer > 10", [3, 4]),
        ("try_cast(Offer AS INT) > 10", [3, 4]),
        ("Theme = 'Star Wars' AND Offer > 10", [3]),
        ("1 = 1", [1, 2, 3, 4]),
    ],
)
def test_where(read, where, ids):
    table = read(SHOP, where=where).filtered()
    assert table.numbers("Id").tolist() == ids
    assert table.dropped["reason"].to_list() == ["excluded by --where"] * (4 - len(ids))


def test_exact_labels_are_compared_as_typed(read):
    assert len(read(SHOP, where="Theme = 'DUPLO '", exact_labels=True).filtered()) == 1


def test_a_blank_label_lost_to_a_negation_is_pointed_out(read):
    table = read(SHOP, where="Figs <> '12'").filtered()
    assert len(table) == 2
    assert "'Figs' is blank" in table.notes[0]


@pytest.mark.parametrize(
    ("sql", "values"),
    [
        ("Pieces / 2", [3.5, 5, 0, np.nan]),
        ("1 / 3 + 0 * 1.0", [1 / 3] * 4),
        ("1.0 / 3", [1 / 3] * 4),
        ('"RRP$"', [1200.5, 9.99, 0, 19.99]),
        ("coalesce(cast(split_part(Figs, ' ', 1) AS INT), 0)", [3, 0, 12, 1]),
        ("coalesce(regexp_extract(figs, '^\\d+'), 0)", [3, 0, 12, 1]),
        ("2 * coalesce(split_part(Figs, ' ', 1), 0)", [6, 0, 24, 2]),
        ("cast(regexp_extract(Offer, '[0-9]+') AS DOUBLE PRECISION)", [5, np.nan, 20, 30]),
        ("Theme = 'duplo'", [1, 1, 0, 1]),
        ("CASE Theme WHEN 'duplo ' THEN 1 ELSE 2 END", [1, 1, 2, 1]),
        ("CASE WHEN Offer = 'tbd' THEN 0 ELSE Offer END", [5, 0, 20, 30]),
        ("nullif(Offer, 'TBD')", [5, np.nan, 20, 30]),
        ("Sold - DATE '2021-03-25'", [0, 8, 282, np.nan]),
        ("Pieces::int * 2000000000", [14e9, 20e9, 0, np.nan]),
    ],
)
def test_derived_numbers(read, sql, values):
    np.testing.assert_allclose(read(SHOP, derive=f"x={sql}").numbers("x"), values, rtol=1e-15)


def test_derived_labels_keep_their_spelling_and_build_on_each_other(read):
    derive = ["Age=CASE WHEN theme = 'duplo' THEN 'Toddler' ELSE Theme END", "Key=age || '/' || Id"]
    table = read(SHOP, derive=derive, where="Age <> 'x'").filtered()
    assert table.labels("Key").to_list()[1:3] == ["Toddler/002", "Star Wars/003"]


def test_a_fault_behind_a_derived_column_counts_only_in_rows_that_are_used(read):
    table = read(SHOP, derive="x=Offer * 2", where="Id <> 2")
    assert table.filtered().numbers("x").tolist() == [10, 40, 60]
    with pytest.raises(InputError, match="row 3, column 'Offer'"):
        table.numbers("x")


def test_mixed_currencies_reach_through_a_derived_column_unless_converted(read):
    text = "Name,Price\na,$10\nb,€20\n"
    with pytest.raises(InputError, match="mixes currencies"):
        read(text, derive="x=Price / 2").numbers("x")
    convert = "x=CASE WHEN Price LIKE '€%' THEN 1.5 * Price ELSE Price END"
    assert read(text, derive=convert).numbers("x").tolist() == [10, 30]
    assert read(text, where="Price LIKE '$%'").filtered().numbers("Price").tolist() == [10]


def test_division_by_zero_names_the_row(read):
    with pytest.raises(InputError, match=r"row 4, column 'x'.*division by zero"):
        read(SHOP, derive="x=1 / Pieces").numbers("x")


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("Peices > 1", "Did you mean 'Pieces'"),
        ("Theme = Duplo", "single' quotes"),
        ("Offer > 10", r"row 3, column 'Offer' \('TBD'\)"),
        ("Offer IS NULL", "row 3, column 'Offer'"),
        ("coalesce(Offer, 0) < 1", "row 3, column 'Offer'"),
        ("Sold > 2021", "date with a number"),
        ("Sold > 2021-03-04", "date with a number"),
        ("Sold > '03/04/2021'", "--date-order"),
        ("Pieces", "must be a condition"),
        ("Pieces > 1 Theme", "not valid SQL"),
        ("Pieces > 1; Pieces < 9", "cannot be read from"),
        ("(Pieces > 1", "not closed"),
        ("sqr(Pieces) > 1", "Did you mean 'sqrt'"),
        ("(" * 100 + "1" + ")" * 100, "nested too deeply"),
        ("+".join(["1"] * 1000), "too long"),
    ],
)
def test_bad_conditions_name_the_cause(read, where, message):
    with pytest.raises(InputError, match=message):
        read(SHOP, where=where).filtered()


@pytest.mark.parametrize(
    "sql", ["Id IN (SELECT Id FROM read_csv('{}'))", "read_csv('{}') = 1", "Id IN (FROM '{}')"]
)
def test_an_expression_cannot_open_a_file(read, tmp_path, sql):
    other = tmp_path / "other.csv"
    other.write_text("Id\n1\n")
    with pytest.raises(InputError, match=r"SELECT is not available|no function|no column 'FROM'"):
        read(SHOP, where=sql.format(other)).filtered()


@pytest.mark.parametrize(("formula", "message"), [("Pieces", "NAME=SQL"), ("Pieces=1", "already")])
def test_bad_derivations_name_the_cause(read, formula, message):
    with pytest.raises(InputError, match=message):
        read(SHOP, derive=formula)


def test_a_misspelt_label_is_pointed_out(read):
    assert "Did you mean 'Gear'" in read(SHOP, where="\"Set type\" <> 'Gaer'").filtered().notes[0]


def test_long_ids_are_compared_digit_for_digit(read):
    text = "id,n\n9007199254740993,1\n9007199254740992,2\n"
    assert read(text, where="id = 9007199254740993").filtered().numbers("n").tolist() == [1]


def test_numbers_are_joined_as_they_are_written(read):
    assert read(SHOP, derive="x=concat_ws('-', Id, Pieces)").text("x")[0] == "001-7"
