"""A file's columns by name. Each is typed once, when first asked for, by all of its rows."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Literal, TypeVar

import polars as pl

from shelfwise.arrays import Ints
from shelfwise.errors import InputError, nearest_match
from shelfwise.tables.cells import MISSING, Typed, as_text, read_flags, where
from shelfwise.tables.dates import TIME, digits_as_dates, is_date, read_dates, serial_dates
from shelfwise.tables.extract import Extract
from shelfwise.tables.labels import fold, respellings, stripped
from shelfwise.tables.numbers import (
    Convention,
    proven_marks,
    read_numbers,
    rough_numbers,
    with_units,
)
from shelfwise.tables.options import DecimalMark, TableOptions
from shelfwise.tables.rows import is_plain

T = TypeVar("T")
Kind = Literal["number", "date", "text"]
_SAMPLE_CELLS = 20_000  # looked at, across all columns, for the decimal mark
_SAMPLE_VALUES = 500  # distinct cells looked at to tell a column's kind


class CellError(InputError):
    """A fault in one cell. A form shows the `problem` beside the field of its `column`."""

    column: str
    problem: str


def _once(method: Callable[["Columns", str], T]) -> Callable[["Columns", str], T]:
    def remembered(self: "Columns", name: str) -> T:
        key = (method.__name__, name)
        if key not in self.memory:
            self.memory[key] = method(self, name)
        return self.memory[key]

    return remembered


class Columns:
    """The data rows of one file, shared by every view of it. Methods take actual names."""

    def __init__(self, extract: Extract, options: TableOptions) -> None:
        grid = extract.grid
        self.file, self.options = grid.name, options
        self.row_numbers, self.item_numbers = extract.row_numbers, extract.item_numbers
        self.notes = list(grid.notes)
        self.memory: dict[tuple[str, str], Any] = dict(extract.settled)
        self._cells: dict[str, pl.Series] = {}
        self._stored: dict[str, pl.Series] = {}
        self._clashes: set[str] = set()
        # For a derived column: raises if any of the given rows rests on a faulty cell.
        self._checks: dict[str, Callable[[Ints], None]] = {}
        self.names: list[str] = []
        self._separator = grid.separator or ("," if grid.stored is None else None)
        cells, stored = grid.cells, grid.stored
        twins: dict[str, list[int]] = {}
        for position, name in enumerate(grid.header):
            if name or (is_plain(column := cells[:, position]) and as_text(column).count()):
                twins.setdefault(name or f"column {position + 1}", []).append(position)
        for name, positions in twins.items():
            self.names.append(name)
            aliases = {f"{name}#{n}": at for n, at in enumerate(positions, 1) if positions[1:]}
            for alias, position in (aliases | {name: positions[0]}).items():
                self._cells[alias] = cells[:, position]
                if stored is not None:
                    self._stored[alias] = stored[:, position]
            if not all(self._cells[alias].equals(self._cells[name]) for alias in aliases):
                self._clashes.add(name)
        self._keys = dict(zip(self._cells, fold(self._cells), strict=True))

    def add(self, name: str, values: pl.Series, check: Callable[[Ints], None]) -> None:
        """Add a derived column."""
        self.names.append(name)
        self._cells[name], self._checks[name] = values, check
        self._keys[name] = fold([name]).item()

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)

    def find(self, name: str) -> str | None:
        key = None if name in self._cells else fold([name]).item()
        found = [name] if key is None else [c for c, other in self._keys.items() if other == key]
        if len(found) > 1:
            raise InputError(f"{name!r} could be any of {found} in {self.file}. Type it exactly.")
        return found[0] if found else None

    def resolve(self, name: str, advice: str = "") -> str:
        found = self.find(name)
        if found is None:
            shown = ", ".join(repr(column[:40]) for column in self.names[:30])
            listing = f" Its columns are {shown}{', ...' if self.names[30:] else '.'}"
            hint = nearest_match(name, self.names) or listing
            raise InputError(f"{self.file} has no column {name!r}.{hint}{advice}")
        if found in self._clashes:
            raise InputError(
                f"{self.file} has more than one column named {found!r}, and they differ."
                f" Rename one, or ask for {found + '#1'!r} or {found + '#2'!r}."
            )
        if not is_plain(self._cells[found]):
            raise InputError(
                f"Column {found!r} of {self.file} holds {self._cells[found].dtype} values."
                " Convert it to text, numbers or dates."
            )
        return found

    def error(self, row: int, name: str, problem: str) -> InputError:
        cell = self.text(name)[row]
        shown = "blank" if cell is None else repr(cell if len(cell) <= 60 else cell[:57] + "...")
        place = f"{self.file}, row {self.row_numbers[row]}, column {name!r}"
        error = CellError(f"{place} ({shown}): {problem}")
        error.column, error.problem = name, problem
        return error

    def check(self, name: str, rows: Ints, typed: Typed | None = None, units: bool = True) -> None:
        """Raise for the first of these rows whose cell cannot be trusted."""
        if name in self._checks:
            self._checks[name](rows)
        if typed is None:
            return
        if typed.problems is not None:
            for at in typed.problems.gather(rows).is_not_null().arg_true().head(1):
                raise self.error(int(rows[at]), name, typed.problems[int(rows[at])])
        if units and typed.units is not None:
            signs = typed.units.gather(rows)
            counts = signs.drop_nulls().alias("unit").value_counts().sort("count", "unit")
            if len(counts) > 1:
                odd, usual = counts["unit"][0], counts["unit"][-1]
                raise self.error(
                    int(rows[(signs == odd).arg_true()[0]]),
                    name,
                    f"the column mixes currencies or units ({usual.upper()} and {odd.upper()})."
                    " Convert them to one, or keep the rows of one with --where.",
                )
        if typed.note:
            self.note(f"Column {name!r} of {self.file} {typed.note}")

    def faulty(self, name: str, typed: Typed | None) -> bool:
        """Whether `check` could have anything to say of any row."""
        remarks = typed and (typed.problems is not None or typed.units is not None or typed.note)
        return bool(remarks) or name in self._checks

    def cells(self, name: str) -> pl.Series:
        return self._cells[name]

    @_once
    def text(self, name: str) -> pl.Series:
        return stripped(as_text(self._cells[name]))

    @_once
    def as_typed(self, name: str) -> pl.Series:
        """Text with its stray spaces, null where blank."""
        return as_text(self._cells[name]).set(self.text(name).is_null(), None)

    @_once
    def respellings(self, name: str) -> dict[str, str]:
        return {} if self.options.exact_labels else respellings(self.as_typed(name))

    @_once
    def numbers(self, name: str) -> Typed:
        cells = self._cells[name]
        if cells.dtype.is_numeric():
            values = cells.cast(pl.Float64).fill_nan(None)
            if not (infinite := values.is_infinite().fill_null(False)).any():
                return Typed(values)
            problem = "this is infinite, as after a division by zero. Correct it or leave it out."
            return Typed(values.set(infinite, None), where(infinite, problem))
        convention = Convention(self.options.decimal, self._separator, lambda: self._proven_marks)
        if (stored := self._stored.get(name)) is not None and stored.count():
            typed = read_numbers(self.text(name).set(stored.is_not_null(), None), convention)
            values = stored.fill_null(typed.values)
            return with_units(values, typed.problems, typed.units)
        typed = read_numbers(as_text(cells).replace("", None), convention)
        return self.flags(name) if typed.problems is not None and self.is_flag(name) else typed

    @_once
    def flags(self, name: str) -> Typed:
        return read_flags(self.text(name))

    @_once
    def dates(self, name: str) -> Typed:
        cells = self._cells[name]
        if cells.dtype in (pl.Date, pl.Datetime):
            local = cells.dt.replace_time_zone(None) if cells.dtype == pl.Datetime else cells
            return Typed(local.cast(TIME))
        dashed = digits_as_dates(self.text(name))
        return read_dates(self.text(name) if dashed is None else dashed, self.options.date_order)

    @_once
    def times(self, name: str) -> Typed:
        is_iso = self.text(name).head(100).str.contains("^[0-9]{4}-").all(ignore_nulls=False)
        if is_iso or self.kind(name) != "number":
            return self.dates(name)
        if days := serial_dates(self.numbers(name)):
            return days
        is_float = self._cells[name].dtype.is_float()
        dashed = digits_as_dates(self.text(name))
        if dashed is None or (is_float and self.text(name).str.contains(r"\.").any()):
            return self.numbers(name)
        return self.dates(name)

    @_once
    def is_flag(self, name: str) -> bool:
        if self._cells[name].head(_SAMPLE_VALUES).n_unique() > 50:
            return False
        flags = self.flags(name)
        return flags.problems is None and flags.values.count() > 0

    @_once
    def is_code(self, name: str) -> bool:
        """Whether its digits are padded with zeros, as in 0012: an id, not an amount."""
        if self._cells[name].dtype != pl.String:
            return False
        cells = self._commonest(name)["cell"]
        digits = cells.filter(cells.str.contains("^[0-9]+$"))
        padded = digits.str.contains("^0.").sum()
        return padded > 2 or (padded > 0 and digits.str.len_bytes().n_unique() == 1)

    @_once
    def kind(self, name: str) -> Kind:
        """'number', 'date' or 'text', by what most cells, or most distinct cells, are."""
        if self._cells[name].dtype.is_numeric() or not self.text(name).count():
            return "number"
        counts = self._commonest(name)

        def mostly(fits: pl.Series) -> bool:
            share = counts["count"].filter(fits)
            return 2 * share.sum() > counts["count"].sum() or 2 * len(share) > len(counts)

        if mostly(rough_numbers(counts["cell"]).is_not_null()):
            return "number"
        return "date" if mostly(is_date(counts["cell"])) else "text"

    @_once
    def _commonest(self, name: str) -> pl.DataFrame:
        """Folded cells that are not missing, and their counts. The order of rows plays no part."""
        counts = self.text(name).drop_nulls().alias("cell").value_counts()
        counts = counts.top_k(_SAMPLE_VALUES, by=["count", pl.col("cell").hash()])
        return counts.with_columns(cell=fold(counts["cell"])).filter(~pl.col("cell").is_in(MISSING))

    @cached_property
    def _proven_marks(self) -> set[DecimalMark]:
        written = [
            cells if (stored := self._stored.get(name)) is None else cells.filter(stored.is_null())
            for name, cells in self._cells.items()
            if cells.dtype == pl.String and name not in self._checks
        ]
        each = max(5, _SAMPLE_CELLS // max(1, len(written)))
        return proven_marks([c.gather_every(1 + len(c) // each) for c in written])
