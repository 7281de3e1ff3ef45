"""Numbers as people write them: either decimal mark, thousands separators, currency, percent."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from shelfwise.tables.cells import Typed, by_distinct, where
from shelfwise.tables.labels import fold
from shelfwise.tables.options import DecimalMark

_CODES = "usd|eur|gbp|jpy|cny|chf|cad|aud|nzd|sek|nok|dkk|pln|czk|huf|inr|brl|mxn|zar|sgd|hkd|krw"
_UNIT = rf"(?:[a-z]{{0,2}} ?\$|\p{{Sc}}|%|{_CODES}|kr\.?|zł|kč|fr\.|rs\.?)"
_SAME_UNIT = {"usd": "$", "us$": "$", "us $": "$", "eur": "€", "gbp": "£", "jpy": "¥", "inr": "₹"}
_PARTS = (
    rf"^(?P<sign>[-+(]?) ?(?P<before>{_UNIT})? ?(?P<inner>[-+(]?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,'’ ]*[0-9])?(?:e[-+]?[0-9]+)?)(?:[.,]--?|\.)?"
    rf"(?P<close>[-)]?) ?(?P<after>{_UNIT})?(?P<end>\)?)$"
)
_SIGNS = {"": 1.0, "+": 1.0, "-": -1.0, "()": -1.0}
_EITHER_WAY = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_OTHER: dict[DecimalMark, DecimalMark] = {".": ",", ",": "."}

NOT_A_NUMBER = "this is not a number. Correct it, or leave it blank."


@dataclass(frozen=True)
class Convention:
    """What is known of a file's decimal mark from outside the column being read."""

    given: DecimalMark | None = None
    separator: str | None = None  # "," for frames too, whose text no locale has touched
    elsewhere: Callable[[], set[DecimalMark]] = set  # the marks that the other columns prove


def read_numbers(text: pl.Series, convention: Convention) -> Typed:
    """Read a column of text. One decimal mark holds for all of it."""
    plain = text.cast(pl.Float64, strict=False)
    if plain.count() == text.count() and plain.is_finite().all():
        top = text.head(100)
        is_proven = (top.str.contains(".", literal=True) & ~top.str.contains(_EITHER_WAY)).any()
        if (is_proven and convention.given != ",") or not text.str.contains(_EITHER_WAY).any():
            return Typed(plain)
    return by_distinct(text, lambda tidy: _read(tidy, convention))


def rough_numbers(text: pl.Series) -> pl.Series:
    """Each cell's likeliest value on its own: enough to tell numbers from words and find sums."""
    cells = _readings(fold(text))
    grouped = pl.when("either").then(pl.max_horizontal(".", ","))
    return cells.select(pl.coalesce(grouped, ".", ",")).to_series()


def proven_marks(columns: list[pl.Series]) -> set[DecimalMark]:
    """The decimal marks of cells that can be read only one way, in columns of numbers."""
    if not columns:
        return set()
    stacked = pl.concat(c.to_frame("value").with_columns(variable=pl.lit(c.name)) for c in columns)
    cells = stacked.drop_nulls().unique()
    readings = _readings(fold(cells["value"])).with_columns(cells["variable"])
    is_number = pl.coalesce(".", ",").is_not_null()
    numeric = readings.filter(is_number.mean().over("variable") > 0.8)
    return {mark for mark in _OTHER if _proofs(numeric, mark)}


def _readings(tidy: pl.Series) -> pl.DataFrame:
    """Each cell's digits and unit, its value under each mark, and whether it has two values."""
    parts = tidy.str.replace(r"^[−–]", "-").str.extract_groups(_PARTS).struct.unnest()
    digits = pl.col("digits")
    sign = pl.concat_str("sign", "inner", "close", "end").replace_strict(_SIGNS, default=None)
    before, after = (pl.col(side).replace(_SAME_UNIT) for side in ("before", "after"))

    def value(mark: DecimalMark) -> pl.Expr:
        group = f"[{_OTHER[mark]}'’ ]"
        # Thousands in threes, or in the Indian manner: 12,34,567.
        whole = (
            rf"[0-9]*|[1-9][0-9]{{0,2}}({group}[0-9]{{3}})+|[1-9][0-9]?(,[0-9]{{2}})+,[0-9]{{3}}"
        )
        valid = digits.str.contains(rf"^({whole})([{mark}][0-9]*)?(e.*)?$")
        bare = digits.str.replace_all(group, "").str.replace(",", ".", literal=True)
        number = sign * bare.cast(pl.Float64, strict=False)
        return pl.when(valid & number.is_finite()).then(number).alias(mark)

    return parts.select(
        digits,
        value("."),
        value(","),
        unit=pl.coalesce(after, before),
        either=digits.str.contains(_EITHER_WAY).fill_null(False),
    )


def _proofs(cells: pl.DataFrame, mark: DecimalMark) -> int:
    return int((cells[mark].is_not_null() & cells[_OTHER[mark]].is_null()).sum())


def _decimal_mark(cells: pl.DataFrame, convention: Convention) -> DecimalMark | None:
    """The column's decimal mark, or None if nothing settles it."""
    proofs = {mark: _proofs(cells, mark) for mark in _OTHER}
    doubtful = cells.filter("either")
    if given := convention.given:
        # The option also reaches side files, whose own cells may plainly say otherwise.
        return _OTHER[given] if proofs[_OTHER[given]] > proofs[given] + len(doubtful) else given
    if proofs["."] != proofs[","]:
        return max(proofs, key=lambda mark: proofs[mark])
    if doubtful.is_empty():
        return "."
    if proofs["."]:
        return None
    marks = set(convention.elsewhere())
    seen = set(doubtful["digits"].str.extract("([.,])"))
    # 980 beside 1,234: a column that shows three decimals would have written 980,000.
    has_hundreds = cells["digits"].str.contains("^[1-9][0-9]{2}$").any()
    in_dollars = doubtful["unit"].is_in(["$", "£"]).any()
    if seen == {","} and (in_dollars or (has_hundreds and convention.separator == ",")):
        marks.add(".")
    if seen == {"."} and has_hundreds and convention.separator == ";":
        marks.add(",")
    if seen == {"."} and not marks and convention.separator == ",":
        marks.add(".")
    return marks.pop() if len(marks) == 1 else None


def _read(tidy: pl.Series, convention: Convention) -> Typed:
    cells = _readings(tidy)
    settled = _decimal_mark(cells, convention)
    mark = settled or "."
    problems = pl.select(
        pl.coalesce(
            where(
                cells["either"] & (settled is None),
                "this could be thousands or a decimal fraction, and nothing in the file says which."
                " Give the file's decimal mark: --decimal . or --decimal ,",
            ),
            where(
                cells[mark].is_null() & cells[_OTHER[mark]].is_not_null(),
                f"the column's decimal mark is {mark!r}, and this does not fit it."
                " Correct the cell, or set the mark with --decimal.",
            ),
            where(cells[mark].is_null() & tidy.is_not_null(), NOT_A_NUMBER),
        )
    ).to_series()
    return with_units(cells[mark].set(problems.is_not_null(), None), problems, cells["unit"])


def with_units(values: pl.Series, problems: pl.Series | None, units: pl.Series | None) -> Typed:
    """A number with no sign takes the column's currency, but not its percent sign."""
    if units is None or not (units == "%").any():
        return Typed(values, problems, units)
    # Beside 20%, a bare 0.15 could be 15% or 0.15%, so it counts as another unit.
    units = units.set((units.is_null() & (values != 0)).fill_null(False), "no sign")
    return Typed(values, problems, units, "is in percentage points: 20% is read as 20.")
