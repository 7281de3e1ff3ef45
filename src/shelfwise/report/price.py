"""The story of a price analysis."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from shelfwise.posterior.answer import Answer
from shelfwise.report import effects, price_charts, price_checks, price_tables
from shelfwise.report.story import KeyFigure, Listing, Part, Sections, Story
from shelfwise.report.wording import (
    Format,
    chance,
    change,
    counted,
    item_name,
    likely,
    money_in,
    percent,
    some_of,
    whole,
)

Row = Mapping[str, Any]
_LISTED = 10
_VERDICT_WORDS = {"bargain": "a bargain", "fair": "fairly priced"}


def tell(answer: Answer) -> Story:
    values, asked = answer.values, answer.evidence["asked"]
    money = money_in(answer.fit.options.currency)
    said = [_about_collection(values["collection"], money)] if "collection" in values else []
    listings: list[Listing]
    if asked is None:
        said.append(_tally(values["appraisals"], values["mispriced"]["each_by_chance"]))
        listings = list(price_tables.extremes(values, money))
        figures = _range_figures(values["appraisals"], values)
    elif asked.height == 1:
        row = asked.row(0, named=True)
        said.insert(0, about_one(row, money))
        listings = [price_tables.steps(values, money), price_tables.comparables(values, money, 3)]
        figures = list(_item_figures(row, money))
    else:
        said.insert(0, _tally(asked))
        title = "Appraisals" if asked.height <= _LISTED else f"The first {_LISTED} appraisals"
        listings = [price_tables.appraisals(title, asked.head(_LISTED), money)]
        figures = _range_figures(asked, values)
    return Story(
        "Is this price fair?"
        if asked is not None and len(asked) == 1
        else "Are these prices fair?",
        said[0],
        [*said[1:], *_trust(values)],
        [*listings, *price_tables.backtest(values)],
        figures,
        lambda: Sections(
            answer=_answer(answer, said[1:], money),
            why=_why(answer, money),
            trust=[*_trust(values), *price_checks.trust(answer), *price_tables.backtest(values)],
            data=price_checks.data(answer),
        ),
    )


def about_one(row: Row, money: Format) -> str:
    fair = f"{money(row['fair_price'])} ({likely(row, 'fair_price', money)})"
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


def _item_figures(row: Row, money: Format) -> Iterator[KeyFigure]:
    yield KeyFigure("Fair price", money(row["fair_price"]), likely(row, "fair_price", money))
    if row["verdict"] is not None:
        gap = f"{money(abs(row['gap']))} {'over' if row['gap'] > 0 else 'under'} the fair price"
        yield KeyFigure("Asking price", money(row["price"]), gap)
        cheaper = f"{chance(row['percentile'])} of such items cost less"
        yield KeyFigure("Verdict", row["verdict"].capitalize(), cheaper)


def _range_figures(appraisals: pl.DataFrame, values: Row) -> list[KeyFigure]:
    verdicts = appraisals["verdict"].drop_nulls()
    if verdicts.is_empty():
        return []
    bargains, dear = (int((verdicts == verdict).sum()) for verdict in ("bargain", "overpriced"))
    held = percent(values["accuracy"]["coverage"])
    return [
        KeyFigure("Bargains", whole(bargains), "cheaper than 95% of items like them"),
        KeyFigure("Overpriced", whole(dear), "dearer than 95% of items like them"),
        KeyFigure("Known prices inside their interval", held, "90% is ideal"),
    ]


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


def _about_collection(collection: Row, money: Format) -> str:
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
        sentence += f" Not among the fitted items: {some_of(missing)}."
    return sentence


def _trust(values: Row) -> Iterator[str]:
    accuracy, elpd = values["accuracy"], values["elpd_loo"]
    yield (
        f"With each item left out in turn, 90% intervals hold {percent(accuracy['coverage'])} of "
        f"{counted(accuracy['items'], 'price')}. The mean error in log price is "
        f"{accuracy['mean_absolute_error']:.3f}, and the elpd is {elpd['estimate']:,.1f} "
        f"(se {elpd['se']:,.1f})."
    )
    if reference := values["reference_money"]:
        yield (
            "Prices and fair prices are in the money of each item's own date; the typical price "
            f"and the real index are in that of {reference}."
        )


def _answer(answer: Answer, sentences: list[str], money: Format) -> Iterator[Part]:
    values, asked, currency = answer.values, answer.evidence["asked"], answer.fit.options.currency
    if asked is None:
        yield price_charts.all_items(values["appraisals"], currency)
        yield from price_charts.extremes(values, currency)
        ordered = values["appraisals"].sort("percentile", "gap", maintain_order=True)
        yield price_tables.appraisals("Every item, from the best bargain", ordered, money)
    elif asked.height == 1:
        yield price_charts.one_item(asked.row(0, named=True), answer.evidence["density"], currency)
    else:
        yield price_charts.ranges("appraisals", asked, currency)
        yield price_tables.appraisals("Appraisals", asked, money)
    yield from sentences
    if "collection" in values:
        own = values["collection_items"].sort("percentile", maintain_order=True)
        yield price_charts.collection(own, currency)
        listing = price_tables.appraisals(
            "The collection, from the best bargain", own, money, 1_000
        )
        yield replace(listing, folded=True)


def _why(answer: Answer, money: Format) -> Iterator[Part]:
    values, asked, options = answer.values, answer.evidence["asked"], answer.evidence["options"]
    if asked is not None:
        first = asked.row(0, named=True)
        if asked.height > 1:
            yield f"The first item, {item_name(first)}, shows how a fair price is built up."
        yield price_charts.steps(price_tables.first_steps(values), options.currency)
        yield from price_checks.among_peers(answer)
        if (like := price_tables.comparables(values, money)).rows:
            yield like
    measure = price_charts.PREMIUM
    yield from effects.attribute_parts(values["attributes"], measure, options.size)
    for group, levels in effects.by_group(values["premiums"]):
        yield from effects.level_parts(group, levels, measure)
    yield from price_charts.slopes(values["premiums"], options.size)
    if (index := values["price_index"]) is not None and index.height > 1:
        yield price_charts.over_time(index, options.time)
