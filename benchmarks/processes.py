"""Run a command to its end, and see what it took."""

import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from typing import NamedTuple

import psutil

_POLL_SECONDS = 0.02


class CommandError(Exception):
    """Its message is the last line that the command wrote to standard error."""


class Finished(NamedTuple):
    seconds: float
    megabytes: float  # the most that was seen, which may miss a brief peak
    output: str


def run(command: list, timeout: float, environment: dict | None = None) -> Finished:
    peak = 0

    def watch(process: psutil.Popen) -> None:
        nonlocal peak
        with suppress(psutil.Error):
            while process.returncode is None:
                peak = max(peak, process.memory_info().rss)
                if time.perf_counter() - start > timeout:
                    for one in [*process.children(recursive=True), process]:
                        one.kill()
                time.sleep(_POLL_SECONDS)

    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = psutil.Popen(
            list(map(str, command)),
            stdout=output,
            stderr=subprocess.PIPE,
            text=True,
            env=environment,
        )
        threading.Thread(target=watch, args=[process], daemon=True).start()
        _, errors = process.communicate()
        seconds = time.perf_counter() - start
        if seconds > timeout:
            raise CommandError(f"stopped after {timeout:.0f} s")
        if process.returncode:
            lines = [line for line in errors.splitlines() if line and line != "Execution halted"]
            raise CommandError(lines[-1] if lines else f"exit status {process.returncode}")
        output.seek(0)
        return Finished(seconds, peak / 2**20, output.read())
