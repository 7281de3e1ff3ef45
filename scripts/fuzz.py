"""Feed mangled input to shelfwise's own parsing. Nothing but InputError may come out.

    python scripts/fuzz.py [--seconds 10] [--seed 0] [TARGET ...]

To add a target, write a function that takes a `random.Random`, makes up one input and parses it,
and put it in TARGETS. A failure prints the command that repeats it.
"""

import argparse
import gzip
import io
import sys
import tempfile
import time
import traceback
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from random import Random

import numpy as np
import polars as pl
import xlsxwriter

from shelfwise.errors import InputError
from shelfwise.promotion.options import Promotion
from shelfwise.promotion.reading import read_terms
from shelfwise.study.study_file import read_study, study_text
from shelfwise.tables.options import TableOptions
from shelfwise.tables.syntax import FUNCTIONS, KEYWORDS
from shelfwise.tables.table import Table, read_table

NUMBERS = ["1,234", "1.234,5", "$ 12.50", "(3)", "20%", "1e308", "0012", "NA", "12,- €", "yes", ""]
DATES = ["2021-03-04", "3/4/21", "25.03.2021 1:30 pm", "4 Mar 2021", "2020-W53", "Q1 21", "202103"]
SCRAPS = [
    *"0123456789,.;:-+/()%$€'\" \t\r\n\0\\eTWQ\xa0\ufeffß٣²",
    "9999",
    "Total",
    "inf",
    "sep=;\n",
]
ROWS = [
    ["Name", "Brand", "Grams", "Price", "Sold", "New"],
    ["Skyr", "Arla", 150, "$1.10", "2021-03-04", "yes"],
    ['12" tub, large', "arla ", "n/a", "0.95", "25/03/2021", "no"],
    ["Crème\nfraîche", "", 0, "TBD", "", ""],
    ["Greek", "Fage", 500, "1,234", "2021-04-01", "Y"],
    ["Total", "", 650, "", "", ""],
]
LITERALS = [
    "0",
    "2",
    "-1.5",
    "1e999",
    "9" * 20,
    "''",
    "'arla'",
    "'2021-03-04'",
    "'('",
    "'%Q'",
    "null",
]
STUDIES = [
    """analysis = "price"
data = "sets.csv"
out = "results"
price = "Price"
deflator = "cpi.csv"
time = "Sold"
derive = ["a=1"]
specification.likelihood = { kind = "normal", sd = { sd = 1 } }
specification.terms = [{ kind = "group", group = "Brand", sd = 0.3 }]""",
    """analysis = "promo"
data = "fit.nc"
seed = 3
own = "Ar*"
margin = { Arla = 0.25 }
cut = ["Arla=20%"]
confidence = "80%"
volume = 1000""",
]
OPERATORS = "+ - * / // % = <> < >= || ~ and or like".split()  # noqa: SIM905


def mangle(random: Random, text: str, scraps: Sequence[str] = SCRAPS) -> str:
    """The text with a few stretches inserted, replaced or cut."""
    for _ in range(random.choice([0, 0, 1, 1, 2, 5])):
        start = random.randint(0, len(text))
        text = text[:start] + random.choice(["", *scraps]) + text[start + random.randint(0, 2) :]
    return text


def mangle_bytes(random: Random, data: bytes) -> bytes:
    scraps = [chr(byte) for byte in range(256)]
    return mangle(random, data.decode("latin-1"), scraps).encode("latin-1")


def some_options(random: Random) -> TableOptions:
    return TableOptions(
        decimal=random.choice([None, None, ".", ","]),
        date_order=random.choice([None, None, "dmy", "mdy", "ymd"]),
        exact_labels=random.random() < 0.2,
    )


def use(table: Table, names: Sequence[str]) -> None:
    """Ask for columns in every way, and check that the rows add up."""
    assert len(table) + len(table.dropped) == table.rows_read
    for name in names:
        for ask in (table.numbers, table.times, table.flags, table.labels, table.text):
            with suppress(InputError):
                assert len(ask(name)) == len(table)
        with suppress(InputError):
            table.is_numeric(name)


def use_column(random: Random, seeds: Sequence[str]) -> None:
    column = [mangle(random, random.choice(seeds)) for _ in range(random.randint(1, 6))]
    use(read_table(pl.DataFrame({"x": column}), some_options(random)), ["x"])


def use_file(random: Random, data: bytes) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "fuzz")
        path.write_bytes(data)
        table = read_table(path, some_options(random), random.choice([[], ["log(Price)", "gr"]]))
    use(table, random.sample(table.columns, min(2, len(table.columns))))


def cells(random: Random) -> None:
    use_column(random, NUMBERS)


def dates(random: Random) -> None:
    use_column(random, DATES)


