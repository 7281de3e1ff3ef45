"""Charts and tables of groups and attributes, which prices and ratings share."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from shelfwise.posterior.binning import histogram, running_median
from shelfwise.report import charts, row_charts
from shelfwise.report.chart import Axis, Chart, fitted
from shelfwise.report.story import Listing, Part, listing_of
from shelfwise.report.wording import Format, counted, number, percent, span, whole

_FEW = 6
_MOST_LEVELS = 1_000
_MOST_VALUES = 14  # of attributes, in one chart


class Measure(NamedTuple):
    """What an effect is measured in."""

    column: str
    axis: Axis
    form: Format


def ends(rows: pl.DataFrame, each: int = _FEW) -> pl.DataFrame:
    return rows if rows.height <= 2 * each else pl.concat([rows.head(each), rows.tail(each)])


def by_group(table: pl.DataFrame) -> Iterator[tuple[str, pl.DataFrame]]:
    for (group,), levels in table.group_by("group", maintain_order=True):
        yield str(group), levels


def level_parts(group: str, levels: pl.DataFrame, measure: Measure) -> Iterator[Part]:
    """`levels` has level, items and the measure's interval, highest first."""
    column, form, shown = measure.column, measure.form, ends(levels)
    first, last = shown.row(0, named=True), shown.row(-1, named=True)
    some = "" if shown.height == levels.height else f"The highest and lowest of {levels.height:,}. "
    yield row_charts.intervals(
        f"groups:{group}",
        shown["level"].to_list(),
        shown,
        column,
        measure.axis,
        title=f"By {group}, {fitted(first['level'], 60)} is highest ({form(first[column])}) and "
        f"{fitted(last['level'], 60)} lowest ({form(last[column])})",
        subtitle=f"{some}Other things are held equal. Lines are 90% intervals.",
        mark=0,
    )
    if shown.height < levels.height:
        columns = {
            "Level": lambda row: row["level"],
            "Items": lambda row: whole(row["items"]),
            column.capitalize(): lambda row: form(row[column]),
            "90% interval": lambda row: span(row, column, form),
        }
        yield replace(listing_of(f"Every {group}", levels, columns, most=_MOST_LEVELS), folded=True)


def attribute_parts(table: pl.DataFrame, measure: Measure, size: str | None) -> Iterator[Part]:
    """The `size` has a chart of its own, where its large effects cannot dwarf the others."""
    if table.is_empty():
        return
    column, form = measure.column, measure.form
    is_size = pl.col("attribute").eq_missing(pl.lit(size))
    for name, rows in (
        ("size_effect", table.filter(is_size)),
        ("attributes", table.remove(is_size)),
    ):
        if rows.height:
            strength = pl.col(column).abs().rank("ordinal", descending=True)
            shown, top = rows.filter(strength <= _MOST_VALUES), rows.filter(strength == 1)
            attribute, value, baseline, effect = top["attribute", "value", "baseline", column].row(
                0
            )
            some = f"The {shown.height} largest of {rows.height:,}. " * (shown.height < rows.height)
            yield row_charts.intervals(
                name,
                [
                    f"{fitted(of, 20)}: {fitted(start, 12)} → {end}"
                    for of, start, end in shown["attribute", "baseline", "value"].rows()
                ],
                shown,
                column,
                measure.axis,
                title=f"{attribute}: going from {fitted(baseline, 40)} to {fitted(value, 40)} is "
                f"worth {form(effect)}",
                subtitle=f"{some}Each starts from the median or commonest value, with other things "
                "equal. Lines are 90% intervals.",
                mark=0,
            )
    if table.remove(is_size).height:
        yield replace(_attribute_listing(table, measure), folded=True)


def _attribute_listing(table: pl.DataFrame, measure: Measure) -> Listing:
    columns = {
        "Attribute": lambda row: row["attribute"],
        "Value": lambda row: row["value"],
        "Against": lambda row: row["baseline"],
        measure.column.capitalize(): lambda row: measure.form(row[measure.column]),
        "90% interval": lambda row: span(row, measure.column, measure.form),
    }
    return listing_of("What each attribute is worth", table, columns, 3, _MOST_LEVELS)


def counts_chart(name: str, counts: pl.Series, of: str, each: str) -> Chart:
    """How many `of` (a noun) there are for `each`."""
    values = counts.to_numpy()
    log = values.max() > 30 * values.min() > 0
    return charts.histogram(
        name,
        histogram(values, log).rename({"count": "y"}),
        Axis(f"{of.capitalize()}s for each {each}", log, ",d"),
        Axis("Number with so many", form=",d"),
        title=f"The median {each} has {counted(round(float(np.median(values))), of)}",
        subtitle=f"There are {len(counts):,}, with {values.min():,} to {values.max():,} each.",
    )


def group_sizes(table: pl.DataFrame) -> Iterator[Chart]:
    for group, levels in by_group(table):
        if levels.height > 2:
            yield counts_chart(f"group_sizes:{group}", levels["items"], "item", group)


def against_size(points: pl.DataFrame, size: str, y: Axis, noun: str, form: Format) -> Chart:
    """A dot for each item's size x and its y, under their running median."""
    line = running_median(points["x"].to_numpy(), points["y"].to_numpy())
    first, last = line.row(0, named=True), line.row(-1, named=True)
    title = f"The median {noun} is {form(first['y'])} where {size} is about {number(first['x'], 2)}"
    if line.height > 1:
        title += f", and {form(last['y'])} at {number(last['x'], 2)}"
    subtitle = "One dot an item. The line is the median, with its 90% interval."
    return charts.scatter(
        "size", points, Axis(size, log=True), y, title=title, subtitle=subtitle, line=line
    )


def replicated(name: str, bins: pl.DataFrame, x: Axis, what: str, note: str = "") -> Chart:
    """A posterior predictive check, from a histogram with the range of its replicas."""
    inside = bins.filter(pl.col("count").is_between("low", "high")).height
    surplus = (pl.col("expected") - pl.col("count")).clip(0).sum() / pl.col("count").sum()
    return charts.histogram(
        name,
        bins.rename({"count": "y"}),
        x,
        Axis("Items", form=",d"),
        title=f"Simulated {what} match the real ones in {inside} of {bins.height} bands, "
        f"with {percent(bins.select(surplus).item())} of items out of place",
        subtitle=f"Bars count {counted(int(bins['count'].sum()), 'real item')}. Lines hold 90% "
        f"of the model’s simulations of them. {note}".strip(),
    )
