"""The worked exercise "Should Parkay run a promotion?", on the panel of Allenby & Rossi (1991)."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

import shelfwise as sw
from shelfwise.examples.downloads import fetch
from shelfwise.examples.figures import beside_published

DEAL = sw.Promotion(
    own=("Pk_*",),
    margins={"Pk_Stk": "0.25", "Pk_Tub": "0.45"},
    cut={"Pk_Stk": "20%"},
    volume=200_000,
)
# Terms that are ours, and not the exercise's. Blue Bonnet is given the margin of Parkay's sticks.
OTHER_TERMS = {
    "5% off sticks": DEAL.replace(cut={"Pk_Stk": "5%"}),
    "20% off tubs": DEAL.replace(cut={"Pk_Tub": "20%"}),
    "20% off Blue Bonnet, for its maker": DEAL.replace(
        own="BB_Stk", margins={"BB_Stk": "0.25"}, cut={"BB_Stk": "20%"}
    ),
    "The retailer pays half": DEAL.replace(retailer_funding="50%"),
    "The same, with a 2,000 slot fee": DEAL.replace(retailer_funding="50%", fixed_cost=2000),
    "70% reaches the shelf": DEAL.replace(pass_through="70%"),
    "Blue Bonnet matches": DEAL.replace(rival_match="BB_Stk"),
    "Three trips": DEAL.replace(promoted_trips=3),
    "House sticks at 0.57": DEAL.replace(regular_prices={"Hse_Stk": "0.57"}),
    "Households weighed by trips": DEAL.replace(weigh_by_trips=True),
    "A 5% rise on sticks": DEAL.replace(cut={}, rise={"Pk_Stk": "5%"}),
    "Tubs off the shelf": DEAL.replace(cut={}, off_shelf="Pk_Tub"),
}
MAIN = "hierarchical + loyalty"
PUBLISHED = {
    "pooled": {"price": -6.41, "share_gain": 0.18, "cannibalised": 0.076},
    "pooled + loyalty": {
        "loyalty": 1.79,
        "share_gain": 0.155,
        "carry_over": 0.14,
        "profit": 1355,
        "probability_pays": 1,
        "break_even_margin": 0.228,
    },
    "hierarchical": {
        "price": -9.16,
        "sd(price)": 0.39,
        "profit": -4194,
        "probability_pays": 0,
        "break_even_margin": 0.367,
    },
    MAIN: {
        "sd(price)": 0.39,
        "loyalty": 0.36,
        "share_gain": 0.18,
        "cannibalised": 0.07,
        "carry_over": 0.02,
        "profit": -3299,
        "probability_pays": 0,
        "break_even_margin": 0.331,
    },
}


def _table(name: str) -> Any:
    import rdata  # slow to import

    return rdata.read_rda(fetch("margarine", "margarine.rda"))["margarine"][name]


def read_households() -> pl.DataFrame:
    table = _table("demos")
    return pl.DataFrame(
        {
            "hhid": table["hhid"].to_numpy(int),
            "income": table["Income"].to_numpy(float),  # thousands of dollars
            "family size": table["Fam_Size"].to_numpy(int),
        }
    )


def read_panel() -> pl.DataFrame:
    """R's bayesm codes a choice as its place among the price columns."""
    table = _table("choicePrice")
    products = [str(column).removeprefix("P") for column in table.columns[2:]]
    return pl.DataFrame(
        {
            "hhid": table["hhid"].to_numpy(int),
            "choice": np.array(products)[table["choice"].to_numpy(int) - 1],
            **{f"price_{product}": table[f"P{product}"].to_numpy() for product in products},
        }
    )


def fit_published(model: str = MAIN, seed: int = 1) -> sw.ChoiceFit:
    """One of the four models in `PUBLISHED`. All are fitted to the same purchases."""
    pooled, loyalty = model.startswith("pooled"), model.endswith("loyalty")
    sensitivity = sw.PriceTaste(mean=1.5, sd=1, spread=2, lognormal=True)
    specification = sw.ChoiceSpecification(
        base="Pk_Stk",
        intercepts=sw.Taste(sd=2, spread=None if pooled else 2),
        price=sw.PriceTaste(mean=-3, sd=3) if pooled else sensitivity,
        loyalty=sw.Taste(sd=2) if loyalty else None,
    )
    return sw.fit_choices(
        read_panel(),
        household="hhid",
        choice="choice",
        holdout="last",
        pooled=pooled,
        loyalty=loyalty,
        skip_first_trips=True,
        first_purchase=False,
        specification=specification,
        seed=seed,
        currency="$",
    )


def _figures(model: str, result: sw.Evaluation) -> Iterator[tuple[str, float, float]]:
    for quantity, value in PUBLISHED[model].items():
        if quantity in result.fit.posterior.names:
            ours = result.fit.posterior[quantity].mean()
        else:
            ours = getattr(result, quantity)
        ours = ours.median if isinstance(ours, sw.Interval) else ours
        yield f"{quantity}, {model}", value, math.nan if ours is None else ours


def run(published: bool, seed: int) -> sw.Answer:
    if not published:
        columns = {"household": "hhid", "choice": "choice", "demographics": read_households()}
        result = sw.fit_and_evaluate(DEAL, read_panel(), **columns, seed=seed, currency="$")
        return result.answer().adding(scenarios=sw.compare_promotions(OTHER_TERMS, result.fit))

    fits = {model: fit_published(model, seed) for model in PUBLISHED}
    deal = DEAL.replace(equal_weights=True)
    results = {model: sw.evaluate(deal, fit) for model, fit in fits.items()}
    figures = [row for model, result in results.items() for row in _figures(model, result)]
    answer = results[MAIN].answer()
    return answer.adding(comparison=sw.compare(fits), published=beside_published(figures))
