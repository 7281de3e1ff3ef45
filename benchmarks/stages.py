"""CPU seconds of each stage of a whole command, beside the sampling.

    python benchmarks/stages.py [--json] price sets.csv --price RRP ... [--out DIR]

Takes any shelfwise command. A stage is the first in STAGES that the main thread is inside.
"""

import contextlib
import json
import os
import resource
import sys
import threading
import time
from collections import Counter

import psutil

STAGES = {
    "start-up": ["importlib._bootstrap", "numba/core/dispatcher", "numba/core/caching"],
    "diagnostics": ["sampling/convergence"],
    "sampling": ["latent/sampler", "choice/sampler"],
    "leave-one-out": ["price/valuation", "ratings/leave_one_out"],
    "reading": ["shelfwise/tables/"],
    "saving": ["posterior/storage"],
    "reporting": ["shelfwise/report/", "posterior/answer", "study/folder"],
    "set-up": ["regression/design", "regression/estimation", "regression/defaults", "choice/panel"],
    "answers": ["shelfwise/"],
}


def stage_of(frame) -> str:
    files = []
    while frame is not None:
        files, frame = [*files, frame.f_code.co_filename], frame.f_back
    inside = " ".join(files)
    found = (stage for stage, marks in STAGES.items() if any(mark in inside for mark in marks))
    return next(found, "start-up")


def measure(arguments: list[str]) -> dict:
    """The exit status, and by stage its CPU seconds and the most memory held in it."""
    seconds, megabytes, done = Counter({"start-up": time.process_time()}), {}, threading.Event()
    wall = Counter()
    main, process = threading.get_ident(), psutil.Process()

    def watch() -> None:
        last, clock = time.process_time() - time.thread_time(), time.perf_counter()
        while not done.wait(0.01):
            stage, now = stage_of(sys._current_frames()[main]), time.process_time()
            now -= time.thread_time()
            seconds[stage], last = seconds[stage] + now - last, now
            wall[stage], clock = wall[stage] + time.perf_counter() - clock, time.perf_counter()
            megabytes[stage] = max(megabytes.get(stage, 0), process.memory_info().rss / 1e6)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        from shelfwise.cli.main import main as command

        with open(os.devnull, "w") as nowhere, contextlib.redirect_stdout(nowhere):  # noqa: PTH123
            sys.argv[1:] = arguments
            command()
    except SystemExit as ended:
        status = ended.code
    finally:
        done.set()
        watcher.join()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    memory = {"megabytes": megabytes, "peak": peak}
    return {"status": status, "cpu": seconds, "sampling_wall": wall["sampling"], **memory}


if __name__ == "__main__":
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.argv[1] == "--json":
        print(json.dumps(measure(sys.argv[2:])))
        sys.exit()
    result = measure(sys.argv[1:])
    for stage, spent in result["cpu"].most_common():
        print(f"{stage:14} {spent:7.2f} s {result['megabytes'].get(stage, 0):7,.0f} MB")
    print(f"Exit status {result['status']}; peak memory {result['peak']:,.0f} MB.")
