"""Who bought what, in what order. Worked out before --where removes any row."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from shelfwise.arrays import Bools
from shelfwise.choice.options import ChoiceOptions
from shelfwise.errors import InputError
from shelfwise.tables.labels import match_labels
from shelfwise.tables.table import Table

RECEIPTS_ONLY = (
    "A choice model needs each household's purchases and the prices of the products that it did "
    "not buy, and receipts or sales totals alone do not hold them. Add a price list to receipts "
    "with --shelf-prices."
)


@dataclass(frozen=True)
class History:
    table: Table  # the rows in use
    rows: pl.DataFrame  # of each: household, trip (from 1), bought; in a long file, product too
    purchases: pl.DataFrame  # household, trip, bought: all of them, in use or not

    def without(self, mask: Bools | pl.Series, reason: str) -> Self:
        mask = np.asarray(mask)
        return replace(self, table=self.table.without(mask, reason), rows=self.rows.filter(~mask))


def read_history(table: Table, options: ChoiceOptions) -> History:
    """A purchase of nothing is spelt exactly as `options.none`."""
    is_long = options.product is not None and options.shelf_prices is None
    if is_long:
        _refuse_totals(table, options.choice)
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
    if is_long and options.product:
        rows = _long_trips(table, rows, options, options.product)
    else:
        rows = _wide_trips(table, rows, options)

    purchases = rows.select("household", "trip", "bought").drop_nulls().unique()
    if options.loyalty and not options.trip:
        _refuse_sorted(table, purchases)
    history = History(table.filtered(), rows.filter("wanted"), purchases)
    history = history.without(history.rows["bought"].is_null(), "no choice")
    if is_long:
        kept = (pl.col("product") == pl.col("bought")).any().over("household", "trip")
        if options.none is not None and options.none not in rows["product"]:
            kept |= pl.col("bought") == options.none
        gone = ~history.rows.select(kept).to_series()
        history = history.without(gone, "--where excludes the product bought")
    if history.rows.is_empty():
        raise InputError(f"{table.name} has no purchases to fit. Check --choice and any --where.")
    return history


def product_names(table: Table, column: str, options: ChoiceOptions) -> pl.Series:
    """With the user's codes spelt out."""
    names = table.labels(column)
    if options.codes:
        names = match_labels(names, list(options.codes), options.exact_labels)
        names = names.replace(options.codes)
    if options.none is not None:
        names = match_labels(names, [options.none], options.exact_labels)
    return names


def _refuse_sorted(table: Table, purchases: pl.DataFrame) -> None:
    """In a file sorted by product nobody ever switches back, which would pass for loyalty."""
    bought = pl.col("bought")
    spells = (
        purchases.sort("trip", "bought")
        .group_by("household")
        .agg(spells=bought.rle_id().max() + 1, products=bought.n_unique(), trips=pl.len())
    )
    could_return = spells.filter(pl.col("products") > 1, pl.col("trips") > pl.col("products") + 1)
    if could_return.height >= 20 and (could_return["spells"] == could_return["products"]).all():
        raise InputError(
            f"No household in {table.name} ever returns to a product, so the file seems to be "
            "sorted by product. Name the order of the trips with --trip, or use --no-loyalty."
        )


def _refuse_totals(table: Table, choice: str) -> None:
    if table.is_numeric(choice) and np.mean(table.numbers(choice) > 1) > 0.5:
        raise InputError(
            f"Column {choice!r} of {table.name} holds amounts, such as units sold, where "
            f"--product needs 1 for bought and 0 for not. {RECEIPTS_ONLY}"
        )


def _wide_trips(table: Table, rows: pl.DataFrame, options: ChoiceOptions) -> pl.DataFrame:
    if options.trip and rows.filter("wanted").select("household", "time").is_duplicated().any():
        table.notes.append(
            f"Some purchases of one household share a value of {options.trip!r}. They are taken as "
            "several choices on one trip."
        )
    elif not options.trip and options.shelf_prices is not None:
        table.notes.append(
            "Each line of the receipts is taken as a trip of its own, in file order. If a receipt "
            "can hold several lines, name its date or number with --trip."
        )
    order = pl.col("time" if options.trip else "position")
    return rows.with_columns(
        trip=order.rank("dense").over("household"),
        bought=product_names(table, options.choice, options),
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
    rows = rows.with_columns(product=product_names(table, product, options), chosen=chosen)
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
    # If the choice of none has no rows of its own, a trip with nothing marked stands for it.
    unmarked = None if options.none in rows["product"] else options.none
    if unmarked is None:
        problem = "no product is chosen on this trip. Mark exactly one, or see --none."
        refuse(choices == 0, options.choice, problem)
    refuse(
        (choices > 1) & pl.col("chosen"),
        options.choice,
        "is one of several choices on this trip. Give each purchase a trip of its own.",
    )
    bought = pl.when("chosen").then("product").max().over(trip)
    nothing = pl.lit(unmarked, pl.String)
    return rows.with_columns(
        bought=pl.when(choices == 1).then(bought).when(choices == 0).then(nothing)
    )
