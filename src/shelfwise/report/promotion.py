"""The story of a promotion."""

from collections.abc import Mapping
from typing import Any

from shelfwise.posterior.answer import Answer
from shelfwise.posterior.intervals import Interval
from shelfwise.report import charts
from shelfwise.report.chart import Axis, Chart
from shelfwise.report.story import Listing, Sections, Story
from shelfwise.report.wording import (
    Format,
    chance,
    joined,
    money_in,
    number,
    percent,
    whole,
    with_currency,
)


def tell(answer: Answer) -> Story:
    values, money = answer.values, money_in(answer.fit.options.currency)
    terms = list(values["terms"].iter_rows(named=True))
    has_other_own = any(row["name"] not in values["promoted"] for row in terms)
    loses = values["profit"].median < 0
    growth = "Further growth" if values["category_growth"] else "Category growth"
    measures = [
        ("Profit", "profit", money, True),
        ("Break-even margin", "break_even_margin", money, True),
        ("Share gained on the promoted trip", "share_gain", percent, True),
        ("Part of that taken from own products", "cannibalised", percent, has_other_own),
        (
            "Later purchases gained, a household",
            "carry_over",
            lambda value: number(value, 2),
            values["carry_over"].low or values["carry_over"].high,
        ),
        ("Category growth on the promoted trip", "category_growth", percent, True),
        (f"{growth} needed to break even", "growth_needed", percent, loses),
    ]
    figures = [
        [label, form(interval.median), f"{form(interval.low)} to {form(interval.high)}"]
        for label, key, form, says_something in measures
        if says_something and (interval := values[key]) is not None
    ]
    echo = [
        [
            row["name"],
            money(row["regular_price"]),
            *(f"{money(row[key])} ({percent(row[key + '_share'])})" for key in ("margin", "cut")),
        ]
        for row in terms
    ]
    listings = [
        Listing(
            f"Over {whole(values['volume'])} purchases", ["", "Median", "90% interval"], figures
        ),
        Listing("Terms", ["Own product", "Regular price", "Margin", "Cut"], echo),
    ]
    if values["probability_pays"] is None:  # the figures would only echo the prior
        del listings[0]
    return Story(
        "Will this promotion pay?",
        _headline(values, money),
        sentences=[_outside(values)],
        listings=listings,
        sections=lambda: Sections(answer=[_profit(answer)], why=listings, trust=[_outside(values)]),
    )


def _headline(values: Mapping[str, Any], money: Format) -> str:
    terms, own, profit = values["terms"].to_dicts(), values["own"], values["profit"]
    cuts = joined([f"{percent(row['cut_share'])} off {row['name']}" for row in terms if row["cut"]])
    deal = cuts or f"a cut of 0 on {joined(values['promoted'])}"
    across = f" across {joined(own)}" if len(own) > 1 else ""
    if values["verdict"] is None:
        return f"No verdict on {deal}{across}: see the notes."
    outcome = "changes nothing"
    if cuts:
        verb = "gains" if profit.median >= 0 else "loses"
        outcome = f"{verb} about {money(abs(profit.median))}{across} (90%: {_range(profit, money)})"
    return (
        f"{values['verdict'].capitalize()}: {deal} {outcome}. The chance that it pays is "
        f"{chance(values['probability_pays'])}, against a bar of {percent(values['confidence'])}."
    )


def _range(profit: Interval, money: Format) -> str:
    if profit.low >= 0:
        return f"{money(profit.low)} to {money(profit.high)}"
    if profit.high <= 0:
        return f"a loss of {money(abs(profit.high))} to {money(-profit.low)}"
    return f"from a loss of {money(-profit.low)} to a gain of {money(profit.high)}"


def _outside(values: Mapping[str, Any]) -> str:
    first = "Stockpiling" if values["category_growth"] else "Category growth, stockpiling"
    return (
        f"{first}, the advertising effect of deals, and the reactions of rivals and retailers lie "
        "outside this model."
    )


def _profit(answer: Answer) -> Chart:
    pays = answer.values["probability_pays"]
    return charts.gains_and_losses(
        "profit",
        answer.evidence["profit_draws"],
        Axis(with_currency("Profit", answer.fit.options.currency)),
        title="The data cannot say whether it pays"
        if answer.values["verdict"] is None
        else f"The chance that it pays is {chance(pays)}",
        subtitle="The profits that the data leave plausible.",
    )
