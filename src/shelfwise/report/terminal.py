"""An answer on the terminal. All text goes through `_text`, so none of it is markup."""

import io
import sys
import textwrap

import polars as pl
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from shelfwise.errors import printable
from shelfwise.posterior.answer import Answer
from shelfwise.report import comparison, diagnostics, telling
from shelfwise.report.story import Listing

_LEAST_TEXT = 11  # characters of a column of names
_LONGEST_NOTE = 600  # characters; the JSON and the page have it whole


def standard_output() -> Console:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    return Console(width=None if sys.stdout.isatty() else 100)


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def say(console: Console, text: str, style: str = "") -> None:
    # In a pipe a sentence stays on one line, for grep.
    console.print(_text(text, style), soft_wrap=not console.is_terminal)


def _fits(listing: Listing, width: int) -> bool:
    """Whether there is room for every figure whole, and for a few letters of each name."""
    needed = 0
    for place, column in enumerate(zip(listing.header, *listing.rows, strict=True)):
        longest = max(cell_len(cell) for cell in column)
        needed += 2 + (min(longest, _LEAST_TEXT) if place < listing.text_columns else longest)
    return needed - 2 <= width


def show_listing(console: Console, listing: Listing) -> None:
    console.print()
    say(console, listing.title, "bold")
    if not _fits(listing, console.width):  # a table would cut digits off
        for name, *cells in listing.rows:
            pairs = zip(listing.header[1:], cells, strict=True)
            say(console, f"{name}: " + "; ".join(f"{key} {cell}" for key, cell in pairs if cell))
        return
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for place, heading in enumerate(listing.header):
        is_text = place < listing.text_columns
        table.add_column(
            _text(heading),
            justify="left" if is_text else "right",
            no_wrap=not is_text,
            overflow="fold",
        )
    for row in listing.rows:
        table.add_row(*map(_text, row))
    console.print(table)


def show(answer: Answer) -> None:
    console, story = standard_output(), telling.tell(answer)
    say(console, story.headline, "bold")
    for listing in story.listings:
        show_listing(console, listing)
    console.print()
    for sentence in story.sentences:
        say(console, sentence)
    say(console, diagnostics.rows_sentence(answer.fit))
    say(console, diagnostics.sampling_sentence(answer.fit))
    for warning in answer.warnings:
        say(console, f"Note: {textwrap.shorten(warning, _LONGEST_NOTE)}", "yellow")


def show_comparison(models: pl.DataFrame, scales: pl.DataFrame) -> None:
    console = standard_output()
    say(console, comparison.comparison_sentence(models), "bold")
    show_listing(console, comparison.comparison_listing(models))
    if scales.height:
        show_listing(console, comparison.scales_listing(scales))


def show_heading(heading: str) -> None:
    console = standard_output()
    console.print()
    say(console, f"== {heading} ==", "bold cyan")
