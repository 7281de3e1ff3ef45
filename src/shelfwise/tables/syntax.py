"""Split a SQL expression into tokens and brackets, admitting only what works on the table alone.

polars' SQL can also open files, through subqueries and table functions. Nothing reaches it but
the words listed here, literals, and placeholders for columns.
"""

import re
from dataclasses import dataclass, field
from typing import Literal

from shelfwise.errors import InputError, nearest_match
from shelfwise.tables import limits


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


NUMBER_FUNCTIONS = _words(
    "abs ceil ceiling floor round trunc sign sqrt cbrt exp ln log2 log10 log1p pow power mod"
    " avg sum median stddev"
)
TEXT_FUNCTIONS = _words(
    "lower upper initcap trim ltrim rtrim length left right substr substring replace split_part"
    " strpos starts_with ends_with concat concat_ws regexp_like regexp_extract regexp_replace"
)
DATE_FUNCTIONS = _words("year quarter month week day dayofweek hour date_part extract strftime")
FUNCTIONS = (
    NUMBER_FUNCTIONS
    | TEXT_FUNCTIONS
    | DATE_FUNCTIONS
    | _words("coalesce ifnull nullif if greatest least min max count cast try_cast make_date")
)
KEYWORDS = _words("and or not in is null true false between like ilike case when then else end as")
TYPES = {
    **dict.fromkeys(("int", "integer", "bigint", "smallint"), "bigint"),
    **dict.fromkeys(("double", "float", "real", "numeric", "decimal"), "double"),
    **dict.fromkeys(("text", "varchar", "string"), "text"),
    **{name: name for name in ("date", "timestamp", "boolean")},
}
_TOKEN = re.compile(
    r"""\s*(?:
      '(?P<string>(?:[^']|'')*)' | "(?P<name>(?:[^"]|"")+)" | `(?P<ticked>[^`]+)`
    | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?!\w))
    | (?P<word>\w[\w$]*(?:\.\w+)*)
    | (?P<symbol><>|!=|<=|>=|==|\|\||::|//|!~|[-+*/%=<>(),~])
    )""",
    re.VERBOSE,
)

Kind = Literal["string", "number", "column", "keyword", "symbol", "group"]


@dataclass
class Node:
    """A token, or a group: brackets, a function's call, or CASE to END."""

    kind: Kind
    text: str  # for a group, the function's name, "case", or "" for plain brackets
    children: list["Node"] = field(default_factory=list)

    def is_one_of(self, *words: str) -> bool:
        return self.kind in ("keyword", "symbol") and self.text in words


def parse(sql: str) -> Node:
    """The expression as one group."""
    tokens = _tokens(sql)
    stack = [Node("group", "")]
    for position, (kind, text) in enumerate(tokens):
        word, siblings = text.lower(), stack[-1].children
        following = tokens[position + 1] if position + 1 < len(tokens) else ("", "")
        if word == "precision" and siblings and siblings[-1].is_one_of("double"):
            continue
        if kind == "number" and text.isdigit() and len(text) > 15:
            node = Node("string", text)  # an id: too long for a float to hold
        elif kind == "word":
            node = _word(text, following, stack[-1])
        else:
            node = Node("column" if kind in ("name", "ticked") else kind, text)  # type: ignore[arg-type]
        if node.is_one_of("(", "case"):
            is_call = word == "(" and siblings and siblings[-1].is_one_of(*FUNCTIONS)
            group = Node("group", siblings.pop().text if is_call else word.strip("("))
            siblings.append(group)
            stack.append(group)
        elif node.is_one_of(")", "end"):
            if len(stack) == 1 or (stack.pop().text == "case") != (word == "end"):
                raise InputError(f"{text!r} closes nothing.")
        else:
            siblings.append(node)
        if len(stack) > limits.MAX_EXPRESSION_DEPTH:
            raise InputError("Its brackets are nested too deeply. Split it up with --derive.")
    if len(stack) > 1:
        raise InputError("A bracket is not closed, or a CASE has no END.")
    return stack[0]


def mentioned(node: Node) -> list[str]:
    """The column names in an expression."""
    inner = [name for child in node.children for name in mentioned(child)]
    return [node.text] if node.kind == "column" else inner


def _tokens(sql: str) -> list[tuple[str, str]]:
    tokens, position, sql = [], 0, sql.strip()
    while position < len(sql):
        match = _TOKEN.match(sql, position)
        if not match or not match.lastgroup:
            raise InputError(
                f"It cannot be read from {sql[position:].strip()[:20]!r} on. Put text in 'single'"
                ' quotes, and a column name with spaces or signs in "double" quotes.'
            )
        kind, position = match.lastgroup, match.end()
        quote = {"string": "'", "name": '"'}.get(kind)
        tokens.append((kind, match[kind].replace(2 * quote, quote) if quote else match[kind]))
    operators = sum(kind in ("symbol", "word") and text != "," for kind, text in tokens)
    if len(tokens) > limits.MAX_EXPRESSION_TOKENS or operators > limits.MAX_EXPRESSION_OPERATORS:
        raise InputError("It is too long. Use IN (...) for lists, or split it up with --derive.")
    if not tokens:
        raise InputError("It is empty.")
    return tokens


def _word(text: str, following: tuple[str, str], group: Node) -> Node:
    """A bare word is a column unless its place makes it part of the language."""
    word = text.lower()
    previous = group.children[-1] if group.children else Node("symbol", "(")
    if previous.is_one_of("as", "::"):
        if word not in TYPES:
            raise InputError(f"There is no type {text!r}. Use INT, DOUBLE, TEXT or DATE.")
        return Node("keyword", TYPES[word])
    if (
        word in KEYWORDS
        or (word in ("date", "timestamp", "interval") and following[0] == "string")
        or (
            group.text == "extract"
            and len(group.children) < 2
            and word in {"from", *DATE_FUNCTIONS}
        )
    ):
        return Node("keyword", word)
    if word == "select":
        raise InputError("It can use only this table's columns: SELECT is not available.")
    if following != ("symbol", "("):
        return Node("column", text)
    if word not in FUNCTIONS:
        hint = " Use ln or log10." if word == "log" else nearest_match(word, FUNCTIONS)
        raise InputError(f"There is no function {text!r}.{hint}")
    return Node("keyword", word)
