"""Items against the rest of the range: for their price, and as a collection."""

from typing import Any

import numpy as np
import polars as pl

from shelfwise.arrays import Bools, Floats
from shelfwise.posterior.intervals import Interval
from shelfwise.ratings.ranking import chance_above_zero, intervals
from shelfwise.ratings.rated import Rated

_ITEMS_A_DEGREE = 30  # of the curve of rating against log price, which is at most a cubic


def for_money(fit: Rated, items: pl.DataFrame) -> pl.DataFrame | None:
    """Each priced item's rating less that of items at its price, best first, draw by draw."""
    if fit.options.price is None:
        return None
    by_row = fit.features.numbers(f"log({fit.options.price})")
    known = fit.to_items @ ~np.isnan(by_row)
    priced = np.flatnonzero(known)
    log_price = (fit.to_items @ np.nan_to_num(by_row))[priced] / known[priced]
    distinct = len(np.unique(log_price.round(9)))
    if distinct < 2 or len(priced) < 3:
        return None
    degree = min(1 + len(priced) // _ITEMS_A_DEGREE, distinct - 1, 3)
    # Held level beyond most of the prices, or the curve would bend to meet one extreme item.
    inside = np.clip(log_price, *np.quantile(log_price, [0.01, 0.99]))
    powers = np.vander(inside - inside.mean(), degree + 1)
    ratings = fit.rating_draws[priced]
    usual = powers @ (np.linalg.pinv(powers) @ ratings)
    table = items[priced].select(
        pl.selectors.by_name("id", "name", require_all=False),
        "count",
        pl.Series("price", np.exp(log_price)).round_sig_figs(12),
        pl.selectors.starts_with("rating"),
        usual_for_price=usual.mean(axis=1),
        **intervals("above_usual", ratings - usual),
        chance_above=chance_above_zero(ratings - usual),
    )
    return table.sort("above_usual", descending=True, maintain_order=True)


def standing(
    items: pl.DataFrame, ratings: Floats, members: Bools, not_found: list[str]
) -> dict[str, Any]:
    """`percentile` is the share of all items that a member beats, on average."""
    own = ratings[members].mean(axis=0, dtype=float)
    beaten = [
        sum(np.searchsorted(ordered, draw[members], side).mean() for side in ("left", "right"))
        for draw, ordered in zip(ratings.T, np.sort(ratings.T), strict=True)
    ]
    summary = {
        "items": int(members.sum()),
        "not_found": not_found,
        "rating": Interval.of(own),
        "percentile": Interval.of(np.array(beaten) / (2 * len(ratings))),
        "above_others": None,
    }
    if not members.all():
        summary["above_others"] = Interval.of(own - ratings[~members].mean(axis=0, dtype=float))
    listed = items.filter(members).sort("rating", descending=True, maintain_order=True)
    return {"collection": summary, "collection_items": listed}
