"""The charts of a promotion's memo. Each title states what the chart finds."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from shelfwise.arrays import Floats
from shelfwise.promotion.targeting import EVERYONE
from shelfwise.report import charts, row_charts
from shelfwise.report.chart import BLUE, GREY, ORANGE, Axis, Chart, rule
from shelfwise.report.promotion_tables import LEVERS, part_label
from shelfwise.report.promotion_words import Memo, Row, share
from shelfwise.report.wording import chance, counted, percent, span, with_currency

_VERDICTS = {"run": BLUE, "too close to call": GREY, "do not run": ORANGE}
_MOST_RIVALS, _MOST_CURVES, _MOST_PRODUCTS = 8, 4, 30
_PRICE_BINS = 30


def _profit_axis(memo: Memo, title: str = "Profit") -> Axis:
    return Axis(with_currency(title, memo.currency))


def _banded(table: pl.DataFrame, x: str, y: str, **more: str) -> pl.DataFrame:
    return table.select(x=x, y=y, low=f"{y}_low", high=f"{y}_high", **more)


def profit(memo: Memo, draws: Floats) -> Chart:
    pays = chance(memo.values["probability_pays"])
    return charts.gains_and_losses(
        "profit",
        draws,
        _profit_axis(memo),
        title=f"The chance that it pays is {pays}",
        subtitle=f"The profits that the data leave plausible. Your bar is {memo.bar}.",
    )


def breakdown(memo: Memo) -> Chart:
    parts = memo.values["breakdown"].filter(pl.col("expected") != 0).to_dicts()
    rivals = [row for row in parts if row["part"] == "won from rival"]
    rivals.sort(key=lambda row: -abs(row["expected"]))
    if len(rest := rivals[_MOST_RIVALS:]) > 1:
        total = {"product": f"{len(rest)} other rivals", "amount_low": None, "amount_high": None}
        rivals[_MOST_RIVALS:] = [rest[0] | total | {"expected": sum(r["expected"] for r in rest)}]
    others = [row for row in parts if row["part"] != "won from rival"]
    first = [row for row in others if row["part"] == "given away"]

    steps, level = [], 0.0
    for row in [*first, *rivals, *others[len(first) :]]:
        ends = [
            end if end is None else level + end for end in (row["amount_low"], row["amount_high"])
        ]
        steps.append((_label(memo, row), level, level + row["expected"], *ends, row["expected"]))
        level += row["expected"]
    interval = memo.values["profit"]
    steps.append(("Expected profit", None, level, interval.low, interval.high, level))
    table = pl.DataFrame(steps, ["label", "start", "end", "low", "high", "text"], orient="row")
    amounts = np.array([row["expected"] for row in parts])
    chart = row_charts.waterfall(
        "breakdown",
        table.with_columns(text=pl.Series(map(memo.total, table["text"]))),
        _profit_axis(memo, "Running total"),
        title=f"It brings in {memo.total(amounts.clip(min=0).sum())} and gives up "
        f"{memo.total(abs(amounts.clip(max=0).sum()))}",
        subtitle="Expected amounts, which sum to the profit. Thin lines are 90% intervals.",
    )
    return replace(chart, layers=[rule("x", 0, strokeDash=[4, 3]), *chart.layers])


def _label(memo: Memo, row: Row) -> str:
    if row["product"] is None:
        return part_label(memo, row["part"])
    gained, lost = {
        "won from rival": ("Won from", "Lost to"),
        "won from own": ("Moved from our", "Moved to our"),
        "lost on own": ("Margin earned on", "Margin lost on"),
    }[row["part"]]
    return f"{gained if row['expected'] > 0 else lost} {row['product']}"


def decay(memo: Memo) -> Iterator[Chart]:
    table = memo.values["carry_over_decay"]
    sizes = table["profit"].abs()
    if table.height > 1 and sizes.sum():
        kind = "carry-over" if table["profit"].sum() > 0 else "later loss"
        yield charts.lines(
            "carry_over",
            _banded(table, "trip", "profit").with_columns(
                tip=pl.Series(map(memo.total, table["profit"]))
            ),
            Axis("Trips after the promotion", form="d"),
            _profit_axis(memo, "Extra profit"),
            title=f"{percent(sizes[0] / sizes.sum())} of the {kind} comes on the very next trip",
            level=0,
        )


def lifts(memo: Memo) -> Iterator[Chart]:
    table = memo.values["switching"].drop_nulls("lift").sort("lift", descending=True)
    if table.height > 1 and not (memo.values["rival_match"] or memo.values["off_shelf"]):
        table = table.head(_MOST_PRODUCTS)
        yield row_charts.intervals(
            "lifts",
            table["name"].to_list(),
            table,
            "lift",
            Axis("Part of the switching, over its share of the rest", zero=True),
            title=f"For its size, {table['name'][0]} {'gains' if memo.is_rise else 'loses'} most",
            subtitle="At 1, a product’s size alone explains its part. Lines are 90% intervals.",
            mark=1,
        )


def levers(memo: Memo, curves: pl.DataFrame) -> Iterator[Chart]:
    """The first two that could decide it."""
    table = memo.values["what_it_takes"].filter("possible", pl.col("clears_bar") > 0)
    for row in table.filter(pl.col("lever").is_in(curves["lever"].implode())).head(2).to_dicts():
        name, label = row["lever"], LEVERS[row["lever"]]
        is_money = name in ("margin", "fixed_cost")
        yield charts.lines(
            f"chance_by_{name}",
            curves.filter(lever=name).select(x="value", y="chance"),
            _profit_axis(memo, label) if is_money else Axis(label, form="~%"),
            Axis("Chance that it pays", form="~%"),
            title=f"{label}: {memo.needed(row)} clears the bar",
            subtitle="The dashed lines are your bar and the present terms.",
            level=memo.values["confidence"],
            mark=row["now"],
            height=200,
        )


def depth_curves(memo: Memo) -> Iterator[Chart]:
    """The promoted product first, then those with the most to gain."""
    curve, promoted = memo.values["depth_curve"], " + ".join(memo.values["promoted"])
    curves = sorted(
        (part for part in curve.partition_by("product") if part.height > 1),
        key=lambda part: (part["product"][0] != promoted, -part["expected_profit"].max()),
    )
    for place, table in enumerate(curves[:_MOST_CURVES]):
        name, passing = table["product"][0], table.filter(verdict="run")
        title = f"No depth on {name} clears the bar"
        if passing.height:
            top = passing.top_k(1, by="expected_profit").row(0, named=True)
            size = f"{share(abs(top['depth']))} {'off' if top['depth'] >= 0 else 'more'}"
            title = f"Of the depths that clear the bar, {name} pays best at {size}"
            title += ", the edge of the prices seen" * top["on_edge"]
        own = memo.values["terms"].filter(name=name)["cut_share"]
        asked = own[0] if len(own) and own[0] else None
        # Far deeper cuts lose so much that they would flatten the part that matters.
        reach = 1.5 * np.abs([0.2, asked or 0, *passing["depth"]]).max() + 1e-9
        table = table.filter(pl.col("depth").abs() <= reach)
        tips = [
            f"{share(row['depth'])}: {span(row, 'profit', memo.total)}, "
            f"chance {chance(row['probability_pays'])}"
            for row in table.to_dicts()
        ]
        yield charts.lines(
            f"depth_{place + 1}" if place else "depth",
            _banded(table, "depth", "profit").with_columns(tip=pl.Series(tips)),
            Axis("Cut, as a share of the regular price", form="~%"),
            _profit_axis(memo),
            title=title,
            subtitle="The band is the 90% interval."
            + " The upright line is the proposal." * bool(asked),
            level=0,
            mark=asked,
        )


def share_for_cost(memo: Memo) -> Chart:
    table = memo.values["share_for_cost"].head(_MOST_PRODUCTS)
    kind = pl.when("own").then(pl.lit("ours")).otherwise(pl.lit("a rival’s"))
    return row_charts.intervals(
        "share_for_cost",
        table["name"].to_list(),
        table.with_columns(kind=kind),
        "cost_per_extra_purchase",
        Axis(with_currency("Discount for each purchase won", memo.currency), zero=True),
        title=f"At {share(table['depth'][0])} off, {table['name'][0]} buys share most cheaply",
        subtitle="The cut alone: its discount over the extra purchases. Lines are 90% intervals.",
        kinds={"ours": BLUE, "a rival’s": GREY},
    )


def by_verdict(memo: Memo, name: str, labels: list[str], table: pl.DataFrame, title: str) -> Chart:
    return row_charts.intervals(
        name,
        labels,
        table.with_columns(kind="verdict"),
        "profit",
        _profit_axis(memo),
        title=title.removesuffix("."),
        kinds={kind: tint for kind, tint in _VERDICTS.items() if kind in table["verdict"]},
        mark=0,
    )


def coupons(memo: Memo) -> Chart:
    table = memo.values["targeting"]
    labels = [
        "Everyone" if by == EVERYONE else f"By {by} ({percent(reach) if reach else 'nobody'})"
        for by, reach in table.select("by", "reach").iter_rows()
    ]
    chart = by_verdict(memo, "targeting", labels, table, memo.coupon)
    note = "Chosen on half of the draws, and valued on the other half. Lines are 90% intervals."
    return replace(chart, subtitle=note)


def price_evidence(memo: Memo) -> Iterator[Chart]:
    rows = memo.values["price_support"].sort("trips_near", maintain_order=True).head(_MOST_CURVES)
    for place, row in enumerate(rows.to_dicts()):
        name, suffix = row["name"], f"_{place + 1}" if place else ""
        axis = Axis(with_currency(f"Price of {name}", memo.currency))
        seen = memo.values["price_history"].filter(name=name)
        trips, edges = np.histogram(seen["price"], _PRICE_BINS, weights=seen["trips"])
        yield charts.histogram(
            f"price_history{suffix}",
            pl.DataFrame({"start": edges[:-1], "end": edges[1:], "y": trips}),
            axis,
            Axis("Trips"),
            title=memo.nearness(row),
            subtitle="Its shelf price on each trip. The line is the promoted price.",
            mark=row["price"],
        )
        yield _raw_shares(memo, row, f"price_bands{suffix}", axis)


def _raw_shares(memo: Memo, row: Row, name: str, axis: Axis) -> Chart:
    bands = memo.values["price_bands"].filter(name=row["name"])
    points = _banded(bands, "mean_price", "share").with_columns(
        tip=pl.Series([counted(trips, "trip") for trips in bands["trips"]])
    )
    solid = bands.filter(pl.col("trips") >= 0.02 * row["trips"])
    ends = [
        f"{percent(band['share'])} near {memo.money(band['mean_price'])}"
        for band in solid.gather_every(max(solid.height - 1, 1)).to_dicts()
    ]
    chart = charts.scatter(
        name,
        points,
        axis,
        Axis("Share of trips", form="~%", zero=True),
        title=f"The raw share of {row['name']} is {' and '.join(ends)}",
        subtitle="By price band, with no model. Lines are 90% intervals that allow for households "
        "repeating themselves. The dotted line is the promoted price.",
    )
    return replace(
        chart, layers=[rule("x", row["price"], strokeDash=[2, 5]), *chart.layers], height=220
    )
