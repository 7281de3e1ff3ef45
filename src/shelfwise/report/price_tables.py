"""The tables of a price analysis."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from shelfwise.report.story import MOST_ROWS, Listing, listing_of
from shelfwise.report.wording import (
    NONE,
    Format,
    change,
    counted,
    item_name,
    percent,
    span,
    whole,
)

Row = Mapping[str, Any]
_FEW = 5


def appraisals(title: str, rows: pl.DataFrame, money: Format, most: int = MOST_ROWS) -> Listing:
    columns = {
        "Item": item_name,
        "Verdict": lambda row: (row["verdict"] or NONE) + " (extrapolated)" * row["outside_range"],
        "Price": lambda row: money(row["price"]),
        "Fair price": lambda row: money(row["fair_price"]),
        "90% interval": lambda row: span(row, "fair_price", money),
        "Gap": lambda row: money(row["gap"]),
    }
    return listing_of(title, rows, columns, 2, most)


def extremes(values: Row, money: Format) -> Iterator[Listing]:
    for key, title in (("bargains", "Best bargains"), ("overpriced", "Most overpriced")):
        if values[key].height:
            yield appraisals(title, values[key].head(_FEW), money)


def first_steps(values: Row) -> pl.DataFrame:
    """Those of the first item asked about, but for a change of money that changes nothing."""
    idle = (pl.col("step") == "money of its date") & (pl.col("factor") == 1)
    return values["steps"].filter(~idle, item=1)


def steps(values: Row, money: Format) -> Listing:
    peers = {row["group"]: row for row in values["peers"].filter(item=1).iter_rows(named=True)}

    def described(row: Row) -> str:
        group = peers.get(row["step"])
        if group is None:
            return row["value"]
        size = "" if group["smaller"] is None else f", {percent(group['smaller'])} smaller"
        return f"{row['value']} ({counted(group['peers'], 'item')}{size})"

    columns = {
        "Step": lambda row: row["step"],
        "This item": described,
        "Change": lambda row: change(row["factor"] - 1) if row["value"] else "",
        "Price": lambda row: money(row["price"]),
    }
    return listing_of("Why", first_steps(values), columns, text_columns=2)


def comparables(values: Row, money: Format, most: int = _FEW) -> Listing:
    own = {f"{step} {value}" for step, value in first_steps(values)["step", "value"].iter_rows()}

    def differences(row: Row) -> str:
        return "; ".join(part for part in row["description"].split("; ") if part not in own) or NONE

    columns = {
        "Item": lambda row: item_name({**row, "id": row["comparable"]}),
        "How it differs": differences,
        "Price": lambda row: money(row["price"]),
    }
    return listing_of("Most like it", values["comparables"].filter(item=1).head(most), columns, 2)


def backtest(values: Row) -> Iterator[Listing]:
    if "backtest" in values:
        columns = {
            "Period": lambda row: row["period"] + ("" if row["converged"] else " (not converged)"),
            "Items": lambda row: whole(row["items"]),
            "Mean error": lambda row: f"{row['mean_absolute_error']:.3f}",
            "Inside 90% interval": lambda row: percent(row["coverage"]),
        }
        yield listing_of("Each period from those before it", values["backtest"], columns)
