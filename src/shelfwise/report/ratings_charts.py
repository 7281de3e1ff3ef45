"""The charts of items' ratings, and of the reasons for them."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

from shelfwise.report import charts, effects, row_charts
from shelfwise.report.chart import BLUE, GREY, ORANGE, Axis, Chart, fitted
from shelfwise.report.ratings_tables import name_of
from shelfwise.report.wording import (
    counted,
    item_name,
    percent,
    signed,
    stars,
    with_currency,
)

Row = Mapping[str, Any]
EFFECT = effects.Measure("effect", Axis("Change in rating (points)", form="+~r"), signed)
LISTED = 10
_MOST_EXPLAINED = 5


def rating_axis(values: Row, title: str = "Rating") -> Axis:
    scale = values["scale"]
    return Axis(f"{title} ({scale[0]['value']:g} to {scale[-1]['value']:g})")


def _names(rows: pl.DataFrame) -> list[str]:
    return [item_name(row) for row in rows.iter_rows(named=True)]


def items(name: str, rows: pl.DataFrame, values: Row, title: str, note: str = "") -> Chart:
    return row_charts.intervals(
        name,
        _names(rows),
        rows,
        "rating",
        rating_axis(values),
        title=title,
        subtitle=f"{note} Lines are 90% intervals.".strip(),
        estimate="expected rating",
        marker=("observed", "mean of its votes") if "observed" in rows else None,
    )


def leaders(ordered: pl.DataFrame, values: Row) -> Chart:
    top = ordered.head(LISTED)
    contenders = (top["rank_low"] <= 1).sum()
    title = f"{contenders} of the top {top.height} could well be the best"
    if contenders == 1:
        only = top.filter(pl.col("rank_low") <= 1).row(0, named=True)
        title = (
            f"Of the top {top.height}, only {fitted(item_name(only), 60)} could well be the best"
        )
    return items("leaders", top, values, title if contenders else "No item stands out as the best")


def laggards(ordered: pl.DataFrame, values: Row) -> Chart:
    title = f"The lowest expected rating is {stars(ordered['rating'][-1])}"
    return items("laggards", ordered.tail(LISTED // 2), values, title)


def rivals(values: Row) -> Chart:
    ids = {*values["versus"]["id"], *values["versus"]["other"]}
    rows = values["items"].filter(pl.col("id").is_in(ids)).sort("rating", descending=True)
    best, second = rows.head(2).iter_rows(named=True)
    title = f"{fitted(item_name(best), 60)} leads by {stars(best['rating'] - second['rating'])}"
    return items("versus", rows.head(2 * LISTED), values, title)


def predictions(values: Row) -> Chart:
    rows = values["predictions"].sort("rating", descending=True, maintain_order=True)
    most, least = map(stars, rows["rating"][[0, -1]])
    title = f"Predicted ratings run from {least} to {most}"
    if rows.height == 1:
        title = f"The predicted rating is {most}"
    note = f"The highest and lowest of {rows.height:,}." * (rows.height > LISTED)
    return items("predictions", effects.ends(rows, LISTED // 2), values, title, note)


def collection(values: Row) -> Chart:
    """Where each member stands on the curve of all items."""
    everyone = values["items"]["rating"].sort().to_numpy()
    own, subtitle = charts.sampled(values["collection_items"], "One dot a member.")
    grid = np.linspace(0, 1, 101)
    beaten = np.searchsorted(everyone, own["rating"].to_numpy()) / len(everyone)
    return charts.scatter(
        "collection",
        own.select(
            x=beaten, y="rating", low="rating_low", high="rating_high", tip=pl.Series(_names(own))
        ),
        Axis("Share of all items that rate lower", form=".0%"),
        rating_axis(values, "Expected rating"),
        title=f"The collection’s items beat {percent(values['collection']['percentile'].median)} "
        "of all items, on average",
        subtitle=f"{subtitle} Each has its 90% interval, and the curve is all items in order.",
        line=pl.DataFrame({"x": grid, "y": np.quantile(everyone, grid)}),
    )


def for_money(values: Row, currency: str) -> Chart:
    priced = values["value_for_money"]
    best = priced.row(0, named=True)
    usual = priced.select(x="price", y="usual_for_price").unique("x").sort("x")
    shown, subtitle = charts.sampled(priced, "One dot an item. The line is usual for the price.")
    kinds = {"surely above": BLUE, "unclear": GREY, "surely below": ORANGE}
    above, unclear, below = map(pl.lit, kinds)
    kind = pl.when(pl.col("above_usual_low") > 0).then(above)
    side = kind.when(pl.col("above_usual_high") < 0).then(below).otherwise(unclear)
    tips = pl.Series([fitted(name, 50) for name in _names(shown)])
    return charts.scatter(
        "value_for_money",
        shown.select(x="price", y="rating", kind=side, tip=tips),
        Axis(with_currency("Price", currency), log=True),
        rating_axis(values, "Expected rating"),
        title=f"{fitted(item_name(best), 60)} is the best for its price, "
        f"{stars(best['above_usual'])} above the usual rating",
        subtitle=subtitle,
        kinds=kinds,
        line=usual.gather_every(max(1, usual.height // 100)),
    )


def outside(values: Row) -> Chart:
    found, scores = values["outside"], values["outside_scores"]
    general = found["correlation_in_general"]
    finding = "agrees with" if general.low > 0 else "runs against" if general.high < 0 else ""
    return charts.scatter(
        "outside",
        scores.select(x="score", y="ours", low="ours_low", high="ours_high", tip="level"),
        Axis(found["score"]),
        rating_axis(values, "Expected rating") if found["of"] == "item" else EFFECT.axis,
        title=f"{found['score']} {finding or 'has no clear link with'} the ratings: the "
        f"correlation is {signed(found['correlation'].median)}",
        subtitle=f"One dot for each {found['of']}, with its 90% interval.",
    )


def steps(values: Row) -> Iterator[Chart]:
    explained = values["steps"].partition_by("id", maintain_order=True)
    for rows in explained[:_MOST_EXPLAINED]:
        moves, key = rows.slice(1), rows["id"][0]
        top = moves.row(moves["change"].abs().arg_max() or 0, named=True)
        rating = pl.col("rating")
        bars = rows.select(
            label=pl.when(pl.col("value") == "")
            .then("step")
            .otherwise(pl.format("{}: {}", "step", "value")),
            start=rating.shift(),
            end=rating,
            low="rating_low",
            high="rating_high",
            text=pl.Series([stars(rows["rating"][0]), *map(signed, moves["change"])]),
        )
        total = bars.tail(1).with_columns(
            label=pl.lit("expected rating"), start=None, text=pl.lit(stars(rows["rating"][-1]))
        )
        yield row_charts.waterfall(
            f"steps:{key}",
            pl.concat([bars, total], how="vertical_relaxed"),
            rating_axis(values),
            title=f"For {fitted(name_of(values, key), 60)}, {top['step']} matters most "
            f"({signed(top['change'])})",
            subtitle="Step by step from a typical item. Thin lines are 90% intervals.",
        )


def shrinkage(values: Row) -> Iterator[Chart]:
    everyone = values["items"]
    if everyone["count"].n_unique() == 1:
        return
    rows = everyone.sort("count", maintain_order=True)
    each = min(LISTED // 2, rows.height // 2)
    moved = (pl.col("rating") - pl.col("observed")).abs()
    few, many = (part.select(moved.mean()).item() for part in (rows.head(each), rows.tail(each)))
    rows = pl.concat([rows.head(each), rows.tail(each)])
    yield row_charts.intervals(
        "shrinkage",
        [
            f"{counted(count, 'vote')}: {name}"
            for count, name in zip(rows["count"], _names(rows), strict=True)
        ],
        rows,
        "rating",
        rating_axis(values),
        title=f"The least rated move {stars(few)} from the mean of their votes, and the most rated "
        f"{stars(many)}",
        subtitle="With few votes, others like it count for more. Lines are 90% intervals.",
        estimate="expected rating",
        marker=("observed", "mean of its votes"),
    )


def periods(trend: pl.DataFrame, time: str) -> tuple[pl.Series, Axis]:
    """Where each period goes on an axis."""
    years = trend["period"].cast(pl.Int64, strict=False)
    if not years.has_nulls():
        return years, Axis(time, form="d")
    named = dict[float, str](enumerate(trend["period"]))
    return pl.Series(list(named)), Axis(f"{time} (periods with votes)", named=named)


def over_time(values: Row, time: str) -> Chart:
    trend = values["trend"]
    first, last = trend.row(0, named=True), trend.row(-1, named=True)
    along, axis = periods(trend, time)
    return charts.lines(
        "trend",
        trend.select(x=along, y="typical", low="typical_low", high="typical_high", tip="period"),
        axis,
        rating_axis(values),
        title=f"A typical item rates {stars(first['typical'])} in {first['period']} "
        f"and {stars(last['typical'])} in {last['period']}",
        subtitle="Ratings over time, with other things equal. The band is the 90% interval.",
    )
