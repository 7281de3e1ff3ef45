"""Effective draws per CPU second, time to an answer and memory, beside nutpie, bayesm and lme4.

    SHELFWISE_DATA=FOLDER python benchmarks/samplers.py [CASE ...]

Each run is a fresh process on one core, and cases run side by side on the cores. A peer stops once
its ESS reaches 100, or at its cap. Rows are printed and appended to a file as they become known,
and the tables follow at the end. bayesm and lme4 need `Rscript` on PATH.

The exit status is 1 if a run fails, posteriors disagree, or the ratio to a tuned model is under 10.
"""

import argparse
import json
import math
import os
import queue
import shutil
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import commands
import processes
from cases import CASES
from runs import Run, comparable, disagreement

GOAL = 10  # times the tuned model
LABELS = {
    "tuned": "PyMC, tuned",
    "published": "PyMC, as published",
    "nutpie": "PyMC, non-centred",
    "bayesm": "bayesm",
}
HEADER = (
    "| Case | Sampler | CPU s | Least ESS | ESS / CPU s | shelfwise is | On tail ESS "
    "| Cold s | Warm s | Peak MB | Largest gaps |\n|---|---|--:|--:|--:|--:|--:|--:|--:|--:|---|"
)
KEY = """
Cold and warm are wall seconds on one core from launch to a converged answer, with and without
compilation. A peer's are what its pace needs for an ESS of 400. A peer under an ESS of 100 was
stopped at its cap: its speed and the ratio are bounds, taken as if it had just reached 100.
The gaps are between the posteriors: in means (Monte Carlo errors) and in sds."""
_REPEAT_SECONDS = 20  # of sampling, within which shelfwise runs again, for up to three seeds
_OUR_TIMEOUT = 600
_COMPILE_TIMEOUT = 180


def _figure(value: float) -> str:
    if not math.isfinite(value):
        return "–"
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 1 else f"{value:.2f}"


def _row(name: str, label: str, run: Run, ours: Run | None = None, gaps: str = "") -> str:
    speed, ratios = _figure(run.speed()), ["", ""]
    if ours is not None and ours.reached:
        ratios = [f"{_figure(ours.speed(kind) / run.speed(kind))}×" for kind in ("bulk", "tail")]
    if not run.reached:
        speed, ratios = f"< {speed}", [ratios[0] and f"> {ratios[0]}", ""]
    cells = [name, label, _figure(run.cpu), f"{run.ess():,.0f}", speed, *ratios]
    cells += [*map(_figure, (run.cold, run.warm, run.megabytes)), run.note or gaps]
    return f"| {' | '.join(cells)} |"


