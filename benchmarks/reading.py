"""Time reading a CSV file and typing its columns, beside polars.read_csv in the same run.

    python benchmarks/reading.py [--rows 1000000]

The target, for a clean file, is three times polars' time plus half a second. The exit status is 1
if that is missed. The European file has no target: polars leaves its numbers and dates as text.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from shelfwise.tables.options import TableOptions
from shelfwise.tables.table import read_table


def catalogue(rows: int) -> pl.DataFrame:
    random = np.random.default_rng(0)
    return pl.DataFrame(
        {
            "id": np.char.add("sku-", np.arange(rows).astype(str)),
            "brand": np.char.add("Brand ", random.integers(300, size=rows).astype(str)),
            "range": np.char.add("Range ", random.integers(30_000, size=rows).astype(str)),
            "sold": np.datetime64("2015-01-01") + random.integers(3650, size=rows),
            "grams": random.integers(10, 5000, size=rows),
            "price": random.lognormal(3, 1, size=rows).round(2),
            "organic": random.integers(2, size=rows),
            "score": np.where(random.random(rows) < 0.1, np.nan, random.random(rows).round(4)),
        }
    ).fill_nan(None)


def read_and_type(path: Path) -> None:
    table = read_table(path, TableOptions(), ["price", "grams"]).filtered()
    table.text("id")
    table.times("sold")
    for name in ("brand", "range"):
        table.labels(name)
    for name in ("grams", "price", "organic", "score"):
        table.numbers(name)


def best_of_three(job: Callable[[], object]) -> float:
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        job()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=1_000_000)
    frame = catalogue(parser.parse_args().rows)
    european = {"separator": ";", "decimal_comma": True, "date_format": "%d.%m.%Y"}
    forms = {"clean": {}, "quoted": {"quote_style": "non_numeric"}, "European": european}
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "catalogue.csv")
        for name, form in forms.items():
            frame.write_csv(path, **form)
            peer = best_of_three(partial(pl.read_csv, path, separator=form.get("separator", ",")))
            ours = best_of_three(partial(read_and_type, path))
            line = f"{name}: shelfwise {ours:.2f} s, polars {peer:.2f} s, ratio {ours / peer:.1f}"
            if form is not european:
                allowed = 3 * peer + 0.5
                missed |= ours > allowed
                line += f"; target {allowed:.2f} s, {'MISSED' if ours > allowed else 'met'}"
            print(line)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
