"""Cells as a file holds them, and the search for the header among them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

import polars as pl

from shelfwise.arrays import Ints
from shelfwise.errors import InputError
from shelfwise.tables.cells import MISSING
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

    def take(self, rows: Ints) -> "Grid":
        """The rows at these rising positions, once their alignment has been checked."""
        some = rows if len(rows) < len(self.cells) else slice(None)
        stored = None if self.stored is None else self.stored[some]
        return replace(self, cells=self.cells[some], stored=stored, field_counts=None)


def find_header(name: str, cells: pl.DataFrame, wanted: Sequence[str]) -> tuple[int, int]:
    """The header's position among the rows, and how well it matches the `wanted` names."""
    top = cells.head(HEADER_SEARCH_ROWS)
    folded = fold(pl.concat(top.get_columns())).to_list() if top.width else []
    rows = [[cell for cell in folded[start :: len(top)] if cell] for start in range(len(top))]
    sizes = [len(row) for row in rows if row]
    if not sizes:
        raise InputError(f"{name} is empty, or its first {HEADER_SEARCH_ROWS} rows are.")
    width = 1 if 2 * sizes.count(1) > len(sizes) else max(sizes)
    # Titles are narrow, and so are lines such as "Exported:, 4 March" but for their colons.
    wide = [at for at, row in enumerate(rows) if 2 * len(row) > width and row[0][-1] != ":"]
    wide = wide or [at for at, row in enumerate(rows) if row]
    has_numbers = [any(map(_NUMBER_LIKE.fullmatch, row)) for row in rows]
    worded = list(takewhile(lambda at: not has_numbers[at], wide))
    likely = wide[0]
    # Where rows of numbers follow a few rows of words, the fullest and last of those names them.
    if worded and sum(has_numbers) >= max(len(worded), 0.8 * (len(wide) - len(worded))):
        likely = max(worded, key=lambda at: (len(set(rows[at]) - set(MISSING)), at))
    hints = hinted_names(wanted)

    def score(at: int) -> int:
        exact = hints.intersection(rows[at])
        others = hints - exact if at in worded or at <= likely else ()
        stems = sum(any(c.startswith(h) or c.endswith(h) for c in rows[at]) for h in others)
        return 2 * len(exact) + stems

    # A lone cell is a title, whatever it says.
    candidates = [at for at, row in enumerate(rows) if len(row) >= min(2, width)]
    best = max(candidates, key=lambda at: (score(at), at in wide, len(rows[at]), -at))
    if score(best) < (1 if best in wide else 2):
        best = likely
    if not score(best) and all(map(_NUMBER_LIKE.fullmatch, rows[best])):
        raise InputError(f"{name} has no header: row {best + 1} holds numbers. Add column names.")
    return best, score(best)


def hinted_names(wanted: Sequence[str]) -> set[str]:
    """Each hint as it stands, and the column names inside 'log(A)' and 'A/B', all folded."""
    inner = [re.sub(r"^\w+\((.*)\)$", r"\1", hint.strip()) for hint in wanted]
    return set(fold([*wanted, *inner, *"/".join(inner).split("/")])) - {""}
