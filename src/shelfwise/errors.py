"""The one error that users are meant to see."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """The data or options cannot be used. The message names the cause and the remedy."""


def nearest_match(wanted: str, known: Iterable[str]) -> str:
    """A hint to append to a message, or nothing if no known name is close."""
    spelling = {name.casefold(): name for name in known}
    close = difflib.get_close_matches(wanted.casefold(), spelling, n=1)
    return f" Did you mean {spelling[close[0]]!r}?" if close else ""
