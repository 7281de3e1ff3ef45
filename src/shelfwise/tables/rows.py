"""Find the rows under a header that are not data, and refuse those that do not line up with it."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from shelfwise.arrays import Bools, Ints
from shelfwise.errors import InputError
from shelfwise.tables.cells import as_text
from shelfwise.tables.grid import Grid
from shelfwise.tables.labels import fold, stripped
from shelfwise.tables.totals import find_totals

BLANK_REASON = "blank row"
HEADER_REASON = "repeated header"
TOTALS_REASON = "totals row"
FOOTNOTE_REASON = "note under the table"

_NOTE = re.compile(
    r"[*†©]|[-=_`~]{3,}$|#\s|\(?\d+ (rows?|records?)\b|(sources?|notes?|quelle)\s*\d*:"
    r"|(generated|exported|printed|downloaded|created) (on|at|by|from)\b|end of (report|file)",
    re.IGNORECASE,
)
_MOST_FOOTNOTES = 50


def sort_rows(grid: Grid, names: Sequence[str | None]) -> tuple[Ints, dict[str, Ints], list[str]]:
    """The positions of the data rows, those of the others by reason, and notes for the user."""
    cells = pl.DataFrame([column for column in grid.cells if is_plain(column)])
    blank = _blank(cells, len(grid.cells))
    filled = np.flatnonzero(~blank)
    empty = InputError(f"{grid.name} has a header but no rows under it.")
    if not len(filled):
        raise empty
    # Empty lines after the last row are not rows.
    dropped: dict[str, Ints] = {BLANK_REASON: np.flatnonzero(blank[: filled[-1]])}
    kept, notes = filled, []

    def drop(reason: str, mask: Bools) -> None:
        nonlocal kept
        dropped[reason], kept = kept[mask], kept[~mask]

    if cells.width:
        drop(HEADER_REASON, _repeats_header(grid, names)[kept])
        drop(FOOTNOTE_REASON, _footnotes(cells, kept))
        totals, doubtful = find_totals(lambda rows: _text(cells, kept[rows]), len(kept))
        notes += [
            f"Row {row + grid.first_row} of {grid.name} is named like a total, but its numbers do"
            " not sum up the other rows, so it was kept. If it is a total, delete it."
            for row in kept[doubtful]
        ]
        drop(TOTALS_REASON, totals)
    if not len(kept):
        raise empty
    notes += _check_alignment(grid, names, kept)
    return kept, dropped, notes


def is_plain(column: pl.Series) -> bool:
    """Whether a frame's column holds what a spreadsheet's could: text, numbers, dates, flags."""
    return not (column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration))


def _text(cells: pl.DataFrame, rows: Ints) -> pl.DataFrame:
    return pl.DataFrame([as_text(column) for column in cells[rows]]).select(stripped(pl.all()))


def _is_blank(column: pl.Series) -> Bools:
    if column.dtype.is_numeric():
        return np.isnan(column.cast(pl.Float64).to_numpy())
    return stripped(as_text(column)).is_null().to_numpy()


def _blank(cells: pl.DataFrame, count: int) -> Bools:
    blank = np.full(count, cells.width > 0)
    for column in cells:
        # Each column need only be looked at in the rows that are still in question.
        blank[blank] = _is_blank(column.filter(blank))
        if not blank.any():
            break
    return blank


def _repeats_header(grid: Grid, names: Sequence[str | None]) -> Bools:
    """Files pasted together repeat the header, and not always in the same order."""
    repeats = np.zeros(len(grid.cells), dtype=bool)
    named = [position for position, name in enumerate(names) if name]
    cells = grid.cells[:, named]
    if not named or any(dtype != pl.String for dtype in cells.dtypes):
        return repeats
    header = fold(name for name in names if name)
    spellings = [*header, *filter(None, names), *header.str.to_uppercase()]
    rows = stripped(cells[:, 0]).is_in(spellings).arg_true()
    if rows.is_empty():
        return repeats
    found = pl.DataFrame([fold(column) for column in cells[rows]])
    same = np.all([c.eq_missing(name) for c, name in zip(found, header, strict=True)], axis=0)
    shuffled = np.all([(c.is_in(header.to_list())).fill_null(False) for c in found], axis=0) & ~same
    for position in np.flatnonzero(shuffled).tolist():
        if sorted(found.row(position)) == sorted(header):
            raise InputError(
                f"{grid.name}, row {rows[position] + grid.first_row}: the header appears again"
                " with its columns in another order. Put both parts in the same order."
            )
    repeats[rows.to_numpy()[same]] = True
    return repeats


def _footnotes(cells: pl.DataFrame, kept: Ints) -> Bools:
    """Lone cells at the foot that follow a gap or read as notes. A name alone may be an item."""
    mask = np.zeros(len(kept), dtype=bool)
    start = max(1, len(kept) - _MOST_FOOTNOTES)
    foot = _text(cells, kept[start - 1 :]).rows()[1:] if len(kept) else []
    for position, row in reversed(list(enumerate(foot, start))):
        words = [cell for cell in row if cell]
        is_note = bool(words and _NOTE.match(words[0]))
        # A note's own commas may have split it.
        if cells.width < 2 or len(words) > (min(3, cells.width - 1) if is_note else 1):
            break
        is_sentence = len(" ".join(words).split()) > 1
        if is_note or (is_sentence and kept[position] > kept[position - 1] + 1):
            mask[position:] = True
    return mask


def _check_alignment(grid: Grid, names: Sequence[str | None], kept: Ints) -> list[str]:
    """A row with too many or too few cells has its values under the wrong names."""
    if grid.field_counts is None:
        return []
    width = max((position + 1 for position, name in enumerate(names) if name), default=1)

    def refuse(row: int, problem: str) -> InputError:
        return InputError(f"{grid.name}, row {row + grid.first_row}: {problem}")

    for column in grid.cells[:, len(names) :]:
        for row in kept[~_is_blank(column)[kept]][:1]:
            raise refuse(
                row,
                f"there are more cells than the header's {width}. Put quotation marks around any"
                f" cell that contains {grid.separator!r}, or give the extra column a name.",
            )
    open_ended = kept[grid.cells[:, width - 1].fill_null("").eq("").to_numpy()[kept]]
    if not len(open_ended):
        return []
    counts = grid.field_counts()[open_ended]
    is_short = (counts > 1) & (counts < width)
    if not is_short.any():
        return []
    # Some programs never write the blank cells that end a row. Then it is a habit, not a slip.
    if is_short.sum() >= max(3, len(kept) / 20) and (counts < width).all():
        return [
            f"{is_short.sum():,} rows of {grid.name} stop short of the header's last column."
            " The cells at their ends were read as blank."
        ]
    raise refuse(
        open_ended[is_short][0],
        f"there are {counts[is_short][0]} cells where the header has {width}, so it is not clear"
        f" which is missing. Add a {grid.separator!r} for each blank cell.",
    )
