"""The story of a choice model."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from shelfwise.choice.fit import ChoiceFit
from shelfwise.posterior.answer import Answer
from shelfwise.report import choice_charts
from shelfwise.report import choice_tables as tables
from shelfwise.report.comparison import comparison_chart, is_clear_lead
from shelfwise.report.story import KeyFigure, Part, Sections, Story
from shelfwise.report.wording import (
    Format,
    counted,
    hundredths,
    likely,
    money_in,
    number,
    percent,
    span,
)

_MOST = 3_000  # rows of a table on the page
_LOYALTY = {
    "real": "The loyalty is real",
    "not shown": "The data do not show real loyalty",
    "variety seeking": "Households seek variety",
}
Values = Mapping[str, Any]


def tell(answer: Answer) -> Story:
    values, money = answer.values, money_in(answer.fit.options.currency)
    products = values["products"].sort("share", descending=True, maintain_order=True)
    asked = [*tables.asked_for(values, money), *tables.checks(values)]
    listings = [*asked] or [tables.products(products, money)]
    if not asked:
        valued = values["specification"]["attributes"]
        listings += tables.payments(values, money) if valued else tables.diversions(values)
    return Story(
        "How do households choose?",
        _headline(products, tables.is_labelled(values), money),
        list(_sentences(values)),
        [*listings, *tables.trait_effects(values)],
        list(_figures(products, values)),
        lambda: _sections(answer, products, money),
    )


def _sections(answer: Answer, products: pl.DataFrame, money: Format) -> Sections:
    fit, values = answer.fit, answer.values
    assert isinstance(fit, ChoiceFit)
    lead: list[Part] = [choice_charts.scenario(values["scenario"])] if "scenario" in values else []
    why: list[Part] = []
    if tables.is_labelled(values):
        lead.insert(0, choice_charts.shares(products))
        why += choice_charts.elasticities(products)
        if "elasticities" in values:
            why += choice_charts.diversion(values["elasticities"], products)
    if "willingness_to_pay" in values:
        (why if lead else lead).append(
            choice_charts.payments(
                values["willingness_to_pay"], fit.specification.base, fit.options.currency
            )
        )
    trust: list[Part] = list(_sentences(values))
    if "loyalty_check" in values:
        trust.append(choice_charts.loyalty(values["loyalty_check"]))
    for key in ("loyalty_check", "price_responses"):
        if key in values:
            trust.append(comparison_chart(values[key], key))
    return Sections(
        answer=[
            *lead,
            *tables.asked_for(values, money, _MOST),
            tables.products(products, money, _MOST),
        ],
        why=[
            *why,
            *(replace(one, folded=True) for one in tables.payments(values, money, _MOST)),
            *tables.diversions(values),
            *tables.trait_effects(values, _MOST),
            *tables.correlations(values),
        ],
        trust=[*trust, *tables.checks(values)],
        data=choice_charts.data(fit),
    )


def _figures(products: pl.DataFrame, values: Values) -> Iterator[KeyFigure]:
    first = _leader(products, tables.is_labelled(values))
    if tables.is_labelled(values):
        label = f"Share of {first['name']}"
        yield KeyFigure(label, percent(first["share"]), likely(first, "share", percent))
    if first["elasticity"] is not None:
        yield KeyFigure(
            "Price elasticity", number(first["elasticity"]), likely(first, "elasticity")
        )
    yield KeyFigure("Households", f"{values['households']:,}", "in the panel")


def _leader(products: pl.DataFrame, labelled: bool) -> Values:
    """Of alternatives with no names, one that costs something: a free one has no elasticity."""
    sold = products.drop_nulls("regular_price")
    priced = sold.filter(pl.col("regular_price") > 0)
    return (sold if labelled or priced.is_empty() else priced).row(0, named=True)


def _headline(products: pl.DataFrame, labelled: bool, money: Format) -> str:
    first = _leader(products, labelled)
    if not labelled:
        if first["elasticity"] is None:
            return "The data do not show that lower prices sell more: see the notes."
        return (
            f"At {money(first['regular_price'])}, an alternative with average attributes has a "
            "price elasticity of "
            f"{number(first['elasticity'])} (90%: {span(first, 'elasticity')}). Use --scenario for "
            "the shares of particular products."
        )
    whole = "purchases" if not products["regular_price"].has_nulls() else "trips"
    headline = (
        f"At regular prices {first['name']} leads, with {percent(first['share'])} of {whole} "
        f"(90%: {span(first, 'share', percent)})"
    )
    if first["elasticity"] is not None and first["elasticity"] < 0:
        headline += f", and a 1% price rise costs it {number(-first['elasticity'], 2)}% of them"
    return headline + "."


def _sentences(values: Values) -> Iterator[str]:
    yield f"Learnt from {counted(values['households'], 'household')}."
    if held_out := values.get("held_out"):
        yield (
            f"Log score on {counted(held_out['purchases'], 'held-out purchase')}: "
            f"{held_out['estimate']:,.1f} (se {held_out['se']:,.1f})."
        )
    if verdict := values.get("loyalty_verdict"):
        row = values["loyalty_check"].filter(model="hierarchical + loyalty").row(0, named=True)
        yield (
            f"{_LOYALTY[verdict]}: the pull of the last purchase is {row['loyalty']:.2f} "
            f"(90%: {span(row, 'loyalty', hundredths)}), against {row['placebo']:.2f} "
            f"({span(row, 'placebo', hundredths)}) with each household's trips shuffled."
        )
    if "price_responses" in values:
        yield _best_response(values["price_responses"])
    if "trait_effects" in values:
        effects = values["trait_effects"]
        yield (
            f"{tables.clear(effects, 'effect').height} of the {effects.height} effects of traits "
            "on tastes have a 90% interval that excludes 0. Chance alone would give up to 1 in "
            "10."
        )


def _best_response(table: pl.DataFrame) -> str:
    best = table["model"][0]
    for row in table.filter(model="linear").iter_rows(named=True):
        lead, error = -row["difference"], row["difference_se"]
        if not is_clear_lead(lead, error):
            return "No other price response predicts clearly better than the linear one."
        return (
            f"The {best} price response predicts best, {lead:,.1f} nats (se {error:,.1f}) ahead of "
            f"the linear one. Fit it with --price-response {best}."
        )
    return f"The {best} price response predicts best."
