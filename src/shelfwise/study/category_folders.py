"""Each category's folder, and the record by which a rerun knows that it is up to date."""

import hashlib
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import pydantic_core

from shelfwise.report.index import Entry
from shelfwise.study.category import Job, Outcome
from shelfwise.study.folder import check_folder, remove_contents, replace_contents
from shelfwise.tables.extract import Extract

_RECORD = ".category"
_LONGEST_STEM = 40  # characters, of up to four bytes each
# Devices on Windows, and the form of the names that are made up here.
_RESERVED = re.compile(r"con|prn|aux|nul|(com|lpt)\w|.*-[0-9a-f]{12}", re.IGNORECASE)


def folder_names(categories: Collection[str]) -> dict[str, str]:
    """Safe on any system, and distinct even where a disk ignores letter case and accents' forms."""

    def stem(name: str) -> str:
        words = re.findall(r"\w+", unicodedata.normalize("NFKC", name))
        return "-".join(words)[:_LONGEST_STEM].rstrip("-")

    stems = {name: stem(name) for name in categories}
    uses = Counter(one.casefold() for name, one in stems.items() if one == name)
    return {
        name: one
        if one == name and uses[one.casefold()] == 1 and not _RESERVED.fullmatch(one)
        else f"{one or 'category'}-{_digest(name.encode())[:12]}"
        for name, one in stems.items()
    }


def fingerprint(job: Job) -> str:
    """Of all that a result depends on: the rows, the side files' rows, the options and the code."""

    def plain(value: Any) -> Any:
        return value.digest() if isinstance(value, Extract) else value

    study = job.study
    given = {"data": study.data, **study.options, **dict(study.question)}
    inputs = {name: plain(value) for name, value in sorted(given.items())}
    return _digest(pydantic_core.to_json([_code(), study.analysis, inputs, job.notes]))


@cache
def _code() -> str:
    """The version number would miss a change in a clone."""
    sources = sorted(Path(__file__).parent.parent.rglob("*"))
    kept = (path for path in sources if path.suffix in (".py", ".html", ".css", ".js"))
    return _digest(b"".join(path.read_bytes() for path in kept))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class CategoryFolders:
    def __init__(self, out: Path, categories: Collection[str], inputs: Sequence[Path]) -> None:
        self.names, self._out, self._inputs = folder_names(categories), out, inputs
        for name in self.names.values():
            check_folder(out / name, inputs)

    def finished(self, category: str, wanted: str) -> Outcome | None:
        """What an earlier run left, if it has this fingerprint and no file has changed since."""
        folder = self._out / self.names[category]
        try:
            record = json.loads((folder / _RECORD).read_bytes())
            if record["fingerprint"] == wanted and all(
                _digest((folder / name).read_bytes()) == digest
                for name, digest in record["files"].items()
            ):
                return Outcome(
                    Entry(**record["entry"]), (folder / "result.json").read_text("utf-8")
                )
        except (OSError, ValueError, KeyError, TypeError):
            pass
        return None

    def write(self, category: str, outcome: Outcome, fingerprint: str) -> None:
        record = {
            "fingerprint": fingerprint,
            "files": {name: _digest(content) for name, content in outcome.files.items()},
            "entry": asdict(outcome.entry),
        }
        contents = outcome.files | {_RECORD: json.dumps(record).encode()}
        replace_contents(self._out / self.names[category], contents, self._inputs)

    def keep_only(self, categories: Collection[str]) -> None:
        """An earlier result must not pass for that of a category that has failed or gone."""
        kept = [self._out / self.names[category] for category in categories]
        # By identity, since a disk may ignore the letter case in which a folder was first named.
        identities = {folder.stat().st_ino for folder in kept}
        for folder in [record.parent for record in self._out.glob(f"*/{_RECORD}")]:
            if not folder.is_symlink() and folder.stat().st_ino not in identities:
                remove_contents(folder, self._inputs)
