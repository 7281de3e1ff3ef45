"""Some data rows of a file, which can be read on a machine that does not have the file."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from shelfwise.arrays import Ints
from shelfwise.tables.cells import Typed
from shelfwise.tables.grid import Grid
from shelfwise.tables.rows import is_plain


@dataclass(frozen=True, eq=False)
class Extract:
    grid: Grid  # with data rows only
    row_numbers: Ints  # as a spreadsheet shows them
    item_numbers: Ints  # each row's place among the file's data rows, from 1
    dropped: pl.DataFrame  # row, reason: those under the header that are not data
    # By way of reading and column. The whole file may settle what 03/04/2021 or 1.250 means.
    settled: Mapping[tuple[str, str], Typed] = field(default_factory=dict)

    @property
    def columns(self) -> list[str | None]:
        return list(self.grid.header)

    def take(self, rows: Ints) -> "Extract":
        """These rows, as if the file held no others."""
        settled = {key: typed.take(rows) for key, typed in self.settled.items()}
        return Extract(
            self.grid.take(rows),
            self.row_numbers[rows],
            self.item_numbers[rows],
            self.dropped.clear(),
            settled,
        )

    def without_column(self, name: str) -> "Extract":
        header, stored = self.grid.header, self.grid.stored
        others = [position for position, other in enumerate(header) if other != name]
        grid = replace(
            self.grid,
            header=[header[position] for position in others],
            cells=self.grid.cells[:, others],
            stored=None if stored is None else stored[:, others],
        )
        return replace(self, grid=grid)

    def digest(self) -> str:
        """Equal only for extracts that read alike."""
        grid = self.grid
        columns = [*grid.cells, *([] if grid.stored is None else grid.stored), *self.dropped]
        for typed in self.settled.values():
            columns += [part for part in (typed.values, typed.problems) if part is not None]
        notes = *grid.notes, *(typed.note for typed in self.settled.values())
        layout = grid.name, grid.header, grid.separator, notes, [c.dtype for c in columns]
        digest = hashlib.sha256(repr(layout).encode())
        digest.update(np.array([self.row_numbers, self.item_numbers], np.int64).tobytes())
        for column in columns:
            if is_plain(column):  # no other kind can be used
                digest.update(
                    column.to_frame().cast(pl.String).write_csv(include_header=False).encode()
                )
        return digest.hexdigest()
