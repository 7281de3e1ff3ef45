"""Sample a panel's model, and keep what is needed to answer without the panel."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from scipy.special import log_softmax

from shelfwise.choice.coefficients import Coefficients
from shelfwise.choice.identification import doubt_about_price
from shelfwise.choice.model import ChoiceModel
from shelfwise.choice.observed import price_range
from shelfwise.choice.panel import Panel
from shelfwise.posterior.draws import Posterior

_MOST_DIVERGENT = 0.01  # share of the draws


def estimate(panel: Panel) -> dict[str, Any]:
    """The fields of a `ChoiceFit`."""
    model = ChoiceModel(panel)
    posterior, z_score = model.sample()
    doubt = doubt_about_price(z_score)
    regular, demographics = panel.pricing.regular, panel.demographics
    products, households = pl.Series(panel.products), pl.Series(panel.households)
    lowest, highest = np.transpose([price_range(prices) for prices in panel.prices.T])
    shelf = {
        "name": products,
        "purchases": np.bincount(panel.bought),
        "regular_price": regular,
        "lowest_price": np.where(np.isnan(regular), np.nan, lowest),
        "highest_price": np.where(np.isnan(regular), np.nan, highest),
    }
    household, product = np.nonzero(panel.latest)
    remembered = None
    if panel.pricing.remembers:
        pairs = households.to_frame("household").join(
            products.to_frame("product"), how="cross", maintain_order="left_right"
        )
        remembered = pairs.with_columns(price=panel.remembered[1].ravel())
    return {
        "options": panel.options,
        "posterior": posterior,
        "rows_read": panel.table.rows_read,
        "dropped_rows": panel.table.dropped,
        "notes": (*filter(None, [doubt]), *_cautions(panel, posterior), *panel.table.notes),
        "specification": model.specification,
        "shelf": pl.DataFrame(shelf, nan_to_null=True),
        "attributes": panel.attributes,
        "regular_attributes": {
            one.name: one.typical(panel.values[one.name], panel.options.intercepts).tolist()
            for one in panel.attributes
        },
        "traits": demographics.traits,
        "trait_means": {name: cells.mean() for name, cells in demographics.columns.items()},
        "households": pl.DataFrame(
            {"household": households, "trips": panel.trips, "weight": demographics.weights}
        ),
        "latest": pl.DataFrame({"household": households[household], "product": products[product]}),
        "remembered": remembered,
        "held_out": _score(panel, posterior) if panel.options.holdout else None,
        "price_z_score": z_score,
    }


def _cautions(panel: Panel, posterior: Posterior) -> Iterator[str]:
    options = panel.options
    varies = any(name.startswith("sd(") for name in posterior.names)
    if options.loyalty and not varies:
        yield (
            "This model gives all households the same tastes, so it mistakes a lasting taste for "
            "loyalty. Compare it with the fit without --pooled."
        )
    elif options.loyalty and not any(name.startswith("sd(intercept[") for name in posterior.names):
        yield (
            "Households do not differ in their intercepts here, so a lasting taste for a product "
            "passes for loyalty. For a survey, add --no-loyalty."
        )
    if varies and np.bincount(panel.household[panel.fitted]).max() < 2:
        yield (
            "No household has two fitted trips, so the differences between households come mostly "
            "from the prior. Check --household, or use --pooled."
        )
    if posterior.divergences > _MOST_DIVERGENT * posterior.draws[:, :, 0].size:
        yield (
            f"The sampler diverged {posterior.divergences:,} times, so the intervals may be too "
            "narrow. That happens when the panel says little about the households' tastes."
        )


def _score(panel: Panel, posterior: Posterior) -> pl.DataFrame:
    """The log of each held-out purchase's chance, averaged over the draws."""
    trips = panel.held_out
    household, bought = panel.household[trips], panel.bought[trips]
    columns = panel.columns(trips)
    coefficients = Coefficients.fitted(posterior, panel.products)
    total = np.full(len(bought), -np.inf)
    for draws in coefficients.batches(len(bought)):
        utility = coefficients.utility(columns, draws, household)
        utility = np.where(panel.available[trips].T[:, None], utility, -np.inf)
        logs = log_softmax(utility, axis=0)[bought, :, np.arange(len(bought))]
        total = np.logaddexp(total, np.logaddexp.reduce(logs, axis=1))
    return pl.DataFrame(
        {
            "household": pl.Series(panel.households)[household],
            "trip": panel.trip[trips],
            "choice": pl.Series(panel.products)[bought],
            "log_density": total - math.log(coefficients.draws),
        }
    )
