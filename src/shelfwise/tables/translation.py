"""Rewrite an expression for polars, choosing for each mention of a column how it is to be seen.

`Price > 5` needs numbers, `Price <> 'TBD'` text, and `Theme = 'duplo'` text without its case.
"""

import re
from typing import Literal

import polars as pl

from shelfwise.errors import InputError, nearest_match
from shelfwise.tables.columns import Columns
from shelfwise.tables.dates import read_dates
from shelfwise.tables.labels import fold, lower
from shelfwise.tables.syntax import DATE_FUNCTIONS, NUMBER_FUNCTIONS, TEXT_FUNCTIONS, Node

View = Literal["number", "lenient", "date", "flag", "text", "folded"]

_BOUNDARIES = (",", "and", "or", "when", "then", "else")
_EQUALITIES = ("=", "==", "<>", "!=", "in")
_ORDERINGS = ("<", "<=", ">", ">=", "between")
_PATTERNS = ("like", "ilike", "~", "!~")
_COMPARISONS = (*_EQUALITIES, *_ORDERINGS, *_PATTERNS)
_ARITHMETIC = ("+", "-", "*", "/", "//", "%")
_PREDICATES = ("starts_with", "ends_with", "regexp_like")
_JOINS = {"concat", "concat_ws"}  # other text functions take text first, then positions
_CUTS = TEXT_FUNCTIONS - {*_PREDICATES, "length", "strpos"}  # these give text
_MOST_LABELS_SEARCHED = 5_000
_NAN = "cast('NaN' as double)"
# Longer runs of digits, and those with a leading zero, are ids.
_AMOUNT = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")


