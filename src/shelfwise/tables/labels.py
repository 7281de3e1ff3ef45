"""Labels that differ only in letter case or stray spaces are one label."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

import polars as pl

Text = TypeVar("Text", pl.Series, pl.Expr)


def lower(text: Text) -> Text:
    """Text without its letter case."""
    return text.str.normalize("NFC").str.to_lowercase().str.replace_many({"ß": "ss", "ς": "σ"})  # noqa: RUF001


def single_spaced(text: Text) -> Text:
    """Text with one plain space between its words, and none around them."""
    return text.str.replace_all("[\\s\u200b\ufeff]+", " ").str.strip_chars()


def fold(text: pl.Series | Iterable[str]) -> pl.Series:
    """What is left of labels or column names when case and stray spaces are ignored."""
    series = text if isinstance(text, pl.Series) else pl.Series(list(text), dtype=pl.String)
    return pl.select(lower(single_spaced(pl.lit(series)))).to_series()


def stripped(text: Text) -> Text:
    """Text without the spaces around it, and null where nothing is left."""
    return text.str.strip_chars().replace("", None)


def respellings(typed: pl.Series) -> dict[str, str]:
    """Each label that is not in its commonest spelling, with that spelling."""
    distinct = typed.unique().drop_nulls()
    if (tidy := single_spaced(distinct)).equals(distinct) and lower(tidy).is_unique().all():
        return {}
    spellings = typed.drop_nulls().alias("typed").value_counts()
    spellings = spellings.with_columns(tidy=single_spaced(pl.col("typed")))
    changes = (
        spellings.with_columns(pl.col("count").sum().over("tidy"))
        # Ties go by the alphabet, so that the order of the rows does not matter.
        .sort("count", "tidy", descending=[True, False])
        .select("typed", pl.col("tidy").first().over(lower(pl.col("tidy"))))
        .filter(pl.col("typed") != pl.col("tidy"))
    )
    return dict(changes.iter_rows())


def merges(typed: pl.Series, changes: dict[str, str]) -> dict[str, list[str]]:
    """The labels that `changes` makes out of several spellings, with those spellings."""
    groups: dict[str, list[str]] = {}
    for spelling in typed.drop_nulls().unique().sort():
        groups.setdefault(changes.get(spelling, spelling), []).append(spelling)
    return {label: spellings for label, spellings in groups.items() if len(spellings) > 1}


def match_labels(values: pl.Series, known: Sequence[str], exact: bool) -> pl.Series:
    """Respell values as the known labels from which they differ only in case or spaces."""
    if exact:
        return values
    spelling = dict(zip(fold(known), known, strict=True))
    unknown = list(set(values.drop_nulls().unique()) - set(known))
    changes = {
        value: spelling[key]
        for value, key in zip(unknown, fold(unknown), strict=True)
        if key in spelling
    }
    return values.replace(changes) if changes else values
