"""An answer in words, tables and charts, as the terminal, a notebook and the page tell it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import polars as pl

from shelfwise.report.chart import Chart

MOST_ROWS = 7_000  # of one table: more would make a page too heavy to send


@dataclass(frozen=True)
class Listing:
    """On a page, a long one shows its first rows, and can be searched and sorted."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1  # the rest are numbers, and align right
    note: str = ""
    folded: bool = False  # on a page, until it is clicked: for one that a chart sums up


def listing_of(
    title: str,
    table: pl.DataFrame,
    columns: Mapping[str, Callable[[Any], str]],
    text_columns: int = 1,
    most: int = MOST_ROWS,
) -> Listing:
    """`columns` maps each heading to the function that writes its cell from a table's row."""
    note = ""
    if table.height > most:
        note = f"The first and last {most // 2:,} of {table.height:,} rows; --out writes them all."
        table = pl.concat([table.head(most // 2), table.tail(most // 2)])
    rows = [[cell(row) for cell in columns.values()] for row in table.iter_rows(named=True)]
    return Listing(title, list(columns), rows, text_columns, note)


class KeyFigure(NamedTuple):
    """One of the three or four numbers under a page's headline."""

    label: str
    value: str
    detail: str = ""  # such as its interval


Part = str | Chart | Listing  # a string is a paragraph


@dataclass(frozen=True)
class Sections:
    """A page, in its order. What all analyses share is added to the last three by `telling`."""

    answer: Iterable[Part] = ()  # first the chart that shows the answer
    why: Iterable[Part] = ()
    trust: Iterable[Part] = ()
    data: Iterable[Part] = ()
    method: Iterable[Part] = ()


@dataclass(frozen=True)
class Story:
    """The terminal shows the headline, `listings` and `sentences`, and should fit one screen.

    A page shows the headline, `figures` and `sections`, which are worked out only for it.
    """

    question: str
    headline: str
    sentences: Sequence[str] = ()
    listings: Sequence[Listing] = ()
    figures: Sequence[KeyFigure] = ()
    sections: Callable[[], Sections] = Sections
