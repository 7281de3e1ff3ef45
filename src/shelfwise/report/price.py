"""The story of a price analysis."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from shelfwise.posterior.answer import Answer
from shelfwise.report.story import Listing, Sections, Story, listing_of
from shelfwise.report.wording import (
    NONE,
    chance,
    change,
    counted,
    item_name,
    money,
    number,
    percent,
    span,
    whole,
)

Row = Mapping[str, Any]
_LISTED = 10
_VERDICT_WORDS = {"bargain": "a bargain", "fair": "fairly priced"}


def tell(answer: Answer) -> Story:
    values, asked = answer.values, answer.evidence["asked"]
    sentences, extras = list(_trust(answer)), list(_on_request(values))
    if "collection" in values:
        sentences.insert(0, _about_collection(values["collection"]))
    if asked is None:
        tally = _tally(values["appraisals"], values["mispriced"]["each_by_chance"])
        sentences.insert("collection" in values, tally)
        return Story(
            "Are these prices fair?",
            sentences[0],
            sentences[1:],
            [*_extremes(values), *extras],
            sections=lambda: Sections(
                [*_extremes(values), *extras], _whole_range(values), sentences[1:]
            ),
        )

    shown = asked.head(_LISTED)
    if asked.height == 1:
        headline, listings = _about_one(asked.row(0, named=True)), list(_reasons(values))
    else:
        title = "Appraisals" if shown.height == asked.height else f"The first {_LISTED} appraisals"
        headline, listings = _tally(asked), [_appraisals(title, shown)]
    details = [*_extremes(values), *_whole_range(values)]
    return Story(
        "Is this price fair?",
        headline,
        sentences,
        [*listings, *extras],
        sections=lambda: Sections([*listings, *extras], details, sentences),
    )


def _about_one(row: Row) -> str:
    fair = f"{money(row['fair_price'])} (90%: {span(row, 'fair_price', money)})"
    caveat = (
        " It lies outside the range of the data, so this is an extrapolation."
        * row["outside_range"]
    )
    if row["verdict"] is None:
        return f"Items like {item_name(row)} cost about {fair}.{caveat}"
    verdict = _VERDICT_WORDS.get(row["verdict"], row["verdict"])
    return (
        f"At {money(row['price'])}, {item_name(row)} is {verdict}: items like it cost about "
        f"{fair}, and {chance(row['percentile'])} of them cost less.{caveat}"
    )


def _tally(appraisals: pl.DataFrame, by_chance: float | None = None) -> str:
    verdicts = appraisals["verdict"].drop_nulls()
    if verdicts.is_empty():
        return f"Fair prices for {counted(appraisals.height, 'item')}, with no verdicts."
    luck = (
        "" if by_chance is None else f"; chance alone would give about {whole(by_chance)} of each"
    )
    return (
        f"Among {counted(len(verdicts), 'priced item')}: "
        f"{counted(int((verdicts == 'bargain').sum()), 'bargain')} and "
        f"{(verdicts == 'overpriced').sum():,} overpriced{luck}."
    )


def _about_collection(collection: Row) -> str:
    sentence = (
        f"The collection's {counted(collection['items'], 'item')} cost "
        f"{money(collection['total_price'])}, against a fair "
        f"{money(collection['total_fair_price'])}."
    )
    if premium := collection["premium"]:
        sentence += (
            f" Beside the other items its prices run {change(premium.median)} "
            f"(90%: {change(premium.low)} to {change(premium.high)})."
        )
    if missing := collection["not_found"]:
        more = f" and {len(missing) - 20:,} more" if len(missing) > 20 else ""
        sentence += f" Not among the fitted items: {', '.join(missing[:20])}{more}."
    return sentence


def _trust(answer: Answer) -> Iterator[str]:
    accuracy, elpd = answer.values["accuracy"], answer.values["elpd_loo"]
    yield (
        f"With each item left out in turn, the mean error in log price is "
        f"{accuracy['mean_absolute_error']:.3f}, 90% intervals hold "
        f"{percent(accuracy['coverage'])} of {counted(accuracy['items'], 'price')}, and the elpd "
        f"is {elpd['estimate']:,.1f} (se {elpd['se']:,.1f})."
    )
    if reference := answer.values["reference_money"]:
        yield (
            "Prices and fair prices are in the money of each item's own date; the typical price "
            f"and the real index are in that of {reference}."
        )


def _appraisals(title: str, rows: pl.DataFrame) -> Listing:
    columns = {
        "Item": item_name,
        "Verdict": lambda row: row["verdict"] or NONE,
        "Price": lambda row: money(row["price"]),
        "Fair price": lambda row: money(row["fair_price"]),
        "90% interval": lambda row: span(row, "fair_price", money),
        "Gap": lambda row: money(row["gap"]),
    }
    return listing_of(title, rows, columns, text_columns=2)


def _extremes(values: Row) -> Iterator[Listing]:
    for key, title in (("bargains", "Best bargains"), ("overpriced", "Most overpriced")):
        if values[key].height:
            yield _appraisals(title, values[key].head(_LISTED // 2))


def _reasons(values: Row) -> Iterator[Listing]:
    peers = {row["group"]: row for row in values["peers"].iter_rows(named=True)}

    def described(row: Row) -> str:
        group = peers.get(row["step"])
        if group is None:
            return row["value"]
        size = "" if group["smaller"] is None else f", {percent(group['smaller'])} smaller"
        return f"{row['value']} ({counted(group['peers'], 'item')}{size})"

    steps = {
        "Step": lambda row: row["step"],
        "This item": described,
        "Change": lambda row: change(row["factor"] - 1) if row["value"] else "",
        "Price": lambda row: money(row["price"]),
    }
    yield listing_of("Why", values["steps"], steps, text_columns=2)
    comparables = {
        "Item": lambda row: item_name({**row, "id": row["comparable"]}),
        "Details": lambda row: row["description"],
        "Price": lambda row: money(row["price"]),
    }
    yield listing_of("Most like it", values["comparables"].head(3), comparables, text_columns=2)


_ERRORS = {
    "Items": lambda row: whole(row["items"]),
    "Mean error": lambda row: f"{row['mean_absolute_error']:.3f}",
    "Inside 90% interval": lambda row: percent(row["coverage"]),
}
_PREMIUM = {
    "Premium": lambda row: change(row["premium"]),
    "90% interval": lambda row: span(row, "premium", change),
}


def _on_request(values: Row) -> Iterator[Listing]:
    if "backtest" in values:
        period = {
            "Period": lambda row: row["period"] + ("" if row["converged"] else " (not converged)")
        }
        yield listing_of("Each period from those before it", values["backtest"], period | _ERRORS)


def _whole_range(values: Row) -> Iterator[Listing]:
    for (group,), levels in values["premiums"].group_by("group", maintain_order=True):
        columns = {str(group): lambda row: row["level"], "Items": lambda row: whole(row["items"])}
        title = f"Premiums by {group}, against the average item"
        if levels.height > _LISTED:
            levels = pl.concat([levels.head(_LISTED // 2), levels.tail(_LISTED // 2)])
            title += ": the highest and lowest"
        yield listing_of(title, levels, columns | _PREMIUM)
    if values["attributes"].height:
        columns = {
            "Attribute": lambda row: row["attribute"],
            "Value": lambda row: f"{row['value']}, against {row['baseline']}",
        }
        yield listing_of(
            "What each attribute is worth", values["attributes"], columns | _PREMIUM, 2
        )
    if (index := values["price_index"]) is not None:
        columns = {
            "Period": lambda row: row["period"],
            "Index": lambda row: number(row["index"]),
            "90% interval": lambda row: span(row, "index"),
        }
        if "real_index" in index.columns:
            columns["In real terms"] = lambda row: number(row["real_index"])
        every = -(-index.height // 15)
        some = index.reverse().gather_every(every).reverse()
        yield listing_of("Prices of like items over time, from 100", some, columns)
    if values["shared_levels"].height:
        columns = {
            "Level": lambda row: f"{row['group']} {row['level']}",
            "Found under": lambda row: f"{row['count']} levels of {row['within']}",
        }
        yield listing_of(
            "Levels that span groups", values["shared_levels"].head(_LISTED), columns, 2
        )
    if "accuracy_by_size" in values:
        sizes = {"Size": lambda row: f"{number(row['smallest'])} to {number(row['largest'])}"}
        yield listing_of("Left-out errors by size", values["accuracy_by_size"], sizes | _ERRORS)
