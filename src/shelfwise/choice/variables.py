"""An attribute or a household's trait, as columns of numbers: itself, or one for each level."""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np
import polars as pl
from pydantic import BaseModel

from shelfwise.arrays import Floats
from shelfwise.choice import limits
from shelfwise.choice.amounts import named, read_amount
from shelfwise.choice.options import bare_name
from shelfwise.choice.shelf import codes, listing
from shelfwise.errors import InputError
from shelfwise.tables.labels import match_labels
from shelfwise.tables.table import Table

Reader = Callable[[str], Floats]  # from a column's name to its values
_FLAGS = {"yes": 1.0, "true": 1.0, "on": 1.0, "no": 0.0, "false": 0.0, "off": 0.0}
_OFF = {"none", "no", "off", "0"}


class Variable(BaseModel, frozen=True):
    """A category's value is the place of its level. The first is the commonest, and the base."""

    name: str
    levels: tuple[str, ...] = ()

    @classmethod
    def read(
        cls,
        name: str,
        table: Table,
        columns: Sequence[str],
        gather: Callable[[Reader], Floats],
        exact: bool,
    ) -> tuple[Self, Floats]:
        """`gather` applies a reader to the columns, and picks the cells in use."""
        stem = bare_name(name)
        if stem == name and all(table.is_numeric(one) or table.is_flag(one) for one in columns):
            return cls(name=stem), gather(table.numbers)
        seen: list[str] = []

        def places(column: str) -> Floats:
            labels = match_labels(table.labels(column), seen, exact)
            seen.extend(sorted(set(labels.drop_nulls().unique()) - set(seen)))
            found = codes(labels, seen)
            return np.where(found < 0, np.nan, found)

        values = gather(places)
        known = ~np.isnan(values)
        counts = np.bincount(values[known].astype(int), minlength=len(seen))
        order = sorted(range(len(seen)), key=lambda level: (-counts[level], seen[level]))
        limits.check_levels(int(np.count_nonzero(counts)), table.name, stem)
        values[known] = np.argsort(order)[values[known].astype(int)]
        return cls(name=stem, levels=tuple(seen[at] for at in order if counts[at])), values

    @property
    def terms(self) -> list[str]:
        if not self.levels:
            return [self.name]
        return [f"{self.name}[{level}]" for level in self.levels[1:]]

    def columns(self, values: Floats) -> dict[str, Floats]:
        """By term. NaN stays NaN."""
        if not self.levels:
            return {self.name: values}
        return {
            term: np.where(np.isnan(values), np.nan, values == place)
            for place, term in enumerate(self.terms, 1)
        }

    def typical(self, values: Floats, labelled: bool) -> Floats:
        """Each product's median or commonest level, from (trip, product). Support is off.

        Unlabelled alternatives have no profile of their own: they share the mean, or the base.
        """
        if not labelled:
            return np.full(values.shape[1], 0.0 if self.levels else np.nanmean(values))
        if self.levels:
            counts = [(values == place).sum(axis=0) for place in range(len(self.levels))]
            usual = np.argmax(counts, axis=0).astype(float)
        else:
            usual = np.nanmedian(values, axis=0)
        off = self._off(values)
        return usual if off is None else np.where((values == off).any(axis=0), off, usual)

    def _off(self, values: Floats) -> int | None:
        """The value that means no feature or display, if this is that kind of attribute."""
        if self.levels:
            levels = [level.casefold() for level in self.levels]
            return next((place for place, level in enumerate(levels) if level in _OFF), None)
        is_switch = np.nanmin(values) == 0 and np.nanmax(values) <= 1
        return 0 if is_switch or self.name.casefold().startswith(("feat", "disp")) else None

    def value_of(self, text: str) -> float:
        """From what the user typed."""
        if not self.levels:
            return _FLAGS[text.lower()] if text.lower() in _FLAGS else read_amount(text)[0]
        if not (level := named(text, self.levels)):
            raise InputError(f"{self.name!r} is one of {listing(list(self.levels))}, not {text!r}.")
        return float(level[0])

    def values_in(self, table: Table, column: str) -> Floats:
        """From another table, in which every level must be one that was fitted."""
        if not self.levels:
            return table.numbers(column)
        labels = match_labels(table.labels(column), self.levels, exact=False)
        found = codes(labels, list(self.levels))
        for position in (pl.Series(found < 0) & labels.is_not_null()).arg_true().head(1):
            raise table.error(position, column, f"is not one of {listing(list(self.levels))}.")
        return np.where(found < 0, np.nan, found)

    def refuse_one_level(self) -> None:
        if len(self.levels) == 1:
            raise InputError(
                f"{self.name!r} is always {self.levels[0]!r}, so it adds nothing. Leave it out."
            )
