"""How households differ: their coefficients, what goes together, and what they would pay."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import polars as pl

from shelfwise.arrays import Floats
from shelfwise.choice.coefficients import Coefficients
from shelfwise.choice.demand import interval_table
from shelfwise.choice.market import Market
from shelfwise.choice.shifts import shift_name
from shelfwise.posterior.draws import Posterior

QUANTILES = 0.1, 0.25, 0.5, 0.75, 0.9
PAYMENT_CAP = 10  # times the highest price in the panel


def household_coefficients(coefficients: Coefficients, households: pl.Series) -> pl.DataFrame:
    tables = [
        interval_table({"household": households, "taste": name}, coefficient=draws)
        for name, draws in coefficients.own.items()
    ]
    return pl.concat(tables).sort("household", maintain_order=True)


def correlations(posterior: Posterior, tastes: Sequence[str]) -> pl.DataFrame:
    """Strongest first."""
    pairs = {f"corr({one}, {other})": (one, other) for one, other in combinations(tastes, 2)}
    table = _parameters(posterior, pairs, ["taste", "other"], "correlation")
    return table.sort(pl.col("correlation").abs(), descending=True, maintain_order=True)


def trait_effects(
    posterior: Posterior, tastes: Sequence[str], traits: Sequence[str]
) -> pl.DataFrame:
    pairs = {shift_name(taste, trait): (taste, trait) for taste in tastes for trait in traits}
    return _parameters(posterior, pairs, ["taste", "trait"], "effect")


def _parameters(
    posterior: Posterior, pairs: dict[str, tuple[str, str]], keys: list[str], name: str
) -> pl.DataFrame:
    places = {parameter: place for place, parameter in enumerate(posterior.names)}
    found = [parameter for parameter in pairs if parameter in places]
    draws = posterior.draws.reshape(-1, len(places))[:, [places[one] for one in found]]
    columns: dict[str, object] = {
        key: pl.Series([pairs[one][side] for one in found], dtype=pl.String)
        for side, key in enumerate(keys)
    }
    return interval_table(columns, **{name: draws})


def willingness_to_pay(market: Market, terms: Sequence[str], highest_price: float) -> pl.DataFrame:
    """Quantiles over households of the lasting price rise that would offset one unit of a term.

    A ratio to a price coefficient near 0 has no mean, and a household that does not prefer lower
    prices would pay any amount. Such households sit at the cap, and `capped` marks what they reach.
    """
    coefficients, pricing, cap = market.coefficients, market.pricing, PAYMENT_CAP * highest_price
    per_money = 1 / pricing.typical if pricing.form == "log" else 1
    parts = []
    for draws, weights in market.weighted_batches():
        dislike = -per_money * coefficients.of(pricing.term, draws, market.households)
        values = [coefficients.of(term, draws, market.households) for term in terms]
        worth = [(value / dislike.clip(min=1e-100)).clip(-cap, cap) for value in values]
        parts.append(np.hstack([_quantiles(amounts, weights) for amounts in worth]))
    keys = {"term": np.repeat(terms, len(QUANTILES)), "quantile": QUANTILES * len(terms)}
    table = interval_table(dict(keys), amount=np.concatenate(parts))
    return table.with_columns(
        capped=(pl.col("amount_low") <= -cap) | (pl.col("amount_high") >= cap)
    )


def _quantiles(values: Floats, weights: Floats) -> Floats:
    """From (draw, household) to (draw, quantile)."""
    if values.shape[1] == 1:
        return values.repeat(len(QUANTILES), axis=1)
    order = values.argsort(axis=1)
    below = np.take_along_axis(weights, order, axis=1).cumsum(axis=1)
    places = np.array([np.searchsorted(row, QUANTILES) for row in below])
    return np.take_along_axis(values, np.take_along_axis(order, places, axis=1), axis=1)
