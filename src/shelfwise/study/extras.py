"""Libraries that only some commands need."""

from collections.abc import Iterator
from contextlib import contextmanager

from shelfwise.errors import InputError


@contextmanager
def needing_extra(extra: str, purpose: str) -> Iterator[None]:
    """Around the imports of an extra's libraries."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"{purpose} needs {error.name}, from the {extra!r} extra. "
            f"Install it with: pip install 'shelfwise[{extra}]'"
        ) from None
