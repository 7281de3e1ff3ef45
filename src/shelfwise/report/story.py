"""An answer in words and tables, as both the terminal and the page tell it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Listing:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1  # the rest are numbers, and align right


@dataclass(frozen=True)
class Story:
    question: str
    headline: str
    sentences: Sequence[str]
    chart: Callable[[], Any]  # an Altair chart, made only for a page: Altair is slow to import
    listings: Sequence[Listing] = field(default_factory=list)