class Benchmark:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.failures = options, []
        self.rows: dict[str, list[str]] = {name: [] for name in options.cases}
        self._deadline = time.monotonic() + 60 * options.minutes
        self._writing, self._cores = threading.Lock(), queue.SimpleQueue()
        cores = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else [0]
        for core in sorted(cores)[: options.jobs]:
            self._cores.put(core)
        self.jobs = self._cores.qsize()

    def say(self, text: str, case: str | None = None) -> None:
        with self._writing, self.options.out.open("a", encoding="utf-8") as file:
            print(text, flush=True)
            print(text, file=file)
            if case:
                self.rows[case].append(text)

    def _missing(self, name: str, label: str, reason: str) -> None:
        self.say(f"| {name} | {label} {'| ' * 8}| {reason.replace('|', '/')[:200]} |", name)

    def _measure(
        self, name: str, sampler: str, folder: str, core: int, seed: int, cap=0.0, flags=()
    ) -> Run:
        one_thread = ("OMP_NUM", "OPENBLAS_NUM", "NUMBA_NUM", "POLARS_MAX")
        environment = os.environ | {f"{library}_THREADS": "1" for library in one_thread}
        if not self.options.keep_caches:
            environment["NUMBA_CACHE_DIR"] = str(Path(folder, sampler))
            environment["PYTENSOR_FLAGS"] = f"base_compiledir={Path(folder, sampler)}"
        script = Path(__file__).with_name("measure.py")
        command = [sys.executable, script, name, sampler, folder, "--seed", seed, "--core", core]
        timeout = _OUR_TIMEOUT if sampler == "shelfwise" else 3 * cap + _COMPILE_TIMEOUT
        processes.run(
            [*command, *flags, "--cap", cap, "--started", time.time()], timeout, environment
        )
        return Run(**json.loads(Path(folder, "run.json").read_text()))

    def _ours(self, name: str, folder: str, core: int) -> Run:
        """The run of median speed, with the first one's cold time."""
        runs = [self._measure(name, "shelfwise", folder, core, 1)]
        while len(runs) < self.options.seeds and sum(run.cpu for run in runs) < _REPEAT_SECONDS:
            runs.append(self._measure(name, "shelfwise", folder, core, len(runs) + 1))
        middle = sorted(runs, key=Run.speed)[(len(runs) - 1) // 2]
        if warm := sorted(run.cold for run in runs[1:]):
            middle.warm, middle.megabytes = warm[-1], max(run.megabytes for run in runs[1:])
        else:
            middle.note = middle.note or "one run; warm is cold less compilation"
        middle.cold = math.nan if self.options.keep_caches else runs[0].cold
        if any(run.note == "not converged" for run in runs):
            self.failures.append(f"{name}: shelfwise did not converge")
        return middle

    def _peer(self, name: str, peer: str, ours: Run, folder: str, core: int) -> None:
        run = self._measure(name, peer, folder, core, 2, self.options.cap)
        gaps = "another model" if peer == "bayesm" else "too few draws to compare"
        if peer != "bayesm" and ours.reached and comparable(run):
            means, sds, faults = disagreement(ours, run)
            gaps = f"{means:.1f} errors, {sds:.0%}"
            if faults:  # at its default step nutpie can diverge, and so cut a tail short
                careful = self._measure(
                    name, peer, folder, core, 3, self.options.cap, ["--careful"]
                )
                if comparable(careful):
                    means, sds, faults = disagreement(ours, careful)
                    gaps += f"; with short steps {means:.1f} errors, {sds:.0%}"
            self.failures += [f"{name}: {fault} disagrees with {LABELS[peer]}" for fault in faults]
        self.say(_row(name, LABELS[peer], run, ours, gaps), name)
        if peer == "tuned" and run.reached and ours.speed() < GOAL * run.speed():
            self.failures.append(f"{name}: the ratio is under {GOAL}×")

    def run_case(self, name: str) -> None:
        core, ours = self._cores.get(), None
        peers = [peer for peer in CASES[name].peers if peer in self.options.peers]
        with tempfile.TemporaryDirectory() as folder:
            for sampler in ["shelfwise", *peers]:
                label = LABELS.get(sampler, sampler)
                try:
                    if time.monotonic() > self._deadline:
                        self._missing(name, label, "skipped: out of time")
                    elif sampler == "shelfwise":
                        ours = self._ours(name, folder, core)
                        self.say(_row(name, label, ours), name)
                    elif sampler == "bayesm" and not shutil.which("Rscript"):
                        self._missing(name, label, "skipped: Rscript is not on PATH")
                    elif ours is not None:
                        self._peer(name, sampler, ours, folder, core)
                except Exception as error:  # one failure must not cost the other runs
                    self._missing(name, label, f"failed: {error}")
                    self.failures.append(f"{name}, {label}: {error}")
        self._cores.put(core)


def _options() -> argparse.Namespace:
    everything = ["lme4", *CASES]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("cases", nargs="*", metavar="CASE", default=everything, help=", ".join(everything))
    add("--peers", nargs="*", choices=LABELS, default=list(LABELS), help="none, if left empty")
    add("--cap", type=float, default=900, help="CPU seconds after which a peer is stopped")
    add("--seeds", type=int, default=3, help="the most runs of shelfwise on a case")
    add("--jobs", type=int, default=2, help="cases at once, each on its own core")
    add("--minutes", type=float, default=math.inf, help="start no run after this long")
    add("--keep-caches", action="store_true", help="compile less, and give no true cold times")
    add("--out", type=Path, default=Path("bench.md"), help="the file to append to")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(everything):
        parser.error(f"There is no case {', '.join(sorted(unknown))}.")
    return options


def main() -> int:
    options = _options()
    benchmark = Benchmark(options)
    benchmark.say(f"\n# Benchmark of {time.strftime('%Y-%m-%d %H:%M')}\n")
    if "lme4" in options.cases:  # first and alone, since a whole command may use every core
        benchmark.failures += commands.compare(benchmark.say)
    if names := [name for name in options.cases if name in CASES]:
        benchmark.say(f"\n## As they finish\n\n{HEADER}")
        pool = ThreadPoolExecutor(benchmark.jobs)
        try:
            list(pool.map(benchmark.run_case, names))
        finally:
            pool.shutdown(cancel_futures=True)
        rows = [row for name in names for row in benchmark.rows[name]]
        benchmark.say("\n".join(["\n## In order\n", HEADER, *rows, KEY]))
    benchmark.say("\n" + ("\n".join(benchmark.failures) or "Nothing failed or disagreed."))
    return bool(benchmark.failures)


if __name__ == "__main__":
    sys.exit(main())