class Translation:
    """The SQL for polars, and the view of a column that each placeholder in it stands for."""

    def __init__(self, root: Node, columns: Columns) -> None:
        self._columns = columns
        self.inputs: dict[tuple[str, View], str] = {}
        self.sql = self._group(root, None, False)

    def _group(self, group: Node, view: View | None, testing: bool) -> str:
        """`view` is what the surroundings expect; `testing` is set inside a comparison."""
        name = group.text
        testing = testing or name in _PREDICATES
        if name in TEXT_FUNCTIONS:
            view = "text"
        elif name in NUMBER_FUNCTIONS or name == "make_date":
            view = "number"
        elif name in DATE_FUNCTIONS:
            view = "date"
        elif name in ("cast", "try_cast") and group.children:
            view = _cast_view(group.children[-1].text, name == "try_cast")
        elif name in ("nullif", "coalesce", "ifnull") and view is None:
            view = "text" if any(map(_is_word, group.children)) else None
        parts, clauses = [], _clauses(group.children)
        for position, (boundary, clause) in enumerate(clauses):
            is_test = name == "case" and (position == 0 or boundary == "when")
            is_test = is_test or (name == "if" and position == 0)
            inner = None if is_test or (name in TEXT_FUNCTIONS - _JOINS and position) else view
            if name.startswith("regexp") and position == 1:
                parts += [boundary, self._verbatim(clause, "(?i)" * self._folds(testing))]
            elif name == "strftime" and position == 1:
                parts += [boundary, self._verbatim(clause, "")]
            else:
                # In CASE Theme WHEN 'Duplo', the two sides of the comparison stand apart.
                whole = is_test and name == "case" and bool(clauses[0][1])
                parts += [boundary, self._clause(clause, inner, testing or is_test, whole)]
        body = " ".join(parts)
        if name == "case":
            return f"case {body} end"
        if name in ("upper", "initcap") and self._folds(testing):
            name = "lower"
        return f"{name}({body})"

    def _clause(self, nodes: list[Node], view: View | None, testing: bool, whole: bool) -> str:
        compares = any(node.is_one_of(*_COMPARISONS, "is") for node in nodes)
        testing = testing or compares
        view = self._view(nodes, None if compares else view)
        whole = whole or any(node.is_one_of(*_EQUALITIES, *_ORDERINGS) for node in nodes)
        if view == "text" and any(node.is_one_of(*_EQUALITIES) for node in nodes):
            self._note_misspelt_labels(_operands(nodes))
        parts = []
        for position, node in enumerate(nodes):
            before, after = nodes[max(0, position - 1) : position], nodes[position + 1 :][:2]
            if node.is_one_of("date", "timestamp") and after and after[0].kind == "string":
                continue
            if node.kind == "string" and before and before[0].is_one_of("date", "timestamp"):
                parts.append(self._timestamp(node.text))
            elif node.kind == "string" and before and before[0].is_one_of("~", "!~", "interval"):
                ignore_case = self._folds(testing) and before[0].text != "interval"
                parts.append(self._verbatim([node], "(?i)" * ignore_case))
            elif node.kind == "group" and before and before[0].is_one_of("in"):
                items = (self._operand(item, view, testing, True) for item in node.children)
                parts.append(f"({' '.join(items)})")
            elif len(after) == 2 and after[0].is_one_of("::"):
                parts.append(self._operand(node, _cast_view(after[1].text, False), testing, False))
            else:
                parts.append(self._operand(node, view, testing, whole))
        return (
            _with_undefined_as_blank(nodes, parts) if len(parts) == len(nodes) else " ".join(parts)
        )

    def _view(self, nodes: list[Node], inherited: View | None) -> View | None:
        """How a clause's own operators and literals need its columns to be seen."""
        operands = _operands(nodes)
        kinds = {self._columns.kind(self._name(n)) for n in operands if n.kind == "column"}
        strings = [node for node in operands if node.kind == "string"]
        has_number = any(node.kind == "number" for node in operands)
        if any(node.is_one_of("||", *_PATTERNS) for node in nodes):
            return "text"
        is_ordered = any(node.is_one_of(*_ORDERINGS) for node in nodes)
        is_dated = any(node.is_one_of("date", "timestamp", "interval") for node in nodes)
        if "date" in kinds or (is_dated and strings):
            if has_number and any(node.is_one_of(*_COMPARISONS) for node in nodes):
                raise InputError(
                    "It compares a date with a number. Put a date in quotes, as in '2021-03-04',"
                    " or compare year(COLUMN). For the days between two dates, --derive them first."
                )
            if strings and not is_ordered and not any(re.search(r"\d", s.text) for s in strings):
                return "text"
            return inherited if inherited == "text" and len(nodes) == 1 else "date"
        if strings:
            if kinds == {"number"} and not any(map(_is_word, strings)):
                return "number"
            if kinds == {"number"} and is_ordered:
                return "date" if any("-" in node.text[1:] for node in strings) else "number"
            return "text"
        if has_number or any(node.is_one_of(*_ARITHMETIC) for node in nodes):
            return "number"
        if any(node.is_one_of("true", "false") for node in nodes):
            return "flag"
        return inherited

    def _operand(self, node: Node, view: View | None, testing: bool, whole: bool) -> str:
        """`whole` is set where a string is compared with entire cells."""
        if node.kind == "group":
            sql = self._group(node, view, testing)
            is_cut_out = view == "number" and node.text in _CUTS
            return f"cast(nullif(trim({sql}), '') as double)" if is_cut_out else sql
        if node.kind == "number":
            # Left alone, 1.0 / 3 would be worked out in decimals, to seven places.
            return node.text if node.text.isdigit() else _float(node.text)
        if node.kind == "string":
            if whole and view == "date":
                return self._timestamp(node.text)
            if whole and view == "number" and _AMOUNT.fullmatch(node.text):
                return _float(node.text)
            text = pl.Series([node.text])
            if self._folds(testing):
                text = fold(text) if whole else lower(text)
            return _quoted(text.item())
        if node.kind != "column":
            return node.text
        name = self._name(node)
        if view is None:
            kind = self._columns.kind(name)
            is_flag = kind == "text" and self._columns.is_flag(name)
            view = "flag" if is_flag else kind
        if view == "text" and self._folds(testing):
            view = "folded"
        return self.inputs.setdefault((name, view), f"c{len(self.inputs)}")

    def _note_misspelt_labels(self, operands: list[Node]) -> None:
        """`Theme <> 'Dupol'` is valid, and quietly keeps every row."""
        names = [self._name(node) for node in operands if node.kind == "column"]
        strings = [node.text for node in operands if node.kind == "string"]
        if len(names) != 1 or not strings or any(node.kind == "group" for node in operands):
            return
        labels = self._columns.text(names[0]).unique().drop_nulls()
        absent = pl.Series(strings).filter(~fold(strings).is_in(fold(labels).implode()))
        for text in absent.head(5) if len(labels) <= _MOST_LABELS_SEARCHED else ():
            if hint := nearest_match(text, labels.sort()):
                self._columns.note(
                    f"No row of {self._columns.file} has {text!r} as its {names[0]!r}.{hint}"
                )

    def _name(self, node: Node) -> str:
        advice = " Text goes in 'single' quotes, and a name with spaces in \"double\" quotes."
        return self._columns.resolve(node.text, advice)

    def _folds(self, testing: bool) -> bool:
        return testing and not self._columns.options.exact_labels

    def _timestamp(self, text: str) -> str:
        typed = read_dates(pl.Series([text.strip()]), self._columns.options.date_order)
        if typed.values[0] is None:
            problem = "this is not a date." if typed.problems is None else typed.problems[0]
            raise InputError(f"{text!r}: {problem}")
        return f"timestamp '{typed.values[0]:%Y-%m-%d %H:%M:%S.%f}'"

    @staticmethod
    def _verbatim(clause: list[Node], prefix: str) -> str:
        if [node.kind for node in clause] != ["string"]:
            raise InputError("A pattern or format must be text in 'single' quotes.")
        return _quoted(prefix + clause[0].text)


