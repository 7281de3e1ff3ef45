"""The story of a choice model."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from shelfwise.posterior.answer import Answer
from shelfwise.report.story import Listing, Sections, Story
from shelfwise.report.wording import NONE, Format, counted, money, number, percent, span

_LISTED = 15
_FEW = 6
_CLEAR_LEAD = 4  # nats; smaller leads are within the noise of their own standard error
_LOYALTY = {
    "real": "The loyalty is real",
    "not shown": "The data do not show real loyalty",
    "variety seeking": "Households seek variety",
}
Values = Mapping[str, Any]


def tell(answer: Answer) -> Story:
    values = answer.values
    products = values["products"].sort("share", descending=True, maintain_order=True)
    shown = products.head(_LISTED)
    listing = _listing(
        "Products at their regular prices",
        shown,
        {"Product": "name"},
        Price=("regular_price", money),
        Share=("share", percent),
        Elasticity=("elasticity", number),
    )
    listings = [*_asked_for(values), listing, *_checks(values), *_findings(values)]
    details = list(_correlations(values))
    (listings if values["specification"]["attributes"] else details).extend(_payments(values))
    return Story(
        "How do households choose?",
        _headline(products, _is_labelled(values)),
        list(_sentences(values)),
        listings,
        sections=lambda: Sections(listings, details, _sentences(values)),
    )


def _is_labelled(values: Values) -> bool:
    return values["specification"]["base"] is not None


def _headline(products: pl.DataFrame, labelled: bool) -> str:
    sold = products.drop_nulls("regular_price")
    first = sold.row(0, named=True)
    if not labelled:
        if first["elasticity"] is None:
            return "The data do not show that lower prices sell more: see the notes."
        return (
            f"An alternative with average attributes has a price elasticity of "
            f"{number(first['elasticity'])} (90%: {span(first, 'elasticity')}). Use --scenario for "
            "the shares of particular products."
        )
    whole = "purchases" if sold.height == products.height else "trips"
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
            f"(90%: {span(row, 'loyalty', _hundredths)}), against {row['placebo']:.2f} "
            f"({span(row, 'placebo', _hundredths)}) with each household's trips shuffled."
        )
    if "price_responses" in values:
        yield _best_response(values["price_responses"])
    if "trait_effects" in values:
        effects = values["trait_effects"]
        yield (
            f"{_clear(effects, 'effect').height} of the {effects.height} effects of traits on "
            "tastes have a 90% interval that excludes 0. Chance alone would give up to 1 in 10."
        )


def _best_response(table: pl.DataFrame) -> str:
    best = table["model"][0]
    for row in table.filter(model="linear").iter_rows(named=True):
        lead, error = -row["difference"], row["difference_se"]
        if lead <= max(2 * error, _CLEAR_LEAD):
            return "No other price response predicts clearly better than the linear one."
        return (
            f"The {best} price response predicts best, {lead:,.1f} nats (se {error:,.1f}) ahead of "
            f"the linear one. Fit it with --price-response {best}."
        )
    return f"The {best} price response predicts best."


def _asked_for(values: Values) -> Iterator[Listing]:
    product = {"Product": "name"}
    chances = {"Chance": ("expected", percent), "Its own chance": ("chance", percent)}
    if "scenario" in values:
        yield _listing(
            "On the shelf that you asked about",
            values["scenario"],
            product,
            Price=("price", money),
            Share=("share", percent),
            Change=("share_change", lambda value: f"{100 * value:+.1f}"),
        )
    if "predictions" in values:
        keys = {"Household": "household"} | product
        yield _listing("The next trip", values["predictions"], keys, **chances)
    if "new_household" in values:
        yield _listing("A new household's trip", values["new_household"], product, **chances)
    if "household_coefficients" in values:
        yield _listing(
            "Each household's coefficients",
            values["household_coefficients"],
            {"Household": "household", "Taste": "taste"},
            Coefficient=("coefficient", number),
        )


def _checks(values: Values) -> Iterator[Listing]:
    scores = {
        name: (column, lambda value: f"{value:,.1f}")
        for name, column in (("Score", "elpd"), ("Behind", "difference"), ("se", "difference_se"))
    }
    if "loyalty_check" in values:
        yield _listing(
            "Is the loyalty real? Scores are on held-out purchases",
            values["loyalty_check"].drop(pl.selectors.ends_with("_low", "_high")),
            {"Model": "model"},
            **scores,
            Loyalty=("loyalty", _hundredths),
            Shuffled=("placebo", _hundredths),
        )
    if "price_responses" in values:
        title = "Price responses, on held-out purchases"
        yield _listing(title, values["price_responses"], {"Response": "model"}, **scores)


def _findings(values: Values) -> Iterator[Listing]:
    if "elasticities" in values and (_is_labelled(values) or "scenario" in values):
        shelf = values.get("scenario", values["products"])
        sold = shelf.filter(pl.col("name").is_in(values["elasticities"]["price_of"].implode()))
        leader = sold["name"][sold["share"].arg_max()]
        rivals = values["elasticities"].filter(price_of=leader).drop_nulls("diversion")
        if rivals.height > 1:
            yield _listing(
                f"Who gains when {leader} raises its price (a lift of 1 is what size implies)",
                rivals.sort("diversion", descending=True).head(_FEW),
                {"Product": "share_of"},
                Gets=("diversion", percent),
                Lift=("lift", _hundredths),
            )
    if "trait_effects" in values:
        effects = values["trait_effects"]
        of_price = pl.col("taste").is_in(["price", "log(price)"])
        yield _listing(
            "What a unit of a trait adds: to the price taste, and where the effect is clear",
            pl.concat([effects.filter(of_price), _clear(effects.remove(of_price), "effect")]),
            {"Taste": "taste", "Trait": "trait"},
            Effect=("effect", lambda value: number(value, 2)),
        )


def _correlations(values: Values) -> Iterator[Listing]:
    if "correlations" in values and len(clear := _clear(values["correlations"], "correlation")):
        yield _listing(
            "Tastes that most clearly go together, or apart",
            clear.head(_FEW),
            {"Taste": "taste", "With": "other"},
            Correlation=("correlation", _hundredths),
        )


def _payments(values: Values) -> Iterator[Listing]:
    if "willingness_to_pay" in values:
        low, median, high = (
            values["willingness_to_pay"].filter(quantile=level) for level in (0.1, 0.5, 0.9)
        )
        figures = {"Median household": ("amount", money)}
        if not low["amount"].equals(high["amount"]):
            figures |= {"A tenth under": ("low", money), "A tenth over": ("high", money)}
        amounts = median.with_columns(low=low["amount"], high=high["amount"])
        yield _listing("Willingness to pay", amounts, {"For": "term"}, **figures)


def _hundredths(value: float) -> str:
    return f"{value:.2f}"


def _clear(table: pl.DataFrame, name: str) -> pl.DataFrame:
    return table.filter((pl.col(f"{name}_low") > 0) | (pl.col(f"{name}_high") < 0))


def _listing(
    title: str, table: pl.DataFrame, keys: Mapping[str, str], /, **figures: tuple[str, Format]
) -> Listing:
    """Keys and figures go by their headings. A figure that has an interval is followed by it."""
    header, rows = list(keys), table.head(2 * _LISTED).to_dicts()
    cells = [[row[column] for column in keys.values()] for row in rows]
    for heading, (column, form) in figures.items():
        has_interval = f"{column}_low" in table.columns
        header += [heading, *["90% interval"] * has_interval]
        for line, row in zip(cells, rows, strict=True):
            line.append(NONE if row[column] is None else form(row[column]))
            if has_interval:
                line.append(span(row, column, form))
    if len(rows) < table.height:
        title += f" (the first {len(rows)} of {table.height:,} rows)"
    return Listing(title, header, cells, text_columns=len(keys))
