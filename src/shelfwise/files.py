"""Write files so that a crash or a full disk leaves the earlier ones whole."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

from shelfwise.errors import InputError


def write_together(folder: Path, contents: Mapping[str, bytes]) -> None:
    """Nothing is replaced until every file is safely on the disk."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".shelfwise-", dir=folder) as staging:
            for name, content in contents.items():
                with Path(staging, name).open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
            for name in contents:
                Path(staging, name).replace(folder / name)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from error


def write_atomically(path: Path, content: bytes) -> None:
    write_together(path.parent, {path.name: content})
