"""Why items are rated as they are: their groups, the time, and one item's steps."""

import numpy as np
import polars as pl
from scipy import sparse

from shelfwise.arrays import Floats, Ints
from shelfwise.ratings.ranking import intervals
from shelfwise.ratings.rated import Rated
from shelfwise.regression import contrasts
from shelfwise.regression.features import bare_column
from shelfwise.regression.prediction import Predictor
from shelfwise.regression.terms import ITEM


def groups_table(fit: Rated) -> pl.DataFrame:
    """Raters are a group too. A fit's rows need not be items, so those are counted afresh."""
    table = contrasts.groups_table(fit, "effect", fit.in_stars)
    sizes = [
        pl.DataFrame({"group": group, "level": fit.features.labels(group), "id": fit.item_codes})
        .group_by("group", "level")
        .agg(items=pl.col("id").n_unique().cast(pl.Int64))
        for group in table["group"].unique()
    ]
    return table.update(pl.concat(sizes), on=["group", "level"]) if sizes else table


def divisiveness(fit: Rated) -> dict[str, Floats]:
    """An item's spread over a typical item's, on the scale that the cutpoints lie on."""
    predictors, weights = fit.item_shares.predictors, fit.without_raters[1]
    if len(predictors) == 1:
        return {}
    inner = fit.counts.sum(axis=0)[1:-1] + 1
    loadings = -inner @ fit.outcome.by_part[1:] / inner.sum()
    log_spread = sum(
        (loadings[part] * predictors[part].combined(weights) for part in range(1, len(predictors))),
        np.zeros(()),
    )
    return {name: np.exp(ends) for name, ends in intervals("divisiveness", log_spread).items()}


def over_time(fit: Rated) -> tuple[pl.DataFrame, list[Ints]] | None:
    """What a typical item would be rated in each period, and the rows in each."""
    if (found := contrasts.trend(fit)) is None:
        return None
    periods, level = found
    rows, weights = [each.to_numpy() for each in periods["rows"]], fit.to_items.sum(axis=0)
    usual = np.average(level, axis=0, weights=[weights[members].sum() for members in rows])
    ratings = intervals("typical", fit.typical_rating(level - usual))
    return periods.select("period").with_columns(**ratings), rows


def steps_table(fit: Rated, items: Ints) -> pl.DataFrame:
    """From a typical item's rating to each item's own, one column of the data at a time."""
    sources = [name for name in fit.design.sources if name not in (ITEM, fit.options.rater)]
    weights, usual = fit.to_items[items], sparse.csr_array(fit.to_items.mean(axis=0)[None])
    gains = np.zeros((len(items), len(sources) + 1, len(fit.draws)))
    for step, source in enumerate(sources, start=1):
        predictor = Predictor(fit.design.only(source), fit.posterior, fit.draws)
        gains[:, step] = predictor.combined(weights) - predictor.combined(usual)
    on_the_way = fit.typical_rating(gains.cumsum(axis=1).reshape(-1, len(fit.draws)))
    ratings = np.hstack([on_the_way.reshape(gains.shape), fit.rating_draws[items, None]])
    changes = np.diff(ratings, axis=1, prepend=ratings[:, :1])

    names, values = ["typical item", *map(bare_column, sources), "the item itself"], []
    for item in items:
        rows = fit.features.take(np.flatnonzero(fit.item_codes == item))
        shown = [rows.shown(source).unique() for source in sources]
        values += ["", *(each[0] if len(each) == 1 else "(several)" for each in shown), ""]
    return pl.DataFrame(
        {
            "id": [fit.coding.items[item] for item in items for _ in names],
            "step": names * len(items),
            "value": values,
            **intervals("change", changes.reshape(len(values), -1)),
            **intervals("rating", ratings.reshape(len(values), -1)),
        }
    )
