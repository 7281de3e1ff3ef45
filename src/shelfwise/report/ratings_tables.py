"""The tables of a ratings analysis."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import polars as pl

from shelfwise.report.effects import ends
from shelfwise.report.story import MOST_ROWS, Listing, listing_of
from shelfwise.report.wording import (
    NONE,
    Format,
    chance,
    item_name,
    signed,
    span,
    stars,
    whole,
)

Row = Mapping[str, Any]
Columns = dict[str, Callable[[Row], str]]
_MOST = 1_500  # rows of a table other than the ranking


def _cell(name: str, form: Format | Callable[[str], str] = str) -> Callable[[Row], str]:
    return lambda row: NONE if row[name] is None else form(row[name])


def _estimate(heading: str, name: str, form: Format = stars) -> Columns:
    return {heading: _cell(name, form), "90% interval": lambda row: span(row, name, form)}


_VOTES: Columns = {
    "Item": item_name,
    "Votes": _cell("count", whole),
    "Mean": _cell("observed", stars),
}


def name_of(values: Row, key: str) -> str:
    return item_name(values["items"].row(by_predicate=pl.col("id") == key, named=True))


def ranking(title: str, rows: pl.DataFrame, top: int, most: int = MOST_ROWS) -> Listing:
    columns = _VOTES | _estimate("Expected", "rating")
    columns["Rank"] = lambda row: span(row, "rank", whole)
    columns[f"In top {top}"] = _cell("chance_top", chance)
    return listing_of(title, rows, columns, most=most)


def predictions(rows: pl.DataFrame, first: int | None = None) -> Listing:
    title = "Predictions"
    if first is not None and rows.height > first:
        title, rows = f"The first {first} of {rows.height:,} predictions", rows.head(first)
    return listing_of(title, rows, {"Item": item_name} | _estimate("Expected", "rating"), 1, _MOST)


def head_to_head(pairs: pl.DataFrame) -> Listing:
    columns = {
        "Item": _cell("id"),
        "Against": _cell("other"),
        "Chance better": _cell("chance_better", chance),
        **_estimate("Difference", "difference", signed),
    }
    return listing_of("Head to head", pairs, columns, 2, _MOST)


def steps(values: Row) -> Iterator[Listing]:
    columns = {
        "Step": _cell("step"),
        "Value": _cell("value"),
        "Change": lambda row: "" if row["step"] == "typical item" else signed(row["change"]),
        **_estimate("Rating", "rating"),
    }
    for (key,), rows in values["steps"].group_by("id", maintain_order=True):
        yield listing_of(f"Step by step: {name_of(values, key)}", rows, columns, text_columns=2)


def for_money(values: Row, money: Format, each: int = _MOST // 2) -> Listing:
    columns: Columns = {
        "Item": item_name,
        "Price": _cell("price", money),
        "Expected": _cell("rating", stars),
        **_estimate("Above usual", "above_usual", signed),
    }
    money_of = f", in money of {values['reference_money']}" if values["reference_money"] else ""
    title = f"Best and worst for the price{money_of}"
    return listing_of(title, values["value_for_money"], columns, most=2 * each)


def divisive(items: pl.DataFrame) -> Listing:
    columns = _VOTES | {"sd of votes": _cell("spread", stars)}
    columns |= _estimate("Spread (typical: 1)", "divisiveness")
    rows = ends(items.sort("divisiveness", descending=True, maintain_order=True), 5)
    return listing_of("The most and the least divisive", rows, columns)
