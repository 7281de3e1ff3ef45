"""Many values as a few bins, so that a chart of a million rows is as small as one of a hundred."""

import numpy as np
import polars as pl
from scipy.special import ndtri

from shelfwise.arrays import Floats, Ints
from shelfwise.posterior.intervals import LEVELS, central

_BINS = 24
_BANDS = 12
_LEAST_IN_BAND = 20


def some_of(total: int, most: int) -> Ints:
    """Sorted random positions: evenly spaced ones could fall in step with a sorted file."""
    return np.sort(np.random.default_rng(0).choice(total, min(total, most), replace=False))


def edges_of(values: Floats, log: bool = False, most: int = _BINS) -> Floats:
    """Even bins that hold all the values. Those of whole numbers have edges between two."""
    low, high = float(values.min()), float(values.max())
    count = int(np.clip(2 * np.sqrt(len(values)), 4, most))
    spaced = np.geomspace if log else np.linspace
    if np.all(values == np.round(values)):
        if not log:
            width = np.ceil((high - low + 1) / count)
            return np.arange(low, high + width + 1, width)[: int((high - low) // width) + 2] - 0.5
        return np.unique(np.round(spaced(low, high + 1, count + 1))) - 0.5
    if low == high:
        low, high = low - abs(low) / 10, high + abs(high) / 10
    return spaced(low, high, count + 1)


def histogram(values: Floats, log: bool = False, replicas: Floats | None = None) -> pl.DataFrame:
    """The `count` from each `start` to its `end`.

    With `replicas` (replica, value), `expected` is their mean count, and `low` and `high` hold 90%.
    Their values beyond the outer bins count as in those.
    """
    edges = edges_of(values, log, _BINS if replicas is None else _BANDS)

    def counts(some: Floats) -> Ints:
        return np.histogram(np.clip(some, edges[0], edges[-1]), edges)[0]

    table = {"start": edges[:-1], "end": edges[1:], "count": counts(values)}
    if replicas is not None:
        again = np.array([counts(one) for one in replicas], float)
        table["expected"], (_, table["low"], table["high"]) = again.mean(axis=0), central(again)
    return pl.DataFrame(table)


def running_median(x: Floats, y: Floats) -> pl.DataFrame:
    """In bands of x of about equal count: the median `x` and `y`, and y's `low` and `high`.

    The 90% interval lies between two of the band's own values, so it assumes no shape for them.
    """
    known = np.isfinite(x) & np.isfinite(y)
    x, y, rows = x[known], y[known], []
    if len(x):
        count = int(np.clip(len(x) // _LEAST_IN_BAND, 1, _BANDS))
        band = np.searchsorted(np.quantile(x, np.arange(1, count) / count), x)
        for inside in (band == number for number in np.unique(band)):
            ordered, size = np.sort(y[inside]), int(inside.sum())
            outer = max(int((size - 1 - ndtri(max(LEVELS)) * np.sqrt(size)) / 2), 0)
            rows.append(
                (np.median(x[inside]), np.median(ordered), ordered[outer], ordered[-1 - outer])
            )
    return pl.DataFrame(rows, dict.fromkeys(["x", "y", "low", "high"], pl.Float64), orient="row")
