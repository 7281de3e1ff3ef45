"""Labels that differ only in letter case or stray spaces are one label."""

import unicodedata
from collections.abc import Sequence

import polars as pl


def fold(text: str) -> str:
    """What is left of a label or a column name when case and stray spaces are ignored."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def match_labels(values: pl.Series, known: Sequence[str], exact: bool) -> pl.Series:
    """Respell values as the known labels from which they differ only in case or spaces."""
    if exact:
        return values
    spelling = {fold(label): label for label in known}
    unknown = set(values.drop_nulls().unique()) - set(known)
    changes = {value: spelling[fold(value)] for value in unknown if fold(value) in spelling}
    return values.replace(changes) if changes else values
