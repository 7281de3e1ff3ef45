"""The story of a promotion."""

from typing import Any

from shelfwise.posterior.answer import Answer
from shelfwise.report.story import Listing, Story
from shelfwise.report.wording import chance, joined, money, number, percent, whole

_OUTSIDE = (
    "Category growth, stockpiling, the advertising effect of deals, and the reactions of rivals "
    "and retailers lie outside this model."
)


def tell(answer: Answer) -> Story:
    values, profit = answer.values, answer.values["profit"]
    terms = list(values["terms"].iter_rows(named=True))
    cuts = joined([f"{percent(row['cut_share'])} off {row['name']}" for row in terms if row["cut"]])
    outcome = (
        f"{'gains' if profit.median >= 0 else 'loses'} about {money(abs(profit.median))} across "
        f"{joined(values['own'])} (90%: {money(profit.low)} to {money(profit.high)})"
    )
    if values["verdict"] is None:
        headline = (
            f"No verdict on {cuts or 'a cut of 0'} for {joined(values['own'])}: see the notes."
        )
    else:
        headline = (
            f"{values['verdict'].capitalize()}: {cuts or 'a cut of 0'} {outcome}. The chance that "
            f"it pays is {chance(values['probability_pays'])}, against a bar of "
            f"{percent(values['confidence'])}."
        )
    measures = [
        ("Profit", "profit", money),
        ("Break-even margin", "break_even_margin", money),
        ("Share gained on the promoted trip", "share_gain", percent),
        ("Part of that taken from own products", "cannibalised", percent),
        ("Later purchases gained, a household", "carry_over", lambda value: number(value, 2)),
        ("Category growth needed to break even", "growth_needed", percent),
    ]
    figures = [
        [label, form(interval.median), f"{form(interval.low)} to {form(interval.high)}"]
        for label, key, form in measures
        if (interval := values[key]) is not None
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
    return Story(
        "Will this promotion pay?", headline, [_OUTSIDE], lambda: _profit(answer), listings
    )


def _profit(answer: Answer) -> Any:
    from shelfwise.report import charts

    pays = answer.values["probability_pays"]
    return charts.gains_and_losses(
        answer.evidence["profit_draws"],
        title="The data cannot say whether it pays"
        if answer.values["verdict"] is None
        else f"The chance that it pays is {chance(pays)}",
        subtitle="The profits that the data leave plausible",
        axis="Profit, in the file's money",
    )
