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
KEPT_DRAWS = 250  # of each effect, a chain
FEWEST_KEPT_DRAWS = 50
_KEPT_VALUES = 64_000_000  # in all, between those two bounds
MOST_DRAWS = 20_000  # a chain, before giving up on convergence
_FIRST_LESSON = 100  # draws a chain
_SLICE_SECONDS = 0.1  # between looks at Ctrl-C and the progress bar


class Batch(NamedTuple):
    parameters: Floats  # draw, population parameter
    effects: Floats  # draw, effect; float32
    divergences: int = 0
    energy: Floats | None = None  # draw: the Hamiltonian, where one moves the whole state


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
    energy: Floats | None = None  # chain, draw


def kept_a_chain(effects: int) -> int:
    """How many draws of each effect a chain keeps: memory must not grow as draws × items."""
    return min(max(_KEPT_VALUES // (CHAINS * max(effects, 1)), FEWEST_KEPT_DRAWS), KEPT_DRAWS)


def kept_bytes(effects: int) -> int:
    """The memory that the kept draws of all chains take."""
    return np.dtype(np.float32).itemsize * CHAINS * kept_a_chain(effects) * effects


def usable_cores() -> int:
    """Fewer than the machine has, under `taskset` or a batch scheduler."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _spaced(count: int, among: int) -> Ints:
    return np.arange(count) * among // max(count, 1)


class _Trace:
    """Every draw of a chain's parameters, and about evenly spaced draws of its effects."""

    def __init__(self, effects: Floats) -> None:
        self.parameters: list[Floats] = []
        self.energy: list[Floats] = []
        self.kept: Ints = np.empty(0, int)  # the draw that each row of the effects holds or awaits
        self.length, self.divergences = 0, 0
        self._effects = effects

    def make_room(self, draws: int) -> None:
        """Plan for `draws` in all. The draws kept so far are thinned, in place, to their share."""
        rows = min(len(self._effects), draws)
        count = min(rows * self.length // draws, len(self.kept))
        nearest = np.searchsorted((self.kept[1:] + self.kept[:-1]) / 2, _spaced(count, self.length))
        skipped = np.maximum.accumulate(nearest - np.arange(count))  # so that none is taken twice
        staying = np.arange(count) + np.minimum(skipped, len(self.kept) - count)
        for row, source in enumerate(staying):
            self._effects[row] = self._effects[source]
        coming = self.length + _spaced(rows - len(staying), draws - self.length)
        self.kept = np.concatenate([self.kept[staying], coming])

    def add(self, batch: Batch) -> None:
        self.parameters.append(batch.parameters)
        if batch.energy is not None:
            self.energy.append(batch.energy)
        self.divergences += batch.divergences
        start, self.length = self.length, self.length + len(batch.parameters)
        for row in range(*np.searchsorted(self.kept, [start, self.length])):
            self._effects[row] = batch.effects[self.kept[row] - start]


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

    def sample(
        self,
        chains: Sequence[Chain],
        draws: int,
        watched: Floats | None = None,
        learn: Callable[[], None] | None = None,
    ) -> Samples:
        """Take at least `draws` from each chain, and more until all converge or reach the cap.

        Given weights `watched` (parameter, sum), it is those sums that must converge.
        `learn` may retune the chains. It is called each time that their length has doubled.
        """
        first = list(self._pool.map(lambda chain: chain.advance(1), chains))
        width, kind = first[0].effects.shape[1], first[0].effects.dtype
        effects = np.empty((len(chains), kept_a_chain(width), width), kind)
        traces = [_Trace(rows) for rows in effects]
        for trace, batch in zip(traces, first, strict=True):
            trace.make_room(draws)
            trace.add(batch)

        def recorder(chain: Chain, trace: _Trace) -> Callable[[int], None]:
            return lambda count: trace.add(chain.advance(count))

        steps = [recorder(chain, trace) for chain, trace in zip(chains, traces, strict=True)]
        lesson = _FIRST_LESSON
        while True:
            while learn and lesson < draws:
                self._run("Sampling", steps, lesson - traces[0].length)
                learn()
                lesson *= 2
            self._run("Sampling", steps, draws - traces[0].length)
            parameters = np.stack([np.concatenate(trace.parameters) for trace in traces])
            convergence = assess(parameters if watched is None else parameters @ watched)
            if convergence.converged or draws >= MOST_DRAWS:
                break
            growth = np.clip(1.2 * MIN_ESS / max(convergence.least_ess, 1), 1.25, 1.6)
            draws = min(math.ceil(draws * growth), MOST_DRAWS)
            for trace in traces:
                trace.make_room(draws)

        kept = traces[0].kept
        energy = [np.concatenate(trace.energy) for trace in traces if trace.energy]
        return Samples(
            parameters=parameters,
            effects=np.ascontiguousarray(effects[:, : len(kept)]),
            kept=kept,
            convergence=convergence,
            divergences=sum(trace.divergences for trace in traces),
            cpu_seconds=cpu_seconds() - self._start,
            energy=np.stack(energy) if energy else None,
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
        ThreadPoolExecutor(min(CHAINS, usable_cores())) as pool,
    ):
        yield Runner(seed, pool, progress)
