"""Split a file's rows by the labels in one column."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from shelfwise.arrays import Ints
from shelfwise.tables.cells import Typed
from shelfwise.tables.columns import Columns
from shelfwise.tables.expressions import names_in
from shelfwise.tables.extract import Extract
from shelfwise.tables.grid import hinted_names
from shelfwise.tables.labels import fold
from shelfwise.tables.options import TableOptions


def settle(extract: Extract, options: TableOptions, wanted: Sequence[str]) -> Extract:
    """Read the numbers and dates in use from all the rows: a few rows alone may be ambiguous."""
    columns, hints = Columns(extract, options), hinted_names([*wanted, *names_in(options)])
    settled: dict[tuple[str, str], Typed] = {}
    for name, folded in zip(columns.names, fold(columns.names), strict=True):
        in_use = any(folded.startswith(hint) or folded.endswith(hint) for hint in hints)
        if in_use and columns.cells(name).dtype == pl.String:
            if columns.kind(name) == "number":
                settled["numbers", name] = columns.numbers(name)
            elif columns.kind(name) == "date":
                settled["dates", name] = columns.dates(name)
    return replace(extract, settled=settled)


def rows_by_label(labels: pl.Series) -> dict[str, Ints]:
    """Each label's positions, in the order in which a person would list the labels."""
    groups = labels.to_frame("label").with_row_index("rows").group_by("label").agg("rows")
    label = pl.col("label")
    groups = groups.sort(
        label.cast(pl.Float64, strict=False), fold(groups["label"]), label, nulls_last=True
    )
    return {
        name: rows.to_numpy().astype(np.int64)
        for name, rows in zip(groups["label"], groups["rows"], strict=True)
    }
