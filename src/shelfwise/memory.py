"""Refuse a job that this machine cannot hold, before it starts."""

import psutil

from shelfwise.errors import InputError


def require_memory(estimate: float, remedy: str) -> None:
    if estimate > (total := psutil.virtual_memory().total):
        raise InputError(
            f"This fit would need about {estimate / 1e9:,.1f} GB of memory, and the machine has "
            f"{total / 1e9:,.1f} GB. {remedy}"
        )
