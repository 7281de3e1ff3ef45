"""A rolling test: fit the past, and predict the next period."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from shelfwise.errors import InputError
from shelfwise.price.appraisal import ACCURACY, appraisals_of
from shelfwise.price.model import estimate_prices, specify
from shelfwise.price.valuation import Valuer
from shelfwise.regression.coding import Coding
from shelfwise.regression.features import Features
from shelfwise.regression.novelty import outside_range
from shelfwise.regression.periods import Calendar

_PERIODS = 3
_LEAST_PAST = 10  # rows


def backtest(rows: Features, prices: pl.Series) -> pl.DataFrame:
    """The accuracy in each of the last periods, then in all of them."""
    tested = list(_predictions(rows, prices))
    if not tested:
        raise InputError(
            f"--backtest needs --time, and at least {_LEAST_PAST} rows before the last period."
        )
    both = pl.concat([*tested, pl.concat(tested).with_columns(period=pl.lit("all"))])
    return both.group_by("period", maintain_order=True).agg(
        **ACCURACY, converged=pl.col("converged").all()
    )


def _predictions(rows: Features, prices: pl.Series) -> Iterator[pl.DataFrame]:
    time = rows.options.time
    if time is None or rows.times().count() == 0:
        return
    calendar = Calendar.spanning(rows.times(), rows.options.period, time)
    periods = calendar.periods(rows.times())
    last = np.unique(periods[~np.isnan(periods)])[-_PERIODS:]
    for period, label in zip(last, calendar.labels(last), strict=True):
        earlier, now = np.flatnonzero(periods < period), np.flatnonzero(periods == period)
        if len(earlier) >= _LEAST_PAST:
            past, next_rows, coding = rows.take(earlier), rows.take(now, is_new=True), Coding()
            specification, _ = specify(past)
            posterior = estimate_prices(specification, coding, past)
            valuation = Valuer(specification, coding, posterior, past).value(next_rows)
            converged, outside = posterior.convergence.converged, outside_range(coding, next_rows)
            appraisals = appraisals_of(
                next_rows, valuation, prices[now].to_numpy(), outside, converged
            )
            yield appraisals.with_columns(period=pl.lit(label), converged=converged)
