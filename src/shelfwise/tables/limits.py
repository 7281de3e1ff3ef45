"""The largest table that is read. Each limit is checked before the memory is spent."""

from shelfwise.errors import InputError

MAX_ROWS = 20_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 200_000_000
MAX_BYTES = 2_000_000_000
MAX_WORKBOOK_BYTES = 500_000_000  # its cells pass through Python objects, at far greater cost
MAX_EXPRESSION_TOKENS = 5_000
MAX_EXPRESSION_OPERATORS = 400  # polars recurses once for each
MAX_EXPRESSION_DEPTH = 20

_REMEDY = "Save only the rows and columns that the analysis needs."


def check_shape(name: str, rows: int, columns: int) -> None:
    """Refuse a table with too many rows, columns or cells."""
    for count, limit, unit in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"{name} has {count:,} {unit}; the limit is {limit:,}. {_REMEDY}")


def check_size(name: str, size: int, limit: int) -> None:
    """Refuse a file that unpacks to more than `limit` bytes."""
    if size > limit:
        raise InputError(f"{name} is over the limit of {limit / 1e6:,.0f} MB, unpacked. {_REMEDY}")
