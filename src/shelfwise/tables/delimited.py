"""CSV and its relatives, from bytes to a grid of text."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

import numpy as np
import polars as pl

from shelfwise.arrays import Ints
from shelfwise.errors import InputError
from shelfwise.tables.grid import HEADER_SEARCH_ROWS, Grid, find_header, hinted_names
from shelfwise.tables.limits import check_shape

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_SEPARATORS = ",;\t|"
_ENCODING_SAMPLE = 32_768  # bytes
_DIALECT_SAMPLE = 8_192
_WIDTH_SAMPLE = 1_048_576


def read_delimited(name: str, data: bytes, wanted: Sequence[str]) -> Grid:
    """Every cell as text, under the header that the `wanted` names point to."""
    data = _as_utf8(name, data)
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    # Excel takes the separator from such a line, and does not count it as a row.
    if declared := re.match(rb'"?sep=([,;\t|:~^ ])"?[,;\t]*\n', data, re.IGNORECASE):
        data, separator, escape = data[declared.end() :], declared[1].decode(), None
    else:
        separator, escape = _dialect(data, wanted)
    cells, counts = _split(name, data, separator, escape)
    header, _ = find_header(name, cells, wanted)

    def field_counts() -> Ints:
        return (_count_fields(data, separator, *cells.shape) if counts is None else counts)[
            header + 1 :
        ]

    top = _records(data[:_WIDTH_SAMPLE], separator, escape, strict=False)
    written = len(next(islice(top, header, None), cells.columns))
    names = cells.row(header)[:written]
    return Grid(name, names, cells[header + 1 :], header + 2, separator, None, field_counts)


def _as_utf8(name: str, data: bytes) -> bytes:
    if data.isascii() and b"\0" not in data:
        return data
    import chardet

    # The sample starts at the first byte that could tell encodings apart, however late that is.
    blocks = range(0, len(data), 1024)
    telling = (at for at in blocks if not (part := data[at : at + 1024]).isascii() or 0 in part)
    start = next(telling)
    sample = data[start : start + _ENCODING_SAMPLE + 4]
    found = chardet.detect(sample, include_encodings=_ENCODINGS, max_bytes=_ENCODING_SAMPLE)
    remedy = "Save it as CSV in UTF-8, or as an Excel workbook."
    try:
        text = data.decode(found["encoding"] or "utf-8")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, line {line}: this is not readable as text. {remedy}") from None
    if "\0" in text:
        raise InputError(f"{name} is not a text file. {remedy}")
    return text.replace("\ufeff", "").encode()  # files pasted together keep their marks


def _dialect(data: bytes, wanted: Sequence[str]) -> tuple[str, str | None]:
    """The separator, and the backslash if that is how the file escapes its quotes."""
    sample = data[:_DIALECT_SAMPLE].lstrip(b"\n")
    if len(data) > _DIALECT_SAMPLE:
        sample = sample.rpartition(b"\n")[0] or sample
    text = sample.decode(errors="ignore")
    # Only what separates the header's names can be the separator, however many commas follow.
    hints = hinted_names(wanted)
    lines = text.lower().split("\n")
    hits = [sum(hint in line for hint in hints) for line in lines]
    heading = "".join(line for line, count in zip(lines, hits, strict=True) if count == max(hits))
    candidates = [mark for mark in _SEPARATORS if mark in heading]
    if not candidates and heading.strip('" ') in hints:
        return "\t", None  # a single column
    if len(candidates) == 1 and '\\"' not in text:
        return candidates[0], None
    from clevercsv import Detector  # slow to import

    candidates = candidates or list(_SEPARATORS)
    dialect = Detector().detect(text, delimiters=candidates) if text.strip() else None
    if dialect is None or dialect.delimiter not in candidates:
        return max(candidates, key=text.count), None
    return dialect.delimiter, "\\" if dialect.escapechar == "\\" and '\\"' in text else None


def _records(data: bytes, separator: str, escape: str | None, strict: bool) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", errors="ignore", newline="")
    padded = _is_padded(data, separator)
    return csv.reader(
        lines, delimiter=separator, escapechar=escape, skipinitialspace=padded, strict=strict
    )


def _is_padded(data: bytes, separator: str) -> bool:
    """Whether spaces come between separators and opening quotes, as in: 1, "a, b"."""
    mark = re.escape(separator.encode())
    return bool(re.search(rb'%b +"[^"\n%b]' % (mark, mark), data[:_WIDTH_SAMPLE]))


def _split(
    name: str, data: bytes, separator: str, escape: str | None
) -> tuple[pl.DataFrame, Ints | None]:
    """The cells, and how many each row has if that is known already."""
    check = partial(check_shape, name)
    lines = _count(data, "\n")
    rows: list[list[str]] = []
    try:
        top = _records(data[:_WIDTH_SAMPLE], separator, escape, strict=False)
        for row in islice(top, HEADER_SEARCH_ROWS):
            rows.append(row)
        width = max([1, *map(len, rows)])
        check(lines - 1, width)
        if not escape and not _is_padded(data, separator):
            try:
                schema = {f"column_{position}": pl.String for position in range(width)}
                return pl.read_csv(
                    # polars would unpack text that happens to start as zlib data does.
                    b"\n" + data if data.startswith(b"x") else data,
                    has_header=False,
                    separator=separator,
                    schema=schema,
                    missing_columns="insert",
                    skip_lines=int(data.startswith(b"x")),
                    raise_if_empty=False,
                ), None
            except pl.exceptions.PolarsError:
                pass  # polars refuses inch marks (12" pizza) and long rows, and names no row
        rows = []
        for row in _records(data, separator, escape, strict=True):
            rows.append(row)
    except csv.Error:
        raise InputError(
            f"{name}, row {len(rows) + 1}: a cell opens with a quotation mark and does not end"
            ' with one, or is far too long. Close the quote, and write a quote inside it as "".'
        ) from None
    counts = np.array([len(row) for row in rows])
    width = int(counts.max(initial=1))
    check(len(rows) - 1, width)
    columns = {
        f"column_{at}": [r[at] if at < len(r) else None for r in rows] for at in range(width)
    }
    return pl.DataFrame(columns, dict.fromkeys(columns, pl.String)), counts


def _count(data: bytes, character: str) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character)))


def _count_fields(data: bytes, separator: str, rows: int, width: int) -> Ints:
    """The cells written in each row: polars does not tell an absent cell from an empty one."""
    if b'"' not in data and _count(data, separator) == rows * (width - 1):
        return np.full(rows, width)
    others = bytes(set(range(256)) - set(f'{separator}\n"'.encode()))
    marks = np.frombuffer(data.translate(None, others), np.uint8)
    is_quote = marks == ord('"')
    breaks = marks[~(np.logical_xor.accumulate(is_quote) | is_quote)]
    return np.diff(np.flatnonzero(breaks == ord("\n")), prepend=-1, append=len(breaks))
