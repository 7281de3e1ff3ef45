"""Excel and OpenDocument workbooks, from bytes to the grid of one sheet."""

import io
import zipfile
from collections.abc import Sequence
from typing import Any

import polars as pl
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from shelfwise.errors import InputError, nearest_match
from shelfwise.tables import limits
from shelfwise.tables.cells import as_text
from shelfwise.tables.grid import HEADER_SEARCH_ROWS, Grid, find_header
from shelfwise.tables.labels import match_labels


def read_workbook(name: str, data: bytes, sheet: str | None, wanted: Sequence[str]) -> Grid:
    """The named sheet, or else the only one that has the `wanted` columns."""
    try:
        if data.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                size = sum(part.file_size for part in archive.infolist())
            limits.check_size(name, size, limits.MAX_WORKBOOK_BYTES)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        titles = _visible(book) if sheet is None else [_named(name, book, sheet)]
        merged = b"opendocument" not in data[:100]  # calamine has no merged cells for .ods
        loaded = [book.get_sheet_by_name(title, load_merged_cells=merged) for title in titles]
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, UnicodeError, OSError) as error:
        raise InputError(
            f"{name} cannot be read as a workbook ({error}). Save it again as .xlsx or CSV,"
            " with no password and no stray cells far from the table."
        ) from None
    sheets = [sheet for sheet in loaded if sheet.height]
    if not sheets:
        raise InputError(f"{name} is empty where it was read. Name another sheet with --sheet.")
    chosen = sheets[0] if len(sheets) == 1 else _best_match(name, sheets, wanted)
    notes = (f"{name} has several sheets; {chosen.name!r} was read.",) if len(sheets) > 1 else ()
    if len(book.sheet_names) > 1:
        name = f"{name}, sheet {chosen.name!r}"
    cells, stored = _cells(name, chosen)
    header, _ = find_header(name, cells, wanted)
    body = slice(header + 1, None)
    return Grid(name, cells.row(header), cells[body], header + 2, None, stored[body], notes=notes)


def _named(name: str, book: CalamineWorkbook, sheet: str) -> str:
    names = book.sheet_names
    found = match_labels(pl.Series([sheet]), names, exact=False).item()
    if found not in names:
        hint = nearest_match(sheet, names)
        raise InputError(f"{name} has no sheet {sheet!r}.{hint} Its sheets are {names}.")
    return found


def _visible(book: CalamineWorkbook) -> list[str]:
    return [
        about.name
        for about in book.sheets_metadata
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
    ]


def _best_match(name: str, sheets: list[CalamineSheet], wanted: Sequence[str]) -> CalamineSheet:
    scores = []
    for sheet in sheets:
        try:
            scores.append(find_header(name, _cells(name, sheet, HEADER_SEARCH_ROWS)[0], wanted)[1])
        except InputError:
            scores.append(-1)
    best = [sheet for sheet, score in zip(sheets, scores, strict=True) if score == max(scores)]
    if len(best) > 1:
        names = ", ".join(repr(sheet.name) for sheet in best)
        raise InputError(f"{name} has several sheets that could be meant: {names}. Use --sheet.")
    return best[0]


def _cells(
    name: str, sheet: CalamineSheet, first: int | None = None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Every cell as text, and the cells that are true numbers."""
    limits.check_shape(name, sheet.total_height, sheet.total_width + 1)
    rows: list[list[Any]] = sheet.to_python(
        skip_empty_area=False, nrows=first, preserve_errors=True, empty_as_none=True
    )
    # A label merged down several rows is stored in the first of them only.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        if left == right and rows and left < len(rows[0]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    text, stored = {}, {}
    for position, column in enumerate(zip(*rows, strict=True)):
        numbers = pl.Series(
            [float(c) if type(c) in (int, float) else None for c in column], dtype=pl.Float64
        )
        words = pl.Series([_word(cell) for cell in column], dtype=pl.String)
        text[str(position)], stored[str(position)] = words.fill_null(as_text(numbers)), numbers
    return pl.DataFrame(text), pl.DataFrame(stored)


def _word(cell: object) -> str | None:
    if cell is None or type(cell) in (int, float):
        return None
    return cell.value if isinstance(cell, CellError) else str(cell)
