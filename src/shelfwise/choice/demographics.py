"""What is known of each household: its weight, and traits such as income."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from shelfwise.arrays import Floats, Ints
from shelfwise.choice.options import ChoiceOptions, bare_name
from shelfwise.choice.shelf import codes, listing
from shelfwise.choice.side_files import read_side_file
from shelfwise.choice.variables import Reader, Variable
from shelfwise.errors import InputError
from shelfwise.tables.table import Table


@dataclass(frozen=True)
class Demographics:
    weights: Floats  # household
    traits: tuple[Variable, ...]
    columns: dict[str, Floats]  # household; a blank has the mean of the others
    values: dict[str, Floats]  # by trait: household; NaN for a blank


@dataclass(frozen=True)
class _Rows:
    """A table in which a household has any number of rows."""

    table: Table
    owner: Ints  # of each row
    households: list[str]

    def gather(self, column: str, read: Reader) -> Floats:
        """One value a household. It may be written on only one of its rows."""
        cells = read(column)
        rows = np.flatnonzero(~np.isnan(cells))
        owners, first = np.unique(self.owner[rows], return_index=True)
        values = np.full(len(self.households), np.nan)
        values[owners] = cells[rows[first]]
        for position in rows[cells[rows] != values[self.owner[rows]]][:1]:
            household = self.households[self.owner[position]]
            problem = f"differs from an earlier row of household {household!r}. Give it one value."
            raise self.table.error(position, column, problem)
        return values


def read_demographics(
    data: Table, owner: Ints, households: list[str], options: ChoiceOptions
) -> Demographics:
    """`owner` is the household of each row of the data."""
    rows = in_data = _Rows(data, owner, households)
    names = list(options.traits)
    if options.demographics is not None:
        rows = _side_file(data, households, options)
        others = {rows.table.find(name) for name in (options.household, options.weight) if name}
        names = names or [column for column in rows.table.columns if column not in others]

    traits, columns, blanks, by_trait = [], {}, {}, {}
    for name in dict.fromkeys(names):
        column = rows.table.column(bare_name(name))
        trait, values = Variable.read(
            name, rows.table, [column], partial(rows.gather, column), options.exact_labels
        )
        known = ~np.isnan(values)
        if len(np.unique(values[known])) < 2:
            data.notes.append(f"The trait {column!r} is left out: it is the same for everyone.")
            continue
        traits.append(trait)
        by_trait[trait.name] = values
        blanks[column] = np.count_nonzero(~known)
        for term, cells in trait.columns(values).items():
            columns[term] = np.where(known, cells, cells[known].mean())
    if gaps := [f"{name!r} for {count:,}" for name, count in blanks.items() if count]:
        data.notes.append(f"Households with no value are taken as average: {', '.join(gaps)}.")

    weights: Floats = np.ones(len(households))
    if options.weight:
        weights = _weights(rows if rows.table.find(options.weight) else in_data, options.weight)
    if rows is not in_data:
        data.notes.extend(rows.table.notes)
    return Demographics(weights, tuple(traits), columns, by_trait)


def _side_file(data: Table, households: list[str], options: ChoiceOptions) -> _Rows:
    wanted = [options.household, *options.traits]
    table = read_side_file(options.demographics, options, wanted)
    owner = codes(table.text(options.household), households)
    absent = pl.Series(households).filter(~np.isin(np.arange(len(households)), owner)).to_list()
    if len(absent) == len(households):
        raise InputError(
            f"Column {options.household!r} of {table.name} has none of the households in "
            f"{data.name}, such as {households[0]!r}. Spell the ids alike in both."
        )
    if absent:
        data.notes.append(
            f"{table.name} has no row for {len(absent):,} of the {len(households):,} households: "
            f"{listing(absent)}."
        )
    return _Rows(table.without(owner < 0, "not in the panel"), owner[owner >= 0], households)


def _weights(rows: _Rows, column: str) -> Floats:
    table = rows.table
    for position in np.flatnonzero(table.numbers(column) < 0)[:1]:
        raise table.error(position, column, "is a negative weight. Correct it.")
    weights = rows.gather(column, table.numbers)
    for household in np.flatnonzero(np.isnan(weights))[:1]:
        raise InputError(
            f"Column {column!r} of {table.name} has no weight for household "
            f"{rows.households[household]!r}. Give it one; 0 leaves it out of the market."
        )
    if not weights.any():
        raise InputError(f"Every weight in column {column!r} of {table.name} is 0.")
    return weights
