"""Read a second file, whose rows are not in the fit's own count."""

from collections.abc import Sequence

from shelfwise.tables.options import TableOptions
from shelfwise.tables.rows import BLANK_REASON
from shelfwise.tables.table import Source, Table, read_table


def read_side_file(source: Source, options: TableOptions, wanted: Sequence[str]) -> Table:
    table = read_table(source, options.for_side_file(), wanted)
    table.derive_where_possible(options.derive)
    skipped = table.dropped.remove(reason=BLANK_REASON).group_by("reason", maintain_order=True)
    for reason, rows in skipped.agg("row").iter_rows():
        table.notes.append(
            f"Left out of {table.name}: {reason} ({len(rows):,}, the first in row {rows[0]})."
        )
    return table
