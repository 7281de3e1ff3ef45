"""The story of a promotion: the memo that a brand manager would sign."""

from collections.abc import Iterator

from shelfwise.posterior.answer import Answer
from shelfwise.report import promotion_charts as charts
from shelfwise.report import promotion_tables as tables
from shelfwise.report.promotion_words import Memo
from shelfwise.report.story import KeyFigure, Listing, Part, Sections, Story
from shelfwise.report.wording import chance, percent


def tell(answer: Answer) -> Story:
    """A brief answer, or one with no verdict, lacks some values and so some parts."""
    memo = Memo(answer.values, answer.fit.options.currency)
    values, listings = memo.values, [tables.terms(memo)]
    has_figures = values["probability_pays"] is not None  # or they would only echo the prior
    if has_figures:
        listings.insert(0, tables.money_by_kind(memo))
    if "scenarios" in values:
        listings.append(tables.verdicts(memo, "Other terms", values["scenarios"], "scenario"))
    return Story(
        "Will this promotion pay?",
        memo.headline,
        sentences=[*filter(None, [*_advice(memo), *_doubts(memo)])],
        listings=listings,
        figures=list(_key_figures(memo)) if has_figures else [],
        sections=lambda: Sections(
            answer=[*filter(None, _answer(memo, answer))] if has_figures else [],
            why=[*filter(None, _why(memo))] if has_figures else [],
            trust=[*filter(None, _trust(memo))],
            data=[*filter(None, _data(memo))],
        ),
    )


def _advice(memo: Memo) -> Iterator[str]:
    yield memo.terms
    if memo.values["verdict"] is not None:
        yield memo.what_it_takes
    if "best" in memo.values:
        yield memo.best
    if "targeting" in memo.values:
        yield memo.coupon


def _doubts(memo: Memo) -> Iterator[str]:
    if "best" in memo.values:
        yield from (memo.robustness, memo.pooled)
    if "price_support" in memo.values:
        yield from (memo.evidence, memo.rivals_prices, memo.unusual_medians, memo.outside)


def _key_figures(memo: Memo) -> Iterator[KeyFigure]:
    values = memo.values
    yield KeyFigure("Chance that it pays", chance(values["probability_pays"]), f"Bar: {memo.bar}")
    for label, key, form in (
        ("Profit", "profit", memo.total),
        ("Break-even margin", "break_even_margin", memo.money),
        ("Share gained", "share_gain", percent),
    )[: 3 if values["terms"]["cut"].abs().sum() or not values["off_shelf"] else 1]:
        if (one := memo.interval(key)) is not None:
            yield KeyFigure(label, form(one.median), f"90%: {form(one.low)} to {form(one.high)}")


def _answer(memo: Memo, answer: Answer) -> Iterator[Part]:
    """The verdict, and what to do about it."""
    values = memo.values
    yield charts.profit(memo, answer.evidence["profit_draws"])
    yield from (tables.terms(memo), memo.terms)
    if values["verdict"] is not None:
        yield from (memo.what_it_takes, tables.levers(memo))
    if "chance_curves" in answer.evidence:
        yield from charts.levers(memo, answer.evidence["chance_curves"])
    if "best" in values:
        yield memo.best
    if "depth_curve" in values:
        yield from charts.depth_curves(memo)
    if "targeting" in values:
        yield charts.coupons(memo)
        yield (
            "A coupon gives the cut to the chosen households alone, on all that they buy of it, "
            "with no support and no rival’s response. Choosing by purchase history needs as much "
            "history on each buyer as the panel has, as from a loyalty card."
        )
    if "scenarios" in values and values["verdict"] is not None:
        table = values["scenarios"]
        title = f"{(table['verdict'] == 'run').sum()} of {table.height} other terms clear the bar"
        yield charts.by_verdict(memo, "scenarios", table["scenario"].to_list(), table, title)


def _why(memo: Memo) -> Iterator[Part]:
    values = memo.values
    if (values["breakdown"]["expected"] != 0).any():
        yield charts.breakdown(memo)
        yield from (memo.pooled, tables.money_by_kind(memo), tables.figures(memo))
    yield from charts.decay(memo)
    yield from charts.lifts(memo)
    if "share_for_cost" in values:
        yield from (charts.share_for_cost(memo), tables.share_for_cost(memo))
    if "targeting" in values:
        yield tables.segments(memo)
    if "depth_curve" in values:
        yield tables.depths(memo)


def _trust(memo: Memo) -> Iterator[Part]:
    values = memo.values
    if "models" in values:
        models = values["models"]
        labels = [model.capitalize() for model in models["model"]]
        yield charts.by_verdict(memo, "models", labels, models, memo.robustness)
        if "pooled_breakdown" in values:
            yield "The pooled model is there for comparison. Its verdict is no reason for doubt."
        if sample := values["models_sample"]:
            yield (
                f"The other models were fitted to {sample:,} of the households, and so was the "
                "main one. Each figure is the main result, moved by the difference found there."
            )
    elif "best" in values:
        yield memo.robustness
    if "price_support" in values:
        yield from charts.price_evidence(memo)
        gaps = [[topic.capitalize(), text] for topic, text in values["outside_model"].items()]
        yield Listing("What lies outside the model", ["", "What it means here"], gaps, 2)


def _data(memo: Memo) -> Iterator[Part]:
    if "regular_prices" in memo.values:
        yield from (tables.regular_prices(memo), memo.unusual_medians)
    if memo.values["probability_pays"] is None:
        yield tables.terms(memo)
