"""The story of a ratings analysis."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from shelfwise.posterior.answer import Answer
from shelfwise.posterior.intervals import Interval
from shelfwise.report import effects, ratings_checks
from shelfwise.report import ratings_charts as charts
from shelfwise.report import ratings_tables as tables
from shelfwise.report.story import KeyFigure, Listing, Part, Sections, Story
from shelfwise.report.wording import (
    Format,
    chance,
    counted,
    item_name,
    likely,
    money_in,
    percent,
    signed,
    some_of,
    span,
    stars,
    whole,
)

Row = Mapping[str, Any]
_FEW = 5


def tell(answer: Answer) -> Story:
    values, money = answer.values, money_in(answer.fit.options.currency)
    ordered = values["items"].sort("rating", descending=True, maintain_order=True)
    said = [*_about_versus(values), _about_leader(ordered), *_on_request(values)]
    return Story(
        "How good is it really?",
        said[0],
        [*said[1:], *_trust(answer)],
        list(_requested(values)) or list(_overview(values, ordered, money)),
        list(_figures(values, ordered)),
        lambda: Sections(
            answer=_answer(answer, ordered, said[1:], money),
            why=_why(answer, money),
            trust=[*_trust(answer), *ratings_checks.trust(answer)],
            data=ratings_checks.data(answer),
        ),
    )


def _with_interval(interval: Interval, form: Format) -> str:
    return f"{form(interval.median)} (90%: {form(interval.low)} to {form(interval.high)})"


def _about_leader(ordered: pl.DataFrame) -> str:
    best = ordered.row(0, named=True)
    rating = f"{stars(best['rating'])} ({likely(best, 'rating', stars)})"
    if (tied := (ordered["rating"] == best["rating"]).sum()) > 1:
        return (
            f"No item stands out: {tied:,} of {ordered.height:,} share the highest expected "
            f"rating, {rating}. To rank items by their own votes, give --id."
        )
    rank = span(best, "rank", whole) if best["rank_low"] < best["rank_high"] else best["rank"]
    return (
        f"Of {counted(ordered.height, 'item')}, {item_name(best)} has the highest expected rating, "
        f"{rating}; its true rank is likely {rank}."
    )


def _about_versus(values: Row) -> Iterator[str]:
    if "versus" in values and values["versus"].height == 1:
        pair = values["versus"].row(0, named=True)
        one, other = (tables.name_of(values, pair[key]) for key in ("id", "other"))
        yield (
            f"The chance that {one} is better than {other} is {chance(pair['chance_better'])}: the "
            f"difference is {signed(pair['difference'])} "
            f"(90%: {span(pair, 'difference', signed)})."
        )


def _not_found(summary: Row) -> str:
    missing = summary["not_found"]
    return f" Not among those rated: {some_of(missing)}." if missing else ""


def _on_request(values: Row) -> Iterator[str]:
    if collection := values.get("collection"):
        lead = collection["above_others"]
        yield (
            f"The collection's {counted(collection['items'], 'item')} rate "
            f"{_with_interval(collection['rating'], stars)} on average, and beat "
            f"{percent(collection['percentile'].median)} of all items."
            + (f" Beside the others that is {_with_interval(lead, signed)}." if lead else "")
            + _not_found(collection)
        )
    if outside := values.get("outside"):
        general = outside["correlation_in_general"]
        ours = "expected ratings" if outside["of"] == "item" else f"effects of {outside['of']}"
        yield (
            f"{outside['score']} correlates {_with_interval(outside['correlation'], signed)} with "
            f"{outside['matched']:,} {ours}. For others like them it could be from "
            f"{signed(general.low)} to {signed(general.high)}.{_not_found(outside)}"
        )


def _trust(answer: Answer) -> Iterator[str]:
    values, elpd = answer.values, answer.values["elpd_loo"]
    counts = values["items"]["count"]
    yield (
        f"Learnt from {counted(counts.sum(), 'vote')}; the median item has "
        f"{whole(counts.median())}. Leave-one-item-out elpd: {elpd['estimate']:,.1f} "
        f"(se {elpd['se']:,.1f})."
    )
    if not all(level["level"] == f"{level['value']:g}" for level in values["scale"]):
        worth = ", ".join(f"{level['level']} as {level['value']:g}" for level in values["scale"])
        yield f"Ratings count {worth}."
    dated = (
        " Where the time is the item's and not the vote's, old items are rated by the enthusiasts "
        "who still have them."
    )
    yield (
        "The effects describe and are not causal, and those who rate choose themselves."
        + ("" if values["trend"] is None else dated)
    )


def _figures(values: Row, ordered: pl.DataFrame) -> Iterator[KeyFigure]:
    if "versus" in values and values["versus"].height == 1:
        for key in values["versus"]["id", "other"].row(0):
            row = ordered.row(by_predicate=pl.col("id") == key, named=True)
            yield KeyFigure(item_name(row), stars(row["rating"]), likely(row, "rating", stars))
    else:
        best = ordered.row(0, named=True)
        yield KeyFigure("Highest rating", stars(best["rating"]), likely(best, "rating", stars))
        yield KeyFigure(
            "Votes", whole(int(ordered["count"].sum())), f"for {counted(len(ordered), 'item')}"
        )
    middle = ordered.row(ordered.height // 2, named=True)
    yield KeyFigure("The median item", stars(middle["rating"]), likely(middle, "rating", stars))


def _requested(values: Row) -> Iterator[Listing]:
    if "predictions" in values:
        yield tables.predictions(values["predictions"], _FEW if "steps" in values else 2 * _FEW)
    if "versus" in values and values["versus"].height > 1:
        yield tables.head_to_head(values["versus"])
    if "steps" in values:
        yield from tables.steps(values)


def _overview(values: Row, ordered: pl.DataFrame, money: Format) -> Iterator[Listing]:
    yield tables.ranking("Highest rated", ordered.head(charts.LISTED), values["top"])
    if values["value_for_money"] is not None:
        yield tables.for_money(values, money, each=3)


def _answer(
    answer: Answer, ordered: pl.DataFrame, said: list[str], money: Format
) -> Iterator[Part]:
    values = answer.values
    lead = [charts.rivals(values)] if "versus" in values else []
    first, *rest = *lead, charts.leaders(ordered, values)
    yield first
    if lead and values["versus"].height > 1:
        yield tables.head_to_head(values["versus"])
    yield from said
    yield from rest
    if ordered.height > charts.LISTED:
        yield charts.laggards(ordered, values)
    yield tables.ranking("The ranking", ordered, values["top"])
    if "predictions" in values:
        yield charts.predictions(values)
        yield replace(tables.predictions(values["predictions"]), folded=True)
    if "collection" in values:
        yield charts.collection(values)
        own = tables.ranking("The collection", values["collection_items"], values["top"], 1_000)
        yield replace(own, folded=True)
    if "outside" in values:
        yield charts.outside(values)
    if values["value_for_money"] is not None:
        yield charts.for_money(values, answer.fit.options.currency)
        yield replace(tables.for_money(values, money), folded=True)
    if "divisiveness" in ordered:
        yield replace(tables.divisive(ordered), folded=True)


def _why(answer: Answer, money: Format) -> Iterator[Part]:
    values, options = answer.values, dict(answer.fit.options)
    if "steps" in values:
        yield from charts.steps(values)
        yield from (replace(listing, folded=True) for listing in tables.steps(values))
    yield from charts.shrinkage(values)
    attributes = _priced(values["attributes"], options["price"], money)
    yield from effects.attribute_parts(attributes, charts.EFFECT, None)
    for group, levels in effects.by_group(values["groups"]):
        yield from effects.level_parts(group, levels, charts.EFFECT)
    if values["raters"] is not None and values["raters"].height:
        yield from effects.level_parts(options["rater"], values["raters"], charts.EFFECT)
    if values["trend"] is not None and values["trend"].height > 1:
        yield charts.over_time(values, options["time"])


def _priced(attributes: pl.DataFrame, price: str | None, money: Format) -> pl.DataFrame:
    """With the values of the price column written as money."""
    is_price = pl.col("attribute").eq_missing(pl.lit(price))
    return attributes.with_columns(
        pl.when(is_price)
        .then(pl.col(name).cast(float, strict=False).map_elements(money, pl.String))
        .otherwise(name)
        .fill_null(pl.col(name))
        .alias(name)
        for name in ("value", "baseline")
    )