def _clauses(nodes: list[Node]) -> list[tuple[str, list[Node]]]:
    """The stretches between commas and logical words, each with the word before it."""
    clauses: list[tuple[str, list[Node]]] = [("", [])]
    in_between = False
    for node in nodes:
        if node.is_one_of(*_BOUNDARIES) and not in_between:
            clauses.append((node.text, []))
        else:
            clauses[-1][1].append(node)
        in_between = node.is_one_of("between") or (in_between and not node.is_one_of("and"))
    return clauses


def _operands(nodes: list[Node]) -> list[Node]:
    """A clause's tokens, with those of its brackets and of calls that pass a value through."""
    found = []
    for node in nodes:
        passes = node.text in ("", "coalesce", "ifnull", "greatest", "least", "min", "max")
        is_test = any(child.is_one_of(*_COMPARISONS, "is") for child in node.children)
        is_open = node.kind == "group" and passes and not is_test
        found += _operands(node.children) if is_open else [node]
    return found


def _with_undefined_as_blank(nodes: list[Node], parts: list[str]) -> str:
    """polars ranks 0/0 and ln(-1) above every number, so they would pass any `>` test."""
    splits = [at for at, node in enumerate(nodes) if node.is_one_of(*_ORDERINGS[:4], "<>", "!=")]
    start = next((at for at, node in enumerate(nodes) if not node.is_one_of("not")), 0)
    if len(splits) != 1 or splits[0] <= start:
        return " ".join(parts)

    def side(span: slice) -> str:
        sql = " ".join(parts[span])
        inside = _operands(nodes[span])
        is_risky = any(
            node.is_one_of("/", "//", "%")
            or (node.kind == "group" and node.text in NUMBER_FUNCTIONS)
            for node in inside
        )
        # NULLIF copies its argument, so one inside another would double the work each time.
        return f"nullif(({sql}) * 1e0, {_NAN})" if is_risky and _NAN not in sql else sql

    at = splits[0]
    return " ".join([*parts[:start], side(slice(start, at)), parts[at], side(slice(at + 1, None))])


def _cast_view(target: str, lenient: bool) -> View:
    views: dict[str, View] = {
        "text": "text",
        "date": "date",
        "timestamp": "date",
        "boolean": "flag",
    }
    return views.get(target, "lenient" if lenient else "number")


def _is_word(node: Node) -> bool:
    return node.kind == "string" and not _AMOUNT.fullmatch(node.text)


def _float(text: str) -> str:
    return f"{float(text):.17e}" if float(text) < float("inf") else "cast('inf' as double)"


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
