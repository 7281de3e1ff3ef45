"""From a user's file to the rows that a price or ratings model is fitted to."""

from collections.abc import Sequence

import numpy as np

from shelfwise.errors import InputError
from shelfwise.regression.deflator import Deflator
from shelfwise.regression.features import Features
from shelfwise.regression.options import RegressionOptions
from shelfwise.regression.periods import decimal_years
from shelfwise.tables.table import Table


def columns_named(options: RegressionOptions, *others: str | None) -> list[str]:
    """Hints for finding the header."""
    roles = (*others, options.id, options.name, options.size, options.time)
    return [*filter(None, roles), *options.attributes, *options.groups]


def fitted_rows(
    whole: Table, kept: Table, options: RegressionOptions, price: str | None
) -> Features:
    """`kept` is what --where and missing outcomes leave of `whole`."""
    if options.size is not None:
        kept = kept.without(np.isnan(kept.numbers(options.size)), f"no {options.size}")
    require_rows(kept, 3)
    features = Features(kept, options, price, whole.row_numbers)
    if options.deflator is not None and options.time is not None:
        years = decimal_years(features.times())
        if np.isnan(years).all():
            raise InputError(f"{kept.name}: --deflator needs dates, and {options.time!r} is empty.")
        features.deflator = Deflator.read(options.deflator, options, float(np.nanmax(years)))
    return features


def require_rows(table: Table, least: int) -> None:
    if len(table) < least:
        reasons = table.dropped.group_by("reason", maintain_order=True).len().iter_rows()
        left_out = "; ".join(f"{count:,}: {reason}" for reason, count in reasons)
        raise InputError(
            f"{table.name} has {len(table)} usable rows, and needs at least {least}."
            + (f" Rows left out: {left_out}." if left_out else "")
        )


def check_deflator(features: Features) -> Sequence[str]:
    """Refuse dates before the index starts, and return notes on those after it ends."""
    if features.deflator is None:
        return []
    early, late = features.deflator.outside(decimal_years(features.times()))
    if early.any():
        problem = "The deflator starts later than this. Give a longer index, or use --where."
        raise features.table.error(int(early.argmax()), str(features.options.time), problem)
    note = f"{late.sum():,} rows are dated after the deflator ends; it is held at its last value."
    return [note] if late.any() else []
