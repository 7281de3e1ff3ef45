"""Divide a study into one for each category. Each holds its own rows, and needs no file."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from shelfwise.arrays import Ints
from shelfwise.errors import InputError, nearest_match
from shelfwise.posterior.options import FitOptions
from shelfwise.regression.collection import read_collection
from shelfwise.regression.features import BLANK
from shelfwise.study.study import ANALYSES, Split, Study
from shelfwise.tables.extract import Extract
from shelfwise.tables.labels import match_labels
from shelfwise.tables.split import rows_by_label, settle
from shelfwise.tables.table import WHERE_REASON, Table, read_extract, read_table

MOST_CATEGORIES = 10_000
_ITEM_FILES = {"appraise", "predict"}  # each row belongs to one category, and needs an answer
_FILES_READ_WHOLE = {"deflator", "demographics", "scenario"}  # every column has a meaning
_ID_LISTS = {"explain": 1, "predict": 1, "versus": 2}  # and the fewest ids that make a question


@dataclass
class Category:
    """Its study's options, while they are being shared out."""

    rows: Ints  # positions among the file's data rows
    given: dict[str, Any]
    notes: list[str] = field(default_factory=list)


class Division:
    def __init__(self, study: Study) -> None:
        self._study, self._by = study, str(study.split.by)
        self._options: Any = ANALYSES[study.analysis].options(**study.options)
        self._hints = [self._by, *_names_among(self._options)]
        whole = read_extract(study.data, self._options, self._hints)
        self._whole = settle(whole, self._options, self._hints)
        self._table = read_table(self._whole, self._options)
        self.column = self._table.column(self._by)
        self.refused: dict[str, str] = {}  # categories that cannot be fitted, and why
        self.dropped_rows = whole.dropped  # those in no category

        question = study.question
        given = {
            **study.options,
            **{key: getattr(question, key) for key in question.model_fields_set},
        }
        self._labels = _labels(self._table, self._by)
        self._categories = {
            name: Category(rows, dict(given)) for name, rows in self._wanted_rows().items()
        }
        self.notes = [note for note in self._table.notes if note not in whole.grid.notes]
        if len(self.dropped_rows):
            self.notes.append(
                f"Rows of {self._table.name} in no category: {_by_reason(self.dropped_rows)}."
            )
        if blank := self._categories.get(BLANK):
            blank.notes.append(f"These are the rows whose {self.column!r} is blank.")
        for option, value in given.items():
            if isinstance(value, Path) or hasattr(value, "columns"):
                self._share_file(option, value)
            elif option in _ID_LISTS and value:
                self._share_ids(option, value)

    @property
    def names(self) -> list[str]:
        return list(self._categories | self.refused)

    def rows_in(self, name: str) -> int:
        return len(self._categories[name].rows) if name in self._categories else 0

    def study(self, name: str) -> tuple[Study, list[str]]:
        """One category's, with the notes that its division adds."""
        category, asked = self._categories[name], type(self._study.question)
        given = category.given.items()
        return replace(
            self._study,
            data=self._whole.take(category.rows),
            options={key: value for key, value in given if key not in asked.model_fields},
            question=asked(**{key: value for key, value in given if key in asked.model_fields}),
            split=Split(),
        ), category.notes

    def _wanted_rows(self) -> dict[str, Ints]:
        """A category that --where empties was not asked for, so it is no failure."""
        if (count := self._labels.n_unique()) > MOST_CATEGORIES:
            raise InputError(
                f"Column {self.column!r} of {self._table.name} has {count:,} values, and --by fits "
                f"at most {MOST_CATEGORIES:,}. Name a column of categories, not of items."
            )
        rows = rows_by_label(self._labels)
        if self._options.where is not None:
            gone = [rows.pop(name) for name in list(rows) if self._is_excluded(rows[name])]
            if not rows:
                raise InputError(f"--where leaves no row of {self._table.name}.")
            excluded = np.zeros(len(self._table), bool)
            excluded[np.concatenate([np.empty(0, int), *gone])] = True
            self.dropped_rows = self._table.without(excluded, WHERE_REASON).dropped
        return rows

    def _is_excluded(self, rows: Ints) -> bool:
        try:
            return not read_table(self._whole.take(rows), self._options).matches_where().any()
        except InputError:  # its own run will say so
            return False

    def _share_file(self, option: str, source: Any) -> None:
        """A file that has the column is split by it. Any other serves every category whole."""
        reading = self._options.for_side_file()
        extract = read_extract(source, reading, self._hints)
        table = read_table(extract, reading)
        table.derive_where_possible(self._options.derive)
        flag = f"--{option.replace('_', '-')}"
        if column := table.find(self._by):
            self._split_file(option, flag, settle(extract, reading, self._hints), table, column)
        elif option in _ITEM_FILES:
            raise InputError(
                f"{table.name} has no column {self.column!r}, so it is not clear in which category "
                f"{flag} should judge each row. Add the column."
                f"{nearest_match(self.column, table.columns)}"
            )
        elif option == "collection":
            members, _ = read_collection(extract, self._ids(), self._options)
            self._give(option, lambda category: extract if members[category.rows].any() else None)
        else:
            self._give(option, lambda _: extract)

    def _split_file(
        self, option: str, flag: str, extract: Extract, table: Table, column: str
    ) -> None:
        known = self._labels.unique().to_list()
        labels = match_labels(_labels(table, column), known, self._options.exact_labels)
        rows = rows_by_label(labels)
        if option in _FILES_READ_WHOLE:
            extract = extract.without_column(column)
        for name, category in self._categories.items():
            lack = f"{table.name} has no row whose {column!r} is {name!r}"
            if name in rows:
                category.given[option] = extract.take(rows.pop(name))
            elif option in self._study.options:
                self.refused[name] = f"{lack}, and {flag} needs some. Add them."
            else:
                del category.given[option]
                if option == "outside":
                    category.given.pop("outside_score", None)
                category.notes.append(f"{lack}, so this is the result without {flag}.")
        for name, strays in rows.items() if option in _ITEM_FILES else ():
            problem = (
                f"no row used in {self._table.name} is in this category, so the {len(strays):,} "
                f"here cannot be judged.{nearest_match(name, self._categories)}"
            )
            self.refused[name] = str(table.error(int(strays[0]), column, problem))
        unused = np.concatenate([np.empty(0, int), *rows.values()])
        left_out = table.without(np.isin(np.arange(len(table)), unused), "in no fitted category")
        if len(left_out.dropped):
            self.notes.append(f"Left out of {table.name}: {_by_reason(left_out.dropped)}.")

    def _share_ids(self, option: str, wanted: tuple[str, ...]) -> None:
        """Each category is asked about the ids that it holds."""
        ids, least = self._ids(), _ID_LISTS[option]

        def held(category: Category) -> tuple[str, ...] | None:
            own = set(ids.gather(category.rows))
            found = tuple(one for one in wanted if one in own)
            return found if len(set(found)) >= least else None

        asked = {one for category in self._categories.values() for one in held(category) or ()}
        for stray in (one for one in wanted if one not in asked):
            company = " beside another of the ids, and only those of one fit compare" * (least > 1)
            raise InputError(f"--{option}: no category has the id {stray!r}{company}.")
        self._give(option, held)

    def _ids(self) -> pl.Series:
        column = getattr(self._options, "household", None) or self._options.id
        if column is None:
            raise InputError("With --by, a question about particular items needs --id.")
        return self._table.text(column).fill_null("")

    def _give(self, option: str, value_for: Callable[[Category], Any]) -> None:
        for category in self._categories.values():
            category.given[option] = value_for(category)
            if category.given[option] is None:
                del category.given[option]


def _labels(table: Table, column: str) -> pl.Series:
    return table.labels(column).fill_null(BLANK)


def _by_reason(dropped: pl.DataFrame) -> str:
    reasons = dropped.group_by("reason", maintain_order=True).agg(pl.len(), pl.first("row"))
    return "; ".join(f"{count:,} {why} (from row {row})" for why, count, row in reasons.rows())


def _names_among(options: FitOptions) -> Iterator[str]:
    """Whatever may name a column, as hints for finding the header."""
    for key, value in options:
        if key not in FitOptions.model_fields:
            texts = value if isinstance(value, tuple) else [value]
            yield from (text for text in texts if isinstance(text, str))
