"""Answers about the whole range: the mispriced, a collection, and prices over time."""

from typing import Any

import numpy as np
import polars as pl
from scipy.special import stdtrit

from shelfwise.arrays import Bools
from shelfwise.posterior.intervals import LEVELS, Interval, central, interval_columns
from shelfwise.price.appraisal import ACCURACY, BY_CHANCE, RESIDUAL, VERDICTS
from shelfwise.regression.contrasts import trend
from shelfwise.regression.fit import RegressionFit

_LISTED = 25


def mispriced(appraisals: pl.DataFrame) -> dict[str, Any]:
    """The surest bargains and overpriced items, and how many of each a fair market would show."""
    ordered = appraisals.sort("percentile", "gap", maintain_order=True)
    bargains, dear = (ordered.filter(pl.col("verdict") == VERDICTS[end]) for end in (0, -1))
    return {
        "mispriced": {
            "bargains": bargains.height,
            "overpriced": dear.height,
            "each_by_chance": BY_CHANCE * appraisals["verdict"].count(),
        },
        "bargains": bargains.head(_LISTED),
        "overpriced": dear.reverse().head(_LISTED),
    }


def standing(appraisals: pl.DataFrame, members: Bools, not_found: list[str]) -> dict[str, Any]:
    """`premium` is how far a collection's prices exceed fair, beyond how far the rest do."""
    own = appraisals.filter(members)
    residuals, premium = appraisals.select(RESIDUAL).to_series().to_numpy(), None
    if 0 < members.sum() < len(members) - 1:
        sides = residuals[members], residuals[~members]
        # A few items say little of their own scatter, so it is at least that of all items.
        error = np.sqrt(sum(max(side.var(), residuals.var()) / len(side) for side in sides))
        gap = sides[0].mean() - sides[1].mean()
        premium = Interval(*np.expm1(gap + error * stdtrit(len(members) - 2, LEVELS)).tolist())
    summary = {
        "items": own["id"].n_unique(),
        "not_found": not_found,
        "total_price": own["price"].sum(),
        "total_fair_price": own["fair_price"].sum(),
        "mean_percentile": own["percentile"].mean(),
        "premium": premium,
    }
    return {"collection": summary, "collection_items": own}


def price_index(fit: RegressionFit, appraisals: pl.DataFrame) -> pl.DataFrame | None:
    """What like items cost in each period, from 100; with a deflator, in real terms too."""
    if (found := trend(fit)) is None:
        return None
    periods, level = found
    log_inflation = fit.features.log_inflation()[periods["row"]][:, None]
    columns = interval_columns(
        "index", 100 * np.exp(central((level - log_inflation + log_inflation[0]).T))
    )
    if fit.deflator is not None:
        columns |= interval_columns("real_index", 100 * np.exp(central(level.T)))
    errors = [appraisals[rows].select(**ACCURACY) for rows in periods["rows"]]
    times = fit.features.numbers(str(fit.options.time))[periods["row"]]
    return periods.select("period", time=times).hstack(pl.concat(errors)).with_columns(**columns)
