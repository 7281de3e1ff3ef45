"""Charts of how well a ratings model fits, and of what its data looked like."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from shelfwise.posterior.answer import Answer
from shelfwise.posterior.binning import running_median
from shelfwise.ratings.rated import Rated
from shelfwise.ratings.replicas import item_sizes, replicate
from shelfwise.report import charts, effects, row_charts
from shelfwise.report.chart import PALETTE, Axis, Chart
from shelfwise.report.ratings_charts import periods, rating_axis
from shelfwise.report.wording import counted, percent, signed, stars, with_currency

Row = Mapping[str, Any]
_READING = "Dots are the real votes. Bands hold 90% of the model’s simulations of them."
_PERIODS = 60
_LINES = 6  # levels in one chart of shares


def _fit(answer: Answer) -> Rated:
    assert isinstance(answer.fit, Rated)
    return answer.fit


def trust(answer: Answer) -> Iterator[Chart]:
    fit, values = _fit(answer), answer.values
    yield _star_shares(values["star_shares"])
    if (trend := values["trend"]) is not None and trend.height > 1:
        along, axis = periods(trend, str(fit.options.time))
        busy = trend.with_columns(x=along).filter(
            pl.col("items").rank("ordinal", descending=True) <= _PERIODS
        )
        unit = "period" if busy.height == trend.height else f"of the {_PERIODS} busiest periods"
        yield _means("mean_by_period", busy, axis, values, unit)
        yield from _shares_over_time(busy, axis, values)
    for (by,), bands in values["bands"].group_by("by", maintain_order=True):
        if bands.height > 1:
            title = with_currency(by, fit.options.currency) if by == fit.options.price else by
            middle = bands.with_columns(x=(pl.col("from") * pl.col("to")).sqrt())
            yield _means(f"mean_by:{by}", middle, Axis(title, log=True), values, f"band of {by}")

    again = replicate(fit)
    yield effects.replicated("replicas", again.means, rating_axis(values, "Mean vote"), "means")
    if values["items"]["count"].max() > 1:
        axis = Axis("sd of an item’s votes (points)")
        yield effects.replicated("replicas_of_spread", again.spreads, axis, "spreads")
    if again.residuals.height:
        yield _residuals(again.residuals, values)


def _star_shares(shares: pl.DataFrame) -> Chart:
    gap = 100 * shares.select((pl.col("observed") - pl.col("fitted")).abs().max()).item()
    return row_charts.intervals(
        "star_shares",
        shares["level"].to_list(),
        shares,
        "fitted",
        Axis("Share of the average item’s votes", form="~%"),
        title=f"The model gives each level its share to within {gap:.1f} percentage points",
        subtitle="Lines hold 90% of the model’s simulations of the same votes.",
        estimate="simulated",
        marker=("observed", "real"),
    )


def _beside(table: pl.DataFrame, suffix: str = "") -> pl.DataFrame:
    fitted = f"fitted{suffix}"
    return table.select(
        "x", y=fitted, low=f"{fitted}_low", high=f"{fitted}_high", observed=f"observed{suffix}"
    )


def _held(rows: pl.DataFrame) -> int:
    slack = 1e-9  # a share of 0 or 1 is often exactly an end
    return rows.filter(
        pl.col("observed").is_between(pl.col("low") - slack, pl.col("high") + slack)
    ).height


def _means(name: str, table: pl.DataFrame, x: Axis, values: Row, unit: str) -> Chart:
    rows = _beside(table)
    gap = rows.select((pl.col("observed") - pl.col("y")).abs().max()).item()
    title = f"The mean vote in each {unit} is fitted to within {stars(gap)}"
    y = rating_axis(values, "Mean vote")
    return charts.lines(name, rows, x, y, title=title, subtitle=_READING)


def _shares_over_time(trend: pl.DataFrame, x: Axis, values: Row) -> Iterator[Chart]:
    levels = list(enumerate((level["level"] for level in values["scale"]), start=1))
    for first in range(0, len(levels), _LINES):
        some = levels[first : first + _LINES]
        rows = pl.concat(
            _beside(trend, f"_share_{place}").with_columns(kind=pl.lit(level))
            for place, level in some
        )
        yield charts.lines(
            f"shares_by_period:{some[0][1]}" if first else "shares_by_period",
            rows,
            x,
            Axis("Share of votes", form="~%", zero=True),
            title=f"Over time, {percent(_held(rows) / rows.height)} of the levels’ shares lie "
            "inside their bands",
            subtitle=_READING,
            kinds={level: tint for (_, level), tint in zip(some, PALETTE, strict=False)},
        )


def _residuals(residuals: pl.DataFrame, values: Row) -> Chart:
    """Against votes where they differ: an item's own effect ties its residual to its rating."""
    along, axis = "votes", Axis("Votes", log=True)
    if residuals["votes"].n_unique() == 1:
        along, axis = "expected", rating_axis(values, "Simulated mean")
    points = residuals.select(x=along, y="residual")
    line = running_median(points["x"].to_numpy(), points["y"].to_numpy())
    far = points.filter(pl.col("y").abs() > 2).height
    return charts.scatter(
        "residuals",
        points,
        axis,
        Axis("Real less simulated mean (sds)"),
        title=f"{far:,} of {counted(points.height, 'residual')} exceed 2 sds; their median is at "
        f"worst {signed(max(line['y'], key=abs))}",
        subtitle="One dot an item. In a model that fits, at most about 1 in 20 do.",
        line=line,
        level=0,
    )


def data(answer: Answer) -> Iterator[Chart]:
    fit, values = _fit(answer), answer.values
    items = values["items"]
    if items["count"].n_unique() > 1:
        yield effects.counts_chart("votes", items["count"], "vote", "item")
    if (size := fit.options.size) is not None:
        points = items.select(x=item_sizes(fit), y="observed")
        yield effects.against_size(points, size, rating_axis(values, "Mean vote"), "rating", stars)
    yield from effects.group_sizes(values["groups"])
    if (raters := values["raters"]) is not None and raters.height > 2:
        yield effects.counts_chart("raters", raters["items"], "item", "rater")
