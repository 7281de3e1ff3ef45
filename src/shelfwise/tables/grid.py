"""Cells as a file holds them, and the search for the header among them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from shelfwise.arrays import Ints
from shelfwise.errors import InputError
from shelfwise.tables.labels import fold

HEADER_SEARCH_ROWS = 100
_NUMBER_LIKE = re.compile(r"[^a-z0-9]{0,3}[0-9][^a-z]*")


@dataclass(frozen=True)
class Grid:
    """A header and the rows under it, before anything is dropped or typed."""

    name: str  # for messages
    header: Sequence[str | None]
    cells: pl.DataFrame  # its columns go by position
    first_row: int = 1  # as a spreadsheet numbers it
    separator: str | None = None
    stored: pl.DataFrame | None = None  # a workbook's true numbers, beside their text in `cells`
    field_counts: Callable[[], Ints] | None = None  # the cells written in each row of a text file
    notes: tuple[str, ...] = ()


def find_header(name: str, cells: pl.DataFrame, wanted: Sequence[str]) -> tuple[int, int]:
    """The header's position among the rows, and how well it matches the `wanted` names."""
    top = cells.head(HEADER_SEARCH_ROWS)
    folded = fold(pl.concat(top.get_columns())).to_list() if top.width else []
    rows = [[cell for cell in folded[start :: len(top)] if cell] for start in range(len(top))]
    widest = max(map(len, rows), default=0)
    if not widest:
        raise InputError(f"{name} is empty, or its first {HEADER_SEARCH_ROWS} rows are.")
    has_numbers = [any(map(_NUMBER_LIKE.fullmatch, row)) for row in rows]
    wide = [position for position, row in enumerate(rows) if 2 * len(row) > widest]
    likely = _by_shape(wide, has_numbers)

    data_start = next((row for row in wide if row > likely and has_numbers[row]), likely + 1)
    hints = set(fold(part for hint in wanted for part in _names_in(hint))) - {""}

    def score(position: int) -> int:
        row = rows[position]
        exact = hints.intersection(row)
        if has_numbers[position] or position >= data_start:
            return 2 * len(exact)
        stems = sum(any(c.startswith(h) or c.endswith(h) for c in row) for h in hints - exact)
        return 2 * len(exact) + stems

    # A lone cell is a title, whatever it says.
    candidates = [position for position, row in enumerate(rows) if len(row) >= min(2, widest)]
    best = max(candidates, key=lambda row: (score(row), row == likely, len(rows[row]), -row))
    if score(best) <= 1 and best not in wide:
        best = likely
    if not score(best) and all(map(_NUMBER_LIKE.fullmatch, rows[best])):
        raise InputError(f"{name} has no header: row {best + 1} holds numbers. Add column names.")
    return best, score(best)


def _by_shape(wide: list[int], has_numbers: list[bool]) -> int:
    """The top of the block of full rows in which words first give way to numbers."""
    top = wide[0]
    for previous, row, following in zip([wide[0], *wide], wide, wide[1:], strict=False):
        if row > previous + 1:
            top = row
        if not has_numbers[row] and has_numbers[following]:
            return top
    return wide[0]


def _names_in(hint: str) -> list[str]:
    """A hint as it stands, and the column names inside 'log(A)' and 'A/B'."""
    inner = re.sub(r"^\w+\((.*)\)$", r"\1", hint.strip())
    return [hint, inner, *inner.split("/")]
