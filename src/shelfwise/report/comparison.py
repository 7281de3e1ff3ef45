"""Several models side by side."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from shelfwise.report import row_charts
from shelfwise.report.chart import Axis, Chart, fitted
from shelfwise.report.story import Listing, Part
from shelfwise.report.wording import number

_MOST_SCALES = 12


def is_clear_lead(lead: float, error: float) -> bool:
    return lead > max(2 * error, 4)  # nats; smaller leads are within the noise of the se itself


def comparison_sentence(comparison: pl.DataFrame) -> str:
    best, second = comparison.head(2).iter_rows(named=True)
    lead, error = -second["difference"], second["difference_se"]
    margin = f"{lead:,.1f} nats (se {error:,.1f})"
    if is_clear_lead(lead, error):
        return f"{best['model']} predicts best, {margin} ahead of {second['model']}."
    return f"{best['model']} and {second['model']} predict about equally well: the gap is {margin}."


def comparison_listing(comparison: pl.DataFrame) -> Listing:
    cells = [
        [model, *(f"{value:,.1f}" for value in figures)]
        for model, *figures in comparison.drop("method").iter_rows()
    ]
    title = f"Models by {comparison['method'][0]} score"
    return Listing(title, ["Model", "elpd", "se", "Difference", "se"], cells)


def comparison_chart(comparison: pl.DataFrame, name: str = "comparison") -> Chart:
    gap, reach = pl.col("difference"), 2 * pl.col("difference_se")
    return row_charts.intervals(
        name,
        comparison["model"].to_list(),
        comparison.with_columns(difference_low=gap - reach, difference_high=gap + reach),
        "difference",
        Axis("Score behind the best (nats)"),
        title=comparison_sentence(comparison).removesuffix("."),
        subtitle=f"By {comparison['method'][0]} score. Lines reach two standard errors each way.",
        mark=0,
    )


def scales_listing(scales: pl.DataFrame) -> Listing:
    models, cells = scales["model"].unique(maintain_order=True).to_list(), []
    for (name,), rows in scales.group_by("name", maintain_order=True):
        means = dict(rows.select("model", "mean").iter_rows())
        cells.append([str(name), *(number(means.get(model)) for model in models)])
    return Listing("Standard deviations under each model", ["", *models], cells)


def _scales_chart(scales: pl.DataFrame) -> Chart:
    mean = pl.col("mean")
    moves = scales.group_by("name", maintain_order=True).agg(least=mean.min(), most=mean.max())
    moves = moves.sort(pl.col("least") - pl.col("most"), maintain_order=True).head(_MOST_SCALES)
    name, least, most = moves.row(0)
    rows = scales.filter(pl.col("name").is_in(moves["name"].to_list()))
    return row_charts.intervals(
        "scales",
        rows["name"].to_list(),
        rows.select("mean", mean_low="low", mean_high="high", kind="model"),
        "mean",
        Axis("Standard deviation, on the model’s scale", zero=True),
        title=f"{fitted(name, 60)} moves most between the models, from {number(most)} to "
        f"{number(least)}"
        if most > least
        else "No standard deviation differs between the models",
        subtitle="A term that explains variation shrinks the others. Lines are 90% intervals.",
    )


def listings(values: Mapping[str, Any]) -> Iterator[Listing]:
    if "comparison" in values:
        yield comparison_listing(values["comparison"])
    if "scales" in values and values["scales"].height:
        yield scales_listing(values["scales"])
    if "published" in values:
        cells = [
            [quantity, number(published), number(ours)]
            for quantity, published, ours in values["published"].iter_rows()
        ]
        yield Listing("Beside the published figures", ["", "Published", "Ours"], cells)


def parts(values: Mapping[str, Any]) -> Iterator[Part]:
    if "comparison" in values:
        yield comparison_chart(values["comparison"])
    if "scales" in values and values["scales"].height:
        yield _scales_chart(values["scales"])
    yield from listings(values)
