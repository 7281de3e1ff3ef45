"""Join receipts, which hold only what was bought, to a price list by store and week."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from shelfwise.arrays import Ints
from shelfwise.choice.history import product_names
from shelfwise.choice.options import ChoiceOptions
from shelfwise.choice.stems import stem_columns
from shelfwise.errors import InputError
from shelfwise.tables.labels import fold, match_labels
from shelfwise.tables.table import Table

_WEEK = 7 * 86_400 * 10**6  # microseconds


@dataclass(frozen=True)
class PriceList:
    """A *shelf* is the rows that share a store and week."""

    table: Table
    products: pl.Series | None  # of each row; None if each product has a column
    shelves: Ints  # of each row, from 0
    visited: Ints  # by each line of the receipts, or −1


def join_prices(
    receipts: Table, bought: list[str], prices: Table, options: ChoiceOptions
) -> PriceList:
    column = _product_column(prices, options)
    products = None
    if column:
        products = product_names(prices, column, options)
        products = match_labels(products, bought, options.exact_labels)
        for position in products.is_null().arg_true().head(1):
            raise prices.error(position, column, "is blank. Name the product on every row.")
    pairs = _links(receipts, prices, column, options)
    keys = [_comparable(receipts, ours, prices, theirs) for ours, theirs in pairs]
    if options.week_start:
        keys.append(_weeks(receipts, prices, options.week_start, options.trip))
        pairs.append((options.trip or "", options.week_start))
    for (_, name), (_, values) in zip(pairs, keys, strict=True):
        for position in values.is_null().arg_true().head(1):
            raise prices.error(position, name, "is blank, so no purchase can match it. Fill it in.")
    by = " and ".join(repr(theirs) for _, theirs in pairs)
    receipts.notes.append(f"Purchases are matched to {prices.name} by {by}.")

    ours, theirs = (
        pl.DataFrame({str(index): key[side] for index, key in enumerate(keys)}) for side in (0, 1)
    )
    rows = theirs if products is None else theirs.with_columns(product=products)
    for position in (
        rows.select(~pl.struct(pl.all()).is_first_distinct()).to_series().arg_true()[:1]
    ):
        raise prices.error(
            position,
            column or pairs[0][1],
            f"is priced a second time for the same {by}. Keep one row, or name every column that "
            "tells them apart with --match or --week-start.",
        )
    shelves = theirs.unique(maintain_order=True).with_row_index("shelf")

    def numbered(rows: pl.DataFrame) -> Ints:
        found = rows.join(shelves, on=rows.columns, how="left", maintain_order="left")["shelf"]
        return found.cast(pl.Int64).fill_null(-1).to_numpy()

    return PriceList(prices, products, numbered(theirs), numbered(ours))


def _product_column(prices: Table, options: ChoiceOptions) -> str | None:
    if options.product:
        return prices.column(options.product)
    if len(stem_columns(prices.columns, options.price)) > 1 and not prices.find(options.choice):
        return None
    if found := prices.find(options.choice):
        return found
    raise InputError(
        f"{prices.name} has no column {options.choice!r}, and no price column for each product. "
        "Name its column of products with --product, and its prices with --price."
    )


def _links(
    receipts: Table, prices: Table, product: str | None, options: ChoiceOptions
) -> list[tuple[str, str]]:
    """Pairs of a column of the receipts and one of the price list."""
    if options.match:
        named = [
            (name, name) if receipts.find(name) or "=" not in name else name.split("=", 1)
            for name in options.match
        ]
        return [(receipts.column(ours), prices.column(theirs)) for ours, theirs in named]
    taken = {prices.find(name) for name in (*options.stems, product, options.week_start) if name}
    taken.update(stem_columns(prices.columns, options.price))
    pairs = [
        (ours, theirs)
        for theirs in prices.columns
        if theirs not in taken and (ours := receipts.find(theirs))
    ]
    if not pairs and not options.week_start:
        raise InputError(
            f"{receipts.name} and {prices.name} share no column, such as a store or a week, that "
            "says which prices a purchase faced. Name them with --match OURS=THEIRS."
        )
    for _, theirs in pairs if product else ():
        # Matching on a product's brand or size would hide its rivals.
        cells = pl.DataFrame({"product": prices.text(product or ""), "key": prices.text(theirs)})
        if cells["key"].n_unique() > 1 and cells.n_unique() == cells["product"].n_unique():
            raise InputError(
                f"Column {theirs!r} is in both {receipts.name} and {prices.name}, but seems to "
                "describe the product. Name the columns of store and week with --match."
            )
    return pairs


def _comparable(
    receipts: Table, ours: str, prices: Table, theirs: str
) -> tuple[pl.Series, pl.Series]:
    """As numbers or dates if both columns are, however each spells them. Otherwise as text."""
    texts = fold(receipts.text(ours)), fold(prices.text(theirs))
    if texts[0].drop_nulls().is_in(texts[1].implode()).all():
        return texts
    try:
        times = receipts.times(ours), prices.times(theirs)
    except InputError:
        if not texts[0].is_in(texts[1].implode()).any():
            raise InputError(
                f"No value of {ours!r} in {receipts.name}, such as {texts[0][0]!r}, is among those "
                f"of {theirs!r} in {prices.name}, such as {texts[1][0]!r}. Spell them alike; for "
                "dates that can be read two ways, give --date-order."
            ) from None
        return texts
    if times[0].dtype != times[1].dtype:
        raise InputError(
            f"Of {ours!r} in {receipts.name} and {theirs!r} in {prices.name}, one holds dates and "
            "the other numbers. Save both as dates, or both as numbers."
        )
    return times


def _weeks(
    receipts: Table, prices: Table, start: str, trip: str | None
) -> tuple[pl.Series, pl.Series]:
    """The start of each purchase's week, and of each price's."""
    if trip is None:
        raise InputError("--week-start needs the date of each purchase. Name it with --trip.")
    dates, starts = receipts.times(trip), prices.times(start)
    if dates.dtype != pl.Datetime or starts.dtype != pl.Datetime:
        raise InputError(
            f"--week-start needs dates in {trip!r} of {receipts.name} and in {start!r} of "
            f"{prices.name}. Link week numbers with --match."
        )
    dates, starts = dates.dt.epoch("us"), starts.dt.epoch("us")
    known = starts.drop_nulls().unique().sort().to_numpy()
    latest = known[(np.searchsorted(known, dates, side="right") - 1).clip(0)]
    within = (dates >= latest) & (dates - latest < _WEEK)
    return pl.Series(latest).set(~within, None), starts
