"""What groups, attributes and time are worth, all else equal.

Results are on the predictor's scale, in log price or in logits; `convert` may map their draws.
"""

from collections.abc import Callable

import numpy as np
import polars as pl
from scipy import sparse

from shelfwise.arrays import Floats, Ints
from shelfwise.posterior.intervals import central, interval_columns
from shelfwise.regression.design import Design
from shelfwise.regression.features import BLANK, Features, bare_column
from shelfwise.regression.fit import RegressionFit
from shelfwise.regression.periods import Calendar
from shelfwise.regression.prediction import Predictor, averaging, evenly

Convert = Callable[[Floats], Floats]
_CELLS = 5_000_000  # levels × draws
_BASKET = 40  # rows over which an effect that depends on other columns is averaged
_GRID = np.linspace(0.05, 0.95, 7)


def group_effects(fit: RegressionFit, group: str, draws: Ints) -> Floats:
    """By level and draw: the group's terms on a level's own rows, less their mean on all rows."""
    codes = fit.coding.codes(group, fit.features)
    own = Design((block for block in fit.design.blocks if block.group == group), len(codes))
    effects = Predictor(own, fit.posterior, draws).combined(averaging(codes))
    return effects - np.bincount(codes) @ effects / len(codes)


def groups_table(fit: RegressionFit, name: str, convert: Convert) -> pl.DataFrame:
    """group, level, items, the interval `name`, and any extra `size_slope` of the level."""
    tables = [pl.DataFrame(schema={"group": pl.String, "level": pl.String, "items": pl.Int64})]
    for group in dict.fromkeys(block.group for block in fit.design.blocks if block.group):
        levels = fit.coding.levels[group]
        draws = evenly(fit.posterior.kept_draws, _CELLS / len(levels), least=200)
        items = np.bincount(fit.coding.codes(group, fit.features))
        effects = interval_columns(name, central(convert(group_effects(fit, group, draws)).T))
        table = pl.DataFrame({"group": group, "level": levels, "items": items, **effects})
        if slopes := fit.posterior.effects.get(f"{group}:{fit.features.size}"):
            (labels,) = slopes.labels.values()
            columns = interval_columns("size_slope", central(slopes.flat[draws].astype(float)))
            slope_table = pl.DataFrame({"level": labels, **columns})
            table = table.join(slope_table, on="level", how="left", maintain_order="left")
        tables.append(table.sort(name, descending=True, maintain_order=True))
    return pl.concat(tables, how="diagonal")


def shared_levels(fit: RegressionFit) -> pl.DataFrame:
    """Levels of a mostly nested group that turn up under several levels of the group above it."""
    names = list(dict.fromkeys(block.group for block in fit.design.blocks if block.group))
    pairs = {f"{a}/{b}": (a, b) for a in names for b in names if a != b}
    labels = {name: fit.features.labels(name) for name in names}
    for name in names:  # 'A/B' holds B's labels too, after A's
        outer = next((a for a in names if name.startswith(f"{a}/")), None)
        if outer is not None:
            inner = name.removeprefix(f"{outer}/")
            labels[inner] = labels[name].str.split(" / ").list.last()
            pairs[name] = outer, inner
    schema = {"group": pl.String, "level": pl.String, "within": pl.String, "count": pl.Int64}
    tables = [pl.DataFrame(schema=schema)]
    for outer, inner in dict.fromkeys(pairs.values()):
        homes = pl.DataFrame({"level": labels[inner], "home": labels[outer]}).unique()
        counts = homes.group_by("level").agg(count=pl.len().cast(pl.Int64))
        shared = counts.filter(pl.col("count") > 1, pl.col("level") != BLANK).sort(
            "count", "level", descending=[True, False]
        )
        if labels[outer].n_unique() < counts.height and shared.height < counts.height / 4:
            tables.append(
                shared.with_columns(group=pl.lit(inner), within=pl.lit(outer)).select(*schema)
            )
    return pl.concat(tables)


def _changes(fit: RegressionFit, trials: list[tuple[str, Ints, int, int]]) -> Floats:
    """By trial and draw. A trial takes a basket of rows from one row's value to another's."""
    rows, parts, signs = fit.features, [], []
    for source in dict.fromkeys(trial[0] for trial in trials):
        own = [trial[1:] for trial in trials if trial[0] == source]
        basket = np.concatenate([np.tile(members, 2) for members, _, _ in own])
        donors = np.concatenate([np.repeat(ends, len(members)) for members, *ends in own])
        parts.append(rows.take(basket).copying(source, rows.take(donors)))
        signs += [
            np.repeat([[-1.0, 1.0]], len(members), axis=1) / len(members) for members, _, _ in own
        ]
    predictor = Predictor(fit.design_of(Features.stacked(parts)), fit.posterior)
    return predictor.combined(sparse.csr_array(sparse.block_diag(signs)))


def attributes_table(fit: RegressionFit, name: str, convert: Convert) -> pl.DataFrame:
    """attribute, value, baseline (the median or the commonest), and the interval `name`."""
    rows, groups = fit.features, {block.group for block in fit.design.blocks}
    basket, trials, labels = evenly(len(rows), _BASKET), [], []
    for source in fit.design.sources:
        if source in fit.coding.numbers and source != fit.options.time:
            values = rows.numbers(source)
            order = np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
            firsts = np.unique(values[order], return_index=True)[1]
            picks = order[firsts if len(firsts) <= 12 else (_GRID * len(order)).astype(int)]
            picks = picks[np.unique(values[picks], return_index=True)[1]]
            base = order[len(order) // 2]
        elif source in fit.coding.levels and source not in groups:
            picks = np.unique(fit.coding.codes(source, rows), return_index=True)[1]
            base = picks[fit.coding.levels[source].index(fit.coding.commonest[source])]
        else:
            continue
        baseline, *shown = rows.take(np.append(base, picks)).shown(source)
        for pick, value in zip(picks, shown, strict=True):
            if value != baseline:
                trials.append((source, basket, base, pick))
                labels.append((bare_column(source), value, baseline))
    table = pl.DataFrame(
        labels, dict.fromkeys(["attribute", "value", "baseline"], pl.String), orient="row"
    )
    if not trials:
        return table
    return table.with_columns(**interval_columns(name, central(convert(_changes(fit, trials)).T)))


def trend(fit: RegressionFit) -> tuple[pl.DataFrame, Floats] | None:
    """The periods that have rows (period, its rows, a typical row), and draws of the level in each.

    It is chained: each step is what the later period's items gain from the passing of time alone.
    """
    time, rows = fit.options.time, fit.features
    if time is None or time not in fit.design.sources:
        return None
    calendar = fit.coding.calendar or Calendar.spanning(rows.times(), fit.options.period, time)
    dated = pl.DataFrame(
        {"at": calendar.periods(rows.times()), "time": rows.numbers(time)}, nan_to_null=True
    )
    periods = (
        dated.with_row_index("rows")
        .drop_nulls()
        .sort("time", maintain_order=True)
        .group_by("at", maintain_order=True)
        .agg("rows")
    )
    members = [period.to_numpy() for period in periods["rows"]]
    typical = [int(period[len(period) // 2]) for period in members]
    trials = [
        (time, period[evenly(len(period), 20_000 / len(members), least=5)], before, now)
        for period, before, now in zip(members, [typical[0], *typical], typical, strict=False)
    ]
    table = {
        "period": calendar.labels(periods["at"].to_numpy()),
        "rows": periods["rows"],
        "row": typical,
    }
    return pl.DataFrame(table), np.cumsum(_changes(fit, trials), axis=0)
