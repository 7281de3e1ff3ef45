"""Whether an outside score, such as critics' reviews, agrees with the items' or groups' effects."""

from typing import Any

import numpy as np
import polars as pl

from shelfwise.arrays import Floats, Ints
from shelfwise.errors import InputError
from shelfwise.posterior.intervals import Interval
from shelfwise.ratings.ranking import intervals
from shelfwise.ratings.rated import Rated
from shelfwise.regression.coding import UNSEEN, varies
from shelfwise.regression.contrasts import group_effects
from shelfwise.regression.prediction import even_noise
from shelfwise.regression.reading import TableFeatures
from shelfwise.regression.terms import ITEM
from shelfwise.tables.table import Source, Table, read_table

_LEAST = 4


def agreement(fit: Rated, source: Source, column: str | None) -> tuple[dict[str, Any], list[str]]:
    """Items are scored against their expected ratings, and groups against their effects."""
    groups = list(dict.fromkeys(block.group for block in fit.design.blocks if block.group))
    hints = [*filter(None, [column, fit.options.id]), *groups]
    table = read_table(source, fit.options.for_side_file(), hints)
    rows = TableFeatures(table, fit.options, is_new=True)
    unit, labels, codes = _scored(fit, rows, groups)
    column = column or _only_numbers(table, [fit.options.id or "", *unit.split("/"), unit])
    given = table.numbers(column)

    usable = (codes != UNSEEN) & ~np.isnan(given)
    known, places = np.unique(codes[usable], return_inverse=True)
    scores = np.bincount(places, given[usable]) / np.bincount(places)
    if len(known) < _LEAST or not varies(scores):
        raise InputError(
            f"{table.name} has scores for {len(known)} of the fit's values of {unit}. A "
            f"correlation needs at least {_LEAST}, which are not all the same."
        )
    if unit == ITEM:
        names, effects = fit.coding.items, fit.rating_draws[known]
    else:
        names = fit.coding.levels[unit]
        effects = fit.in_stars(group_effects(fit, unit, fit.draws)[known])

    correlations = _correlations(scores, effects)
    # Fisher's transformation adds the luck of which few items or groups happen to be scored.
    luck = even_noise(len(correlations), fit.options.seed) / np.sqrt(len(known) - 3)
    summary = {
        "of": unit,
        "score": table.column(column),
        "matched": len(known),
        "not_found": labels.filter(codes == UNSEEN).unique(maintain_order=True).to_list(),
        "correlation": Interval.of(correlations),
        "correlation_in_general": Interval.of(np.tanh(np.arctanh(correlations) + luck)),
    }
    pairs = {"level": [names[code] for code in known], "score": scores}
    notes = list(table.notes)
    if blanks := int(np.isnan(given).sum()):
        notes.append(f"Left out of {table.name}: {blanks:,} no {column}.")
    if len(known) < usable.sum():
        notes.append(f"Where {table.name} scores the same {unit} more than once, the mean is used.")
    values = {
        "outside": summary,
        "outside_scores": pl.DataFrame(pairs | intervals("ours", effects)),
    }
    return values, notes


def _scored(fit: Rated, rows: TableFeatures, groups: list[str]) -> tuple[str, pl.Series, Ints]:
    """What the file scores: the items if it has their ids, else the finest group that it names."""
    if fit.options.id is not None and rows.table.find(fit.options.id):
        return ITEM, rows.ids(), fit.coding.item_codes(rows)
    for group in sorted(groups, key=lambda group: -len(fit.coding.levels[group])):
        if rows.table.find(group) or all(map(rows.table.find, group.split("/"))):
            return group, rows.labels(group), fit.coding.codes(group, rows)
    wanted = " or ".join(map(repr, filter(None, [fit.options.id, *groups])))
    raise InputError(
        f"{rows.table.name} needs a column that says what each score is for: {wanted}."
        if wanted
        else "--outside scores items or groups, so the fit needs --id or --group."
    )


def _only_numbers(table: Table, keys: list[str]) -> str:
    taken = set(map(table.find, keys))
    found = [name for name in table.columns if name not in taken and table.is_numeric(name)]
    if len(found) != 1:
        raise InputError(
            f"{table.name} has {len(found)} columns of numbers that could be the scores. "
            "Name one with --outside-score."
        )
    return found[0]


def _correlations(scores: Floats, effects: Floats) -> Floats:
    scores, effects = scores - scores.mean(), effects - effects.mean(axis=0, dtype=float)
    lengths = np.linalg.norm(scores) * np.linalg.norm(effects, axis=0)
    return np.clip(scores @ effects / np.maximum(lengths, 1e-300), -1 + 1e-12, 1 - 1e-12)
