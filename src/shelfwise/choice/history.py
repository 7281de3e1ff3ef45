"""Who bought what, in what order. Worked out before --where removes any row."""

import numpy as np
import polars as pl

from shelfwise.arrays import Bools
from shelfwise.choice.options import ChoiceOptions
from shelfwise.errors import InputError
from shelfwise.tables.table import Table

RECEIPTS_ONLY = (
    "A choice model needs the prices of the products that were not bought too, and receipts or "
    "sales totals alone do not hold them."
)


def read_history(table: Table, options: ChoiceOptions) -> tuple[Table, pl.DataFrame]:
    """The rows in use, and for each its `household`, `trip` (from 1), `bought` and `previous`.

    In a long file each row has its `product` too.
    """
    table = table.without(table.text(options.household).is_null().to_numpy(), "no household")
    rows = pl.DataFrame(
        {"household": table.text(options.household), "wanted": table.matches_where()}
    ).with_row_index("position")
    if options.trip:
        rows = rows.with_columns(time=table.times(options.trip))
        for position in rows.filter("wanted", pl.col("time").is_null())["position"].head(1):
            raise table.error(
                position,
                options.trip,
                "is blank, so the trip has no place in the order. Fill it in.",
            )
    if options.product:
        rows = _long_trips(table, rows, options, options.product)
    else:
        rows = _wide_trips(table, rows, options)

    purchases = rows.select("household", "trip", "bought").drop_nulls().unique().sort("trip")
    previous = purchases.select(
        "household", "trip", previous=pl.col("bought").shift().over("household")
    )
    rows = rows.join(previous, on=["household", "trip"], how="left", maintain_order="left")

    table, rows = table.filtered(), rows.filter("wanted")
    table, rows = drop(table, rows, rows["bought"].is_null().to_numpy(), "no choice")
    if options.product:
        kept = (pl.col("product") == pl.col("bought")).any().over("household", "trip")
        gone = ~rows.select(kept).to_series().to_numpy()
        table, rows = drop(table, rows, gone, "--where excludes the product bought")
    if rows.is_empty():
        raise InputError(f"{table.name} has no purchases to fit. Check --choice and any --where.")
    return table, rows


def drop(table: Table, rows: pl.DataFrame, mask: Bools, reason: str) -> tuple[Table, pl.DataFrame]:
    return table.without(mask, reason), rows.filter(~mask)


def _wide_trips(table: Table, rows: pl.DataFrame, options: ChoiceOptions) -> pl.DataFrame:
    if options.trip and rows.filter("wanted").select("household", "time").is_duplicated().any():
        table.notes.append(
            f"Some purchases of one household share a value of {options.trip!r}. "
            "They are taken in file order."
        )
    order = pl.col("time" if options.trip else "position")
    return rows.with_columns(
        trip=order.rank("ordinal").over("household"), bought=table.labels(options.choice)
    )


def _long_trips(
    table: Table, rows: pl.DataFrame, options: ChoiceOptions, product: str
) -> pl.DataFrame:
    def refuse(condition: pl.Expr, column: str, problem: str) -> None:
        for position in rows.filter(condition & pl.col("wanted"))["position"].head(1):
            raise table.error(position, column, problem)

    chosen = table.flags(options.choice) == 1
    if np.all(chosen):
        raise InputError(f"Every row of {table.name} is a purchase. {RECEIPTS_ONLY}")
    rows = rows.with_columns(product=table.labels(product), chosen=chosen)
    refuse(pl.col("product").is_null(), product, "is blank. Name the product on every row.")

    if options.trip:
        rows = rows.with_columns(trip=pl.col("time").rank("dense").over("household"))
        refuse(
            ~pl.struct("household", "trip", "product").is_first_distinct(),
            product,
            f"is listed twice on one trip. Give each choice its own value of {options.trip!r}.",
        )
    else:
        rows = rows.with_columns(
            trip=pl.col("position").cum_count().over("household", "product"),
            listings=pl.len().over("household", "product"),
        )
        refuse(
            pl.col("listings") < pl.col("listings").max().over("household"),
            product,
            "is not listed on all of this household's trips, so it is unclear where a trip ends. "
            "Name the column of trips with --trip.",
        )

    trip = "household", "trip"
    choices = pl.col("chosen").sum().over(trip)
    refuse(choices == 0, options.choice, "no product is chosen on this trip. Mark exactly one.")
    refuse(
        (choices > 1) & pl.col("chosen"),
        options.choice,
        "is one of several choices on this trip. Give each purchase a trip of its own.",
    )
    bought = pl.when("chosen").then("product").max().over(trip)
    return rows.with_columns(bought=pl.when(choices == 1).then(bought))
