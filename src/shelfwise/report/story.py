"""An answer in words and tables, as both the terminal and the page tell it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl


@dataclass(frozen=True)
class Listing:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1  # the rest are numbers, and align right


def listing_of(
    title: str,
    table: pl.DataFrame,
    columns: Mapping[str, Callable[[Any], str]],
    text_columns: int = 1,
) -> Listing:
    """`columns` maps each heading to the function that writes its cell from a table's row."""
    rows = [[cell(row) for cell in columns.values()] for row in table.iter_rows(named=True)]
    return Listing(title, list(columns), rows, text_columns)


@dataclass(frozen=True)
class Story:
    question: str
    headline: str
    sentences: Sequence[str]
    chart: Callable[[], Any]  # one Altair chart or a list, made only for a page: Altair is slow
    listings: Sequence[Listing] = field(default_factory=list)
    details: Sequence[Listing] = field(default_factory=list)  # on the page, not the terminal
