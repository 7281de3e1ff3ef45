"""The story of a ratings analysis."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import polars as pl

from shelfwise.posterior.answer import Answer
from shelfwise.posterior.intervals import Interval
from shelfwise.report.story import Listing, Sections, Story, listing_of
from shelfwise.report.wording import (
    NONE,
    Format,
    chance,
    counted,
    item_name,
    money,
    number,
    percent,
    span,
    stars,
    whole,
)

Row = Mapping[str, Any]
Columns = dict[str, Callable[[Row], str]]
_LISTED = 10
_FEW = 5


def tell(answer: Answer) -> Story:
    values = answer.values
    ordered = values["items"].sort("rating", descending=True, maintain_order=True)
    best, top = ordered.row(0, named=True), ordered.head(_LISTED)
    leader = (
        f"Of {counted(ordered.height, 'item')}, {item_name(best)} has the highest expected rating, "
        f"{stars(best['rating'])} (90%: {span(best, 'rating', stars)}); its true rank is likely "
        f"{span(best, 'rank', whole)}."
    )
    if ordered.height > 1 and ordered["rating"][1] == best["rating"]:
        leader = (
            f"No item stands out: {(ordered['rating'] == best['rating']).sum():,} of "
            f"{ordered.height:,} share the highest expected rating, {stars(best['rating'])} "
            f"(90%: {span(best, 'rating', stars)}). To rank items by their own votes, give --id."
        )
    sentences = [*_about_versus(values), leader, *_on_request(values), *_trust(answer)]
    ranking = _RANKING | {f"In top {values['top']}": _cell("chance_top", chance)}
    return Story(
        "How good is it really?",
        sentences[0],
        sentences[1:],
        [*_requested(values), listing_of("Highest rated", top, ranking), *_for_money(values)],
        sections=lambda: Sections(
            [*_requested(values), *_about_items(ordered)],
            _reasons(values),
            [*sentences[1:], *_checks(values)],
        ),
    )


def _signed(value: float) -> str:
    return f"{round(value, 2) + 0.0:+.2f}"


def _cell(name: str, form: Format | Callable[[str], str] = str) -> Callable[[Row], str]:
    return lambda row: NONE if row[name] is None else form(row[name])


def _estimate(heading: str, name: str, form: Format = stars) -> Columns:
    return {heading: _cell(name, form), "90% interval": lambda row: span(row, name, form)}


def _with_interval(interval: Interval, form: Format) -> str:
    return f"{form(interval.median)} (90%: {form(interval.low)} to {form(interval.high)})"


_VOTES: Columns = {
    "Item": item_name,
    "Votes": _cell("count", whole),
    "Mean": _cell("observed", stars),
}
_RANKING = _VOTES | _estimate("Expected", "rating") | {"Rank": lambda row: span(row, "rank", whole)}


def _about_versus(values: Row) -> Iterator[str]:
    if "versus" in values and values["versus"].height == 1:
        pair = values["versus"].row(0, named=True)
        one, other = (
            item_name(values["items"].row(by_predicate=pl.col("id") == pair[key], named=True))
            for key in ("id", "other")
        )
        yield (
            f"The chance that {one} is better than {other} is {chance(pair['chance_better'])}: the "
            f"difference is {_signed(pair['difference'])} "
            f"(90%: {span(pair, 'difference', _signed)})."
        )


def _not_found(summary: Row) -> str:
    missing = summary["not_found"]
    more = f" and {len(missing) - 20:,} more" if len(missing) > 20 else ""
    return f" Not among those rated: {', '.join(missing[:20])}{more}." if missing else ""


def _on_request(values: Row) -> Iterator[str]:
    if collection := values.get("collection"):
        lead = collection["above_others"]
        yield (
            f"The collection's {counted(collection['items'], 'item')} rate "
            f"{_with_interval(collection['rating'], stars)} on average, and beat "
            f"{percent(collection['percentile'].median)} of all items."
            + (f" Beside the others that is {_with_interval(lead, _signed)}." if lead else "")
            + _not_found(collection)
        )
    if outside := values.get("outside"):
        general = outside["correlation_in_general"]
        ours = "expected ratings" if outside["of"] == "item" else f"effects of {outside['of']}"
        yield (
            f"{outside['score']} correlates {_with_interval(outside['correlation'], _signed)} with "
            f"{outside['matched']:,} {ours}. For others like them it could be from "
            f"{_signed(general.low)} to {_signed(general.high)}.{_not_found(outside)}"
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


def _requested(values: Row) -> Iterator[Listing]:
    if (rows := values.get("predictions")) is not None:
        title = f"Predictions ({min(rows.height, _LISTED)} of {rows.height:,})"
        columns = {"Item": item_name, **_estimate("Expected", "rating")}
        yield listing_of(title, rows.head(_LISTED), columns)
    if (rows := values.get("versus")) is not None and rows.height > 1:
        columns = {
            "Item": _cell("id"),
            "Against": _cell("other"),
            "Chance better": _cell("chance_better", chance),
            **_estimate("Difference", "difference", _signed),
        }
        yield listing_of("Head to head", rows, columns, text_columns=2)
    if "steps" in values:
        columns = {
            "Step": _cell("step"),
            "Value": _cell("value"),
            "Change": lambda row: "" if row["step"] == "typical item" else _signed(row["change"]),
            **_estimate("Rating", "rating"),
        }
        for (key,), rows in values["steps"].group_by("id", maintain_order=True):
            item = values["items"].row(by_predicate=pl.col("id") == key, named=True)
            yield listing_of(f"Step by step: {item_name(item)}", rows, columns, text_columns=2)


def _ends(rows: pl.DataFrame) -> pl.DataFrame:
    return rows if rows.height <= 2 * _FEW else pl.concat([rows.head(_FEW), rows.tail(_FEW)])


def _about_items(ordered: pl.DataFrame) -> Iterator[Listing]:
    if ordered.height > _LISTED:
        yield listing_of("Lowest rated", ordered.reverse().head(_FEW), _RANKING)
        by_votes = _ends(ordered.sort("count", "id"))
        yield listing_of("The least and the most rated: few votes are shrunk", by_votes, _RANKING)
    if "divisiveness" in ordered.columns:
        columns = _VOTES | {"sd of votes": _cell("spread", stars)}
        columns |= _estimate("Spread (typical: 1)", "divisiveness")
        rows = _ends(ordered.sort("divisiveness", descending=True, maintain_order=True))
        yield listing_of("The most and the least divisive", rows, columns)


def _for_money(values: Row) -> Iterator[Listing]:
    if values["value_for_money"] is not None:
        columns: Columns = {
            "Item": item_name,
            "Price": _cell("price", money),
            "Expected": _cell("rating", stars),
            **_estimate("Above usual", "above_usual", _signed),
        }
        money_of = f", in money of {values['reference_money']}" if values["reference_money"] else ""
        title = f"Best and worst for the price{money_of}"
        yield listing_of(title, _ends(values["value_for_money"]), columns)


def _reasons(values: Row) -> Iterator[Listing]:
    effect = _estimate("Effect", "effect", _signed)
    tables = {
        name: rows for (name,), rows in values["groups"].group_by("group", maintain_order=True)
    }
    for name, rows in tables.items():
        columns = {name: _cell("level"), "Items rated": _cell("items", whole), **effect}
        yield listing_of(f"Best and worst by {name}, all else equal", _ends(rows), columns)
    if values["raters"] is not None and values["raters"].height:
        columns = {"Rater": _cell("level"), "Items rated": _cell("items", whole), **effect}
        yield listing_of(
            "The most lenient and the harshest raters", _ends(values["raters"]), columns
        )
    if values["attributes"].height:
        columns = {name.title(): _cell(name) for name in ("attribute", "value", "baseline")}
        title = "What each attribute adds, all else equal"
        yield listing_of(title, values["attributes"], columns | effect, text_columns=3)
    if "collection_items" in values:
        yield listing_of(
            "The collection's best and worst", _ends(values["collection_items"]), _RANKING
        )


def _checks(values: Row) -> Iterator[Listing]:
    means = {"Items": _cell("items", whole), "Mean": _cell("observed", stars)}
    means |= _estimate("Fitted", "fitted")
    if values["trend"] is not None:
        columns = {"Period": _cell("period"), **means, "Typical item": _cell("typical", stars)}
        yield listing_of("Ratings over time", values["trend"], columns)
        columns = {"Period": _cell("period")}
        for place, level in enumerate(values["scale"], start=1):
            columns[level["level"]] = _observed_and_fitted(place)
        yield listing_of(
            "Each level's share over time: observed (fitted)", values["trend"], columns
        )
    for (name,), rows in values["bands"].group_by("by", maintain_order=True):
        columns = {name: lambda row: f"{_amount(row['from'])} to {_amount(row['to'])}"}
        yield listing_of(f"Ratings by {name}", rows, columns | means)
    columns = {"Level": _cell("level"), "Observed": _cell("observed", percent)}
    columns |= _estimate("Fitted", "fitted", percent)
    yield listing_of(
        "Each level's share of the average item's votes", values["star_shares"], columns
    )


def _amount(value: float) -> str:
    return whole(value) if value.is_integer() else number(value)


def _observed_and_fitted(place: int) -> Callable[[Row], str]:
    observed, fitted = f"observed_share_{place}", f"fitted_share_{place}"
    return lambda row: f"{percent(row[observed])} ({percent(row[fitted])})"
