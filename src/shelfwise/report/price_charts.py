"""The charts of a price analysis, the main one first."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from shelfwise.posterior.answer import Answer
from shelfwise.report import charts
from shelfwise.report.charts import Axis, Chart
from shelfwise.report.wording import change, counted, item_name, number, percent

_LISTED = 10
_PRICE = Axis("Price", log=True)
_ABOVE_FAIR = Axis("Price over fair price", log=True)


def price_charts(answer: Answer) -> Iterator[Chart]:
    asked, items, options = (answer.evidence[key] for key in ("asked", "items", "options"))
    if asked is not None and asked.height == 1:
        yield _one_item(asked.row(0, named=True), answer.evidence["density"])
    elif asked is not None:
        yield _ranges(asked.head(_LISTED))
    yield _all_items(items)
    if options.size is not None:
        yield from _by_size(items, options.size, answer.values["accuracy_by_size"])
    if (index := answer.values["price_index"]) is not None and index.height > 1:
        yield from _over_time(items, options.time, index)
    for (group,), levels in answer.values["premiums"].group_by("group", maintain_order=True):
        if levels.height > 2:
            yield from _group(str(group), levels)


def _one_item(row: Mapping[str, Any], density: pl.DataFrame) -> Chart:
    title = "What such items cost"
    if row["price"] is not None:
        inside = row["fair_price_low"] <= row["price"] <= row["fair_price_high"]
        title = f"The asking price lies {'inside' if inside else 'outside'} the usual 90%"
    curve = density.select(x="price", y="density")
    return charts.density(curve, row["price"], title=title, axis="Price", name="asking price")


def _ranges(rows: pl.DataFrame) -> Chart:
    priced = rows.drop_nulls("price")
    inside = priced.filter(pl.col("price").is_between("fair_price_low", "fair_price_high")).height
    title = f"{inside} of {counted(priced.height, 'asking price')} within the fair range"
    return charts.intervals(
        [item_name(row) for row in rows.iter_rows(named=True)],
        rows,
        "fair_price",
        title=title if priced.height else "What such items cost",
        axis="Price",
        estimate="fair price",
        marker=("price", "asking price"),
    )


def _all_items(items: pl.DataFrame) -> Chart:
    kinds = {"bargain": charts.BLUE, "in between": charts.GREY, "overpriced": charts.ORANGE}
    named = pl.when(pl.col("verdict").is_in(list(kinds))).then("verdict")
    gap = items.select((pl.col("price") / pl.col("fair_price") - 1).abs().median()).item()
    ends = items["fair_price"].sort()[[0, -1]]
    return charts.scatter(
        items.select(x="fair_price", y="price", kind=named.otherwise(pl.lit("in between"))),
        Axis("Fair price, from the other items", log=True),
        _PRICE,
        title=f"Half of all prices lie within {percent(gap)} of the fair price",
        subtitle="One dot an item",
        kinds=kinds,
        line=pl.DataFrame({"x": ends, "y": ends}),
    )


def _residuals(items: pl.DataFrame, along: str, axis: Axis, medians: pl.Series, unit: str) -> Chart:
    points = items.select(x=along, y=pl.col("price") / pl.col("fair_price")).drop_nulls()
    worst = medians.exp().to_numpy()[medians.abs().arg_max()] - 1
    return charts.scatter(
        points,
        axis,
        _ABOVE_FAIR,
        title=f"The median error in any {unit} is at worst {change(float(worst))}",
        subtitle="One dot an item, judged by the others",
        line=pl.DataFrame({"x": points["x"].sort()[[0, -1]], "y": 1.0}),
    )


def _by_size(items: pl.DataFrame, size: str, fifths: pl.DataFrame) -> Iterator[Chart]:
    axis = Axis(size, log=True)
    link = items.select(pl.corr("size", "price", method="spearman")).item()
    yield charts.scatter(
        items.select(x="size", y="price"),
        axis,
        _PRICE,
        title=f"Price and size have a rank correlation of {number(link, 2)}",
        subtitle="One dot an item",
    )
    yield _residuals(items, "size", axis, fifths["median_error"], "fifth of the sizes")


def _over_time(items: pl.DataFrame, time: str, index: pl.DataFrame) -> Iterator[Chart]:
    axis, first, last = Axis(time, form="~f"), index.row(0, named=True), index.row(-1, named=True)
    yield charts.band(
        index,
        "time",
        "index",
        (axis, Axis(f"Index, {first['period']} = 100")),
        title=f"Prices of like items moved {change(last['index'] / 100 - 1)} by {last['period']}",
    )
    busy = index.filter(pl.col("items") >= pl.col("items").median())
    yield _residuals(items, "time", axis, busy["median_error"], "busy period")


def _group(group: str, levels: pl.DataFrame) -> Iterator[Chart]:
    premium, (high, low) = Axis("Premium", form="+~%"), levels["premium"][[0, -1]]
    middle = levels["items"].sort()[levels.height // 2]
    yield charts.scatter(
        levels.select(x="items", y="premium"),
        Axis("Items", log=True),
        premium,
        title=f"{group}: premiums run from {change(low)} to {change(high)}",
        subtitle=f"One dot a level; the median one has {counted(middle, 'item')}",
    )
    if "size_slope" in levels.columns and (sloped := levels.drop_nulls("size_slope")).height > 2:
        link = sloped.select(pl.corr("premium", "size_slope")).item()
        yield charts.scatter(
            sloped.select(x="premium", y="size_slope"),
            premium,
            Axis("Extra slope on log size"),
            title=f"{group}: premium and size slope correlate {number(link, 2)}",
            subtitle="One dot a level",
        )
