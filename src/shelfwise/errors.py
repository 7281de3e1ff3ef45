"""The one error that users are meant to see."""

import difflib
import re
from collections.abc import Iterable


class InputError(ValueError):
    """The data or options cannot be used. The message names the cause and the remedy."""


def nearest_match(wanted: str, known: Iterable[str]) -> str:
    """A hint to append to a message, or nothing if no known name is close."""
    spelling = {name.casefold(): name for name in known}
    close = difflib.get_close_matches(wanted.casefold(), spelling, n=1)
    return f" Did you mean {spelling[close[0]]!r}?" if close else ""


def printable(text: str) -> str:
    """With control characters spelt out, so that a cell's text cannot command a terminal."""
    return re.sub(
        r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]",
        lambda found: repr(found[0])[1:-1],
        text,
    )
