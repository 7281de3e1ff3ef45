"""The tables of a choice model."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from shelfwise.report.story import Listing
from shelfwise.report.wording import NONE, Format, hundredths, number, percent, span

Values = Mapping[str, Any]
_LISTED = 15  # rows on the terminal
_FEW = 6


def is_labelled(values: Values) -> bool:
    return values["specification"]["base"] is not None


def products(table: pl.DataFrame, money: Format, most: int = _LISTED) -> Listing:
    return _listing(
        "Products at their regular prices",
        table,
        {"Product": "name"},
        most,
        Price=("regular_price", money),
        Share=("share", percent),
        Elasticity=("elasticity", number),
    )


def asked_for(values: Values, money: Format, most: int = _LISTED) -> Iterator[Listing]:
    product = {"Product": "name"}
    chances = {"Chance": ("expected", percent), "Its own chance": ("chance", percent)}
    if "scenario" in values:
        yield _listing(
            "On the shelf that you asked about",
            values["scenario"],
            product,
            most,
            Price=("price", money),
            Share=("share", percent),
            Change=("share_change", lambda value: f"{100 * value:+.1f}"),
        )
    if "predictions" in values:
        keys = {"Household": "household"} | product
        yield _listing("The next trip", values["predictions"], keys, most, **chances)
    if "new_household" in values:
        yield _listing("A new household's trip", values["new_household"], product, most, **chances)
    if "household_coefficients" in values:
        yield _listing(
            "Each household's coefficients",
            values["household_coefficients"],
            {"Household": "household", "Taste": "taste"},
            most,
            Coefficient=("coefficient", number),
        )


def checks(values: Values) -> Iterator[Listing]:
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
            Loyalty=("loyalty", hundredths),
            Shuffled=("placebo", hundredths),
        )
    if "price_responses" in values:
        title = "Price responses, on held-out purchases"
        yield _listing(title, values["price_responses"], {"Response": "model"}, **scores)


def diversions(values: Values) -> Iterator[Listing]:
    if "elasticities" in values and (is_labelled(values) or "scenario" in values):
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
                Lift=("lift", hundredths),
            )


def trait_effects(values: Values, most: int = _LISTED) -> Iterator[Listing]:
    if "trait_effects" in values:
        effects = values["trait_effects"]
        of_price = pl.col("taste").is_in(["price", "log(price)"])
        yield _listing(
            "What a unit of a trait adds: to the price taste, and where the effect is clear",
            pl.concat([effects.filter(of_price), clear(effects.remove(of_price), "effect")]),
            {"Taste": "taste", "Trait": "trait"},
            most,
            Effect=("effect", lambda value: number(value, 2)),
        )


def correlations(values: Values) -> Iterator[Listing]:
    if "correlations" in values and len(strong := clear(values["correlations"], "correlation")):
        yield _listing(
            "Tastes that most clearly go together, or apart",
            strong.head(_FEW),
            {"Taste": "taste", "With": "other"},
            Correlation=("correlation", hundredths),
        )


def payments(values: Values, money: Format, most: int = _LISTED) -> Iterator[Listing]:
    if "willingness_to_pay" in values:
        low, median, high = (
            values["willingness_to_pay"].filter(quantile=level) for level in (0.1, 0.5, 0.9)
        )
        figures = {"Median household": ("amount", money)}
        if not low["amount"].equals(high["amount"]):
            figures |= {"A tenth under": ("low", money), "A tenth over": ("high", money)}
        amounts = median.with_columns(low=low["amount"], high=high["amount"])
        yield _listing("Willingness to pay", amounts, {"For": "term"}, most, **figures)


def clear(table: pl.DataFrame, name: str) -> pl.DataFrame:
    return table.filter((pl.col(f"{name}_low") > 0) | (pl.col(f"{name}_high") < 0))


def _listing(
    title: str,
    table: pl.DataFrame,
    keys: Mapping[str, str],
    most: int = _LISTED,
    /,
    **figures: tuple[str, Format],
) -> Listing:
    """Keys and figures go by their headings. A figure that has an interval is followed by it."""
    header, rows = list(keys), table.head(most).to_dicts()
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
