"""Is this an extrapolation? What the panel itself shows at and near the promoted prices."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from shelfwise.arrays import Floats
from shelfwise.choice.fit import ChoiceFit
from shelfwise.errors import InputError
from shelfwise.promotion.options import SWITCHED_ON
from shelfwise.promotion.terms import Terms

NEAR = 0.05  # of the regular price


def _seen(fit: ChoiceFit) -> dict[str, tuple[Floats, Floats]]:
    """Each product's prices, in order, and the trips at each."""
    parts = fit.prices_seen.partition_by("name", as_dict=True).items()
    return {str(key[0]): (one["price"].to_numpy(), one["trips"].to_numpy()) for key, one in parts}


def regular_prices(terms: Terms, fit: ChoiceFit) -> pl.DataFrame:
    """`differs` marks a median in use that is far from the most common price."""
    seen, sold = _seen(fit), terms.sold
    common = [prices[trips.argmax()] for prices, trips in map(seen.__getitem__, terms.named(sold))]
    table = pl.DataFrame(
        {
            "name": terms.named(sold),
            "regular_price": terms.prices[sold],
            "promoted_price": terms.offer.prices[sold],
            "median": fit.shelf["regular_price"].to_numpy()[sold],
            "most_common": common,
            # Where prices scatter, the most common one is an accident.
            "most_common_share": [trips.max() / trips.sum() for _, trips in seen.values()],
        },
        nan_to_null=True,
    )
    median = pl.col("median")
    return table.with_columns(supplied=pl.col("regular_price") != median).with_columns(
        differs=~pl.col("supplied")
        & ((pl.col("most_common") - median).abs() > NEAR * median)
        & (pl.col("most_common_share") >= 0.1)
    )


def price_support(terms: Terms, fit: ChoiceFit) -> pl.DataFrame:
    """For each promoted product: how many trips lie near its promoted price, or beyond it."""
    seen, rows = _seen(fit), []
    for product in np.flatnonzero(terms.promoted & ~terms.off_shelf):
        name, price = terms.names[product], terms.offer.prices[product]
        (prices, trips), within = seen[name], NEAR * terms.prices[product]
        beyond = (prices - price) * (1 if terms.cuts[product] < 0 else -1) >= -1e-6 * price
        near = np.abs(prices - price) <= within * (1 + 1e-6)
        counts = (int(part.sum()) for part in (trips, trips[near], trips[beyond]))
        rows.append((name, price, prices[0], prices[-1], within, *counts))
    schema = {"name": str} | dict.fromkeys(["price", "lowest", "highest", "within"], float)
    counted = dict.fromkeys(["trips", "trips_near", "trips_beyond"], int)
    return pl.DataFrame(rows, schema | counted, orient="row")


def of_promoted(table: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    return table.filter(pl.col("name").is_in(terms.named(terms.promoted)))


def check_support(terms: Terms, fit: ChoiceFit) -> None:
    """Refuse support on a scale that the panel does not use."""
    if fit.attributes_seen is None:
        return
    given = {name.casefold(): text for name, text in terms.promotion.support.items()}
    for term, value in terms.support.items():
        seen = fit.attributes_seen.filter(term=term)
        lowest, highest = seen.select(pl.min("lowest"), pl.max("highest")).row(0)
        is_unclear = given.get(term.casefold()) == SWITCHED_ON and highest > 1
        if is_unclear or not lowest <= value <= highest:
            raise InputError(
                f"In the panel {term!r} runs from {lowest:g} to {highest:g}. Give --support a "
                f"value in that range, as in --support '{term}={highest:g}'."
            )


def unseen_support(terms: Terms, fit: ChoiceFit) -> Iterator[str]:
    if fit.attributes_seen is None:
        return
    for term, name, lowest, highest in of_promoted(fit.attributes_seen, terms).iter_rows():
        if not lowest <= terms.support.get(term, lowest) <= highest:
            yield (
                f"{name!r} never had that value of {term!r} in the panel, so its effect is "
                "borrowed from the other products."
            )
