"""Run four chains on threads until they converge."""

import math
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from threadpoolctl import ThreadpoolController

from shelfwise.arrays import Floats, Ints
from shelfwise.sampling.compiled import cpu_seconds
from shelfwise.sampling.convergence import MIN_ESS, Convergence, assess

CHAINS = 4
KEPT_DRAWS = 250  # of each effect, a chain: memory must not grow as draws × items
MOST_DRAWS = 20_000  # a chain, before giving up on convergence
_SLICE_SECONDS = 0.1  # between looks at Ctrl-C and the progress bar


class Batch(NamedTuple):
    parameters: Floats  # draw, population parameter
    effects: Floats  # draw, effect; float32
    divergences: int = 0


class Chain(Protocol):
    def advance(self, count: int) -> Batch:
        """Take `count` draws. They must not depend on how a run is cut into calls."""


@dataclass(frozen=True)
class Samples:
    parameters: Floats  # chain, draw, population parameter
    effects: Floats  # chain, kept draw, effect
    kept: Ints  # the draw that each kept draw is
    convergence: Convergence
    divergences: int
    cpu_seconds: float


class _Trace:
    """Every draw of a chain's parameters, and evenly spaced draws of its effects."""

    def __init__(self) -> None:
        self.parameters: list[Floats] = []
        self.effects: list[Floats] = []
        self.length, self.stride, self.divergences = 0, 1, 0

    def add(self, batch: Batch) -> None:
        self.parameters.append(batch.parameters)
        self.divergences += batch.divergences
        for effects in batch.effects:
            if self.length % self.stride == 0:
                self.effects.append(effects.copy())
            self.length += 1
            if len(self.effects) == 2 * KEPT_DRAWS:
                self.effects, self.stride = self.effects[::2], 2 * self.stride


class Runner:
    """The threads, random streams, progress bar and clock of one fit. See `running`."""

    def __init__(self, seed: int, pool: ThreadPoolExecutor, progress: Progress) -> None:
        self.generators = np.random.default_rng(seed).spawn(CHAINS)
        self._pool, self._progress = pool, progress
        self._task = progress.add_task("Setting up", total=None)
        self._stopped = threading.Event()
        self._start = cpu_seconds()

    def warm_up(self, steps: Sequence[Callable[[int], object]], count: int) -> None:
        """Call each chain's `step(iterations)`, in slices that add up to `count`."""
        self._run("Warming up", steps, count)

    def sample(self, chains: Sequence[Chain], draws: int) -> Samples:
        """Take at least `draws` from each chain, and more until all converge or reach the cap."""
        traces = [_Trace() for _ in chains]

        def recorder(chain: Chain, trace: _Trace) -> Callable[[int], None]:
            return lambda count: trace.add(chain.advance(count))

        steps = [recorder(chain, trace) for chain, trace in zip(chains, traces, strict=True)]
        while True:
            self._run("Sampling", steps, draws - traces[0].length)
            parameters = np.stack([np.concatenate(trace.parameters) for trace in traces])
            convergence = assess(parameters)
            if convergence.converged or draws >= MOST_DRAWS:
                break
            growth = np.clip(1.2 * MIN_ESS / max(convergence.least_ess, 1), 1.25, 3)
            draws = min(math.ceil(draws * growth), MOST_DRAWS)

        stored = len(traces[0].effects)
        chosen = np.linspace(0, stored - 1, min(stored, KEPT_DRAWS)).round().astype(int)
        return Samples(
            parameters=parameters,
            effects=np.array([[trace.effects[index] for index in chosen] for trace in traces]),
            kept=chosen * traces[0].stride,
            convergence=convergence,
            divergences=sum(trace.divergences for trace in traces),
            cpu_seconds=cpu_seconds() - self._start,
        )

    def _run(self, label: str, steps: Sequence[Callable[[int], object]], count: int) -> None:
        self._progress.update(self._task, description=label, total=count * len(steps), completed=0)
        try:
            waiting = {self._pool.submit(self._in_slices, step, count) for step in steps}
            while waiting:  # polars' signal handler would leave an endless wait deaf to Ctrl-C
                done, waiting = wait(waiting, _SLICE_SECONDS, FIRST_EXCEPTION)
                for finished in done:
                    finished.result()
        except BaseException:
            self._stopped.set()
            raise

    def _in_slices(self, step: Callable[[int], object], remaining: int) -> None:
        size = 1
        while remaining > 0 and not self._stopped.is_set():
            size = min(size, remaining)
            start = time.perf_counter()
            step(size)
            remaining -= size
            self._progress.advance(self._task, size)
            pace = _SLICE_SECONDS / (time.perf_counter() - start + 1e-6)
            size = max(1, int(size * min(pace, 16)))


@contextmanager
def running(seed: int) -> Iterator[Runner]:
    """Open before a sampler's set-up, which counts in its CPU time."""
    console = Console(stderr=True)
    columns = TextColumn("{task.description}"), BarColumn(), TimeElapsedColumn()
    with (
        # One BLAS thread: the chains use the cores, and sums keep one order on any machine.
        ThreadpoolController().limit(limits=1),
        Progress(
            *columns, console=console, transient=True, disable=not console.is_terminal
        ) as progress,
        ThreadPoolExecutor(min(CHAINS, os.cpu_count() or 1)) as pool,
    ):
        yield Runner(seed, pool, progress)
