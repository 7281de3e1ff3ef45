"""A user's list of ids, such as the export of a collection."""

import re

import polars as pl

from shelfwise.arrays import Bools
from shelfwise.errors import InputError
from shelfwise.regression.options import RegressionOptions
from shelfwise.tables.labels import match_labels
from shelfwise.tables.table import Source, read_table

_ID_WORDS = re.compile(r"(id|number|\bno|code|sku|ref|item|product)\W*$", re.IGNORECASE)


def read_collection(
    source: Source, ids: pl.Series, options: RegressionOptions
) -> tuple[Bools, list[str]]:
    """Which of `ids` are in the list, and the list's ids that are not among them."""
    if options.id is None:
        raise InputError("--collection lists ids, so the fit needs --id.")
    table = read_table(source, options.for_side_file(), [options.id])
    known = ids.unique().to_list()

    def listed(column: str) -> pl.Series:
        # A bare list has no header, so its first id is taken for one.
        header = pl.Series(
            [column] if len(table.columns) == 1 and not table.find(str(options.id)) else [],
            dtype=pl.String,
        )
        first = match_labels(header, known, options.exact_labels)
        values = match_labels(table.text(column).drop_nulls(), known, options.exact_labels)
        looks_like_id = first.is_in(known) | first.str.contains(r"\d")
        return pl.concat([first.filter(looks_like_id), values]).unique(maintain_order=True)

    if table.find(options.id):
        wanted = listed(options.id)
    else:
        # Plain numbers match by chance, so then the heading must suggest ids as well.
        plain = len(table.columns) > 1 and ids.str.contains(r"^\d+$").all()
        candidates = [name for name in table.columns if not plain or _ID_WORDS.search(name)]
        wanted = _likeliest(
            {name: listed(name) for name in candidates}, known, table.name, options.id
        )
    members = ids.is_in(wanted.to_list()).to_numpy()
    if not members.any():
        raise InputError(f"None of the ids in {table.name} is among the fitted items.")
    return members, wanted.filter(~wanted.is_in(known)).to_list()


def _likeliest(
    columns: dict[str, pl.Series], known: list[str], file: str, id_column: str
) -> pl.Series:
    """Exports name the column their own way, so take the one that holds the fit's ids."""
    if not columns:
        raise InputError(f"{file} has no column of ids. Name it {id_column!r}.")
    found = {name: int(values.is_in(known).sum()) for name, values in columns.items()}
    best, *others = sorted(found, key=found.__getitem__, reverse=True)
    if others and found[best] and 2 * found[others[0]] > found[best]:
        raise InputError(
            f"In {file}, both {best!r} and {others[0]!r} could be the ids. "
            f"Name the right column {id_column!r}."
        )
    return columns[best]
