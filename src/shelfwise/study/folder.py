"""The output folder. A run replaces what an earlier run wrote there, and nothing else."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path

import polars as pl

from shelfwise.errors import InputError
from shelfwise.files import write_together
from shelfwise.posterior.answer import Answer
from shelfwise.report.page import render_page

_LISTING = ".shelfwise"  # the names of the files that are ours to replace
_ALWAYS = ("report.html", "result.json", "fit.nc", "study.toml", "parameters.csv")


def _earlier(folder: Path) -> set[str]:
    listing = folder / _LISTING
    names = listing.read_text("utf-8", "replace").splitlines() if listing.is_file() else []
    return {name for name in names if Path(name).name == name and (folder / name).is_file()}


def _is_input(path: Path, inputs: Sequence[Path]) -> bool:
    return any(source.exists() and path.samefile(source) for source in inputs)


def check_folder(folder: Path, inputs: Sequence[Path], names: Iterable[str] = _ALWAYS) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --out a folder.")
    earlier = _earlier(folder)
    for path in filter(Path.exists, (folder / name for name in names)):
        if _is_input(path, inputs):
            raise InputError(f"Writing {path} would overwrite an input. Give --out another folder.")
        if path.name not in earlier:
            raise InputError(
                f"{path} is not from an earlier run, so it will not be overwritten. "
                "Move it, or give --out another folder."
            )


def write_folder(
    answer: Answer,
    folder: str | PathLike[str],
    inputs: Sequence[Path] = (),
    study: str | None = None,
) -> None:
    """Write the report, the JSON, the tables and the fit, as `--out` does."""
    contents = folder_contents(answer) | ({} if study is None else {"study.toml": study.encode()})
    replace_contents(Path(folder), contents, inputs)


def folder_contents(answer: Answer) -> dict[str, bytes]:
    from shelfwise.posterior.storage import to_bytes  # xarray is slow to import

    return {
        "report.html": render_page(answer).encode(),
        "result.json": answer.to_json().encode(),
        "fit.nc": to_bytes(answer.fit),
        **{f"{name}.csv": to_csv(table) for name, table in answer.tables().items()},
    }


def replace_contents(folder: Path, contents: Mapping[str, bytes], inputs: Sequence[Path]) -> None:
    """Put these files in the place of all that an earlier run wrote."""
    check_folder(folder, inputs, contents)
    earlier = _earlier(folder)
    listing = "\n".join(sorted({*contents, *earlier})).encode()
    write_together(folder, {_LISTING: listing, **contents})
    for stale in (folder / name for name in earlier - set(contents)):
        if not _is_input(stale, inputs):
            stale.unlink()
    if earlier - set(contents):
        write_together(folder, {_LISTING: "\n".join(sorted(contents)).encode()})


def remove_contents(folder: Path, inputs: Sequence[Path]) -> None:
    """Remove what an earlier run wrote, and the folder too if that leaves it empty."""
    replace_contents(folder, {}, inputs)
    (folder / _LISTING).unlink()
    if not any(folder.iterdir()):
        folder.rmdir()


def to_csv(table: pl.DataFrame) -> bytes:
    """Safe to open in a spreadsheet, which would run a leading = and garble unmarked UTF-8."""
    text = table.with_columns(
        pl.col(pl.String).str.replace(r"^(\s*[=+\-@]|[\t\r])", "'$1")
    ).write_csv()
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")