def files(random: Random) -> None:
    separator, width = random.choice(",;\t"), random.randint(1, 6)
    rows = [ROWS[0], *random.choices([*ROWS, [], ["Source: shop"]], k=random.randint(0, 8))]
    lines = [separator.join(map(quoted, row[:width])) for row in rows]
    text = mangle(random, random.choice(["\n", "\r\n", "\r"]).join(lines))
    data = text.encode(random.choice(["utf-8", "utf-8", "utf-16", "cp1252"]), errors="replace")
    data = gzip.compress(data) if random.random() < 0.1 else data
    use_file(random, mangle_bytes(random, data) if random.random() < 0.2 else data)


def quoted(cell: object) -> str:
    text = str(cell)
    return '"' + text.replace('"', '""') + '"' if set(text) & set('",\n') else text


def workbooks(random: Random) -> None:
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        for _ in range(random.randint(1, 2)):
            sheet, left = book.add_worksheet(), random.randint(0, 2)
            for at, row in enumerate(random.choices([*ROWS, []], k=random.randint(0, 6))):
                sheet.write_row(at, left, row)
            if random.random() < 0.3:
                sheet.merge_range(top := random.randint(0, 8), 1, top + 2, 1, "")
    use_file(random, mangle_bytes(random, content.getvalue()))


def some_sql(random: Random, depth: int) -> str:
    if not depth or random.random() < 0.2:
        return random.choice([*ROWS[0], *ROWS[0], *LITERALS])
    a, b, c = (some_sql(random, depth - 1) for _ in range(3))
    call = f"{random.choice(sorted(FUNCTIONS))}({', '.join([a, b, c][: random.randint(0, 3)])})"
    return random.choice(
        [
            *[call, f"{a} {random.choice(OPERATORS)} {b}"] * 3,
            f"({a})",
            f"{a} not in ({b}, {c})",
            f"{a} between {b} and {c}",
            f"{a} is null",
            f"case when {a} then {b} else {c} end",
            f"cast({a} as {random.choice(['int', 'text', 'date', 'boolean'])})",
        ]
    )


def expressions(random: Random) -> None:
    sql = some_sql(random, random.randint(1, 3))
    if random.random() < 0.3:
        sql = mangle(random, sql, [*SCRAPS, *(f" {word} " for word in sorted(KEYWORDS))])
    frame = pl.DataFrame([list(map(str, row)) for row in ROWS[1:5]], ROWS[0], orient="row")
    with suppress(InputError):
        use(read_table(frame, some_options(random).replace(where=sql)).filtered(), [])
    use(read_table(frame, some_options(random).replace(derive=f"x={sql}")), ["x"])


def promotions(random: Random) -> None:
    scraps = [*SCRAPS, *"=*?[]"]
    promotion = Promotion(
        own=mangle(random, "Ar*", scraps),
        margins=[mangle(random, "Arla=0.25", scraps)],
        cut=[mangle(random, random.choice(["Arla=20%", "Arla=0.1"]), scraps)],
        volume=mangle(random, "1000"),
        confidence=mangle(random, "80%"),
    )
    read_terms(promotion, ["Arla", "Fage"], np.array([1.1, 0.95]), (), {})


def studies(random: Random) -> None:
    values = [
        "1",
        "-1",
        "nan",
        "true",
        '""',
        "[]",
        "[1]",
        '["a", 2]',
        "{}",
        "{a = 1}",
        "2021-03-04",
    ]
    lines = random.choice(STUDIES).splitlines()
    for place in random.sample(range(len(lines)), random.randint(0, 2)):
        lines[place] = lines[place].partition("=")[0] + "= " + random.choice(values)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "study.toml")
        path.write_bytes(mangle_bytes(random, "\n".join(lines).encode()))
        study_text(read_study(path)[0], Path(folder))


TARGETS: list[Callable[[Random], None]] = [
    cells,
    dates,
    files,
    workbooks,
    expressions,
    promotions,
    studies,
]


def run(target: Callable[[Random], None], seed: int, seconds: float) -> int:
    """Try one seed after another, and return how many different faults turned up."""
    deadline, tried, refused, faults = time.monotonic() + seconds, 0, 0, set()
    while not tried or time.monotonic() < deadline:
        try:
            target(Random(seed + tried))
        except InputError:
            refused += 1
        except (Exception, pl.exceptions.PanicException) as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            if (fault := (type(error), place.filename, place.lineno)) not in faults:
                faults.add(fault)
                traceback.print_exc()
                print(f"Repeat: {sys.argv[0]} {target.__name__} --seconds 0 --seed {seed + tried}")
        tried += 1
    print(f"{target.__name__}: {tried:,} inputs, {refused:,} refused, {len(faults)} faults")
    return len(faults)


def main() -> int:
    by_name = {target.__name__: target for target in TARGETS}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("targets", nargs="*", help=f"any of {', '.join(by_name)} (default: all)")
    parser.add_argument("--seconds", type=float, default=10, help="for each target")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    if unknown := set(given.targets) - set(by_name):
        parser.error(f"no such target: {', '.join(sorted(unknown))}")
    warnings.simplefilter("error")
    faults = [run(by_name[name], given.seed, given.seconds) for name in given.targets or by_name]
    return int(any(faults))


if __name__ == "__main__":
    sys.exit(main())
