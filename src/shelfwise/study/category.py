"""One category's run, as a worker does it: rows in, and the contents of its files out."""

import threading
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

from shelfwise.errors import InputError
from shelfwise.report.index import Entry, entry_of
from shelfwise.study.folder import folder_contents
from shelfwise.study.run import run
from shelfwise.study.study import Study

# A fit has threads of its own, and its clock of CPU time is the whole process's.
_one_at_a_time = threading.Lock()


@dataclass(frozen=True)
class Job:
    study: Study
    notes: tuple[str, ...]
    wants_files: bool
    wants_fit: bool
    release: str = field(default_factory=lambda: version("shelfwise"))


@dataclass(frozen=True)
class Outcome:
    entry: Entry
    result: str  # JSON
    files: dict[str, bytes] = field(default_factory=dict)
    fit: Any = None


def run_category(job: Job) -> Outcome:
    if (own := version("shelfwise")) != job.release:
        raise InputError(
            f"A worker has shelfwise {own}, and this machine has {job.release}. Install the same "
            "version on both."
        )
    import dask  # an extra

    # On a worker, xarray would otherwise ask the cluster for a lock on a file that is in memory.
    with _one_at_a_time, dask.config.set(scheduler="synchronous"):
        answer = run(job.study).noting(*job.notes)
        files = folder_contents(answer) if job.wants_files else {}
        result = files["result.json"].decode() if files else answer.to_json()
        return Outcome(entry_of(answer), result, files, answer.fit if job.wants_fit else None)
