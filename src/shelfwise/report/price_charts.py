"""The charts of fair prices, and of the reasons for them."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

from shelfwise.report import charts, effects, row_charts
from shelfwise.report.chart import BLUE, GREY, INK, ORANGE, Axis, Chart, fitted
from shelfwise.report.wording import (
    change,
    counted,
    item_name,
    money,
    number,
    percent,
    with_currency,
)

Row = Mapping[str, Any]
PREMIUM = effects.Measure("premium", Axis("Change in price", form="+,~%"), change)
_LISTED = 12
_VERDICTS = {"bargain": BLUE, "in between": GREY, "overpriced": ORANGE}
_INSIDE = pl.col("price").is_between("fair_price_low", "fair_price_high")


def price_axis(currency: str, title: str = "Price") -> Axis:
    return Axis(with_currency(title, currency), log=True)


def time_axis(title: str, index: pl.DataFrame | None) -> Axis:
    """Dates are in years, but 2015.6 would be read as June: short spans name their periods."""
    if index is None or np.ptp(index["time"].to_numpy()) >= 4:
        return Axis(title, form="d")
    return Axis(title, named=dict(index["time", "period"].rows()))


def one_item(row: Row, density: pl.DataFrame, currency: str) -> Chart:
    low, high = row["fair_price_low"], row["fair_price_high"]
    title = f"Nine in ten such items cost {money(low, currency)} to {money(high, currency)}"
    marks = {"fair price": (row["fair_price"], INK)}
    if (price := row["price"]) is not None:
        place = "below" if price < low else "above" if price > high else "inside"
        title += f"; {money(price, currency)} is {place} that range"
        marks["asking price"] = price, ORANGE
    return charts.density(
        "fair_price",
        density.select(x="price", y="density"),
        price_axis(currency),
        title=title,
        subtitle="The higher the curve, the more common the price. The darker part holds 90%.",
        inside=(low, high),
        marks=marks,
    )


def _fair_ranges(name: str, rows: pl.DataFrame, currency: str, title: str, note: str) -> Chart:
    return row_charts.intervals(
        name,
        [item_name(row) for row in rows.iter_rows(named=True)],
        rows,
        "fair_price",
        price_axis(currency),
        title=title,
        subtitle=f"{note}Lines hold 90% of the prices of such items.",
        estimate="fair price",
        marker=("price", "asking price") if rows["price"].count() else None,
    )


def ranges(name: str, rows: pl.DataFrame, currency: str) -> Chart:
    if priced := rows["price"].count():
        inside = rows.filter(_INSIDE).height
        title = f"The fair range holds {inside:,} of {counted(priced, 'asking price')}"
    else:
        least, most = (money(end, currency) for end in rows["fair_price"].sort()[[0, -1]])
        title = f"Fair prices run from {least} to {most}"
    note = f"The first {_LISTED} are drawn. " * (rows.height > _LISTED)
    return _fair_ranges(name, rows.head(_LISTED), currency, title, note)


def extremes(values: Row, currency: str) -> Iterator[Chart]:
    for key, words in (("bargains", "surest bargain"), ("overpriced", "most surely overpriced")):
        if (rows := values[key].head(_LISTED // 2)).height:
            first = rows.row(0, named=True)
            title = (
                f"The {words} is {fitted(item_name(first), 60)}, at "
                f"{money(first['price'], currency)} against {money(first['fair_price'], currency)}"
            )
            yield _fair_ranges(key, rows, currency, title, "")


def _against_fair(name: str, items: pl.DataFrame, currency: str, title: str) -> Chart:
    shown, subtitle = charts.sampled(items, "One dot an item. On the line, its price is fair.")
    named = pl.when(pl.col("verdict").is_in(list(_VERDICTS))).then("verdict")
    tips = pl.Series([fitted(item_name(row), 50) for row in shown.iter_rows(named=True)])
    ends = shown["fair_price"].sort()[[0, -1]]
    return charts.scatter(
        name,
        shown.select(
            x="fair_price", y="price", kind=named.otherwise(pl.lit("in between")), tip=tips
        ),
        price_axis(currency, "Fair price"),
        price_axis(currency),
        title=title,
        subtitle=subtitle,
        kinds=_VERDICTS,
        line=pl.DataFrame({"x": ends, "y": ends}),
    )


def all_items(items: pl.DataFrame, currency: str) -> Chart:
    gap = items.select((pl.col("price") / pl.col("fair_price") - 1).abs().median()).item()
    title = f"Half of all prices lie within {percent(gap)} of the fair price"
    return _against_fair("all_items", items, currency, title)


def collection(items: pl.DataFrame, currency: str) -> Chart:
    under = items.filter(pl.col("gap") < 0).height
    title = f"{under:,} of the collection’s {items.height:,} prices are under the fair price"
    return _against_fair("collection", items, currency, title)


def steps(rows: pl.DataFrame, currency: str) -> Chart:
    """From one item's steps."""
    (_, _, _, typical), *moves = rows["step", "value", "factor", "price"].rows()
    bars, before = [("A typical item", None, typical, money(typical, currency))], typical
    for step, value, factor, price in moves:
        bars.append((f"{fitted(step, 20)}: {value}", before, price, change(factor - 1)))
        before = price
    bars.append(("Fair price", None, before, money(before, currency)))
    title = f"The fair price is that of a typical item, {money(typical, currency)}"
    if moves:
        step, _, factor, _ = max(moves, key=lambda move: abs(move[2] - 1))
        title = f"{step} matters most: it moves the price by {change(factor - 1)}"
    schema = {"label": pl.String, "start": pl.Float64, "end": pl.Float64, "text": pl.String}
    return row_charts.waterfall(
        "steps",
        pl.DataFrame(bars, schema, orient="row"),
        price_axis(currency),
        title=title,
        subtitle="Each step starts from the price that the one above it reached.",
    )


def slopes(premiums: pl.DataFrame, size: str | None) -> Iterator[Chart]:
    if "size_slope" not in premiums:
        return
    for group, levels in effects.by_group(premiums.drop_nulls("size_slope")):
        if levels.height > 2:
            link = levels.select(pl.corr("premium", "size_slope")).item()
            points = {"x": "premium", "y": "size_slope", "tip": "level"}
            yield charts.scatter(
                f"slopes:{group}",
                levels.select(**points, low="size_slope_low", high="size_slope_high"),
                Axis("Premium", form=PREMIUM.axis.form),
                Axis(f"Extra slope on log {size}"),
                title=f"By {group}, premium and slope have a correlation of {number(link, 2)}",
                subtitle="One dot a level, with its slope’s 90% interval. Higher up, price rises "
                f"faster with {size}.",
                level=0,
            )


def over_time(index: pl.DataFrame, time: str) -> Chart:
    first, last = index.row(0, named=True), index.row(-1, named=True)
    kinds = {"index": "as priced", "real_index": "after inflation"}
    rows = pl.concat(
        index.select(
            x="time", y=column, low=f"{column}_low", high=f"{column}_high", kind=pl.lit(kind)
        )
        for column, kind in kinds.items()
        if column in index
    )
    title = f"From {first['period']} to {last['period']}, prices of like items moved "
    title += change(last["index"] / 100 - 1)
    if "real_index" in index:
        title += f", or {change(last['real_index'] / 100 - 1)} after inflation"
    return charts.lines(
        "price_index",
        rows if "real_index" in index else rows.drop("kind"),
        time_axis(time, index),
        Axis(f"Index, {first['period']} = 100"),
        title=title,
        subtitle="Bands are 90% intervals.",
        level=100,
    )
