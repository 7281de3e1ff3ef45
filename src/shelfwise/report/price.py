"""The story of a price analysis."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from shelfwise.posterior.answer import Answer
from shelfwise.report.story import Listing, Story
from shelfwise.report.wording import NONE, counted, item_name, money, percent, span

_LISTED = 10
_VERDICT_WORDS = {"bargain": "a bargain", "fair": "fairly priced"}


def tell(answer: Answer) -> Story:
    appraisals, elpd = answer.values["appraisals"], answer.values["elpd_loo"]
    evidence = (
        f"Learnt from {counted(answer.fit.rows_used, 'price')}. Leave-one-out elpd: "
        f"{elpd['estimate']:,.1f} (se {elpd['se']:,.1f})."
    )
    if answer.evidence["asked"] is not None:
        shown = appraisals.head(_LISTED)
        one = appraisals.height == 1
        headline = _about_one(appraisals.row(0, named=True)) if one else _tally(appraisals)
        title = (
            "Appraisals" if shown.height == appraisals.height else f"The first {_LISTED} appraisals"
        )
        listings = [] if one else [_listing(title, shown)]
        return Story("Is this price fair?", headline, [evidence], lambda: _ranges(shown), listings)

    ordered = appraisals.sort("percentile", maintain_order=True)
    some = min(_LISTED // 2, ordered.height // 2)
    return Story(
        "Are these prices fair?",
        _tally(appraisals),
        [
            "Each item is judged by the others; about 5% land in each of those bands by chance.",
            evidence,
        ],
        lambda: _all_items(appraisals),
        [
            _listing("Lowest against their fair price", ordered.head(some)),
            _listing("Highest against their fair price", ordered.reverse().head(some)),
        ],
    )


def _about_one(row: Mapping[str, Any]) -> str:
    fair = f"{money(row['fair_price'])} (90%: {span(row, 'fair_price', money)})"
    if row["verdict"] is None:
        return f"Items like {item_name(row)} cost about {fair}."
    verdict = _VERDICT_WORDS.get(row["verdict"], row["verdict"])
    return (
        f"At {money(row['price'])}, {item_name(row)} is {verdict}: items like it cost about "
        f"{fair}, and {percent(row['percentile'])} of them cost less."
    )


def _tally(appraisals: pl.DataFrame) -> str:
    verdicts = appraisals["verdict"].drop_nulls()
    if verdicts.is_empty():
        return f"Fair prices for {counted(appraisals.height, 'item')}, with no verdicts."
    return (
        f"Among {counted(len(verdicts), 'priced item')}: "
        f"{counted(int((verdicts == 'bargain').sum()), 'bargain')}, and "
        f"{(verdicts == 'overpriced').sum():,} overpriced."
    )


def _listing(title: str, rows: pl.DataFrame) -> Listing:
    cells = [
        [
            item_name(row),
            row["verdict"] or NONE,
            money(row["price"]),
            money(row["fair_price"]),
            span(row, "fair_price", money),
        ]
        for row in rows.iter_rows(named=True)
    ]
    return Listing(title, ["Item", "Verdict", "Price", "Fair price", "90% interval"], cells, 2)


def _ranges(rows: pl.DataFrame) -> Any:
    from shelfwise.report import charts

    priced = rows.filter(pl.col("price").is_not_null())
    inside = priced.filter(pl.col("price").is_between("fair_price_low", "fair_price_high")).height
    if priced.height == 1:
        title = f"The asking price lies {'inside' if inside else 'outside'} the fair range"
    elif priced.height:
        title = f"{inside} of these {priced.height} asking prices lie inside their fair range"
    else:
        title = "What such items cost"
    return charts.intervals(
        [item_name(row) for row in rows.iter_rows(named=True)],
        rows,
        "fair_price",
        title=title,
        axis="Price",
        estimate="fair price",
        marker=("price", "asking price"),
    )


def _all_items(appraisals: pl.DataFrame) -> Any:
    from shelfwise.report import charts

    kinds = {"bargain": charts.BLUE, "in between": charts.GREY, "overpriced": charts.ORANGE}
    kind = (
        pl.when(pl.col("verdict").is_in(list(kinds)))
        .then("verdict")
        .otherwise(pl.lit("in between"))
    )
    gap = appraisals.select((pl.col("price") / pl.col("fair_price") - 1).abs().median()).item()
    return charts.scatter(
        appraisals.select(x="fair_price", y="price", kind=kind),
        title=f"Half of all prices lie within {percent(gap)} of the fair price",
        subtitle="One dot an item",
        x="Fair price, from the other items",
        y="Price",
        kinds=kinds,
    )
