"""Paths, standard input and data frames, each to a grid. A file's content tells its format."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, Union

import polars as pl

from shelfwise.errors import InputError, nearest_match
from shelfwise.tables import limits
from shelfwise.tables.delimited import read_delimited
from shelfwise.tables.extract import Extract
from shelfwise.tables.grid import Grid

if TYPE_CHECKING:
    import pandas

Source: TypeAlias = Union[str, os.PathLike[str], pl.DataFrame, "pandas.DataFrame", Extract]

_FRAME = "the data frame"
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def open_grid(source: Source, sheet: str | None, wanted: Sequence[str]) -> Grid:
    """The header and cells of any source."""
    if isinstance(source, str | os.PathLike):
        name = "standard input" if str(source) == "-" else Path(source).name
        data = _load(name, source)
        if data.startswith(_WORKBOOK_SIGNATURES):
            from shelfwise.tables.workbook import read_workbook

            return read_workbook(name, data, sheet, wanted)
        is_parquet = data.startswith(b"PAR1")
        grid = _from_parquet(name, data) if is_parquet else read_delimited(name, data, wanted)
    elif isinstance(source, pl.DataFrame):
        limits.check_shape(_FRAME, *source.shape)
        grid = _from_polars(_FRAME, source)
    elif "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame):
        limits.check_shape(_FRAME, *source.shape)
        grid = _from_pandas(source)
    else:
        kind = type(source).__name__
        raise InputError(f"The data must be a path, or a polars or pandas DataFrame, not a {kind}.")
    if sheet is not None:
        raise InputError(f"--sheet is for workbooks, and {grid.name} is not one. Leave it out.")
    return grid


def _load(name: str, source: str | os.PathLike[str]) -> bytes:
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path's raises on Excel's ~$ files)
    try:
        if str(source) == "-":
            data = _read_within_limit(name, sys.stdin.buffer)
        elif path.is_file():
            limits.check_size(name, path.stat().st_size, limits.MAX_BYTES)
            data = path.read_bytes()
        else:
            with path.open("rb") as pipe:
                data = _read_within_limit(name, pipe)
        if data.startswith(b"\x1f\x8b"):
            return _read_within_limit(name, gzip.GzipFile(fileobj=io.BytesIO(data)))
    except FileNotFoundError:
        hint = nearest_match(name, (sibling.name for sibling in path.parent.glob("*")))
        raise InputError(f"There is no file {str(source)!r}.{hint}") from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{name} is damaged or cut short. Copy or download it again.") from None
    except OSError as error:
        raise InputError(f"{str(source)!r} cannot be read: {error.strerror}.") from None
    return data


def _read_within_limit(name: str, stream: Any) -> bytes:
    whole = io.BytesIO()
    while block := stream.read(1 << 20):
        whole.write(block)
        limits.check_size(name, whole.tell(), limits.MAX_BYTES)
    return whole.getvalue()


def _from_parquet(name: str, data: bytes) -> Grid:
    try:
        scan = pl.scan_parquet(io.BytesIO(data))
        limits.check_shape(name, scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        frame = scan.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise InputError(f"{name} is a damaged Parquet file. Write it again.") from None
    return _from_polars(name, frame)


def _from_polars(name: str, frame: pl.DataFrame) -> Grid:
    # polars reads a name such as * or ^a$ as a pattern, so the cells go by position.
    cells = pl.DataFrame({str(position): column for position, column in enumerate(frame)})
    return Grid(name, frame.columns, cells)


def _from_pandas(frame: Any) -> Grid:
    """Column by column, since polars' own conversion needs pyarrow and refuses mixed columns."""
    if levels := [level for level in frame.index.names if level not in (None, *frame.columns)]:
        frame = frame.reset_index(levels)
    columns = {}
    for position, (_, column) in enumerate(frame.items()):
        if column.dtype.kind in "iuf":
            exact = column.dtype.kind != "f" and not column.hasnans
            series = pl.Series(column.to_numpy() if exact else column.astype(float).to_numpy())
        elif column.dtype.kind == "M":
            series = pl.Series(column.dt.tz_localize(None).to_numpy("datetime64[us]"))
        else:
            cells = zip(column.tolist(), column.isna().tolist(), strict=True)
            series = pl.Series([None if na else _word(cell) for cell, na in cells], dtype=pl.String)
        columns[str(position)] = series
    return Grid(_FRAME, [_word(label) for label in frame.columns], pl.DataFrame(columns))


def _word(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
