"""Why an item is worth what it is: the steps from a typical price, and the items most like it."""

import numpy as np
import polars as pl

from shelfwise.arrays import Floats
from shelfwise.regression.features import Features, bare_column
from shelfwise.tables.labels import fold

COMPARABLES = 5
MOST_COMPARED = 200  # items that get comparables in one answer: each is a pass over all the rows


def steps_table(rows: Features, sources: list[str], steps: Floats, deflated: bool) -> pl.DataFrame:
    """One row for each item and step. An item's factors multiply out to its fair price."""
    names = ["typical price", *map(bare_column, sources)]
    values = [pl.Series([""] * len(rows)), *map(rows.shown, sources)]
    if deflated:
        names.append("money of its date")
        values.append(rows.shown(str(rows.options.time)))
        steps = np.column_stack([steps, -rows.log_inflation()])
    steps = np.clip(steps, -50, 50)  # a wild attribute must not overflow
    item, step = np.divmod(np.arange(steps.size), len(names))
    return pl.DataFrame(
        {
            "item": item + 1,  # its place among those asked about, since ids may repeat
            "id": rows.ids().gather(item),
            "step": pl.Series(names).gather(step),
            "value": pl.concat(values).gather(step * len(rows) + item),
            "factor": np.exp(steps).ravel(),
            "price": np.exp(steps.cumsum(axis=1)).ravel(),
        }
    )


def comparables_table(
    rows: Features, fitted: Features, importance: dict[str, float], appraisals: pl.DataFrame
) -> pl.DataFrame:
    """The nearest other items, with each column counting by how much it sways prices."""
    numbers, labels = {}, {}
    for source in importance:
        if fitted.is_numeric(source):
            values = fitted.numbers(source)
            numbers[source] = values / np.nanstd(values), rows.numbers(source) / np.nanstd(values)
        elif source in fitted.label_columns:
            folded = fold(fitted.labels(source)), fold(rows.labels(source))
            labels[source] = tuple(side.hash().to_numpy() for side in folded)

    own_ids = rows.own_ids() if rows.is_new else rows.ids()
    picks, distances, items = [], [], []
    for item in range(min(len(rows), MOST_COMPARED)):
        distance = np.zeros(len(fitted))
        for source, (theirs, ours) in numbers.items():
            both_blank = np.isnan(theirs) & np.isnan(ours[item])
            gaps = np.where(both_blank, 0, np.nan_to_num((theirs - ours[item]) ** 2, nan=2))
            distance += importance[source] ** 2 * gaps
        for source, (theirs, ours) in labels.items():
            distance += importance[source] ** 2 * 2 * (theirs != ours[item])
        others = np.flatnonzero(fitted.ids().ne_missing(own_ids[item]).to_numpy())
        if len(others) > COMPARABLES:
            others = others[
                distance[others] <= np.partition(distance[others], COMPARABLES)[COMPARABLES]
            ]
        nearest = others[np.argsort(distance[others], kind="stable")[:COMPARABLES]]
        picks.append(nearest)
        distances.append(np.sqrt(distance[nearest]))
        items += [item] * len(nearest)

    chosen = np.concatenate(picks)
    found, described = appraisals[chosen].rename({"id": "comparable"}), fitted.take(chosen)
    details = [
        bare_column(source) + " " + described.shown(source) for source in (*numbers, *labels)
    ]
    return found.select(
        pl.Series("item", items, pl.Int64) + 1,
        rows.ids().gather(items).alias("id"),
        *(column for column in ("comparable", "name", "price") if column in found.columns),
        description=pl.concat_str(details, separator="; ") if details else pl.lit(""),
        distance=pl.Series(np.concatenate(distances)),
    )


def peers_table(rows: Features, fitted: Features, groups: list[str]) -> pl.DataFrame:
    """For each item and group: how many fitted items share it, and what share are smaller."""
    entries = []
    for group in groups:
        theirs, ours = fold(fitted.labels(group)), fold(rows.labels(group))
        for item in range(min(len(rows), MOST_COMPARED)):
            peers, smaller = (theirs == ours[item]).to_numpy(), None
            if fitted.size is not None and peers.any():
                smaller = np.mean(
                    fitted.numbers(fitted.size)[peers] < rows.numbers(fitted.size)[item]
                )
            entries.append(
                (item + 1, rows.ids()[item], group, rows.labels(group)[item], peers.sum(), smaller)
            )
    schema = {
        "item": pl.Int64,
        "id": pl.String,
        "group": pl.String,
        "level": pl.String,
        "peers": pl.Int64,
        "smaller": pl.Float64,
    }
    return pl.DataFrame(entries, schema, orient="row").sort("item", maintain_order=True)
