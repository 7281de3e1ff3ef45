"""Evaluate --where and --derive over a file's typed columns."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import numpy as np
import polars as pl

from shelfwise.arrays import Bools, Ints
from shelfwise.errors import InputError
from shelfwise.tables.cells import Typed
from shelfwise.tables.columns import Columns
from shelfwise.tables.labels import fold, single_spaced
from shelfwise.tables.options import TableOptions
from shelfwise.tables.syntax import Node, mentioned, parse
from shelfwise.tables.translation import Translation, View

Check = Callable[[Ints], None]


def names_in(options: TableOptions) -> list[str]:
    """The columns that the expressions mention, as hints for finding the header."""
    names = []
    for sql in (options.where or "", *(formula.partition("=")[2] for formula in options.derive)):
        with suppress(InputError):  # raised again, with its context, on evaluation
            names += mentioned(parse(sql))
    return names


def derive(formula: str, columns: Columns) -> None:
    """Add the column that 'NAME=SQL' defines."""
    with _blaming("--derive", formula):
        left, equals, sql = formula.partition("=")
        name = single_spaced(pl.Series([left])).item().strip('"')
        if not (name and equals):
            raise InputError("Write it as NAME=SQL, such as 'Area=Width * Depth'.")
        if name in columns.names:
            raise InputError(f"{columns.file} has a column {name!r} already. Choose another name.")
        root = parse(sql)
        if [node.kind for node in root.children] == ["column"]:  # a copy keeps 0012 as it is
            source = columns.resolve(root.children[0].text)
            if columns.kind(source) != "number" or columns.is_code(source):
                columns.add(name, columns.cells(source), lambda rows: columns.check(source, rows))
                return
        result = _Evaluation(Translation(root, columns), columns)
    values = result.values
    if values.dtype == pl.Duration:
        values = values.dt.total_microseconds() / 86_400e6
    elif values.dtype == pl.Boolean:
        values = values.cast(pl.Int8)
    columns.add(name, values, lambda rows: result.check(rows, rows))


def derive_again(formula: str, columns: Columns) -> None:
    """In a second file, unless that has the column or lacks what it is made from."""
    left, _, sql = formula.partition("=")
    name, root = left.strip().strip('"'), parse(sql)

    def refuse(_: Ints) -> None:
        raise InputError(
            f"{name!r} is derived from a whole column, which in {columns.file} would give other "
            f"values than in the fitted data. Add a column {name!r} to that file."
        )

    if columns.find(name) or not all(map(columns.find, mentioned(root))):
        return
    if _spans_rows(root):
        columns.add(name, pl.zeros(len(columns.row_numbers), eager=True), refuse)
    else:
        derive(formula, columns)


def _spans_rows(node: Node) -> bool:
    summary = node.kind == "group" and node.text in (
        "avg",
        "sum",
        "min",
        "max",
        "median",
        "stddev",
        "count",
    )
    return summary or any(map(_spans_rows, node.children))


def matches(sql: str, columns: Columns, rows: Ints) -> Bools:
    """Which of the rows meet the condition. As in SQL, a comparison with a blank is not met."""
    with _blaming("--where", sql):
        result = _Evaluation(Translation(parse(sql), columns), columns)
        values = result.values
        if values.dtype.is_numeric() and values.cast(pl.Float64).is_in([0.0, 1.0]).all():
            values = values.cast(pl.Boolean)
        if values.dtype != pl.Boolean:
            raise InputError("It must be a condition, such as Pieces > 10.")
    met = values.fill_null(False).to_numpy()[rows]
    result.check(rows, rows[met])
    if re.search(r"<>|!=|\bnot\b", sql, re.IGNORECASE):
        for name, count in result.lost_to_blanks(rows).items():
            columns.note(
                f"--where leaves out {count:,} rows of {columns.file} only because {name!r} is"
                " blank: a blank is neither equal nor unequal to anything. To keep them, add"
                f' OR "{name}" IS NULL to that comparison.'
            )
    return met


@contextmanager
def _blaming(option: str, sql: str) -> Iterator[None]:
    start = f"{option} {sql if len(sql) <= 200 else sql[:197] + '...'!r}:"
    try:
        yield
    except InputError as error:
        raise InputError(f"{start} {error}") from None
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        # polars speaks of placeholders and its own plan, which would mean nothing to the user.
        cause = re.sub(r"(?s) in column '\w+'| \(lhs.*|\n.*", "", str(error))
        if "unable to parse" in cause or "sql parser error" in cause:
            cause = 'this is not valid SQL. A column name with spaces goes in "double" quotes'
        raise InputError(f"{start} It cannot be worked out: {cause}.") from None


class _Evaluation:
    """An expression's values on all of a file's rows, and the cells on which they rest."""

    def __init__(self, translation: Translation, columns: Columns) -> None:
        self._columns = columns
        self._expression = pl.sql_expr(translation.sql).alias("result")
        self._inputs = {
            placeholder: (name, view, self._typed(name, view))
            for (name, view), placeholder in translation.inputs.items()
        }
        count = len(columns.row_numbers)
        series = {placeholder: typed.values for placeholder, (*_, typed) in self._inputs.items()}
        self._frame = pl.DataFrame({"row": np.arange(count), **series})
        self.values = self._run(self._frame)
        self._matters = {placeholder: self._sways(placeholder) for placeholder in self._inputs}

    def check(self, rows: Ints, used: Ints) -> None:
        """Raise if a faulty cell sways the result in `rows`, or units are mixed in `used`."""
        # An expression that looks at a column's text may well be converting its currencies.
        inspected = {name for name, view, _ in self._inputs.values() if view in ("text", "folded")}
        for placeholder, (name, _, typed) in self._inputs.items():
            matters = self._matters[placeholder]
            self._columns.check(name, rows[matters[rows]], typed, units=False)
            if name not in inspected:
                self._columns.check(name, used[matters[used]], typed)

    def lost_to_blanks(self, rows: Ints) -> dict[str, int]:
        """By column, the rows that would meet a condition if a blank were a label like others."""
        lost = {}
        for placeholder, (name, view, typed) in self._inputs.items():
            if view in ("text", "folded") and typed.values.has_nulls():
                trial = self._run(self._frame.with_columns(pl.col(placeholder).fill_null("")))
                lost[name] = int((trial.cast(bool) & self.values.is_null()).gather(rows).sum())
        return {name: count for name, count in lost.items() if count}

    def _run(self, frame: pl.DataFrame) -> pl.Series:
        return frame.with_columns(self._expression)["result"]

    def _typed(self, name: str, view: View) -> Typed:
        columns = self._columns
        match view:
            case "number":
                return columns.numbers(name)
            case "lenient":
                return Typed(columns.numbers(name).values, units=columns.numbers(name).units)
            case "date":
                return columns.dates(name)
            case "flag":
                flags = columns.flags(name)
                return Typed(flags.values.cast(pl.Boolean), flags.problems)
            case "folded":
                distinct = columns.text(name).unique()
                return Typed(columns.text(name).replace_strict(distinct, fold(distinct)))
            case "text":
                exact = columns.options.exact_labels
                return Typed(columns.as_typed(name) if exact else columns.text(name))

    def _sways(self, placeholder: str) -> Bools:
        """The rows whose result would change if this input were blank, low, middling or high.

        A stray word is then no fault in `Price <> 'TBD' AND Price > 5`, but is in `Price > 5`.
        """
        name, _, typed = self._inputs[placeholder]
        sways = np.zeros(len(self.values), dtype=bool)
        if not self._columns.faulty(name, typed):
            return sways
        known = typed.values.drop_nulls().sort()
        if known.is_empty():
            return ~sways
        for probe in (None, known[0], known[len(known) // 2], known[-1]):
            trial = pl.lit(probe, dtype=known.dtype).alias(placeholder)
            sways |= self._run(self._frame.with_columns(trial)).ne_missing(self.values).to_numpy()
        # Where no probe changes anything, they may all lie on one side of a comparison.
        return sways if sways.any() else ~sways
