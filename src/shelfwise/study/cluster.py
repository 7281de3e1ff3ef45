"""Run jobs on Dask: on a cluster that already exists, or on one started here for the purpose."""

import logging
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from multiprocessing import resource_tracker
from time import monotonic
from typing import Any, TypeVar

from shelfwise.errors import InputError
from shelfwise.study.extras import needing_extra

with needing_extra("cluster", "--by"):
    import dask
    import distributed
    from dask.system import CPU_COUNT

Job = TypeVar("Job")
Result = TypeVar("Result")

CONNECT_SECONDS = 10
WORKERLESS_SECONDS = 120  # time enough to restart a worker, or for a cluster to add one
_QUIET_SECONDS = 3  # without a worker, before saying so
_LOOK_SECONDS = 0.5  # between looks at Ctrl-C and the number of workers
_LOST = "The connection to the scheduler was lost."
_THREAD_POOLS = ("POLARS_MAX_THREADS", "RAYON_NUM_THREADS")


class ClusterError(RuntimeError):
    """A job was lost for a reason other than its input."""


class _HastyNanny(distributed.Nanny):
    """Dask would wait five seconds for a fit that nobody wants any more."""

    async def close(self, timeout: float = 1, reason: str = "nanny-close") -> Any:  # type: ignore[override]
        return await super().close(timeout, reason)


class _OwnCores(distributed.WorkerPlugin):
    """A fit starts a thread for each core that it may use, so each worker gets only its share."""

    def __init__(self, workers: int) -> None:
        self._cores, self._workers = sorted(os.sched_getaffinity(0)), workers

    def setup(self, worker: Any) -> None:
        os.sched_setaffinity(0, self._cores[worker.name :: self._workers])


@contextmanager
def connected(address: str | None, jobs: int) -> Iterator[Any]:
    """A Dask client. It is not made the default, which may be the user's own."""
    with ExitStack() as stack:
        log = logging.getLogger("distributed.client")  # its tracebacks only repeat our messages
        stack.callback(log.setLevel, log.level)
        log.setLevel(logging.CRITICAL)
        try:
            target = stack.enter_context(_local_cluster(jobs)) if address is None else address
        except RuntimeError as error:
            raise InputError(
                "The workers did not start. Each imports your script, so in a script call "
                'shelfwise under `if __name__ == "__main__":`.'
            ) from error
        try:
            client = distributed.Client(  # type: ignore[no-untyped-call]
                target, timeout=CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address!r} ({error}). Give the address that "
                "`dask scheduler` printed, such as tcp://127.0.0.1:8786, or leave --scheduler out."
            ) from None
        stack.enter_context(client)
        if address is None and hasattr(os, "sched_setaffinity"):
            client.register_plugin(_OwnCores(_count_workers(client)))
        yield client


@contextmanager
def _local_cluster(jobs: int) -> Iterator[Any]:
    """A process for each core, or for each job if those are fewer, with the cores shared out."""
    workers = min(jobs, CPU_COUNT)
    threads = dict.fromkeys(_THREAD_POOLS, CPU_COUNT // workers)
    settings = {
        "distributed.nanny.pre-spawn-environ": threads
        | dask.config.get("distributed.nanny.pre-spawn-environ"),
        # Dask opens HTTP ports even with no dashboard. These leave nothing behind them.
        "distributed.scheduler.http.routes": [],
        "distributed.worker.http.routes": [],
        "distributed.worker.profile.enabled": False,
    }
    with ExitStack() as stack:
        stack.callback(_restore_environment, dict(os.environ))
        stack.enter_context(dask.config.set(settings))
        with _children_deaf_to_ctrl_c():
            cluster = distributed.LocalCluster(  # type: ignore[no-untyped-call]
                n_workers=workers,
                threads_per_worker=1,
                worker_class=_HastyNanny,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
                memory_limit=0,  # an equal share would kill the largest category
                silence_logs=logging.CRITICAL,
            )
            stack.enter_context(cluster)
        yield cluster


def _restore_environment(before: dict[str, str]) -> None:
    """Dask sets its workers' variables in this process too."""
    for name in set(os.environ) - set(before):
        del os.environ[name]
    os.environ.update(before)


@contextmanager
def _children_deaf_to_ctrl_c() -> Iterator[None]:
    """A terminal signals every worker too. They inherit this mask, and wait to be stopped."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # starting it later would lift the mask
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def run_jobs(
    client: Any,
    work: Callable[[Job], Result],
    jobs: Iterable[tuple[str, Job]],
    say: Callable[[str], None],
) -> Iterator[tuple[str, Result | Exception]]:
    """Each job's name and result, as it ends. Dask retries the job of a worker that dies.

    No more are sent than there are workers. Dask gives up on every job that has been queued on
    several dying workers, so one that exhausts memory would otherwise take its neighbours along.
    """
    waiting, running, one_ended = iter(jobs), dict[Any, str](), threading.Event()
    last_worker_seen, said = monotonic(), False
    try:
        while True:
            workers = _count_workers(client)
            while len(running) < max(workers, 1) and (job := next(waiting, None)):
                with warnings.catch_warnings():
                    # Dask would have the rows scattered, but those die with their worker.
                    warnings.filterwarnings("ignore", "Sending large graph")
                    future = client.submit(work, job[1], pure=False)
                future.add_done_callback(lambda _: one_ended.set())
                running[future] = job[0]
            if not running:
                return
            if workers:
                last_worker_seen, said = monotonic(), False
            elif monotonic() - last_worker_seen > WORKERLESS_SECONDS:
                raise ClusterError(f"The cluster has had no worker for {WORKERLESS_SECONDS} s.")
            elif not said and monotonic() - last_worker_seen > _QUIET_SECONDS:
                say("Waiting for the cluster to have a worker.")
                said = True
            one_ended.wait(_LOOK_SECONDS)
            one_ended.clear()
            for future in [future for future in running if future.done()]:
                yield running.pop(future), _result(future)
    except (ClusterError, OSError) as error:
        lost = error if isinstance(error, ClusterError) else ClusterError(_LOST)
        for name in [*running.values(), *(name for name, _ in waiting)]:
            yield name, lost


def _count_workers(client: Any) -> int:
    if client.status != "running":
        raise ClusterError(_LOST)
    return len(client.nthreads())


def _result(future: Any) -> Any:
    try:
        return future.result()
    except distributed.KilledWorker:
        return ClusterError("Every worker that tried it died, perhaps for lack of memory.")
    except CancelledError:
        return ClusterError(_LOST)
    except Exception as error:
        return error
