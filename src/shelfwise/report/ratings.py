"""The story of a ratings analysis."""

from typing import Any

import polars as pl

from shelfwise.posterior.answer import Answer
from shelfwise.report.story import Listing, Story
from shelfwise.report.wording import counted, item_name, span, stars, whole

_LISTED = 10


def tell(answer: Answer) -> Story:
    items, elpd = answer.values["items"], answer.values["elpd_loo"]
    ordered = items.sort("rating", descending=True, maintain_order=True)
    best = ordered.row(0, named=True)
    headline = (
        f"Of {counted(items.height, 'item')}, {item_name(best)} has the highest expected rating, "
        f"{stars(best['rating'])} (90%: {span(best, 'rating', stars)}); its true rank is likely "
        f"{span(best, 'rank', whole)}."
    )
    sentences = [
        f"Learnt from {counted(items['count'].sum(), 'vote')}. Leave-one-item-out elpd: "
        f"{elpd['estimate']:,.1f} (se {elpd['se']:,.1f}).",
        "The effects describe and are not causal, and those who rate choose themselves.",
    ]
    top = ordered.head(_LISTED)
    listings = [_ranking("Highest rated", top)]
    if (predictions := answer.values.get("predictions")) is not None:
        cells = [
            [item_name(row), stars(row["rating"]), span(row, "rating", stars)]
            for row in predictions.head(_LISTED).iter_rows(named=True)
        ]
        title = f"Predictions ({len(cells)} of {predictions.height:,})"
        listings.insert(0, Listing(title, ["Item", "Expected", "90% interval"], cells))
    return Story("How good is it really?", headline, sentences, lambda: _leaders(top), listings)


def _ranking(title: str, rows: pl.DataFrame) -> Listing:
    cells = [
        [
            item_name(row),
            whole(row["count"]),
            stars(row["observed"]),
            stars(row["rating"]),
            span(row, "rating", stars),
            span(row, "rank", whole),
        ]
        for row in rows.iter_rows(named=True)
    ]
    return Listing(title, ["Item", "Votes", "Mean", "Expected", "90% interval", "Rank"], cells)


def _leaders(top: pl.DataFrame) -> Any:
    from shelfwise.report import charts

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
