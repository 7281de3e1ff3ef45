"""The charts of a ratings analysis."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

from shelfwise.report import charts
from shelfwise.report.charts import Axis, Chart
from shelfwise.report.wording import item_name, stars

_LISTED = 10


def charts_of(values: Mapping[str, Any]) -> Iterator[Chart]:
    items = values["items"]
    yield _leaders(items.sort("rating", descending=True, maintain_order=True).head(_LISTED))
    if items["count"].n_unique() > 1:
        yield charts.scatter(
            items.select(x="count", y=pl.col("rating") - pl.col("observed")),
            Axis("Votes", log=True),
            Axis("Expected rating less the mean of its votes"),
            title="How far each item is moved from the mean of its votes",
            subtitle="One dot an item",
        )
    if (priced := values["value_for_money"]) is not None:
        usual = priced.select(x="price", y="usual_for_price").unique("x").sort("x")
        yield charts.scatter(
            priced.select(x="price", y="rating"),
            Axis("Price", log=True),
            Axis("Expected rating"),
            title="Items above the line are rated better than their price suggests",
            subtitle="One dot an item",
            line=usual.gather_every(max(1, usual.height // 100)),
        )
    if (trend := values["trend"]) is not None and trend.height > 1:
        yield _over_time(trend)
    if "outside" in values:
        outside = values["outside"]
        yield charts.scatter(
            values["outside_scores"].select(x="score", y="ours"),
            Axis(outside["score"]),
            Axis("Expected rating" if outside["of"] == "item" else "Effect on the rating"),
            title=f"The correlation with {outside['score']} is {outside['correlation'].median:.2f}",
            subtitle=f"One dot for each {outside['of']}",
        )
    yield charts.intervals(
        values["star_shares"]["level"].to_list(),
        values["star_shares"],
        "fitted",
        title="Each level's share of the average item's votes",
        axis="Share",
        estimate="fitted",
        marker=("observed", "observed"),
        form="%",
    )


def _leaders(top: pl.DataFrame) -> Chart:
    contenders = (top["rank_low"] <= 1).sum()
    return charts.intervals(
        [item_name(row) for row in top.iter_rows(named=True)],
        top,
        "rating",
        title=f"{contenders} of the top {top.height} could well be the best"
        if contenders
        else "No item stands out as the best",
        axis="Rating",
        estimate="expected rating",
        marker=("observed", "mean of its votes"),
    )


def _over_time(trend: pl.DataFrame) -> Chart:
    first, last = trend.row(0, named=True), trend.row(-1, named=True)
    title = (
        f"A typical item rates {stars(first['typical'])} in {first['period']} "
        f"and {stars(last['typical'])} in {last['period']}"
    )
    years = trend["period"].cast(pl.Int64, strict=False)
    if years.has_nulls():
        along, axis = pl.Series(np.arange(1, trend.height + 1)), "Period with votes, in order"
    else:
        along, axis = years, "Time"
    axes = Axis(axis, form="d"), Axis("Rating, all else equal")
    return charts.band(trend.with_columns(at=along), "at", "typical", axes, title=title)
