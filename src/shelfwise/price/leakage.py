"""Refuse columns that are the price in another guise: they would make every price look fair."""

import numpy as np
import polars as pl

from shelfwise.errors import InputError
from shelfwise.regression.features import bare_column
from shelfwise.regression.reading import TableFeatures

_LEAST_DISTINCT = 20  # with fewer prices, real attributes could match them by chance
_ROUNDING = 0.015  # of the sd of log prices


def refuse_leaks(features: TableFeatures) -> None:
    options = features.options
    numeric = [c for c in (features.size, *options.attributes) if c and features.is_numeric(c)]
    for column in (*numeric, *options.attributes, *options.groups):
        if features.is_column(column, options.price):
            raise _copy(column)
    log_price = np.log(features.table.numbers(str(options.price)))
    if len(np.unique(log_price)) < _LEAST_DISTINCT + 2 * len(numeric):
        return

    forms = [np.ones(len(features))]
    for column in numeric:
        values = features.numbers(column)
        pairs = pl.DataFrame({"price": log_price, "value": values}, nan_to_null=True).drop_nulls()
        in_step = pairs.select(pl.corr("price", "value", method="spearman").abs()).item()
        if pairs["value"].n_unique() >= _LEAST_DISTINCT and in_step > 0.9999:
            raise _copy(column)
        forms += [values, np.log(values)] if np.all(values > 0) else [np.nan_to_num(values)]
    # Such as the price per piece, beside the number of pieces.
    design = np.column_stack([form / (np.abs(form).max() or 1) for form in forms])
    unexplained = log_price - design @ np.linalg.lstsq(design, log_price)[0]
    if (
        np.abs(unexplained).max() < 10 * _ROUNDING
        and unexplained.std() < _ROUNDING * log_price.std()
    ):
        raise InputError(
            f"The price follows exactly from {', '.join(map(bare_column, numeric))}, so every "
            "price would look fair. Leave out the column that was worked out from the price."
        )


def _copy(column: str) -> InputError:
    return InputError(f"{column!r} copies the price, so every price would look fair. Leave it out.")
